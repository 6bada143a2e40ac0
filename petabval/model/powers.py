"""Powers of a state, such as a Hill term's, that keep a value and derivatives at zero.

A solver takes a state that is near zero a little below it, where x^2.3 has no value. And at zero
itself, the derivative by the exponent is 0 ln 0.
"""

from collections.abc import Mapping, Set

import sympy as sp

from petabval.model.functions import Max
from petabval.model.symbols import names_in

_TINY = 1e-100


def levels(states: Set[str], rules: Mapping[str, sp.Expr]) -> frozenset[str]:
    """The states, and the rules that are negative only if a state is. Rules follow their inputs."""
    found = set(states)
    for name, rule in rules.items():
        if _is_level(rule, found):
            found.add(name)
    return frozenset(found)


def _is_level(formula: sp.Expr, levels: Set[str]) -> bool:
    if formula.is_Symbol:
        return formula.name in levels
    if formula.is_Pow:
        return not formula.exp.is_negative and _is_level(formula.base, levels)
    if not (formula.is_Add or formula.is_Mul) or any(p.is_negative for p in formula.args):
        return False
    varying = [part for part in formula.args if names_in(part) & levels]
    return bool(varying) and all(_is_level(part, levels) for part in varying)


def with_safe_powers(formula: sp.Expr, levels: Set[str]) -> sp.Expr:
    """Below zero such a power is its real part, which is the power itself at a whole exponent."""
    if not names_in(formula) & levels or formula.is_Symbol:
        return formula
    parts = tuple(with_safe_powers(part, levels) for part in formula.args)
    if not (formula.is_Pow and not formula.exp.is_Integer and _is_level(formula, levels)):
        return formula if parts == formula.args else formula.func(*parts)
    base, exponent = parts
    square, below = base**2 + _TINY, sp.cos(float(sp.pi) * exponent)
    signed = ((1 + below) * base**2 + (1 - below) * base * sp.sqrt(square)) / 2
    at_zero = _TINY * Max(0, 1 - 1e9 * exponent)  # so that 0^0 is 1, and 0^-1 is huge
    return square ** (exponent / 2 - 1) * (signed + at_zero)
