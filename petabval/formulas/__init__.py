"""Formulas as SymPy expressions, and as fast NumPy functions."""

from petabval.formulas.numeric import Formulas, derivative, numeric
from petabval.formulas.symbols import TIME, expand, names_in, number, substitute, symbol

__all__ = [
    "TIME",
    "Formulas",
    "derivative",
    "expand",
    "names_in",
    "number",
    "numeric",
    "substitute",
    "symbol",
]
