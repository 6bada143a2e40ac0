"""The density of a held-out experiment, with the uncertainty of the training fit.

It is the ratio of the evidence with and without that experiment, by Laplace's method: the
experiment's log-likelihood once the fit has moved towards it, less the price of that move. The
experiment's rows share the price equally.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from petabval.fitting import Goal, Objective, Uncertainty, local_fit, standardised_jacobians
from petabval.problem import Noise

_NEWTON_STEPS = 30


@dataclass(frozen=True)
class Block:
    """Held-out rows that are predicted jointly: an experiment, or those that share a parameter."""

    rows: np.ndarray
    own: np.ndarray  # a mask of the parameters that only these rows use
    strain: float  # how far the linearised model is stretched by them, in log-likelihood


@np.errstate(all="ignore")
def linear_density(
    noise: Noise, data: np.ndarray, y: np.ndarray, sigma: np.ndarray, effects: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each row's share of the log density, and the strain.

    `effects` are those of standard normal unknowns on y in sigmas, and on ln(sigma).
    """
    of_y, of_sigma = effects

    def moved(u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shifted = noise.transform(y) + sigma * (of_y @ u)
        return noise.scales.untransform(shifted), sigma * np.exp(of_sigma @ u)

    def value(u: np.ndarray) -> float:
        return float(u @ u / 2 - noise.loglik(data, *moved(u)).sum())

    u = np.zeros(of_y.shape[1])
    first = best = value(u)
    for _ in range(_NEWTON_STEPS):
        here, spread = moved(u)
        rows, slopes = noise.derivatives(data, here, spread), of_y * (sigma / spread)[:, None]
        gradient = u - slopes.T @ rows.score + of_sigma.T @ (1 - rows.squares)
        on_sigma = rows.sigma_information * max(1.0, np.mean(rows.squares))
        factor = _cholesky(slopes, rows.weights, of_sigma, on_sigma)
        step = -linalg.cho_solve((factor, False), gradient, check_finite=False) if len(u) else u
        trials = ((value(trial), trial) for trial in (u + step / 4**k for k in range(8)))
        lower, u = next((pair for pair in trials if pair[0] < best), (best, u))
        gain, best = best - lower, lower
        if gain < 1e-3:
            break
    here, spread = moved(u)
    effects = np.array([of_y * (sigma / spread)[:, None], of_sigma])
    price = u @ u / 2 + _narrowing(noise, data, here, spread, effects)
    n = len(y)
    surprise = (np.sum(noise.residuals(data, y, noise.sd(sigma)) ** 2) - n) / 2 - np.sqrt(2 * n)
    return noise.loglik(data, here, spread) - price / n, float(max(first - best, surprise))


def _cholesky(
    of_y: np.ndarray, on_y: np.ndarray, of_sigma: np.ndarray, on_sigma: np.ndarray
) -> np.ndarray:
    """Of the unknowns' precision. By QR, since the square would lose the flat directions."""
    weighted = [np.sqrt(on_y)[:, None] * of_y, np.sqrt(on_sigma)[:, None] * of_sigma]
    return np.asarray(np.linalg.qr(np.vstack([*weighted, np.eye(of_y.shape[1])]), mode="r"))


def _narrowing(
    noise: Noise, data: np.ndarray, y: np.ndarray, sigma: np.ndarray, effects: np.ndarray
) -> float:
    """The log of the factor by which these rows shrink the posterior: Occam's."""
    on_y, on_sigma = noise.information(data, y, sigma)
    return float(np.log(np.abs(np.diag(_cholesky(effects[0], on_y, effects[1], on_sigma)))).sum())


def unknowns(objective: Objective, own: np.ndarray, uncertainty: Uncertainty) -> np.ndarray:
    """The free parameters as functions of standard normal unknowns. `own` have their priors."""
    columns, sd = own[objective.free], objective.prior.sd[objective.free]
    root = np.diag(sd)
    root[np.ix_(~columns, ~columns)] = uncertainty.root
    return root


def own_prior(objective: Objective, own: np.ndarray, x: np.ndarray) -> float:
    """The log of their priors' density at x, over that of the normal which stands in for it."""
    prior, own = objective.prior, own & objective.free
    uniform = np.where(prior.informative[own], 0, -np.log((prior.upper - prior.lower)[own]))
    normal = -np.log(np.sqrt(2 * np.pi) * prior.sd[own])
    return float(np.sum(prior.log_densities_on_scale(x)[own] + uniform - normal))


def refitted_density(
    train: Objective, fit: np.ndarray, block: Block, others: Sequence[np.ndarray], goal: Goal
) -> np.ndarray | None:
    """By refitting the model itself, from the calibrated training fit or from `others`."""
    n, free = len(train.rows), train.free | block.own
    joint = Objective(train.simulator, np.concatenate([train.rows, block.rows]), free)
    starts = [np.where(free, x, fit) for x in (fit, *others)]
    start = min(starts, key=lambda x: joint.evaluate(x, goal.accuracy).value)
    point, before = local_fit(joint, start, goal)[0], train.exact(fit)
    if point.y is None or point.sigma is None or before.sigma is None:
        return None
    logliks = joint.noise.loglik(joint.data, point.y, point.sigma)
    # Should the training rows gain too, their own fit had fallen short.
    fall = max(0.0, train.penalty(point.x) - logliks[:n].sum() - before.value)
    jacobians = np.array(standardised_jacobians(joint, point.x))
    trained = jacobians[:, :n][:, :, train.free[joint.free]]
    uncertainty = Uncertainty.of(train, point.x, *trained)
    # A larger sigma leaves room for more values of the other parameters.
    room = uncertainty.leverage @ np.log(point.sigma[:n] / before.sigma)
    effects = jacobians[:, n:] @ unknowns(joint, block.own, uncertainty)
    held_out = (joint.noise[slice(n, None)], joint.data[n:], point.y[n:], point.sigma[n:])
    price = fall - room + _narrowing(*held_out, effects) - own_prior(joint, block.own, point.x)
    return logliks[n:] - price / len(block.rows)
