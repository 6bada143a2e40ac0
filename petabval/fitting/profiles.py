"""Profile likelihoods: how far each parameter can move once all the others may follow it."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from scipy import stats

from petabval.fitting.descent import Goal
from petabval.fitting.fit import Fit
from petabval.fitting.information import Uncertainty, standardised_jacobians
from petabval.fitting.local import local_fit
from petabval.fitting.objective import Objective, Point
from petabval.fitting.rules import FIT_RULES
from petabval.runtime import Plan, Shared, Task, out_of_time
from petabval.simulate import Accuracy, work_done

# Steps are planned in the root of twice the rise, which is a straight line in a linear model.
_ROOT = float(stats.norm.isf((1 - FIT_RULES.level) / 2))
THRESHOLD = _ROOT**2 / 2
_NEAR = 0.15  # a root this far beyond its goal is close enough to interpolate
_MAX_STEPS = 40
_GROUP = 12  # sides that are followed at once
_PASSES = 2
# A point well inside the interval only shows the way, so it need not be exact.
_ROUGHLY = Goal(0.2, jacobian_accuracy=Accuracy.ROUGH, max_jacobians=12, begin_roughly=False)
_EXACTLY = Goal(0.03, max_jacobians=25, begin_roughly=False)


@dataclass(frozen=True)
class Side:
    """One half of a parameter's profile, from the estimate outwards."""

    path: np.ndarray  # point, parameter
    rises: np.ndarray  # of the objective
    end: float  # of the interval; NaN if it was not reached
    better: np.ndarray | None = None  # a point on the way that beats the fit


Sides = dict[tuple[int, int], Side | None]  # by the parameter's index, and -1 or 1


def profile(shared: Shared[Objective], fit: Fit, work: float) -> Plan[Sides]:
    """Both sides of each free parameter. `work` is the limit for one.

    One profile often takes other parameters far too. That spares later ones the way, and can show
    that an earlier one had followed the wrong valley. Those are made again.
    """
    objective, x = shared.value, fit.best.x
    covariance = np.zeros((len(x), len(x)))
    uncertainty = Uncertainty.of(objective, x, *standardised_jacobians(objective, x))
    covariance[np.ix_(objective.free, objective.free)] = uncertainty.covariance
    inside, sides = [start.x for start in fit.within(THRESHOLD - _NEAR)], Sides()

    def furthest(index: int, sign: int) -> np.ndarray:
        return max(inside, key=lambda point: sign * point[index])

    def task(index: int, sign: int) -> Task:
        one_sd = sign * covariance[index] / np.sqrt(covariance[index, index])
        return partial(follow, shared, index, x, one_sd, furthest(index, sign), work)

    wanted = list(product(np.flatnonzero(objective.free).tolist(), (-1, 1)))
    for _ in range(_PASSES):
        for first in range(0, len(wanted), _GROUP):
            group = wanted[first : first + _GROUP]
            ends = yield [task(*key) for key in group]
            sides |= zip(group, ends, strict=True)
            if any(side and side.better is not None for side in ends):
                return sides
            for side in filter(None, ends):
                inside += list(side.path[side.rises < THRESHOLD - _NEAR])
        wanted = [
            (index, sign)
            for (index, sign), side in sides.items()
            if side and sign * (furthest(index, sign)[index] - side.end) > 0
        ]
    return sides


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
    sign, lowest = np.sign(one_sd[index]), whole.exact(x).value
    bound = (whole.prior.upper if sign > 0 else whole.prior.lower)[index]
    path, rises = [x], [0.0]
    direction, step = one_sd / abs(one_sd[index]), 0.95 * _ROOT * abs(one_sd[index])
    if abs(furthest[index] - x[index]) > min(step, whole.space.decade(x)[index]):
        path.append(furthest)
        rises.append(whole.exact(furthest).value - lowest)
        direction = sign * (np.arange(len(x)) == index)

    def side(end: float, better: np.ndarray | None = None) -> Side:
        return Side(np.array(path), np.array(rises), end, better)

    step, growth = min(step, whole.space.decade(x)[index]), 3.0
    for _ in range(_MAX_STEPS):
        here, inner = path[-1], _root(rises[-1])
        if (room := sign * (bound - here[index])) <= 0:
            return side(bound)
        if out_of_time() or work_done() > limit:
            break
        step = min(step, room)
        place = bound if step == room else here[index] + sign * step
        guesses = np.clip([here + step * direction, here], whole.prior.lower, whole.prior.upper)
        guesses[:, index] = place
        start = min(guesses, key=lambda guess: held.evaluate(guess, Accuracy.SEARCH).value)
        point = _refit(whole, held, start, _ROUGHLY)
        if 0.8 * _ROOT < _root(point.value - lowest) < 2 * _ROOT:
            point = _refit(whole, held, point.x, _EXACTLY)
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
        step, growth = min(step, 4 * whole.space.decade(point.x)[index]), 3.0
    return side(np.nan)


def _root(rise: float) -> float:
    return float(np.sqrt(2 * max(rise, 0)))


def _refit(whole: Objective, held: Objective, start: np.ndarray, goal: Goal) -> Point:
    point, _ = local_fit(held, start, goal)
    if point.solution is None:
        return point
    return whole.observe(point.x, point.solution, profile=False)  # with the held one's prior
