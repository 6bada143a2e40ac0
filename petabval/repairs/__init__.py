"""From a misfit to the reaction that mends it: candidates, screening, refits and confirmation."""

from petabval.repairs.analysis import EditOptions, confirmation_layout, mend
from petabval.repairs.edits import Edit
from petabval.repairs.network import Network
from petabval.repairs.outcome import Repairs, StepFacts, judge_repairs
from petabval.repairs.outside import read_clues
from petabval.repairs.rules import REPAIR_RULES
from petabval.repairs.screening import Screen
from petabval.repairs.search import search_edits
from petabval.repairs.supermodel import Scales, Supermodel
from petabval.repairs.support import weigh

__all__ = [
    "REPAIR_RULES",
    "Edit",
    "EditOptions",
    "Network",
    "Repairs",
    "Scales",
    "Screen",
    "StepFacts",
    "Supermodel",
    "confirmation_layout",
    "judge_repairs",
    "mend",
    "read_clues",
    "search_edits",
    "weigh",
]
