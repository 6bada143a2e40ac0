"""The objective, the local and the global search, and what a fit leaves uncertain."""

from petabval.fitting.analysis import Estimation, estimate
from petabval.fitting.descent import POLISH, Goal, descend, single_step
from petabval.fitting.fit import Estimate, Fit, Start, Values, on_bound, require_success
from petabval.fitting.information import (
    Jacobians,
    Nuisance,
    Uncertainty,
    standardised_jacobians,
    undetermined_by_curvature,
)
from petabval.fitting.local import local_fit
from petabval.fitting.objective import Objective, Point, objective_for, tied_parameters
from petabval.fitting.prepare import prepare
from petabval.fitting.prior import joint_prior
from petabval.fitting.profiles import THRESHOLD
from petabval.fitting.rivals import (
    ALL_DATA,
    GAUSS_NEWTON,
    LBFGSB,
    TYPICAL_TASKS,
    effort_for,
    first_fit,
    fit_all_data,
    fit_rivals,
    fold_effort,
)
from petabval.fitting.rules import FIT_RULES
from petabval.fitting.search import Effort
from petabval.fitting.tables import (
    AT_BOUND,
    UNDETERMINED,
    estimates_table,
    read_starts,
    simulations_table,
    starts_table,
    summary_row,
)

__all__ = [
    "ALL_DATA",
    "AT_BOUND",
    "FIT_RULES",
    "GAUSS_NEWTON",
    "LBFGSB",
    "POLISH",
    "THRESHOLD",
    "TYPICAL_TASKS",
    "UNDETERMINED",
    "Effort",
    "Estimate",
    "Estimation",
    "Fit",
    "Goal",
    "Jacobians",
    "Nuisance",
    "Objective",
    "Point",
    "Start",
    "Uncertainty",
    "Values",
    "descend",
    "effort_for",
    "estimate",
    "estimates_table",
    "first_fit",
    "fit_all_data",
    "fit_rivals",
    "fold_effort",
    "joint_prior",
    "local_fit",
    "objective_for",
    "on_bound",
    "prepare",
    "pypesto_bridge",
    "read_starts",
    "require_success",
    "simulations_table",
    "single_step",
    "standardised_jacobians",
    "starts_table",
    "summary_row",
    "tied_parameters",
    "undetermined_by_curvature",
]
