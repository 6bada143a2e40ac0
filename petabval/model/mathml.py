"""Between libSBML's syntax trees and formulas."""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise, starmap

import libsbml
import sympy as sp

from petabval.errors import InputError
from petabval.model import functions as fn
from petabval.model.symbols import TIME, number, symbol

_MAX_NODES = 100_000  # in one formula, with its function calls written out
RateOf = sp.Function("rateOf")

_CONSTANTS = {
    libsbml.AST_NAME_TIME: TIME,
    libsbml.AST_NAME_AVOGADRO: sp.Float(6.02214179e23),
    libsbml.AST_CONSTANT_E: sp.Float(math.e),
    libsbml.AST_CONSTANT_PI: sp.Float(math.pi),
    libsbml.AST_CONSTANT_TRUE: sp.S.One,
    libsbml.AST_CONSTANT_FALSE: sp.S.Zero,
}
_RELATIONS = {
    libsbml.AST_RELATIONAL_LT: "<",
    libsbml.AST_RELATIONAL_LEQ: "<=",
    libsbml.AST_RELATIONAL_GT: ">",
    libsbml.AST_RELATIONAL_GEQ: ">=",
    libsbml.AST_RELATIONAL_EQ: "==",
    libsbml.AST_RELATIONAL_NEQ: "!=",
}
_UNARY = {
    name: getattr(libsbml, f"AST_FUNCTION_{'LN' if name == 'log' else name.upper()}")
    for name in fn.UNARY.keys() - {"sign"}
}
_OPERATORS: dict[int, Callable[..., sp.Expr]] = {
    **{kind: fn.UNARY[name] for name, kind in _UNARY.items()},
    libsbml.AST_PLUS: sp.Add,
    libsbml.AST_TIMES: sp.Mul,
    libsbml.AST_MINUS: lambda a, b=None: -a if b is None else a - b,
    libsbml.AST_DIVIDE: fn.divide,
    libsbml.AST_POWER: fn.power,
    libsbml.AST_FUNCTION_POWER: fn.power,
    libsbml.AST_FUNCTION_ROOT: lambda degree, a: fn.power(a, fn.divide(sp.S.One, degree)),
    libsbml.AST_FUNCTION_LOG: lambda base, a: fn.logarithm(a, base),
    libsbml.AST_FUNCTION_QUOTIENT: fn.quotient,
    libsbml.AST_FUNCTION_REM: lambda a, b: a - b * fn.quotient(a, b),
    libsbml.AST_FUNCTION_MAX: fn.largest,
    libsbml.AST_FUNCTION_MIN: fn.smallest,
    libsbml.AST_FUNCTION_PIECEWISE: lambda *parts: fn.piecewise(
        zip(parts[::2], parts[1::2], strict=False), parts[-1] if len(parts) % 2 else sp.nan
    ),
    libsbml.AST_FUNCTION_RATE_OF: RateOf,
    libsbml.AST_LOGICAL_AND: fn.all_of,
    libsbml.AST_LOGICAL_OR: fn.any_of,
    libsbml.AST_LOGICAL_XOR: fn.odd_of,
    libsbml.AST_LOGICAL_NOT: lambda a: 1 - fn.is_true(a),
    libsbml.AST_LOGICAL_IMPLIES: lambda a, b: fn.any_of(1 - fn.is_true(a), b),
}


def from_mathml(node: libsbml.ASTNode, model: libsbml.Model) -> sp.Expr:
    """The formula, with the calls of the model's functions written out."""
    try:
        return fn.from_sympy(_Reader(model).read(node, {}))
    except RecursionError:
        raise InputError("it is nested too deeply, or calls a function that calls itself") from None


class _Reader:
    def __init__(self, model: libsbml.Model) -> None:
        self._model, self._nodes = model, 0

    def read(self, node: libsbml.ASTNode, arguments: Mapping[str, sp.Expr]) -> sp.Expr:
        self._nodes += 1
        if self._nodes > _MAX_NODES:
            raise InputError(f"it has over {_MAX_NODES:,} terms when written out")
        kind = node.getType()
        if kind in _CONSTANTS:
            return _CONSTANTS[kind]
        if kind == libsbml.AST_NAME:
            return arguments.get(node.getName(), symbol(node.getName()))
        if node.isNumber():
            return number(node.getValue())
        if kind == libsbml.AST_FUNCTION_DELAY:
            raise InputError("delays are not supported. Restate the model as plain ODEs")
        parts = [self.read(operand, arguments) for operand in _operands(node)]
        if kind == libsbml.AST_FUNCTION:
            return self._call(node.getName(), parts)
        if not node.hasCorrectNumberArguments() and node.getNumChildren():
            raise InputError(f"{node.getName() or node.getCharacter()} has the wrong arguments")
        if kind in _RELATIONS:
            return fn.all_of(*starmap(fn.RELATIONS[_RELATIONS[kind]], pairwise(parts)))
        if kind not in _OPERATORS:
            raise InputError(f"{node.getName()} is not supported")
        try:
            return _OPERATORS[kind](*parts)
        except TypeError:
            raise InputError(f"{node.getName() or node.getCharacter()} lacks arguments") from None

    def _call(self, name: str, values: list[sp.Expr]) -> sp.Expr:
        function = self._model.getFunctionDefinition(name)
        if function is None or not function.isSetBody():
            raise InputError(f"the function {name} is not defined")
        names = [function.getArgument(i).getName() for i in range(function.getNumArguments())]
        if len(names) != len(values):
            raise InputError(f"the function {name} takes {len(names)} arguments")
        return self.read(function.getBody(), dict(zip(names, values, strict=True)))


def _operands(node: libsbml.ASTNode) -> list[libsbml.ASTNode]:
    """libSBML nests a long sum or product to the left, too deeply for a recursion."""
    kind, later = node.getType(), list[libsbml.ASTNode]()
    while True:
        own = [node.getChild(i) for i in range(node.getNumChildren())]
        if kind not in (libsbml.AST_PLUS, libsbml.AST_TIMES) or not own or own[0].getType() != kind:
            return own + later[::-1]
        node = own[0]
        later += own[:0:-1]


_WRITTEN = {
    **{function: _UNARY[name] for name, function in fn.SMOOTH.items()},
    sp.Add: libsbml.AST_PLUS,
    sp.Mul: libsbml.AST_TIMES,
    sp.Pow: libsbml.AST_POWER,
    fn.Exp: libsbml.AST_FUNCTION_EXP,
    fn.Abs: libsbml.AST_FUNCTION_ABS,
    fn.Floor: libsbml.AST_FUNCTION_FLOOR,
    fn.Factorial: libsbml.AST_FUNCTION_FACTORIAL,
    fn.Max: libsbml.AST_FUNCTION_MAX,
    fn.Min: libsbml.AST_FUNCTION_MIN,
    fn.Less: libsbml.AST_RELATIONAL_LT,
    fn.LessEqual: libsbml.AST_RELATIONAL_LEQ,
    fn.Equal: libsbml.AST_RELATIONAL_EQ,
}


def to_mathml(expression: sp.Expr) -> libsbml.ASTNode:
    return _write(fn.from_sympy(sp.sympify(expression, strict=True)))


def _write(expression: sp.Expr) -> libsbml.ASTNode:
    if expression.is_Atom:
        return _leaf(expression)
    if isinstance(expression, fn.COMPARISONS):
        return _piecewise(expression, sp.S.One, sp.S.Zero)
    if isinstance(expression, fn.Choice):
        return _piecewise(*expression.args)
    return tree(_WRITTEN[expression.func], *map(_write, expression.args))


def _piecewise(truth: sp.Expr, then: sp.Expr, otherwise: sp.Expr) -> libsbml.ASTNode:
    if isinstance(truth, fn.COMPARISONS):
        condition = tree(_WRITTEN[truth.func], *map(_write, truth.args))
    else:
        condition = tree(libsbml.AST_RELATIONAL_NEQ, _write(truth), _leaf(sp.S.Zero))
    return tree(libsbml.AST_FUNCTION_PIECEWISE, _write(then), condition, _write(otherwise))


def _leaf(expression: sp.Expr) -> libsbml.ASTNode:
    node = libsbml.ASTNode(libsbml.AST_NAME_TIME if expression == TIME else libsbml.AST_NAME)
    if expression.is_Symbol:
        node.setName("time" if expression == TIME else expression.name)
    elif expression.is_Integer and abs(expression) < 2**31:
        node.setValue(int(expression))
    else:
        node.setValue(float(expression))
    return node


def tree(operator: int, *operands: libsbml.ASTNode) -> libsbml.ASTNode:
    """The new node owns its operands."""
    node = libsbml.ASTNode(operator)
    for operand in operands:
        node.addChild(operand)
    return node
