"""Multistart maximum-likelihood fits, driven through pyPESTO."""

from petabval.fitting.descent import POLISH, Goal, descend, single_step
from petabval.fitting.fit import Estimate, Fit, Start, require_success
from petabval.fitting.information import Jacobians, Nuisance, Uncertainty, standardised_jacobians
from petabval.fitting.multistart import TYPICAL_TASKS, fit_as_it_is, fit_rivals, local_fit
from petabval.fitting.objective import Objective, Point, objective_for, tied_parameters
from petabval.fitting.prepare import prepare
from petabval.fitting.prior import joint_prior
from petabval.fitting.rules import FIT_RULES

__all__ = [
    "FIT_RULES",
    "POLISH",
    "TYPICAL_TASKS",
    "Estimate",
    "Fit",
    "Goal",
    "Jacobians",
    "Nuisance",
    "Objective",
    "Point",
    "Start",
    "Uncertainty",
    "descend",
    "fit_as_it_is",
    "fit_rivals",
    "joint_prior",
    "local_fit",
    "objective_for",
    "prepare",
    "pypesto_bridge",
    "require_success",
    "single_step",
    "standardised_jacobians",
    "tied_parameters",
]
