"""Local minimisation: a bounded trust-region Gauss-Newton method that spares Jacobians.

A Jacobian costs ten to thirty plain simulations, so each is made to go far: a step that
falls short is bent back into the valley with the same Jacobian, and one that succeeds is
tried at twice the length.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from petabval.fitting.objective import Objective, Point, Quadratic
from petabval.runtime import out_of_time
from petabval.simulate import Accuracy, SimulationError, work_done


@dataclass(frozen=True)
class Goal:
    tolerance: float = 0.02  # in units of log-likelihood
    accuracy: Accuracy = Accuracy.SEARCH
    jacobian_accuracy: Accuracy = Accuracy.SEARCH
    max_jacobians: int = 150
    work: float = np.inf  # in seconds of solver work, past which it ends at its second Jacobian
    begin_roughly: bool = True  # with cheaper Jacobians, for as long as the steps gain much
    insists: bool = True  # on a start that needs many steps. If it blows up, that takes seconds
    to_beat: float = np.inf  # a start that has no hope of reaching this is given up


POLISH = Goal(1e-4, Accuracy.FINE, Accuracy.SEARCH, 60, begin_roughly=False)
_ROUGH_GAIN = 1.0


class _Steps:
    """Trust-region steps from one point, scaled at the bounds as by Coleman and Li (1996)."""

    def __init__(self, objective: Objective, point: Point, model: Quadratic) -> None:
        free, prior = objective.free, objective.prior
        self._x, self._free, self._model = point.x, free, model
        x, lower, upper = point.x[free], prior.lower[free], prior.upper[free]
        self._room = (lower - x, upper - x)
        # Variable projection: analytic parameters follow each step, so they leave the model.
        self._inner = inner = objective.analytic.mask[free] & (lower < x) & (x < upper)
        hessian = model.hessian
        sizes = np.sqrt(np.maximum(np.diag(hessian)[inner], 1e-300))
        block = hessian[np.ix_(inner, inner)] / np.outer(sizes, sizes) + 1e-12 * np.eye(len(sizes))
        self._follow = np.linalg.solve(block, hessian[inner] / sizes[:, None]) / sizes[:, None]
        self._hessian = hessian - hessian[:, inner] @ self._follow
        self._gradient = gradient = self._reduce(model.gradient)
        decade = objective.space.decade(point.x)[free]
        ahead = np.where(gradient < 0, upper - x, x - lower) / decade
        self._scale = scale = (
            decade * np.sqrt(np.minimum(ahead, 1.0)) * ~objective.analytic.mask[free]
        )
        barrier = np.abs(gradient) * decade * (ahead < 1) * (scale > 0)
        curvatures, self._axes = np.linalg.eigh(
            self._hessian * np.outer(scale, scale) + np.diag(barrier)
        )
        self._curvatures = np.maximum(curvatures, 1e-15 * curvatures.max(initial=0) + 1e-300)
        self._slopes = self._axes.T @ (scale * gradient)

    def _reduce(self, gradient: np.ndarray) -> np.ndarray:
        return gradient - self._follow.T @ gradient[self._inner]

    def damping(self, radius: float) -> float:
        """The least damping that keeps the step within the radius (More and Sorensen 1983)."""
        damping = max(0.0, float(np.max(np.abs(self._slopes) / radius - self._curvatures)))
        for _ in range(20):
            step = self._slopes / (self._curvatures + damping)
            length = np.sqrt(step @ step)
            if length <= 1.05 * radius:
                break
            damping += (
                (length / radius - 1) * length**2 / (step @ (step / (self._curvatures + damping)))
            )
        return damping

    def step(self, damping: float, trial: Point | None = None) -> tuple[np.ndarray, float]:
        """The step and its scaled length, corrected for the surprise of a trial point if given."""
        slopes = self._slopes
        if trial is not None:
            slopes = slopes + self._axes.T @ (
                self._scale * self._reduce(self._model.surprise(trial))
            )
        step = -slopes / (self._curvatures + damping)
        return np.clip(self._scale * (self._axes @ step), *self._room), float(np.sqrt(step @ step))

    def gain(self, step: np.ndarray) -> float:
        return float(-step @ (self._gradient + 0.5 * self._hessian @ step))

    def moved(self, step: np.ndarray) -> np.ndarray:
        x = self._x.copy()
        x[self._free] += step
        return x


def descend(objective: Objective, x0: np.ndarray, goal: Goal) -> tuple[Point, int]:
    """Return the best point found, and the number of Jacobians that it took."""
    prior, limit = objective.prior, work_done() + 1e6 * goal.work
    point = objective.evaluate(
        np.where(objective.free, np.clip(x0, prior.lower, prior.upper), x0), goal.accuracy
    )
    if point.value == np.inf and goal.accuracy != Accuracy.FINE and goal.insists:
        point = objective.evaluate(point.x, Accuracy.FINE)  # it allows more steps
    if point.value == np.inf or not objective.searched.any():
        return point, 0
    if objective.uses_adjoint and (objective.free & objective.predictor.dynamic).any():
        return _descend_by_gradient(objective, point, goal)
    radius, values, rough = 1.0, [point.value], goal.begin_roughly
    while len(values) <= goal.max_jacobians and not out_of_time():
        try:
            with np.errstate(all="ignore"):
                model = _linearise(
                    objective, point, Accuracy.ROUGH if rough else goal.jacobian_accuracy
                )
                steps = _Steps(objective, point, model)
                point, radius, promise = _advance(objective, point, steps, radius, goal)
        except (SimulationError, np.linalg.LinAlgError):
            break
        values.append(point.value)
        is_spent = work_done() > limit and len(values) > 2
        if (
            is_spent
            or _is_hopeless(values, goal)
            or (not rough and _is_done(values, promise, goal))
        ):
            break
        if rough and values[-2] - values[-1] < _ROUGH_GAIN:
            radius, rough = max(radius, 0.3), False
    return point, len(values) - 1


@np.errstate(all="ignore")
def single_step(objective: Objective, point: Point, model: Quadratic) -> tuple[Point, np.ndarray]:
    """The best point that this model leads to, and the model's own step without any limit."""
    if not objective.searched.any():
        return objective.evaluate(point.x, Accuracy.FINE), np.zeros(len(model.gradient))
    steps = _Steps(objective, point, model)
    return (
        _advance(objective, point, steps, 1.0, Goal(accuracy=Accuracy.FINE))[0],
        steps.step(0.0)[0],
    )


def _linearise(objective: Objective, point: Point, accuracy: Accuracy) -> Quadratic:
    try:
        return objective.linearise(point, accuracy)
    except SimulationError:
        return objective.linearise(point, Accuracy.FINE)


def _advance(
    objective: Objective, point: Point, steps: _Steps, radius: float, goal: Goal
) -> tuple[Point, float, float]:
    """The best point that one Jacobian leads to, the next radius, and the gain still promised."""
    best, grown, shrunk = point, False, False
    for _ in range(12):
        damping = steps.damping(radius)
        step, length = steps.step(damping)
        promise = steps.gain(step)
        if 0 <= promise < 0.1 * goal.tolerance and (shrunk or length < 0.9 * radius):
            break
        trial = point if promise <= 0 else objective.evaluate(steps.moved(step), goal.accuracy)
        for _ in range(3):
            if (
                trial is point
                or trial.value == np.inf
                or point.value - trial.value > 0.75 * promise
            ):
                break
            bent, bent_length = steps.step(damping, trial)
            if not bent_length < 2 * length:
                break
            corrected = objective.evaluate(steps.moved(bent), goal.accuracy)
            if corrected.value >= trial.value:
                break
            trial = corrected
        quality = (point.value - trial.value) / promise if promise > 0 else -1.0
        if trial.value >= best.value:
            if grown:
                return best, radius / 2, promise
            radius, shrunk = min(radius, length) / 3, True
            continue
        best = trial
        if quality < 0.25:
            return best, length / 2, promise
        if quality < 0.6 or shrunk or length < 0.9 * radius or radius > 3:
            return best, radius, promise
        radius, grown = 2 * radius, True
    return best, radius, 0.0


def _is_done(values: list[float], promise: float, goal: Goal) -> bool:
    last = values[-2] - values[-1]
    if last == 0 or max(last, promise) < goal.tolerance / 2:
        return True
    return len(values) > 3 and values[-4] - values[-1] < goal.tolerance


def _is_hopeless(values: list[float], goal: Goal) -> bool:
    """At its recent pace, the start would take dozens of steps to catch up."""
    gap = values[-1] - goal.to_beat
    return len(values) > 8 and gap > 5 and 12 * (values[-9] - values[-1]) < gap


def _descend_by_gradient(objective: Objective, start: Point, goal: Goal) -> tuple[Point, int]:
    """For models too large for a Jacobian: L-BFGS-B on adjoint gradients."""
    best, moving = start, objective.searched
    decade, size = objective.space.decade(start.x)[moving], max(1.0, abs(start.value))

    def value_and_gradient(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal best
        if out_of_time():
            raise TimeoutError
        x = best.x.copy()
        x[moving] = scaled * decade
        point = objective.evaluate(x, goal.accuracy)
        best = point if point.value < best.value else best
        try:
            if point.value < np.inf:
                gradient = objective.adjoint_gradient(point, goal.accuracy)[moving[objective.free]]
                return point.value / size, gradient * decade / size
        except SimulationError:
            pass
        return start.value / size + 1, np.zeros(len(scaled))  # the line search steps back

    bounds = optimize.Bounds(
        objective.prior.lower[moving] / decade, objective.prior.upper[moving] / decade
    )
    options = {"maxfun": 5 * goal.max_jacobians, "ftol": 0.1 * goal.tolerance / size, "gtol": 0}
    try:
        result = optimize.minimize(
            value_and_gradient,
            start.x[moving] / decade,
            jac=True,
            bounds=bounds,
            method="L-BFGS-B",
            options=options,
        )
    except TimeoutError:
        return best, 0
    return best, int(result.nfev)
