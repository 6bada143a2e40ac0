"""From a misfit to the mistake behind it: candidates, screening, refits and confirmation."""

from petabval.repairs.analysis import confirmation_layout, mend
from petabval.repairs.candidates import EditOptions
from petabval.repairs.edits import KINDS, Add, Edit, Remove
from petabval.repairs.network import Network
from petabval.repairs.notation import parse_edit
from petabval.repairs.outcome import Repairs, StepFacts, judge_repairs
from petabval.repairs.rules import REPAIR_RULES
from petabval.repairs.union import Union

__all__ = [
    "KINDS",
    "REPAIR_RULES",
    "Add",
    "Edit",
    "EditOptions",
    "Network",
    "Remove",
    "Repairs",
    "StepFacts",
    "Union",
    "confirmation_layout",
    "judge_repairs",
    "mend",
    "parse_edit",
]
