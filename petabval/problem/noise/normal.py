"""Normal noise."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from petabval.problem.noise.family import Family

_LOG_SQRT_2PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Normal(Family):
    sd = 1.0
    sigma_information = 2.0
    power = 2

    def log_density(self, z: np.ndarray) -> np.ndarray:
        return -(0.5 * z**2 + _LOG_SQRT_2PI)

    def weights(self, z: np.ndarray) -> np.ndarray:
        return np.ones(len(z))

    def log_tail(self, z: np.ndarray) -> np.ndarray:
        return special.log_ndtr(-z)

    def tail_quantile(self, log_p: np.ndarray) -> np.ndarray:
        return -special.ndtri_exp(log_p)

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(size=size)
