"""Hidden inputs: where something acts that the model lacks (Engelhardt et al. 2017)."""

from petabval.hidden.analysis import Answer, Setup, find_inputs, infer, plan_inputs
from petabval.hidden.augment import Augmented, augment, eligible_states
from petabval.hidden.mcmc import Effort
from petabval.hidden.outcome import InputFacts, Inputs, judge_inputs, statuses
from petabval.hidden.rules import INPUT_RULES
from petabval.hidden.search import Breadth
from petabval.hidden.sizing import sized
from petabval.hidden.spline import Knots, Spline
from petabval.hidden.summaries import Summaries

__all__ = [
    "INPUT_RULES",
    "Answer",
    "Augmented",
    "Breadth",
    "Effort",
    "InputFacts",
    "Inputs",
    "Knots",
    "Setup",
    "Spline",
    "Summaries",
    "augment",
    "eligible_states",
    "find_inputs",
    "infer",
    "judge_inputs",
    "plan_inputs",
    "sized",
    "statuses",
]
