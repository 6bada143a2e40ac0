"""PEtab's formulas as SymPy expressions, and back. Nothing in a formula is ever run.

petab's own parser mistakes truth values that stand for numbers, and has no limit on size.
"""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from petabval.formulas import TIME, number, symbol
from petabval.problem.cells import NUMBER

MAX_TOKENS = 10_000
MAX_NESTING = 200  # of brackets and operators in the text
MAX_DEPTH = 50  # of the expression, which SymPy differentiates by recursion
MAX_PARTS = 20_000
# SymPy's time grows steeply with these, and exponentially with nested hyperbolic functions.
_MAX_OPERANDS = {sp.Mul: 200, sp.And: 200, sp.Or: 200, sp.Min: 30, sp.Max: 30}
_HYPERBOLIC_DEPTH = 12
_MAX_CASES = 64  # that a comparison of piecewise values splits into
_MAX_WHOLE_POWER = 100  # SymPy tries to multiply out whole powers of sums

_TOKEN = re.compile(
    r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[A-Za-z_]\w*|[<>=!]=|&&|\|\||\S", re.ASCII
)
_TRIGONOMETRIC = [f + h for f in ("sin", "cos", "tan", "sec", "csc", "cot") for h in ("", "h")]
_COMPARISONS = {"==": sp.Eq, "!=": sp.Ne, "<": sp.Lt, ">": sp.Gt, "<=": sp.Le, ">=": sp.Ge}
# In PEtab, && and || bind equally.
_BINDING = {"&&": 1, "||": 1, **dict.fromkeys(_COMPARISONS, 2), "+": 3, "-": 3, "*": 4, "/": 4}
_BINDING["^"] = _POWER = 5
_CONSTANTS = {"true": sp.true, "false": sp.false, "inf": sp.oo, "time": TIME}
_WORDS = {value: word for word, value in _CONSTANTS.items()}
_OPERATORS = {sp.Add: "+", sp.Mul: "*", sp.Pow: "^", sp.And: "&&", sp.Or: "||"}


def _log(value: sp.Expr, *base: Any) -> sp.Expr:
    return -sp.oo if value.is_zero else sp.log(value, *base)


# Name -> the function, and the numbers of arguments that it takes.
_FUNCTIONS: dict[str, tuple[Callable[..., sp.Expr], tuple[int, ...]]] = {
    **{name: (getattr(sp, name), (1,)) for name in [*_TRIGONOMETRIC, "exp", "sqrt", "sign"]},
    **{f"arc{name}": (getattr(sp, f"a{name}"), (1,)) for name in _TRIGONOMETRIC},
    "abs": (sp.Abs, (1,)),
    "ln": (_log, (1,)),
    "log": (_log, (1, 2)),
    "log2": (lambda value: _log(value, 2), (1,)),
    "log10": (lambda value: _log(value, 10), (1,)),
    "pow": (sp.Pow, (2,)),
    "min": (sp.Min, (2,)),
    "max": (sp.Max, (2,)),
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
        expression = sp.Float(float(text)) if plain else _as_number(_Parser(text, values).whole())
        floats = expression.atoms(sp.Float) - {
            power.exp
            for power in expression.atoms(sp.Pow)
            if power.exp.is_Float and abs(power.exp) > _MAX_WHOLE_POWER
        }
        expression = expression.xreplace({f: number(float(f)) for f in floats})
    except _FormulaError:
        raise
    except RecursionError:
        raise _FormulaError(_TOO_LARGE) from None
    except (ArithmeticError, TypeError, ValueError):  # SymPy cannot order what is not real
        raise _FormulaError(_NOT_FINITE) from None
    if not _is_finite(expression) or expression.is_extended_real is False:
        raise _FormulaError(_NOT_FINITE)
    return expression


class _Parser:
    """Precedence climbing. Numbers stay floats until the end, since exact powers have no limit."""

    def __init__(self, text: str, values: Mapping[str, float]) -> None:
        self._values, self._ahead = values, ["", *reversed(_TOKEN.findall(text))]
        if len(self._ahead) > MAX_TOKENS:
            raise _FormulaError(_TOO_LARGE)

    def whole(self) -> sp.Basic:
        value = self._expression(1, 0)
        self._expect("")
        return value

    def _expect(self, wanted: str) -> None:
        if (token := self._ahead.pop()) != wanted:
            raise _misplaced(token)

    def _expression(self, binding: int, nesting: int) -> sp.Basic:
        """Up to the first operator that binds less than this."""
        if nesting > MAX_NESTING:
            raise _FormulaError(_TOO_LARGE)
        value = _settled(self._operand(nesting + 1))
        while (own := _BINDING.get(self._ahead[-1], 0)) >= binding:
            if own == _BINDING["+"]:  # all at once, since SymPy sorts a sum each time it grows
                terms = [_as_number(value)]
                while self._ahead[-1] in ("+", "-"):
                    sign = self._ahead.pop()
                    term = _as_number(self._expression(own + 1, nesting + 1))
                    terms.append(-term if sign == "-" else term)
                value = _settled(sp.Add(*terms))
            else:
                operator = self._ahead.pop()
                other = self._expression(min(own + 1, _POWER), nesting + 1)
                value = _settled(_apply(operator, value, other))
        return value

    def _operand(self, nesting: int) -> sp.Basic:
        token = self._ahead.pop()
        if token == "(":
            value = self._expression(1, nesting)
            self._expect(")")
            return value
        if token in ("+", "-", "!"):
            value = self._expression(_POWER, nesting)
            if token == "!":
                return sp.Not(_as_truth(value))
            return -_as_number(value) if token == "-" else _as_number(value)
        if re.match(r"\.?[0-9]", token):
            return sp.Float(float(token))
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

    def _name(self, name: str) -> sp.Basic:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name.lower() in ("true", "false", "inf", "nan"):
            raise _FormulaError(f"is not a PEtab formula: {name} is a reserved word")
        return sp.Float(self._values[name]) if name in self._values else symbol(name)


def _misplaced(token: str) -> _FormulaError:
    fault = f"'{token}' is out of place" if token else "it ends too soon"
    return _FormulaError(f"is not a PEtab formula: {fault}")


def _apply(operator: str, left: sp.Basic, right: sp.Basic) -> sp.Basic:
    if operator in ("&&", "||"):
        return (sp.And if operator == "&&" else sp.Or)(_as_truth(left), _as_truth(right))
    left, right = _as_number(left), _as_number(right)
    if operator in _COMPARISONS:
        return _compare(_COMPARISONS[operator], left, right)
    if operator == "^":
        return left**right
    if operator == "*":
        return left * right
    return sp.nan if right.is_zero else left / right


def _call(name: str, arguments: list[sp.Basic]) -> sp.Expr:
    if name == "piecewise":
        if len(arguments) % 2 == 0:
            raise _FormulaError("is not a PEtab formula: piecewise lacks its last, default value")
        conditions = [*map(_as_truth, arguments[1::2]), sp.true]
        return sp.Piecewise(*zip(map(_as_number, arguments[::2]), conditions, strict=True))
    if name not in _FUNCTIONS:
        raise _FormulaError(f"is not a PEtab formula: there is no function {name}")
    function, counts = _FUNCTIONS[name]
    if len(arguments) not in counts:
        wanted = " or ".join(map(str, counts))
        raise _FormulaError(
            f"is not a PEtab formula: {name} has {len(arguments)} arguments, but takes {wanted}"
        )
    return function(*map(_as_number, arguments))


def _as_number(value: sp.Basic) -> sp.Expr:
    if isinstance(value, sp.Expr):
        return value
    return sp.Piecewise((sp.Float(1), value), (sp.Float(0), True))


def _as_truth(value: sp.Basic) -> sp.Basic:
    return _compare(sp.Ne, value, sp.Float(0)) if isinstance(value, sp.Expr) else value


def _compare(relation: Any, left: sp.Expr, right: sp.Expr, cases: int = 1) -> sp.Basic:
    """Case by case, since SymPy cannot use a condition that holds a Piecewise."""
    nodes = (node for side in (left, right) for node in sp.preorder_traversal(side))
    piecewise = next((node for node in nodes if isinstance(node, sp.Piecewise)), None)
    if piecewise is None:
        return relation(left, right)
    if (cases := cases * len(piecewise.args)) > _MAX_CASES:
        raise _FormulaError(_TOO_LARGE)
    truth = sp.false
    for value, condition in reversed(piecewise.args):
        a, b = (_settled(side.xreplace({piecewise: value})) for side in (left, right))
        truth = _settled((condition & _compare(relation, a, b, cases)) | (~condition & truth))
    return truth


def _settled(value: sp.Basic) -> sp.Basic:
    """Within the limits of size, and with its constants in the range of a float."""
    depth, parts, overflows = _measure(value)
    is_wide = len(value.args) > _MAX_OPERANDS.get(type(value), MAX_PARTS)
    if depth > MAX_DEPTH or parts > MAX_PARTS or is_wide:
        raise _FormulaError(_TOO_LARGE)
    if isinstance(value, sp.Expr) and value.is_number:
        try:
            return sp.Float(float(value))
        except TypeError:
            return sp.nan  # which does no harm in a branch that is never taken
    if overflows:
        return value.xreplace({f: sp.Float(float(f)) for f in value.atoms(sp.Float)})
    return value


@lru_cache(maxsize=10_000)
def _measure(value: sp.Basic) -> tuple[int, int, bool]:
    """Its depth, its number of parts, and whether a constant in it overflows."""
    if not value.args:
        return 1, 1, value.is_Float and math.isinf(float(value))
    depths, parts, overflows = zip(*map(_measure, value.args), strict=True)
    own = _HYPERBOLIC_DEPTH if isinstance(value, HyperbolicFunction) else 1
    return own + max(depths), 1 + sum(parts), any(overflows)


def _is_finite(expression: sp.Basic) -> bool:
    """Infinity may only be compared with."""
    if expression.is_Relational:
        return not expression.has(sp.nan, sp.zoo, sp.I, sp.AccumBounds)
    if expression in (sp.oo, -sp.oo, sp.nan, sp.zoo, sp.I) or type(expression) is sp.AccumBounds:
        return False
    return all(map(_is_finite, expression.args))


def formula_text(part: sp.Basic) -> str:
    """petab's own printer writes sqrt(x) as x ^ 1/2, which is x / 2."""
    if part in _WORDS:
        return _WORDS[part]
    if part.is_Atom:
        return str(part) if part.is_Symbol or part.is_Integer else repr(float(part))
    if isinstance(part, sp.Piecewise):
        pieces = [formula_text(half) for piece in part.args for half in piece]
        return f"piecewise({', '.join(pieces[:-1])})"
    if isinstance(part, sp.ITE):
        condition, *branches = map(formula_text, part.args)
        return f"piecewise({branches[0]}, {condition}, {branches[1]})"
    texts = list(map(formula_text, part.args))
    if operator := part.rel_op if part.is_Relational else _OPERATORS.get(type(part)):
        return f" {operator} ".join(t if re.fullmatch(r"[\w.]+", t) else f"({t})" for t in texts)
    name = type(part).__name__.lower()
    if name in ("min", "max"):
        return reduce(lambda first, second: f"{name}({first}, {second})", texts)
    name = f"arc{name[1:]}" if f"arc{name[1:]}" in _FUNCTIONS else name
    return f"{'!' if name == 'not' else name}({', '.join(texts)})"
