"""Hidden inputs: where something acts that the model lacks (Engelhardt et al. 2017)."""

from petabval.hidden.analysis import Answer, InputSearch, analyse, infer, plan_inputs, search_inputs
from petabval.hidden.augment import Augmented, augment, eligible_states
from petabval.hidden.modes import find_modes
from petabval.hidden.outcome import InputFacts, Inputs, judge_inputs
from petabval.hidden.rules import INPUT_RULES
from petabval.hidden.sampler import Effort
from petabval.hidden.setup import model_for_fit
from petabval.hidden.spline import Knots, Spline
from petabval.hidden.summaries import Summaries

__all__ = [
    "INPUT_RULES",
    "Answer",
    "Augmented",
    "Effort",
    "InputFacts",
    "InputSearch",
    "Inputs",
    "Knots",
    "Spline",
    "Summaries",
    "analyse",
    "augment",
    "eligible_states",
    "find_modes",
    "infer",
    "judge_inputs",
    "model_for_fit",
    "plan_inputs",
    "search_inputs",
]
