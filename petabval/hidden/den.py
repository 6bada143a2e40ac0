"""The dynamic elastic net (Engelhardt et al. 2016): a penalised fit with an input on every state.

It minimises chi^2 / 2 + alpha1 |u| + alpha2 u^2, integrated over time, where u is an input in
units of its state's size per duration.
"""

import contextlib
from dataclasses import dataclass

import numpy as np

from petabval.fitting import Goal, Objective, Point, descend
from petabval.hidden.posterior import InputModel
from petabval.simulate import Accuracy, SimulationError

_ROUNDING = 1e-3  # of the cusp of |u|
_FOLDS = 4
_FIRST_ALPHAS = (10.0, 0.1)
_ALPHA1 = np.geomspace(300, 0.1, 8)
_RIDGE_SHARES = (0.01, 0.3)  # alpha2 / alpha1


@dataclass(frozen=True)
class DenFit:
    x: np.ndarray
    alpha1: float
    alpha2: float


class _Penalised(Objective):
    def __init__(self, model: InputModel, held: np.ndarray, alpha1: float, alpha2: float) -> None:
        free = model.mask(tuple(range(len(model.states)))) & ~held
        super().__init__(model.simulator, free=free, predictor=model.predictor)
        self.knots, self.alphas = model.knots.ravel(), (alpha1, alpha2)
        self.at = np.cumsum(self.free)[self.knots] - 1
        spline = model.augmented.spline
        # Each knot stands for the time up to half-way to its neighbours.
        spans = np.convolve(np.diff(spline.knots), [0.5, 0.5]) / spline.duration
        self.spans = np.resize(spans, len(self.knots))

    def stiffness(self, u: np.ndarray, alpha1: float, alpha2: float) -> np.ndarray:
        """The curvature of the parabola that touches the penalty from above at u."""
        return self.spans * (alpha1 / np.hypot(u, _ROUNDING) + 2 * alpha2)

    def penalty(self, x: np.ndarray) -> float:
        u, (alpha1, alpha2) = x[self.knots], self.alphas
        return super().penalty(x) + float(
            self.spans @ (alpha1 * np.hypot(u, _ROUNDING) + alpha2 * u**2)
        )

    def penalty_terms(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient, hessian = super().penalty_terms(x)
        stiffness = self.stiffness(x[self.knots], *self.alphas)
        gradient[self.at] += stiffness * x[self.knots]
        hessian[self.at, self.at] += stiffness
        return gradient, hessian


def fit_den(model: InputModel, starts: list[np.ndarray]) -> DenFit:
    """A first fit gives the linearisation on which the alphas are cross-validated.

    `starts` have no inputs, and the first gives the noise levels.
    """
    accuracy = model.fitting_accuracy
    goal = Goal(0.05, accuracy, accuracy, 25, begin_roughly=False)
    held = model.noise_parameters

    def fit(x: np.ndarray, *, choose: bool) -> tuple[Point, tuple[float, float]]:
        alphas, guess = _FIRST_ALPHAS, x
        with contextlib.suppress(SimulationError, np.linalg.LinAlgError):
            alphas, guess = _cross_validate(
                model, _Penalised(model, held, *alphas), x, choose=choose
            )
        objective = _Penalised(model, held, *alphas)
        begin = min(
            (guess, x + 0.1 * (guess - x), x), key=lambda v: objective.evaluate(v, accuracy).value
        )
        return descend(objective, begin, goal)[0], alphas

    firsts = [fit(np.where(held, starts[0], x), choose=False)[0] for x in starts]
    point, alphas = fit(min(firsts, key=lambda p: p.value).x, choose=True)
    return DenFit(point.x, *alphas)


def _cross_validate(
    model: InputModel, objective: _Penalised, x: np.ndarray, *, choose: bool
) -> tuple[tuple[float, float], np.ndarray]:
    """The sparsest alphas within one standard error of the best, and the linear model's fit."""
    point = objective.evaluate(x, model.accuracy, profile=False)
    if point.y is None or point.sigma is None:
        raise SimulationError("the model cannot be simulated")
    jacobian, _ = objective.standardised_jacobians(point, Accuracy.PROBE)
    jacobian *= objective.noise.residual_slopes(point.y, point.sigma)[:, None]
    residuals = objective.noise.residuals(objective.data, point.y, point.sigma)
    target = residuals + jacobian[:, objective.at] @ x[objective.knots]
    base = (0.5 * model.space.decade(x))[objective.free] ** -2

    def solve(
        rows: np.ndarray, alphas: tuple[float, float], u: np.ndarray, rounds: int
    ) -> np.ndarray:
        precision = base.copy()
        for _ in range(rounds):
            precision[objective.at] = objective.stiffness(u, *alphas)
            solution = _ridge(jacobian[rows], target[rows], precision)
            u = solution[objective.at]
        return solution

    alphas, ones = objective.alphas, np.ones(len(objective.knots))
    if choose:
        # Interleaved in time, since a spline cannot be asked to extrapolate.
        design = model.simulator.design
        fold = (
            design.rows["time"].groupby(design.series).rank(method="dense").to_numpy(int)
            + design.series
        ) % _FOLDS
        grid = [(float(a), float(a * share)) for a in _ALPHA1 for share in _RIDGE_SHARES]
        errors = np.zeros((len(grid), len(target)))
        for test in (fold == k for k in np.unique(fold)):
            for i, option in enumerate(grid):
                errors[i, test] = (
                    target[test] - jacobian[test] @ solve(~test, option, ones, 10)
                ) ** 2
        best = errors[np.argmin(errors.sum(axis=1))]
        alphas = grid[
            int(np.argmax(errors.mean(axis=1) <= best.mean() + best.std() / np.sqrt(len(best))))
        ]
    guess = model.restrict(x, ())
    guess[objective.free] += solve(np.ones(len(target), dtype=bool), alphas, ones, 40)
    return alphas, np.clip(guess, model.prior.lower, model.prior.upper)


def _ridge(jacobian: np.ndarray, target: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Solved over the rows or over the unknowns, whichever are fewer."""
    if len(target) < len(precision):
        spread = jacobian / precision
        return np.linalg.solve(spread @ jacobian.T + np.eye(len(target)), target) @ spread
    return np.linalg.solve(jacobian.T @ jacobian + np.diag(precision), target @ jacobian)
