"""PEtab's formulas as SymPy expressions, and back. Nothing in a formula is ever run.

petab's own parser mistakes truth values that stand for numbers, and has no limit on size.
"""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from petabval.model import TIME, number, symbol
from petabval.model import functions as fn
from petabval.problem.cells import NUMBER

MAX_TOKENS = 10_000
MAX_NESTING = 200  # of brackets and operators in the text
MAX_DEPTH = 50  # of the expression, which SymPy differentiates by recursion
MAX_PARTS = 20_000
# SymPy's time grows steeply with these, and exponentially with nested hyperbolic functions.
_MAX_FACTORS = 200
_HYPERBOLIC_DEPTH = 12

_TOKEN = re.compile(
    r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[A-Za-z_]\w*|[<>=!]=|&&|\|\||\S", re.ASCII
)
# In PEtab, && and || bind equally.
_BINDING = {"&&": 1, "||": 1, **dict.fromkeys(fn.RELATIONS, 2), "+": 3, "-": 3, "*": 4, "/": 4}
_BINDING["^"] = _POWER = 5
_BINARY: dict[str, Callable[[sp.Expr, sp.Expr], sp.Expr]] = {
    **fn.RELATIONS,
    "&&": fn.all_of,
    "||": fn.any_of,
    "*": sp.Mul,
    "/": fn.divide,
    "^": fn.power,
}
_CONSTANTS = {"true": sp.S.One, "false": sp.S.Zero, "inf": sp.oo, "time": TIME}
_NOT_PETAB = {"floor", "ceiling", "factorial"}
# Name -> the function, and the numbers of arguments that it takes.
_FUNCTIONS: dict[str, tuple[Callable[..., sp.Expr], tuple[int, ...]]] = {
    **{name: (function, (1,)) for name, function in fn.UNARY.items() if name not in _NOT_PETAB},
    "sqrt": (lambda value: fn.power(value, sp.S.Half), (1,)),
    "ln": (fn.logarithm, (1,)),
    "log": (fn.logarithm, (1, 2)),
    "log2": (lambda value: fn.logarithm(value, number(2)), (1,)),
    "log10": (lambda value: fn.logarithm(value, number(10)), (1,)),
    "pow": (fn.power, (2,)),
    "min": (fn.Min, (2,)),
    "max": (fn.Max, (2,)),
}
_NOT_FINITE = "has no finite real value, as in 1/0, sqrt(-1) or a number above 1e308"
_TOO_LARGE = "is too long or too deeply nested. Move parts of it into rules of the model"


class _FormulaError(ValueError):
    """The message completes a sentence about the formula."""


@lru_cache(maxsize=100_000)
def to_formula(text: str) -> sp.Expr:
    return parse(text, {})


def parse(text: str, values: Mapping[str, float]) -> sp.Expr:
    """A number, in which true is 1 and false is 0. Names in `values` are replaced."""
    try:
        plain = NUMBER.fullmatch(text)  # which allows more spellings of infinity
        expression = number(float(text)) if plain else _Parser(text, values).whole()
    except RecursionError:
        raise _FormulaError(_TOO_LARGE) from None
    if not _is_finite(expression):
        raise _FormulaError(_NOT_FINITE)
    return expression


class _Parser:
    """Precedence climbing."""

    def __init__(self, text: str, values: Mapping[str, float]) -> None:
        self._values, self._ahead = values, ["", *reversed(_TOKEN.findall(text))]
        if len(self._ahead) > MAX_TOKENS:
            raise _FormulaError(_TOO_LARGE)

    def whole(self) -> sp.Expr:
        value = self._expression(1, 0)
        self._expect("")
        return value

    def _expect(self, wanted: str) -> None:
        if (token := self._ahead.pop()) != wanted:
            raise _misplaced(token)

    def _expression(self, binding: int, nesting: int) -> sp.Expr:
        """Up to the first operator that binds less than this."""
        if nesting > MAX_NESTING:
            raise _FormulaError(_TOO_LARGE)
        value = _settled(self._operand(nesting + 1))
        while (own := _BINDING.get(self._ahead[-1], 0)) >= binding:
            if own == _BINDING["+"]:  # all at once, since SymPy sorts a sum each time it grows
                terms = [value]
                while self._ahead[-1] in ("+", "-"):
                    sign = self._ahead.pop()
                    term = self._expression(own + 1, nesting + 1)
                    terms.append(-term if sign == "-" else term)
                value = _settled(sp.Add(*terms))
            else:
                operator = self._ahead.pop()
                other = self._expression(min(own + 1, _POWER), nesting + 1)
                value = _settled(_BINARY[operator](value, other))
        return value

    def _operand(self, nesting: int) -> sp.Expr:
        token = self._ahead.pop()
        if token == "(":
            value = self._expression(1, nesting)
            self._expect(")")
            return value
        if token in ("+", "-", "!"):
            value = self._expression(_POWER, nesting)
            if token == "!":
                return 1 - fn.is_true(value)
            return -value if token == "-" else value
        if re.match(r"\.?[0-9]", token):
            return number(float(token))
        if not (token.isascii() and token.isidentifier()):
            raise _misplaced(token)
        if self._ahead[-1] != "(":
            return self._name(token)
        self._expect("(")
        arguments = [self._expression(1, nesting)]
        while self._ahead[-1] == ",":
            self._expect(",")
            arguments.append(self._expression(1, nesting))
        self._expect(")")
        return _call(token, arguments)

    def _name(self, name: str) -> sp.Expr:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name.lower() in ("true", "false", "inf", "nan"):
            raise _FormulaError(f"is not a PEtab formula: {name} is a reserved word")
        return number(self._values[name]) if name in self._values else symbol(name)


def _misplaced(token: str) -> _FormulaError:
    fault = f"'{token}' is out of place" if token else "it ends too soon"
    return _FormulaError(f"is not a PEtab formula: {fault}")


def _call(name: str, arguments: list[sp.Expr]) -> sp.Expr:
    if name == "piecewise":
        if len(arguments) % 2 == 0:
            raise _FormulaError("is not a PEtab formula: piecewise lacks its last, default value")
        return fn.piecewise(zip(arguments[::2], arguments[1::2], strict=False), arguments[-1])
    if name not in _FUNCTIONS:
        raise _FormulaError(f"is not a PEtab formula: there is no function {name}")
    function, counts = _FUNCTIONS[name]
    if len(arguments) not in counts:
        wanted = " or ".join(map(str, counts))
        raise _FormulaError(
            f"is not a PEtab formula: {name} has {len(arguments)} arguments, but takes {wanted}"
        )
    return function(*arguments)


def _settled(value: sp.Expr) -> sp.Expr:
    """Within the limits of size."""
    depth, parts = _measure(value)
    if depth > MAX_DEPTH or parts > MAX_PARTS or len(sp.Mul.make_args(value)) > _MAX_FACTORS:
        raise _FormulaError(_TOO_LARGE)
    return value


@lru_cache(maxsize=10_000)
def _measure(value: sp.Expr) -> tuple[int, int]:
    """Its depth, and its number of parts."""
    if not value.args:
        return 1, 1
    depths, parts = zip(*map(_measure, value.args), strict=True)
    own = _HYPERBOLIC_DEPTH if isinstance(value, HyperbolicFunction) else 1
    return own + max(depths), 1 + sum(parts)


def _is_finite(expression: sp.Expr) -> bool:
    """Infinity may only be compared with."""
    if isinstance(expression, (*fn.COMPARISONS, fn.Max, fn.Min)):
        return all(part.is_infinite or _is_finite(part) for part in expression.args)
    if expression.is_Atom:
        return expression.is_Symbol or (expression.is_Number and math.isfinite(expression))
    return all(map(_is_finite, expression.args))


def formula_text(expression: sp.Basic) -> str:
    """petab's own printer writes sqrt(x) as x ^ 1/2, which is x / 2."""
    part = fn.from_sympy(expression)
    if part.is_Atom:
        is_exact = part.is_Symbol or part.is_Integer
        return "time" if part == TIME else str(part) if is_exact else repr(float(part))
    texts = list(map(formula_text, part.args))
    if isinstance(part, fn.Plain):
        return part.spelling.format(*texts)
    if operator := {sp.Add: " + ", sp.Mul: " * ", sp.Pow: " ^ "}.get(part.func):
        return operator.join(t if re.fullmatch(r"[\w.]+", t) else f"({t})" for t in texts)
    name = next(name for name, function in fn.SMOOTH.items() if function == part.func)
    return f"{name}({texts[0]})"
