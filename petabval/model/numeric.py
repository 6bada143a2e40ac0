"""Formulas and their derivatives as NumPy functions."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp

from petabval.model.functions import PLAIN, from_sympy
from petabval.model.symbols import names_in, symbol

_MODULES = [{function.__name__: function.compute for function in PLAIN}, "numpy"]


def derivative(expression: sp.Expr, by: sp.Symbol) -> sp.Expr:
    slope = expression.diff(by)
    if any(not p.exp.is_Number for p in expression.atoms(sp.Pow)):
        # SymPy writes that of x^n as n x^n / x, which has no value at x = 0.
        slope = sp.powsimp(slope, combine="exp", deep=True)
    return from_sympy(slope)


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
        return self._function(list(self._expressions))

    @cached_property
    def partials(self) -> Callable[..., list[Any]]:
        """The derivative of expression `rows[i]` by input `columns[i]`, for each i."""
        pairs = zip(self.rows, self.columns, strict=True)
        return self._function([derivative(self._expressions[r], self._inputs[c]) for r, c in pairs])

    @np.errstate(all="ignore")
    def jacobian(self, inputs: np.ndarray) -> np.ndarray:
        """At one point, as (expression, input)."""
        partials = np.zeros((len(self._expressions), len(inputs)))
        partials[self.rows, self.columns] = self.partials(*inputs)
        partials[~np.isfinite(partials)] = 0  # such as 0^h ln 0, whose limit is 0
        return partials

    def _function(self, expressions: list[sp.Expr]) -> Callable[..., list[Any]]:
        # SymPy would write 15 digits, which do not always give the same number again.
        whole = [e.xreplace({f: sp.Float(f, 17) for f in e.atoms(sp.Float)}) for e in expressions]
        return sp.lambdify(self._inputs, whole, _MODULES, cse=True, docstring_limit=0)


@lru_cache(maxsize=4096)
def numeric(expressions: tuple[sp.Expr, ...]) -> tuple[Formulas, tuple[str, ...]]:
    """Return the expressions as one function, and the names of its inputs.

    Inputs are renamed, so users' ids never reach the generated code, and formulas
    that differ in their names alone share a function.
    """
    nodes = (node for expression in expressions for node in sp.preorder_traversal(expression))
    found = list(dict.fromkeys(node for node in nodes if node.is_Symbol))
    renamed = {old: symbol(f"input_{i}") for i, old in enumerate(found)}
    anonymous = tuple(from_sympy(expression.xreplace(renamed)) for expression in expressions)
    return _formulas(anonymous, tuple(renamed.values())), tuple(s.name for s in found)


_formulas = lru_cache(maxsize=4096)(Formulas)
