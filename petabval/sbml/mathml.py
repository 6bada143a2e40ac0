"""Between SBML's MathML and SymPy."""

import libsbml
import sympy as sp
from sbmlmath import SBMLMathMLParser, SBMLMathMLPrinter, TimeSymbol, avogadro

from petabval.errors import InputError
from petabval.formulas import TIME, number

_PARSER = SBMLMathMLParser(
    floats_as_rationals=False, ignore_units=True, symbol_kwargs={"real": True}, evaluate=True
)
_PRINTER = SBMLMathMLPrinter(literals_dimensionless=False)


def from_mathml(node: libsbml.ASTNode) -> sp.Basic:
    text = libsbml.writeMathMLWithNamespaceToString(node, libsbml.SBMLNamespaces(3, 2))
    try:
        expression = _PARSER.parse_str(text)
    except (ValueError, TypeError, NotImplementedError) as error:
        formula = libsbml.formulaToL3String(node)
        raise InputError(f"the formula {formula} is not supported: {error}") from None
    replacements = dict.fromkeys(expression.atoms(TimeSymbol), TIME)
    replacements |= {f: number(float(f)) for f in expression.atoms(sp.Float)}
    return expression.xreplace(replacements | {avogadro: sp.Float(6.02214179e23)})


def to_mathml(expression: sp.Basic) -> libsbml.ASTNode:
    timed = sp.sympify(expression, strict=True).xreplace({TIME: TimeSymbol("time")})
    node = libsbml.readMathMLFromString(_PRINTER.doprint(timed))
    if node is None:
        raise InputError(f"The formula {expression} cannot be written as SBML.")
    return node


def as_number(expression: sp.Basic) -> sp.Expr:
    """SBML lets a truth value stand for 1 or 0."""
    if isinstance(expression, sp.Expr):
        return expression
    return sp.Piecewise((1, expression), (0, True))
