"""The model linearised at one point, and the Gaussian posteriors that this implies.

Outputs are nearly linear in the knots. One Jacobian therefore gives a proposal for whole
trajectories, and an approximate evidence, under any switches and step variances.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.linalg import lapack
from scipy.special import exprel

from petabval.fitting import Objective
from petabval.hidden.posterior import Active, Hyper, InputModel
from petabval.problem import Derivatives
from petabval.simulate import Accuracy, SimulationError

_CACHED_ENTRIES = 100_000
_REACH = 0.6  # in decades


@dataclass(frozen=True)
class Gaussian:
    """In the coordinates of a set of switches. `factor` is the precision's lower Cholesky one."""

    mean: np.ndarray
    factor: np.ndarray
    log_det: float  # of the factor
    log_evidence: float  # up to a constant of the anchor

    def whiten(self, z: np.ndarray) -> np.ndarray:
        return (z - self.mean) @ self.factor

    def colour(self, noise: np.ndarray) -> np.ndarray:
        return self.mean + solve_lower(self.factor, noise, transposed=True)

    def ridge(self, coordinate: int) -> np.ndarray:
        """One marginal SD in a coordinate, with the others at their conditional means."""
        white = solve_lower(self.factor, 1.0 * (np.arange(len(self.mean)) == coordinate))
        return solve_lower(self.factor, white / np.sqrt(white @ white), transposed=True)

    def corner(self, size: int) -> np.ndarray:
        """The factor of the marginal of the last coordinates, which are the parameters."""
        return self.factor[len(self.mean) - size :, len(self.mean) - size :]

    def log_density(self, z: np.ndarray) -> float:
        white = self.whiten(z)
        return float(self.log_det - 0.5 * (white @ white + len(z) * np.log(2 * np.pi)))


def solve_lower(factor: np.ndarray, vector: np.ndarray, *, transposed: bool = False) -> np.ndarray:
    """Straight to LAPACK, since SciPy's checks take longer than these small solves."""
    return (
        lapack.dtrtrs(factor, vector, lower=1, trans=int(transposed))[0] if len(vector) else vector
    )


@dataclass(eq=False)
class Anchor:
    x: np.ndarray
    hyper: Hyper
    columns: np.ndarray  # the position in the Jacobians of each entry of x, or -1
    of_y: np.ndarray  # of the transformed values, in units of this point's sigmas
    of_sigma: np.ndarray  # of ln(sigma), by the parameters alone
    sigma: np.ndarray
    weights: np.ndarray
    sigma_information: np.ndarray
    target: np.ndarray  # the residuals that the linear model would have without any input
    log_posterior: float
    _systems: dict[Active, tuple[np.ndarray, np.ndarray, np.ndarray]] = field(default_factory=dict)

    @classmethod
    @np.errstate(all="ignore")
    def at(
        cls, model: InputModel, x: np.ndarray, hyper: Hyper, *, every_state: bool = True
    ) -> "Anchor":
        """Without `every_state`, it serves its own switches only, and costs much less."""
        free = model.mask(tuple(range(len(model.states))) if every_state else hyper.active)
        objective = Objective(model.simulator, free=free, predictor=model.predictor, analytic=False)
        point = objective.evaluate(x, model.accuracy, profile=False)
        if point.y is None or point.sigma is None:
            raise SimulationError("the model cannot be simulated here")
        try:
            of_y, of_sigma = objective.standardised_jacobians(
                point, Accuracy.FINE if model.accuracy == Accuracy.FINE else Accuracy.PROBE
            )
        except SimulationError:
            of_y, of_sigma = objective.standardised_jacobians(point, Accuracy.FINE)
        if not np.isfinite(of_y).all():
            raise SimulationError("the sensitivities are not finite")
        columns = np.where(free, np.cumsum(free) - 1, -1)
        knots = model.knots[list(hyper.active)].ravel()
        fit = (model.data, point.y, point.sigma)
        log_posterior = model.noise.loglik(*fit).sum() + model.log_parameter_prior(x)
        log_posterior += model.log_knot_prior(x, hyper).sum() + model.log_hyper_prior(hyper)
        inputs = of_y[:, columns[knots]] @ x[knots]
        weights, working = _expand(model, model.noise.derivatives(*fit))
        on_sigma = 0.75 * objective.noise.derivatives(*fit).sigma_information
        target = working + inputs
        of_sigma = of_sigma[:, columns[model.parameters]]
        anchor = cls(
            x,
            hyper,
            columns,
            of_y,
            of_sigma,
            point.sigma,
            weights,
            on_sigma,
            target,
            float(log_posterior),
        )
        # A draw's own residuals are noisy, so expand the likelihood at the linear model's best fit.
        own = model.coordinates(hyper.active)
        for _ in range(3):
            moved = of_y[:, columns[own]] @ (anchor.gaussian(model, hyper).mean - x[own])
            weights, working = _expand(model, model.noise.derivatives(*fit, moved))
            anchor = replace(anchor, weights=weights, target=working + moved + inputs, _systems={})
        return anchor

    def bend(self, model: InputModel, parameters: np.ndarray) -> np.ndarray:
        """The parameter values at which the linear model behaves as the true one does at these.

        Reactions and inputs offset each other in proportion to the rate constants, and not to
        the constants' logarithms.
        """
        here = self.x[model.parameters]
        steps = parameters - here
        return here + steps * exprel(np.minimum(model.rate_exponents * steps, 20))

    @np.errstate(all="ignore")
    def unbend(self, model: InputModel, bent: np.ndarray) -> np.ndarray:
        """NaN where a rate would be negative."""
        here = self.x[model.parameters]
        return here + (bent - here) / exprel(np.log1p(model.rate_exponents * (bent - here)))

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_systems": {}}

    def linear_system(
        self, model: InputModel, active: Active
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The Jacobian, the precision without the knots' prior, and the gradient at zero inputs."""
        if (system := self._systems.get(active)) is None:
            if sum(j.size + p.size for j, p, _ in list(self._systems.values())) > _CACHED_ENTRIES:
                self._systems.clear()
            jacobian = self.of_y[:, self.columns[model.coordinates(active)]]
            weighted = jacobian * self.weights[:, None]
            precision, gradient = jacobian.T @ weighted, self.target @ weighted
            own, prior = slice(len(gradient) - len(model.parameters), None), model.prior
            slope, curvature = prior.slope_and_curvature(self.x)
            # Along a flat direction the bounds limit a step, and the linearisation does too.
            reach = np.minimum(prior.sd, _REACH * model.space.decade(self.x))
            precision[own, own] += np.diag((curvature + reach**-2)[model.parameters])
            precision[own, own] += self.of_sigma.T @ (
                self.sigma_information[:, None] * self.of_sigma
            )
            gradient[own] -= slope[model.parameters]
            precision[np.diag_indices_from(precision)] *= (
                1 + 1e-11
            )  # rounding must not make it indefinite
            system = self._systems[active] = (jacobian, precision, gradient)
        return system

    def gaussian(self, model: InputModel, hyper: Hyper) -> Gaussian:
        _, precision, gradient = self.linear_system(model, hyper.active)
        precision, size, variances = precision.copy(), model.n_steps, hyper.variances
        for i, variance in enumerate(variances):
            precision[i * size : (i + 1) * size, i * size : (i + 1) * size] += (
                model.knot_precision() / variance
            )
        factor, failed = lapack.dpotrf(precision, lower=1) if len(gradient) else (precision, 0)
        if failed:
            raise SimulationError("the linearised posterior is degenerate")
        white = solve_lower(factor, gradient)
        mean = solve_lower(factor, white, transposed=True)
        mean[len(variances) * size :] += self.x[model.parameters]
        log_det = float(np.log(factor.diagonal()).sum())
        return Gaussian(
            mean,
            factor,
            log_det,
            float(0.5 * white @ white - log_det - 0.5 * size * np.log(variances).sum()),
        )

    def surrogate(self, model: InputModel, hyper: Hyper) -> float:
        """The log posterior of the switches and their ln(tau^2), were the model linear."""
        return self.gaussian(model, hyper).log_evidence + model.log_hyper_prior(hyper)

    def log_mass(self, model: InputModel) -> float:
        """Laplace's estimate of the posterior mass of this anchor's switches."""
        gaussian = self.gaussian(model, self.hyper)
        return self.log_posterior - gaussian.log_density(gaussian.mean)


def crowding(centres: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """For each Gaussian, about how many of the centres lie within it, its own included."""
    distances = (((centres - centres[:, None]) @ factors) ** 2).sum(axis=2)
    return np.exp(-0.25 * distances).sum(axis=1)


def _expand(model: InputModel, rows: Derivatives) -> tuple[np.ndarray, np.ndarray]:
    """Weights and residuals of a least-squares problem with the likelihood's slope."""
    # The Student-t's mean curvature, and less for the rows that it treats as outliers.
    weights = np.clip(rows.weights, 1e-12, 1) * (2 * model.shape + 1) / (2 * model.shape + 2)
    return weights, rows.score / weights
