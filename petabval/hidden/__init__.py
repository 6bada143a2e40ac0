"""Hidden inputs: where something acts that the model lacks (Engelhardt et al. 2017)."""

from petabval.hidden.analysis import find_hidden_inputs
from petabval.hidden.result import HiddenInputs

__all__ = ["HiddenInputs", "find_hidden_inputs"]
