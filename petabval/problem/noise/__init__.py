"""PEtab's noise models, on arrays with one entry per measurement."""

from petabval.problem.noise.family import Family
from petabval.problem.noise.model import FAMILIES, NORMAL, Noise
from petabval.problem.noise.scales import LOG_FACTORS, Scales
from petabval.problem.noise.student import Student

__all__ = ["FAMILIES", "LOG_FACTORS", "NORMAL", "Family", "Noise", "Scales", "Student"]
