"""Write a model's choices as arithmetic, since AMICI makes an event of each `piecewise`."""

from functools import lru_cache

import sympy as sp

from petabval.model import (
    TIME,
    Abs,
    Choice,
    Exp,
    Kink,
    Max,
    count_terms,
    levels,
    names_in,
    substitute,
    symbol,
    with_safe_powers,
)
from petabval.simulate.switches import SwitchedSystem

ONE = symbol("<one>")  # a factor that AMICI's SymPy cannot see through
_MAX_TERMS = 600

Equations = tuple[dict[str, sp.Expr], dict[str, sp.Expr], list[sp.Expr]]


@lru_cache(maxsize=64)
def smooth_equations(system: SwitchedSystem) -> Equations:
    """The rules that the rates need, the rates, and the arguments of the watched switches."""
    written = _with_constants_written_out(system)
    own = levels(system.rhs.keys(), written)
    writer = _Writer({name: with_safe_powers(rule, own) for name, rule in written.items()})
    rhs = {name: writer.write(with_safe_powers(rate, own)) for name, rate in system.rhs.items()}
    needed, rules = set().union(*map(names_in, rhs.values())), {}
    for name, rule in reversed(writer.rules.items()):
        if name in needed:
            rules[name] = writer.write(rule)
            needed |= names_in(rules[name])
    return dict(reversed(rules.items())), rhs, [writer.write(s.argument) for s in system.watched]


def _with_constants_written_out(system: SwitchedSystem) -> dict[str, sp.Expr]:
    """AMICI evaluates a rule of constants once, but pays for each level of nesting at every
    step of the sensitivities."""
    varying, static, rules = {TIME.name, *system.rhs}, dict[str, sp.Expr](), dict(system.rules)
    for name, rule in system.rules.items():
        if names_in(rule) & varying:
            varying.add(name)
        else:
            rules[name] = flat = substitute(rule, static)
            static[name] = flat if count_terms(flat) < _MAX_TERMS else symbol(name)
    return rules


class _Writer:
    """A choice is the sum of its branches, each times 1 or 0.

    That is NaN if the branch not taken is, as a / x is at x = 0. So in that branch, every
    function that can fail gets a harmless argument.
    """

    def __init__(self, rules: dict[str, sp.Expr]) -> None:
        self.rules = rules
        self._fragile: set[str] = set()
        for name, rule in rules.items():
            if names_in(rule) & self._fragile or any(map(_can_fail, sp.preorder_traversal(rule))):
                self._fragile.add(name)

    def write(self, formula: sp.Expr, taken: sp.Expr = sp.S.One) -> sp.Expr:
        # The squares change no value. They keep SymPy from sums such as (x + 1) - 1.
        idle = (1 - taken) ** 2
        if formula.is_Symbol:
            is_inlined = taken != 1 and formula.name in self._fragile
            return self.write(self.rules[formula.name], taken) if is_inlined else formula
        if formula.is_Number:
            if formula.is_finite:
                return formula
            return sp.sqrt(idle - ONE * taken) if formula is sp.nan else sp.sign(formula) / idle
        if isinstance(formula, Choice):
            truth, then, otherwise = formula.args
            first, second = truth**2, (1 - truth) ** 2
            return first * self.write(then, taken * first) + second * self.write(
                otherwise, taken * second
            )
        first, *rest = (self.write(part, taken) for part in formula.args)
        if isinstance(formula, Exp):
            # SymPy would split exp(1000.5 - t) into an overflow times an underflow.
            return Exp(first * taken * (ONE if first.is_Add else 1))
        if isinstance(formula, Abs) and any(map(_can_fail, sp.preorder_traversal(first))):
            return Max(first, -first)  # SymPy takes such an argument to be complex
        if _can_fail(formula):
            harmless = 2 if isinstance(formula, sp.acosh) else 1 if formula.is_Pow else 0.5
            first = taken * first + harmless * idle
        return formula.func(first, *rest)


def _can_fail(node: sp.Expr) -> bool:
    if node.is_Pow:
        return not (node.exp.is_Integer and node.exp > 0)
    if node.is_Number:
        return not node.is_finite
    return node.is_Function and not isinstance(node, Choice | Kink)
