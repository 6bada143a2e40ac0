"""Symbolic formulas as fast NumPy functions."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp


@cache
def symbol(name: str) -> sp.Symbol:
    return sp.Symbol(name, real=True)


# No SBML or PEtab id can look like this, so a model may have its own `time` or `t`.
TIME = symbol("<time>")


def number(value: float) -> sp.Expr:
    """Whole numbers become integers, so that 1 * x and x^2 simplify."""
    whole = float(value).is_integer() and abs(value) < 1e9
    return sp.Integer(int(value)) if whole else sp.Float(value)


@lru_cache(maxsize=100_000)
def names_in(expression: sp.Basic) -> frozenset[str]:
    return frozenset(s.name for s in expression.free_symbols)


def substitute(expression: sp.Expr, definitions: Mapping[str, sp.Expr]) -> sp.Expr:
    """Replace names by their definitions, in one pass."""
    used = names_in(expression) & definitions.keys()
    return expression.xreplace({symbol(name): definitions[name] for name in used})


def expand(expression: sp.Expr, definitions: Mapping[str, sp.Expr]) -> sp.Expr:
    """Replace names until none that has a definition is left. There must be no cycle."""
    while names_in(expression) & definitions.keys():
        expression = substitute(expression, definitions)
    return expression


class Formulas:
    """Expressions and their nonzero partial derivatives, as functions of a list of inputs."""

    def __init__(self, expressions: Sequence[sp.Expr], inputs: Sequence[sp.Symbol]) -> None:
        self._expressions, self._inputs = expressions, inputs
        pairs = [
            (row, column)
            for row, expression in enumerate(expressions)
            for column, name in enumerate(inputs)
            if name.name in names_in(expression)
        ]
        self.rows, self.columns = np.array(pairs, dtype=int).reshape(-1, 2).T

    @cached_property
    def values(self) -> Callable[..., list[Any]]:
        return sp.lambdify(self._inputs, list(self._expressions), "numpy", cse=True)

    @cached_property
    def partials(self) -> Callable[..., list[Any]]:
        """The derivative of expression `rows[i]` by input `columns[i]`, for each i."""
        derivatives = [
            self._expressions[row]
            .diff(self._inputs[column])
            # A step has slope zero wherever it has one.
            .replace(sp.Derivative, lambda *_: sp.S.Zero)
            .replace(sp.Subs, lambda *_: sp.S.Zero)
            for row, column in zip(self.rows, self.columns, strict=True)
        ]
        return sp.lambdify(self._inputs, derivatives, "numpy", cse=True)


@lru_cache(maxsize=4096)
def numeric(expressions: tuple[sp.Expr, ...]) -> tuple[Formulas, tuple[str, ...]]:
    """Return the expressions as one function, and the names of its inputs.

    Inputs are renamed, so users' ids never reach the generated code, and formulas
    that differ in their names alone share a function.
    """
    nodes = (node for expression in expressions for node in sp.preorder_traversal(expression))
    found = list(dict.fromkeys(node for node in nodes if node.is_Symbol))
    renamed = {old: symbol(f"input_{i}") for i, old in enumerate(found)}
    anonymous = tuple(expression.xreplace(renamed) for expression in expressions)
    return _formulas(anonymous, tuple(renamed.values())), tuple(s.name for s in found)


_formulas = lru_cache(maxsize=4096)(Formulas)
