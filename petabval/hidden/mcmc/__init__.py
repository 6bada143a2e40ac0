"""The sampler. Its moves propose from the linear model, and the true ODE accepts or refuses."""

from petabval.hidden.mcmc.diagnostics import Diagnostics
from petabval.hidden.mcmc.draws import Draws
from petabval.hidden.mcmc.sampler import Effort, Sample, sample

__all__ = ["Diagnostics", "Draws", "Effort", "Sample", "sample"]
