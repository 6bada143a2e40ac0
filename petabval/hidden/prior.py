"""The prior on inputs: a switch for each state, and a Bayesian elastic net on a Markov chain.

In units of the state's size per duration, the first knot and each step to the next are
N(0, 1 / (1 / tau^2 + lambda2)). tau^2 is exponential with rate lambda1 / 2, and both lambdas
are gamma. A state whose switch is off has no input.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import betaln


@dataclass(frozen=True)
class ElasticNet:
    # lambda1 is exponential with this rate. The median tau is then 0.4, and in 95 % of cases
    # an input's area lies between about 10 % and 500 % of its state's size.
    lambda1_rate: float = 0.08
    lambda2_shape: float = 0.5
    lambda2_rate: float = 20.0
    nothing_hidden: float = 0.5

    @property
    def median_tau2(self) -> float:
        return 2 * self.lambda1_rate

    def log_tau2(self, tau2: np.ndarray, width: float = 1.0) -> np.ndarray:
        """The density of ln(tau^2) over all lambda1, for a slab `width` times as wide."""
        ratio = tau2 / (self.median_tau2 * width**2)
        return np.log(ratio) - 2 * np.log1p(ratio)

    def draw_tau2(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.median_tau2 * np.exp(rng.logistic(size=count))

    def draw_lambda1(self, tau2: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.gamma(2, 1 / (self.lambda1_rate + tau2 / 2))

    def draw_lambda2(self, rng: np.random.Generator) -> float:
        return float(rng.gamma(self.lambda2_shape, 1 / self.lambda2_rate))

    def log_switches(self, n_on: int, n_states: int) -> float:
        """Of one particular set of states: beta-binomial, apart from the empty set."""
        if n_on == 0:
            return float(np.log(self.nothing_hidden))
        # Beta(1, n) puts 1/2 on the empty set, and about half as much on each larger size.
        return float(np.log(2 * (1 - self.nothing_hidden)) + _beta_binomial(n_on, n_states))


@cache
def _beta_binomial(k: int, n: int) -> float:
    return float(betaln(1 + k, 2 * n - k) - betaln(1, n))


def step_variance(tau2: np.ndarray, lambda2: float) -> np.ndarray:
    return 1 / (1 / tau2 + lambda2)


def squared_steps(knots: np.ndarray) -> np.ndarray:
    """Summed over the last axis, the first knot included."""
    return knots[..., 0] ** 2 + ((knots[..., 1:] - knots[..., :-1]) ** 2).sum(axis=-1)


@cache
def chain_precision(n_knots: int, n_conditions: int) -> np.ndarray:
    """Of one state's knots, at a step variance of 1. Its determinant is 1."""
    steps = np.eye(n_knots) - np.eye(n_knots, k=-1)
    return np.kron(np.eye(n_conditions), steps.T @ steps)


def log_chain(squares: np.ndarray, variance: np.ndarray, n_steps: int) -> np.ndarray:
    return -0.5 * (squares / variance + n_steps * np.log(2 * np.pi * variance))
