"""Parameters that the tables tie to held-out rows alone, such as a gel's scaling.

They are fitted to those rows with all else frozen, and the score pays for it.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import logsumexp

from petabval.fitting import POLISH, Goal, Objective, Point, descend, tied_parameters
from petabval.simulate import Accuracy, Simulator

_DRAWS = 24
_RANDOM_STARTS = 2
_BENT = 0.1  # a second difference that is this share of the first


@dataclass(frozen=True)
class Group:
    """Held-out rows, and the parameters of their own that link them."""

    rows: np.ndarray
    own: np.ndarray  # a mask of parameters

    @property
    def is_testable(self) -> bool:
        return len(self.rows) > self.own.sum()


def calibration_groups(
    simulator: Simulator, train_rows: np.ndarray, test_rows: np.ndarray
) -> list[Group]:
    space = simulator.space
    own = tied_parameters(simulator, test_rows) & ~tied_parameters(simulator, train_rows)
    indices = np.flatnonzero(own & (space.lower < space.upper))
    if not len(indices):
        return []
    uses = sparse.csr_array(
        [simulator.design.refers_to(space.ids[i])[test_rows] for i in indices], dtype=int
    )
    count, labels = connected_components(uses @ uses.T, directed=False)
    return [
        Group(
            test_rows[np.unique(uses[np.flatnonzero(labels == label)].indices)],
            np.isin(np.arange(len(space)), indices[labels == label]),
        )
        for label in range(count)
    ]


def calibrate(
    objective: Objective,
    x: np.ndarray,
    trained: np.ndarray,
    previous: np.ndarray | None,
) -> tuple[Point, float]:
    """Fit the objective's free parameters, and return the charge in log-likelihood.

    Nominal values play no part. `previous` is a calibration for a fit that is as good.
    """
    own, goal = objective.free, Goal()
    if previous is not None:
        starts = [np.where(own, previous, x)]
    else:
        starts = [_like_siblings(objective, x, trained)]
        if (own & ~objective.analytic.mask).any():
            draws = np.where(own, objective.prior.draw_starts(_DRAWS, np.random.default_rng(0)), x)
            starts += sorted(
                draws, key=lambda draw: objective.evaluate(draw, Accuracy.ROUGH).value
            )[:_RANDOM_STARTS]
    best = min(
        (descend(objective, start, goal)[0] for start in starts), key=lambda point: point.value
    )
    best, _ = descend(objective, best.x, POLISH)
    if best.solution is None:
        return best, 0.0
    is_noise = np.count_nonzero(objective.noise_shares(best)[:, own], axis=0) > 0
    # Maximising a noise level would flatter the model by tens of units on a few rows.
    integrated = sum(
        _occam_penalty(objective, best, index) for index in np.flatnonzero(own)[is_noise]
    )
    return best, float((~is_noise).sum() + integrated)


@np.errstate(all="ignore")
def own_rates(objective: Objective, point: Point) -> np.ndarray:
    """For each row, a calibrated parameter that has shaped its curve, or -1.

    That is a constant of the ODE, or anything else that does more than scale or shift the curve.
    """
    found, space = np.full(len(objective.rows), -1), objective.space
    rates = _rates(objective) if objective.searched.any() else ()
    for index in np.flatnonzero(objective.searched):
        factors = np.where(np.arange(len(space)) == index, [[0.5], [1.5]], 1)
        low, high = (objective.exact(x).y for x in space.scaled(space.linear(point.x) * factors))
        is_bent = low is None or high is None
        if low is not None and high is not None and point.y is not None:
            bend = np.linalg.norm((low + high - 2 * point.y) / point.sigma)
            is_bent = bool(bend > _BENT * np.linalg.norm((high - low) / point.sigma) + 0.01)
        if is_bent or space.ids[index] in rates:
            found[objective.simulator.design.refers_to(space.ids[index])[objective.rows]] = index
    return found


def _rates(objective: Objective) -> set[str]:
    simulator, system = objective.simulator, objective.simulator.system
    constants = system.dynamic_ids - system.rhs.keys()
    return {
        parameter
        for label in set(simulator.design.rows["experiment"].iloc[objective.rows])
        for name in constants
        for parameter in simulator.phase(simulator.protocols[label]).at_start.get(name, ())
    }


def _like_siblings(objective: Objective, x: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """Start each parameter at the median of those that set the same target in training."""
    space, siblings = objective.space, defaultdict(set)
    for experiment in objective.simulator.design.experiments.values():
        for target, value in experiment.settings.items():
            if value in space.index:
                siblings[target].add(space.index[str(value)])
    values, guesses = space.linear(x), dict[str, float]()
    for group in siblings.values():
        if known := [values[i] for i in sorted(group) if trained[i]]:
            guesses |= {space.ids[i]: float(np.median(known)) for i in group}
    return np.where(objective.free, space.vector(guesses, objective.prior.centre), x)


@np.errstate(all="ignore")
def _occam_penalty(objective: Objective, best: Point, index: int) -> float:
    """The maximum log-likelihood, less the log of its mean over one parameter's prior."""
    assert best.solution is not None
    prior, at = objective.prior, best.x[index]
    width = objective.space.decade(best.x)[index] / np.sqrt(len(objective.rows))
    near = at + width * np.linspace(-1.5, 1.5, 41)
    tails = at + np.outer([-1, 1], width * np.geomspace(1.5, 1e3, 25)).ravel()
    whole = np.linspace(prior.lower[index], prior.upper[index], 41)
    if prior.informative[index]:  # its mass may fill a small part of the bounds
        whole = np.append(whole, prior.centre[index] + prior.sd[index] * np.linspace(-6, 6, 41))
    grid = np.unique(
        np.clip(np.concatenate([near, tails, whole]), prior.lower[index], prior.upper[index])
    )
    points = np.where(np.arange(len(best.x)) == index, grid[:, None], best.x)
    logliks = np.array([objective.observe(x, best.solution, profile=False).loglik for x in points])
    log_weights = (
        np.log(np.convolve(np.diff(grid), [0.5, 0.5]))
        + prior.log_densities_on_scale(points)[:, index]
    )
    return float(best.loglik - logsumexp(logliks + log_weights) + logsumexp(log_weights))
