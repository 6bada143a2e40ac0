"""Folds from one fit to all data, by a Gauss-Newton step away from the held-out rows."""

import numpy as np

from petabval.fitting import Fit, Goal, Jacobians, Objective, Start, descend, single_step
from petabval.runtime import Shared
from petabval.simulate import Accuracy
from petabval.validation.held_out import HeldOut, predict_held_out
from petabval.validation.rules import VALIDATION_RULES


def approximate_fold(
    training: Shared[Objective],
    test_rows: np.ndarray,
    x: np.ndarray,
    free: np.ndarray,
    jacobians: Jacobians,
) -> tuple[Fit, HeldOut]:
    """`jacobians` are those of all rows at `x`, by the parameters in the mask `free`."""
    train = training.value
    columns = train.free[free]
    own = (jacobians[0][train.rows][:, columns], jacobians[1][train.rows][:, columns])
    start = train.evaluate(
        np.where(train.free, x, train.prior.centre), Accuracy.FINE, profile=False
    )
    point, step = single_step(train, start, train.quadratic(start, *own))
    shift = np.sqrt(np.mean((jacobians[0][test_rows][:, columns] @ step) ** 2))
    kind, gradients = "step", 0
    if (
        start.value - point.value > VALIDATION_RULES.large_gain
        or not shift < VALIDATION_RULES.large_shift
    ):
        point, gradients = descend(train, point.x, Goal(begin_roughly=False))
        kind, point = "refit", train.evaluate(point.x, Accuracy.FINE)
    fit = Fit(
        [Start(kind, start.x, point.x, point.value, point.loglik, gradients)], converged=False
    )
    return fit, predict_held_out(training, test_rows, [point.x], own if kind == "step" else None)
