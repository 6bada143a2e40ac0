"""Fit edited problems, with every parameter free."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from petabval.fitting import (
    Goal,
    Objective,
    Uncertainty,
    Values,
    local_fit,
    on_bound,
    standardised_jacobians,
)
from petabval.runtime import Shared, out_of_time
from petabval.simulate import Accuracy
from petabval.validation import Check, find_misfit


@dataclass(frozen=True)
class Refit:
    values: Values
    logliks: np.ndarray  # of each row
    y: np.ndarray
    sigma: np.ndarray

    @property
    def loglik(self) -> float:
        return float(self.logliks.sum())

    @property
    def bic(self) -> float:
        return float(len(self.values) * np.log(len(self.y)) - 2 * self.loglik)


@dataclass(frozen=True)
class Review:
    worst: Check  # of the checks of adequacy
    intervals: dict[str, tuple[float, float]]  # 95 %, from the curvature
    at_bound: list[str]


def refit(shared: Shared[Objective], starts: Sequence[Values], goal: Goal) -> Refit | None:
    """The best of the local fits from these starts. Each is made only while there is time."""
    objective, best = shared.value, None
    for start in starts:
        x = objective.space.vector(start, objective.prior.centre)
        if out_of_time() or not objective.free.any():
            point = objective.evaluate(x, Accuracy.FINE)
        else:
            point = local_fit(objective, x, replace(goal, to_beat=best.value if best else np.inf))[
                0
            ]
        best = point if best is None or point.value < best.value else best
    if best is None or best.y is None or best.sigma is None:
        return None
    logliks = objective.noise.loglik(objective.data, best.y, best.sigma)
    return Refit(objective.free_values(best.x), logliks, best.y, best.sigma)


def review(shared: Shared[Objective], values: Values) -> Review | None:
    objective, space = shared.value, shared.value.space
    x = space.vector(values, objective.prior.centre)
    if (point := objective.exact(x)).value == np.inf:
        return None
    jacobians, reach = standardised_jacobians(objective, x), np.zeros(len(x))
    reach[objective.free] = 1.96 * Uncertainty.of(objective, x, *jacobians).sd
    lower, upper = (
        space.within_bounds(np.clip(x + own, space.lower, space.upper)) for own in (-reach, reach)
    )
    intervals = dict(zip(space.ids, zip(lower.tolist(), upper.tolist(), strict=True), strict=True))
    held = [name for name, own in zip(space.ids, on_bound(space, x), strict=True) if own]
    return Review(find_misfit(objective, point, jacobians)[0], intervals, held)
