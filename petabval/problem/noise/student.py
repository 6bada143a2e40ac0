"""Student-t noise, which is normal noise with an inverse-gamma variance."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from petabval.problem.noise.family import Family


@dataclass(unsafe_hash=True)
class Student(Family):
    freedom: float

    def __post_init__(self) -> None:
        freedom = self.freedom
        self._log_peak = -special.betaln(0.5, freedom / 2) - 0.5 * np.log(freedom)
        self.sd = np.sqrt(freedom / (freedom - 2))
        self.sigma_information = 2 * freedom / (freedom + 3)

    def log_density(self, z: np.ndarray) -> np.ndarray:
        return self._log_peak - (self.freedom + 1) / 2 * np.log1p(z**2 / self.freedom)

    def weights(self, z: np.ndarray) -> np.ndarray:
        return (self.freedom + 1) / (self.freedom + z**2)

    def log_tail(self, z: np.ndarray) -> np.ndarray:
        return np.log(special.stdtr(self.freedom, -z))

    def tail_quantile(self, log_p: np.ndarray) -> np.ndarray:
        return -special.stdtrit(self.freedom, np.exp(log_p))

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_t(self.freedom, size)
