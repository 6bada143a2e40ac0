"""Profile likelihoods: how far each parameter can move once all the others may follow it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import stats

from petabval.fitting.descent import Goal
from petabval.fitting.fit import Fit
from petabval.fitting.information import Uncertainty, standardised_jacobians
from petabval.fitting.local import local_fit
from petabval.fitting.objective import Objective, Point
from petabval.fitting.rules import FIT_RULES
from petabval.runtime import Plan, Shared, out_of_time
from petabval.simulate import Accuracy, work_done

# Steps are planned in the root of twice the rise, which is a straight line in a linear model.
_ROOT = float(stats.norm.isf((1 - FIT_RULES.level) / 2))
THRESHOLD = _ROOT**2 / 2
_NEAR = 0.15  # a root this far beyond its goal is close enough to interpolate
_MAX_STEPS = 40
_GOAL = Goal(0.01, max_jacobians=30, begin_roughly=False)


@dataclass(frozen=True)
class Side:
    """One half of a parameter's profile, from the estimate outwards."""

    places: np.ndarray  # on the parameter's scale
    rises: np.ndarray  # of the objective
    end: float  # of the interval; NaN if it was not reached
    better: np.ndarray | None = None  # a point on the way that beats the fit


def profile(shared: Shared[Objective], fit: Fit, work: float) -> Plan[dict[int, list[Side | None]]]:
    """The lower and upper side of each free parameter. `work` is the limit for one side."""
    objective, x = shared.value, fit.best.x
    covariance = Uncertainty.of(objective, x, *standardised_jacobians(objective, x)).covariance
    as_good = [start.x for start in fit.within(THRESHOLD - _NEAR)]
    indices, tasks = np.flatnonzero(objective.free).tolist(), []
    for column, index in enumerate(indices):
        one_sd = np.zeros(len(x))
        one_sd[objective.free] = covariance[column] / np.sqrt(covariance[column, column])
        for sign in (-1, 1):
            furthest = as_good[int(np.argmax([sign * other[index] for other in as_good]))]
            tasks.append(partial(follow, shared, index, x, sign * one_sd, furthest, work))
    sides = yield tasks
    return {index: sides[2 * column : 2 * column + 2] for column, index in enumerate(indices)}


def follow(
    shared: Shared[Objective],
    index: int,
    x: np.ndarray,
    one_sd: np.ndarray,
    furthest: np.ndarray,
    work: float,
) -> Side:
    """`one_sd` is the path by the curvature at x. `furthest` is a fit known to be as good.

    A step that rises too far may only have lost the valley, so it is shortened and never kept.
    """
    whole, limit = shared.value, work_done() + 1e6 * work
    others = whole.free & (np.arange(len(x)) != index)
    held = Objective(whole.simulator, whole.rows, others, predictor=whole.predictor)
    sign, lowest = np.sign(one_sd[index]), whole.evaluate(x, Accuracy.FINE, profile=False).value
    bound = (whole.prior.upper if sign > 0 else whole.prior.lower)[index]
    path, rises = [x], [0.0]
    direction, step = one_sd / abs(one_sd[index]), 0.6 * _ROOT * abs(one_sd[index])
    if abs(furthest[index] - x[index]) > min(2 * step, whole.space.decade(x)[index]):
        path.append(furthest)
        rises.append(whole.evaluate(furthest, Accuracy.FINE, profile=False).value - lowest)
        direction = sign * (np.arange(len(x)) == index)

    def side(end: float, better: np.ndarray | None = None) -> Side:
        return Side(np.array(path)[:, index], np.array(rises), end, better)

    step, growth = min(step, whole.space.decade(x)[index]), 3.0
    for _ in range(_MAX_STEPS):
        here, inner = path[-1], _root(rises[-1])
        if (room := sign * (bound - here[index])) <= 0:
            return side(bound)
        if out_of_time() or work_done() > limit:
            break
        step = min(step, room)
        place = bound if step == room else here[index] + sign * step
        point = _refit(whole, held, here, here + step * direction, index, place)
        rise, outer = point.value - lowest, _root(point.value - lowest)
        if rise < -FIT_RULES.same_optimum / 2:
            return side(np.nan, point.x)
        is_short = step < 0.01 * abs(here[index] - x[index]) + 1e-6 * abs(one_sd[index])
        if outer > _ROOT + _NEAR and not is_short:
            step, growth = step * np.clip((_ROOT - inner) / (outer - inner), 0.2, 0.9), 1.0
            continue
        if out_of_time():  # a refit that was cut short would end the interval early
            break
        if np.isfinite(rise):
            path.append(point.x)
            rises.append(rise)
        if outer >= _ROOT:
            return side(here[index] + sign * step * (_ROOT - inner) / (outer - inner))
        direction, needed = (point.x - here) / step, _ROOT + _NEAR / 3 - outer
        step *= min(growth, needed / max(outer - inner, 1e-9))
        step, growth = min(step, 2 * whole.space.decade(point.x)[index]), 3.0
    return side(np.nan)


def _root(rise: float) -> float:
    return float(np.sqrt(2 * max(rise, 0)))


def _refit(
    whole: Objective, held: Objective, last: np.ndarray, ahead: np.ndarray, index: int, place: float
) -> Point:
    guesses = np.clip([ahead, last], whole.prior.lower, whole.prior.upper)
    guesses[:, index] = place
    start = min(guesses, key=lambda guess: held.evaluate(guess, Accuracy.SEARCH).value)
    point, _ = local_fit(held, start, _GOAL)
    if point.solution is None:
        return point
    return whole.observe(point.x, point.solution, profile=False)  # with the held one's prior
