"""The prior on inputs: a switch for each state, and a Bayesian elastic net on a Markov chain.

In its natural size, an input's first knot and each step to the next are
N(0, 1 / (1 / tau^2 + lambda2)). tau^2 is exponential with rate lambda1 / 2, and both lambdas
are gamma. In each condition the input is a weighted sum of two such chains: one that all
conditions share, and one of its own. Its pattern is their share, and the envelope that multiplies
both. Or else it is confined to one condition.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy import special

# lambda1 is exponential with this rate. The median tau is then 0.4, and in 95 % of cases an
# input's area lies between about 10 % and 500 % of its natural size.
LAMBDA1_RATE = 0.08
LAMBDA2_SHAPE, LAMBDA2_RATE = 0.5, 20.0
MEDIAN_TAU2 = 2 * LAMBDA1_RATE
MOST_INPUTS = 5  # at once
LOG_VARIANCES = (-14.0, 8.4)  # of a step. The prior has under 1e-5 of its mass beyond these
# lambda2 is summed over these quantiles, and lambda1 is integrated out.
_LAMBDA2 = special.gammaincinv(LAMBDA2_SHAPE, (np.arange(32) + 0.5) / 32) / LAMBDA2_RATE
_OWN_SHARES = (0.0, 0.25, 0.8)  # of an input's SD
_CONFINED = 0.25  # the chance that an input acts in one condition alone


@dataclass(frozen=True, order=True)
class Input:
    state: int  # among the visible ones
    pattern: int
    log_variance: float


Switched = tuple[Input, ...]  # the inputs that are on, in the order of their states
Sites = frozenset[tuple[int, int]]  # their states, each with its one condition, or -1 for all


def with_input(inputs: Switched, state: int, new: Input | None) -> Switched:
    others = [own for own in inputs if own.state != state]
    return tuple(sorted([*others, new] if new else others))


class InputPrior:
    def __init__(self, envelopes: np.ndarray, natural: np.ndarray) -> None:
        """`envelopes` are by kind, state, condition and knot."""
        _, self.n_states, n_conditions, n_knots = envelopes.shape
        self._envelopes = envelopes * natural[:, None, None]
        self._wide = list(product(range(len(envelopes)), _OWN_SHARES if n_conditions > 1 else [0]))
        self.n_wide = n_wide = len(self._wide)
        patterns = range(n_wide + (n_conditions if n_conditions > 1 else 0))
        steps = np.eye(n_knots) - np.eye(n_knots, k=-1)
        # Of so many chains, at a variance of 1. Its determinant is 1.
        self.precisions = [np.kron(np.eye(n), steps.T @ steps) for n in range(MOST_INPUTS + 1)]
        self.conditions = np.maximum(np.array(patterns) - n_wide, -1)
        chances = np.where(self.conditions < 0, (1 - _CONFINED) / n_wide, _CONFINED / n_conditions)
        self.log_patterns = np.log(chances / chances.sum())

    def weights(self, own: Input) -> np.ndarray:
        """Of its shared chain and of its own, by condition and knot."""
        condition, sd = self.conditions[own.pattern], np.exp(own.log_variance / 2)
        kind, share = self._wide[own.pattern] if condition < 0 else (0, 0)
        envelope = self._envelopes[kind, own.state]
        if condition >= 0:
            envelope = envelope * (np.arange(len(envelope)) == condition)[:, None]
        return np.multiply.outer([sd * (1 - share**2) ** 0.5, sd * share], envelope)

    def sites(self, inputs: Switched) -> Sites:
        return frozenset((own.state, int(self.conditions[own.pattern])) for own in inputs)

    def log_density(self, inputs: Switched) -> float:
        """Of the switches, the patterns and the log variances."""
        levels = np.array([own.log_variance for own in inputs])
        variances = np.prod(variance_densities(levels), axis=0).mean()
        if not variances > 0:
            return -np.inf
        patterns = sum(self.log_patterns[own.pattern] for own in inputs)
        return float(log_switches(len(inputs), self.n_states) + patterns + np.log(variances))


@cache
def log_switches(n_on: int, n_states: int) -> float:
    """Of one set of states. Beta(1, n) gives the empty one 1/2, and each larger size about half."""
    if n_on > MOST_INPUTS:
        return -np.inf
    return float(special.betaln(1 + n_on, 2 * n_states - n_on) - special.betaln(1, n_states))


def variance_densities(log_variances: np.ndarray) -> np.ndarray:
    """For each of them under each lambda2. Over all lambda1, ln(tau^2) is logistic."""
    variances = np.exp(log_variances)[:, None]
    room = 1 - variances * _LAMBDA2
    is_within = (LOG_VARIANCES[0] <= log_variances) & (log_variances <= LOG_VARIANCES[1])
    densities = MEDIAN_TAU2 * variances / (MEDIAN_TAU2 * room + variances) ** 2
    return np.where((room > 0) & is_within[:, None], densities, 0.0)


def log_tau2(tau2: np.ndarray, width: float = 1.0) -> np.ndarray:
    """The density of ln(tau^2), for a slab `width` times as wide."""
    ratio = tau2 / (MEDIAN_TAU2 * width**2)
    return np.log(ratio) - 2 * np.log1p(ratio)


def draw_hyperparameters(
    log_variances: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """tau^2, lambda1 and lambda2, given the variances by draw and state. NaN is switched off."""
    on = ~np.isnan(log_variances)
    logs = rng.gumbel(size=(len(on), len(_LAMBDA2)))
    with np.errstate(divide="ignore"):
        np.add.at(logs, np.nonzero(on)[0], np.log(variance_densities(log_variances[on])))
    lambda2 = _LAMBDA2[logs.argmax(axis=1)]
    by_prior = MEDIAN_TAU2 * np.exp(rng.logistic(size=on.shape))
    tau2 = np.where(on, 1 / (np.exp(-log_variances) - lambda2[:, None]), by_prior)
    return tau2, rng.gamma(2, 1 / (LAMBDA1_RATE + tau2 / 2)), lambda2
