"""Names and numbers in formulas, and the replacing of names."""

from collections.abc import Mapping
from functools import cache, lru_cache

import sympy as sp

from petabval.errors import InputError, listing

MAX_TERMS = 1_000_000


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
    if expression.is_Symbol:
        return frozenset({expression.name})
    return frozenset().union(*map(names_in, expression.args))


@lru_cache(maxsize=100_000)
def count_terms(expression: sp.Basic) -> int:
    """As it would be written out. Shared parts are visited once, so this is quick at any size."""
    return 1 + sum(map(count_terms, expression.args))


def substitute(expression: sp.Expr, definitions: Mapping[str, sp.Expr]) -> sp.Expr:
    """Replace names by their definitions, in one pass."""
    used = names_in(expression) & definitions.keys()
    return expression.xreplace({symbol(name): definitions[name] for name in used})


def expand(expression: sp.Expr, definitions: Mapping[str, sp.Expr]) -> sp.Expr:
    """Replace names until none that has a definition is left. There must be no cycle."""
    expanded: dict[str, sp.Expr] = {}

    def written_out(formula: sp.Expr) -> sp.Expr:
        for name in names_in(formula) & definitions.keys() - expanded.keys():
            expanded[name] = written_out(definitions[name])
        return substitute(formula, expanded)

    try:
        result = written_out(expression)
        if count_terms(result) <= MAX_TERMS:
            return result
    except RecursionError:
        pass
    raise InputError(
        f"The rules behind {listing(sorted(names_in(expression) & definitions.keys()))} are nested "
        f"too deeply, or have over {MAX_TERMS:,} terms when written out. Simplify them."
    )
