"""What a fit minimises: minus the log posterior, plus a weak pull to the prior's centre."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from petabval.fitting.analytic import Analytic
from petabval.fitting.prior import joint_prior
from petabval.fitting.rules import FIT_RULES
from petabval.runtime import Shared
from petabval.simulate import Accuracy, Predictor, SimulationError, Simulator, Solution


@dataclass(frozen=True)
class Point:
    x: np.ndarray  # all estimated parameters, on their scales
    value: float  # infinite if the simulation failed
    loglik: float = -np.inf
    y: np.ndarray | None = None
    sigma: np.ndarray | None = None
    solution: Solution | None = None
    failure: str = ""  # why the value is infinite


@dataclass(frozen=True)
class Quadratic:
    """A Gauss-Newton model around a point, in the free parameters."""

    gradient: np.ndarray
    hessian: np.ndarray
    # Given a trial point, the gradient of the part of its misfit that the model did not foresee.
    surprise: Callable[[Point], np.ndarray]


class Objective:
    def __init__(
        self,
        simulator: Simulator,
        rows: np.ndarray | None = None,
        free: np.ndarray | None = None,
        *,
        predictor: Predictor | None = None,
        analytic: bool = True,
    ) -> None:
        """Only these rows are read. By default, the parameters that are tied to them are free."""
        design = simulator.design
        self.simulator, self.space = simulator, simulator.space
        self.rows = np.arange(len(design.rows)) if rows is None else rows
        self.predictor = predictor or Predictor(simulator, design.rows.iloc[self.rows])
        self.data = design.data[self.rows]
        self.noise = design.noise[self.rows]
        self.prior = joint_prior(self.space)
        self.free = tied_parameters(simulator, self.rows) if free is None else free
        self.free = self.free & (self.prior.lower < self.prior.upper)
        plain = self.free & ~self.predictor.dynamic & ~self.prior.informative & analytic
        self.analytic = Analytic(self.predictor, self.noise, plain)
        half_width = np.maximum((self.prior.upper - self.prior.lower) / 2, 1e-150)
        self._centre = self.prior.centre
        self._pull = 2 * FIT_RULES.pull / half_width**2 * self.searched

    @property
    def searched(self) -> np.ndarray:
        """A mask of the free parameters that have no closed form."""
        return self.free & ~self.analytic.mask

    def pulled_to(self, target: np.ndarray, stiffness: np.ndarray) -> "Objective":
        """With this pull in place of the weak one."""
        pulled = copy.copy(self)
        pulled._centre, pulled._pull = target, stiffness * self.searched
        return pulled

    @cached_property
    def uses_adjoint(self) -> bool:
        return bool(self.simulator.kernel.outputs)

    def free_values(self, x: np.ndarray) -> dict[str, float]:
        values = self.space.values(x).items()
        return {name: value for (name, value), free in zip(values, self.free, strict=True) if free}

    def evaluate(self, x: np.ndarray, accuracy: Accuracy, *, profile: bool = True) -> Point:
        """With `profile`, scalings and noise levels are first put at their best."""
        try:
            solution = self.predictor.solve(x, accuracy)
        except SimulationError as error:
            return Point(x, np.inf, failure=str(error))
        return self.observe(x, solution, profile=profile)

    def exact(self, x: np.ndarray) -> Point:
        """At x itself, as it is reported."""
        return self.evaluate(x, Accuracy.FINE, profile=False)

    def observe(self, x: np.ndarray, solution: Solution, *, profile: bool = True) -> Point:
        if profile:
            x = np.where(
                self.analytic.mask & (self.space.linear(x) == 0), 1.0, x
            )  # 0 cannot be rescaled
        y, sigma = self.predictor.observe(solution, x)
        if profile:
            x, y, sigma = self.analytic.solve(x, self.data, y, sigma)
        with np.errstate(all="ignore"):
            loglik = float(self.noise.loglik(self.data, y, sigma).sum())
        value = self.penalty(x) - loglik
        if np.isfinite(value):
            return Point(x, value, loglik, y, sigma, solution)
        return Point(x, np.inf, failure=self._fault(y, sigma))

    @np.errstate(all="ignore")
    def _fault(self, y: np.ndarray, sigma: np.ndarray) -> str:
        faults = {
            "is not finite": ~np.isfinite(y),
            "is zero or negative, though it is on a log scale": ~np.isfinite(
                self.noise.transform(y)
            ),
            "has a sigma that is not positive and finite": ~((sigma > 0) & np.isfinite(sigma)),
        }
        for fault, where in faults.items():
            if where.any():
                table = self.simulator.problem.tables["measurement"]
                first, *others = self.rows[where]
                more = f", and {len(others)} more rows" if others else ""
                name, place = table["observableId"].iloc[first], table.index[first]
                return f"the simulation of {name} ({place}{more}) {fault}"
        return "the likelihood or the prior is zero"

    def penalty(self, x: np.ndarray) -> float:
        pull = 0.5 * self._pull @ (x - self._centre) ** 2
        return float(pull - self.prior.log_densities(x)[self.free].sum())

    def penalty_terms(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The penalty's gradient and Hessian, in the free parameters."""
        slope, curvature = self.prior.slope_and_curvature(x)
        slope = slope + self._pull * (x - self._centre)
        return slope[self.free], np.diag((curvature + self._pull)[self.free])

    def noise_shares(self, point: Point) -> np.ndarray:
        """Row by parameter: how much one that only sigmas use acts on each row, from 0 to 1."""
        static = self.free & ~self.predictor.dynamic
        shares = np.zeros((len(self.rows), len(point.x)))
        if static.any() and point.solution is not None and point.sigma is not None:
            of_y, of_sigma = self.predictor.differentiate(point.solution, point.x, static)
            slopes = np.abs(of_sigma / point.sigma[:, None]) * ~of_y.any(axis=0)
            shares[:, static] = slopes / np.maximum(slopes.max(axis=0), 1e-300)
        return shares

    @property
    def rates(self) -> np.ndarray:
        """A mask of the free parameters that the ODE uses, and that are on a log scale."""
        return self.free & self.predictor.dynamic & self.space.logarithmic

    def information(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each row tells of its prediction in sigmas, and of ln(sigma)."""
        point = self.exact(x) if self.noise.is_censored else Point(x, np.inf)
        return self.noise.information(self.data, point.y, point.sigma)

    @np.errstate(all="ignore")
    def standardised_jacobians(
        self, point: Point, accuracy: Accuracy
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of the transformed values in units of sigma, and of ln(sigma)."""
        assert point.y is not None and point.sigma is not None and point.solution is not None
        solution = point.solution
        if (self.free & self.predictor.dynamic).any():
            solution = self.predictor.with_sensitivities(solution, point.x, self.free, accuracy)
        dy, dsigma = self.predictor.differentiate(solution, point.x, self.free)
        return (
            dy * (self.noise.slope(point.y) / point.sigma)[:, None],
            dsigma / point.sigma[:, None],
        )

    def linearise(self, point: Point, accuracy: Accuracy) -> Quadratic:
        return self.quadratic(point, *self.standardised_jacobians(point, accuracy))

    @np.errstate(all="ignore")
    def quadratic(self, point: Point, of_y: np.ndarray, of_sigma: np.ndarray) -> Quadratic:
        assert point.y is not None and point.sigma is not None
        noise, y, sigma = self.noise, point.y, point.sigma
        rows = noise.derivatives(self.data, y, sigma)
        gradient, hessian = self.penalty_terms(point.x)
        gradient = gradient - of_y.T @ rows.score
        hessian = hessian + of_y.T @ (rows.weights[:, None] * of_y)
        if of_sigma.any():
            gradient += of_sigma.T @ (1 - rows.squares)
            # Far from the optimum the observed information keeps the step in ln(sigma) short.
            information = rows.sigma_information * max(1.0, np.mean(rows.squares))
            hessian += of_sigma.T @ (information[:, None] * of_sigma)
        if not (np.isfinite(gradient).all() and np.isfinite(hessian).all()):
            raise SimulationError("the sensitivities are not finite")

        def surprise(trial: Point) -> np.ndarray:
            assert trial.y is not None
            foreseen = of_y @ (trial.x - point.x)[self.free]
            return of_y.T @ (rows.weights * (noise.distances(trial.y, y, sigma) - foreseen))

        return Quadratic(gradient, hessian, surprise)

    def adjoint_gradient(self, point: Point, accuracy: Accuracy) -> np.ndarray:
        assert point.y is not None and point.sigma is not None and point.solution is not None
        rows = self.noise.derivatives(self.data, point.y, point.sigma)
        weights = np.concatenate([-rows.score * self.noise.slope(point.y), 1 - rows.squares])
        weights /= np.tile(point.sigma, 2)
        gradient = self.predictor.pull_back(point.solution, point.x, self.free, accuracy, weights)
        return gradient + self.penalty_terms(point.x)[0]


def objective_for(
    simulator: Shared[Simulator], rows: np.ndarray | None = None
) -> Shared[Objective]:
    return Shared(_objective, simulator, rows)


def _objective(simulator: Shared[Simulator], rows: np.ndarray | None) -> Objective:
    return Objective(simulator.value, rows)


def tied_parameters(simulator: Simulator, rows: np.ndarray) -> np.ndarray:
    """A mask of the model's own parameters, and of those that the tables name for these rows."""
    tied = simulator.design.referenced(rows) | simulator.problem.model_parameters
    return np.array([name in tied for name in simulator.space.ids], dtype=bool)
