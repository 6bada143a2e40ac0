"""Laplace noise, whose sigma is a scale and not a standard deviation."""

from dataclasses import dataclass

import numpy as np

from petabval.problem.noise.family import Family

_LOG_2 = np.log(2)


@dataclass(frozen=True)
class Laplace(Family):
    sd = np.sqrt(2)
    sigma_information = 1.0
    power = 1

    def log_density(self, z: np.ndarray) -> np.ndarray:
        return -(np.abs(z) + _LOG_2)

    def weights(self, z: np.ndarray) -> np.ndarray:
        # The floor rounds off the cusp, where the weight would be infinite.
        return 1 / np.maximum(np.abs(z), 1e-3)

    def log_tail(self, z: np.ndarray) -> np.ndarray:
        smaller = self.log_density(z)
        return np.where(z > 0, smaller, np.log1p(-np.exp(smaller)))

    def tail_quantile(self, log_p: np.ndarray) -> np.ndarray:
        return np.where(log_p < -_LOG_2, -log_p - _LOG_2, np.log(-2 * np.expm1(log_p)))

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        return rng.laplace(size=size)
