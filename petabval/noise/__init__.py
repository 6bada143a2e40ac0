"""PEtab's noise models, on arrays with one entry per measurement."""

from petabval.noise.family import Family
from petabval.noise.model import FAMILIES, NORMAL, Noise
from petabval.noise.scales import LOG_FACTORS, Scales
from petabval.noise.student import Student

__all__ = ["FAMILIES", "LOG_FACTORS", "NORMAL", "Family", "Noise", "Scales", "Student"]
