"""Multistart maximum-likelihood fits, driven through pyPESTO."""

from petabval.fitting.multistart import Fit, Search, fit_as_it_is, fit_rivals
from petabval.fitting.objective import Objective, objective_for
from petabval.fitting.prepare import prepare

__all__ = ["Fit", "Objective", "Search", "fit_as_it_is", "fit_rivals", "objective_for", "prepare"]
