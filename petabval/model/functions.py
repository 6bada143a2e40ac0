"""The functions of SBML and PEtab that SymPy must not simplify.

SymPy folds nested `Piecewise` at an exponential cost, raises where it compares NaN, and turns
exp(1000.5 - t) into a product that overflows. These stay as they are written. Truth values are
the numbers 1 and 0, so every formula is a number.
"""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache, reduce
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from scipy import special

from petabval.model.symbols import number

_MAX_CHAIN = 8


class Plain(sp.Function):
    compute: ClassVar[Callable[..., Any]]  # on arrays
    spelling: ClassVar[str]  # as users write it

    @classmethod
    def eval(cls, *arguments: sp.Expr) -> sp.Expr | None:
        if all(argument.is_Number for argument in arguments):
            return evaluate(cls.compute, *arguments)
        return None

    def _sympystr(self, printer: Any) -> str:
        return self.spelling.format(*map(printer.doprint, self.args))

    def _numpycode(self, printer: Any) -> str:
        return f"{type(self).__name__}({', '.join(map(printer._print, self.args))})"


def evaluate(function: Callable[..., Any], *numbers: sp.Expr) -> sp.Expr:
    """In floating point, where 1 / 0 is infinite, sqrt(-1) is NaN and 9^9^9 takes no time."""
    with np.errstate(all="ignore"):
        return number(float(function(*(np.float64(n) for n in numbers))))


class Step(Plain):
    """Constant, but for jumps where its first argument meets its second, or a whole number."""

    def _eval_derivative(self, _: sp.Symbol) -> sp.Expr:
        return sp.S.Zero


class Less(Step):
    compute, spelling = staticmethod(lambda a, b: 1.0 * (a < b)), "({} < {})"


class LessEqual(Step):
    compute, spelling = staticmethod(lambda a, b: 1.0 * (a <= b)), "({} <= {})"


class Equal(Step):
    compute, spelling = staticmethod(lambda a, b: 1.0 * (a == b)), "({} == {})"


class Floor(Step):
    compute, spelling = np.floor, "floor({})"


class Factorial(Step):
    compute = staticmethod(lambda a: special.gamma(np.floor(a) + 1))
    spelling = "factorial({})"


class Choice(Plain):
    """The second argument if the first, a truth value, is 1. Otherwise the third."""

    compute, spelling = np.where, "piecewise({1}, {0}, {2})"

    @classmethod
    def eval(cls, truth: sp.Expr, then: sp.Expr, otherwise: sp.Expr) -> sp.Expr | None:
        if truth.is_Number:
            return otherwise if truth.is_zero else then
        return then if then == otherwise else None

    def _eval_derivative(self, by: sp.Symbol) -> sp.Expr:
        truth, then, otherwise = self.args
        return Choice(truth, then.diff(by), otherwise.diff(by))


class Kink(Plain):
    """Continuous, with a corner."""

    def as_choice(self) -> sp.Expr:
        raise NotImplementedError

    def _eval_derivative(self, by: sp.Symbol) -> sp.Expr:
        return self.as_choice().diff(by)


class Max(Kink):
    compute, spelling = np.maximum, "max({}, {})"

    def as_choice(self) -> sp.Expr:
        return Choice(Less(*self.args), *self.args[::-1])


class Min(Kink):
    compute, spelling = np.minimum, "min({}, {})"

    def as_choice(self) -> sp.Expr:
        return Choice(Less(*self.args), *self.args)


class Abs(Kink):
    compute, spelling = np.abs, "abs({})"

    def as_choice(self) -> sp.Expr:
        return Choice(Less(self.args[0], 0), -self.args[0], self.args[0])


class Exp(Plain):
    compute, spelling = np.exp, "exp({})"

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self


COMPARISONS = (Less, LessEqual, Equal)
PLAIN = (*COMPARISONS, Floor, Factorial, Choice, Max, Min, Abs, Exp)
# The smooth functions that are left to SymPy, by their names in NumPy and MathML.
SMOOTH = {
    "sin": sp.sin, "cos": sp.cos, "sinh": sp.sinh, "cosh": sp.cosh, "tanh": sp.tanh,
    "arcsin": sp.asin, "arccos": sp.acos, "arctan": sp.atan,
    "arcsinh": sp.asinh, "arccosh": sp.acosh, "arctanh": sp.atanh, "log": sp.log,
}  # fmt: skip


def is_true(value: sp.Expr) -> sp.Expr:
    """Any number but 0 is true."""
    return value if _is_truth(value) else 1 - Equal(value, 0)


def _is_truth(value: sp.Expr) -> bool:
    if value.is_Mul:
        return all(map(_is_truth, value.args))
    if value.is_Add:
        return (1 - value).is_Add is False and _is_truth(1 - value)
    return isinstance(value, COMPARISONS)


def all_of(*values: sp.Expr) -> sp.Expr:
    return sp.Mul(*dict.fromkeys(map(is_true, values)))


def any_of(*values: sp.Expr) -> sp.Expr:
    return 1 - all_of(*(1 - is_true(value) for value in values))


def odd_of(*values: sp.Expr) -> sp.Expr:
    return reduce(lambda a, b: 1 - Equal(a, b), map(is_true, values), sp.S.Zero)


def largest(*values: sp.Expr) -> sp.Expr:
    return reduce(Max, values)


def smallest(*values: sp.Expr) -> sp.Expr:
    return reduce(Min, values)


def piecewise(pieces: Iterable[tuple[sp.Expr, sp.Expr]], otherwise: sp.Expr = sp.nan) -> sp.Expr:
    """The value of the first (value, condition) whose condition is true."""
    listed = [(value, is_true(condition)) for value, condition in pieces]
    if len(listed) > _MAX_CHAIN:  # a table of values would be nested too deeply
        first, second = listed[: len(listed) // 2], listed[len(listed) // 2 :]
        is_early = any_of(*(condition for _, condition in first))
        return Choice(is_early, piecewise(first[:-1], first[-1][0]), piecewise(second, otherwise))
    for value, condition in reversed(listed):
        otherwise = Choice(condition, value, otherwise)
    return otherwise


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base.is_Number and exponent.is_Number:
        return evaluate(np.power, base, exponent)
    # SymPy would multiply out a whole power, or work out that of a factor exactly.
    return base ** (sp.Float(exponent) if exponent.is_Integer and abs(exponent) > 100 else exponent)


def logarithm(value: sp.Expr, base: sp.Expr | None = None) -> sp.Expr:
    natural = UNARY["log"]
    return natural(value) if base is None else divide(natural(value), natural(base))


def divide(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    if a.is_Number and b.is_Number:
        return evaluate(np.divide, a, b)
    return a * sp.oo if b.is_zero else a / b


def quotient(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    """Rounded towards zero."""
    ratio = divide(a, b)
    return Choice(Less(ratio, 0), -Floor(-ratio), Floor(ratio))


def _smooth(name: str) -> Callable[[sp.Expr], sp.Expr]:
    return lambda a: evaluate(getattr(np, name), a) if a.is_Number else SMOOTH[name](a)


def _reciprocal(a: sp.Expr) -> sp.Expr:
    return divide(sp.S.One, a)


def _unary() -> dict[str, Callable[[sp.Expr], sp.Expr]]:
    known = {name: _smooth(name) for name in SMOOTH}
    known["tan"] = lambda a: divide(known["sin"](a), known["cos"](a))

    def add(name: str, inverse: str) -> None:
        known[name] = lambda a: _reciprocal(known[inverse](a))
        known[f"arc{name}"] = lambda a: known[f"arc{inverse}"](_reciprocal(a))

    for name, inverse in {"sec": "cos", "csc": "sin", "cot": "tan"}.items():
        add(name, inverse)
        add(f"{name}h", f"{inverse}h")
    known["ceiling"] = lambda a: -Floor(-a)
    known["sign"] = lambda a: Less(0, a) - Less(a, 0)
    return known | {"exp": Exp, "abs": Abs, "floor": Floor, "factorial": Factorial}


UNARY = _unary()
RELATIONS: dict[str, Callable[[sp.Expr, sp.Expr], sp.Expr]] = {
    "<": Less,
    "<=": LessEqual,
    ">": lambda a, b: Less(b, a),
    ">=": lambda a, b: LessEqual(b, a),
    "==": Equal,
    "!=": lambda a, b: 1 - Equal(a, b),
}


@lru_cache(maxsize=10_000)
def from_sympy(expression: sp.Basic) -> sp.Expr:
    """An expression that SymPy has made, in these functions."""
    if expression in (sp.true, sp.false):
        return sp.Integer(bool(expression))
    if expression.is_Symbol or expression.is_Number:
        return expression
    if expression.is_Atom:  # pi and e, or one that is not real
        return number(float(expression) if expression.is_extended_real else math.nan)
    if isinstance(expression, sp.Piecewise):
        return piecewise((from_sympy(v), from_sympy(c)) for v, c in expression.args)
    parts = [from_sympy(part) for part in expression.args]
    if expression.is_Relational:
        return RELATIONS[expression.rel_op](*parts)
    name = type(expression).__name__.lower()
    name = f"arc{name[1:]}" if f"arc{name[1:]}" in UNARY else name
    if name in UNARY and len(parts) == 1:
        return UNARY[name](parts[0])
    if name in _OTHERS:
        return _OTHERS[name](*parts)
    return expression if tuple(parts) == expression.args else expression.func(*parts)


_OTHERS: dict[str, Any] = {
    "and": all_of,
    "or": any_of,
    "xor": odd_of,
    "not": lambda a: 1 - is_true(a),
    "ite": lambda truth, a, b: Choice(is_true(truth), a, b),
    "max": largest,
    "min": smallest,
    "log": logarithm,
    "re": lambda a: a,
    "im": lambda _: sp.S.Zero,
}
