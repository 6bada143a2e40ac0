"""A model as equations: formulas, SBML in and out, and what acts on what."""

from petabval.model.edit import Editor
from petabval.model.flatten import flatten
from petabval.model.functions import (
    COMPARISONS,
    Abs,
    Choice,
    Exp,
    Floor,
    Kink,
    Less,
    Max,
    Min,
    Step,
)
from petabval.model.influence import Influence, influence, support
from petabval.model.mathml import to_mathml, tree
from petabval.model.numeric import Formulas, derivative, numeric
from petabval.model.powers import levels, with_safe_powers
from petabval.model.symbols import TIME, count_terms, expand, names_in, number, substitute, symbol
from petabval.model.system import Event, System, read_system

__all__ = [
    "COMPARISONS",
    "TIME",
    "Abs",
    "Choice",
    "Editor",
    "Event",
    "Exp",
    "Floor",
    "Formulas",
    "Influence",
    "Kink",
    "Less",
    "Max",
    "Min",
    "Step",
    "System",
    "count_terms",
    "derivative",
    "expand",
    "flatten",
    "functions",
    "influence",
    "levels",
    "names_in",
    "number",
    "numeric",
    "read_system",
    "substitute",
    "support",
    "symbol",
    "to_mathml",
    "tree",
    "with_safe_powers",
]
