"""The sampler. Its moves propose from the linear model, and the true ODE accepts or refuses."""

from petabval.hidden.mcmc.draws import Draws
from petabval.hidden.mcmc.rounds import Effort
from petabval.hidden.mcmc.sampler import Sample, sample

__all__ = ["Draws", "Effort", "Sample", "sample"]
