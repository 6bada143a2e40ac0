"""What a family of noise must provide. Scales and censoring are built on that."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np


class Derivatives(NamedTuple):
    """Of each row's log-likelihood, by its prediction in sigmas and by ln(sigma)."""

    score: np.ndarray  # the slope by the prediction
    weights: np.ndarray  # its curvature in a Gauss-Newton step
    squares: np.ndarray  # 1 + the slope by ln(sigma), which is r^2 under normal noise
    information: np.ndarray  # on the prediction, as a share of an uncensored row's
    sigma_information: np.ndarray  # on ln(sigma)


class Family(ABC):
    """A distribution of errors z in units of sigma, which is symmetric about zero.

    Subclasses are dataclasses, so that a copy in another process equals the original.
    """

    sd: float
    sigma_information: float  # the Fisher information of one measurement on ln(sigma)
    # If the density is exp(-|z|^power / power), the best sigma has a closed form. At 2, the best
    # scaling has one too.
    power: int | None = None

    @abstractmethod
    def log_density(self, z: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def weights(self, z: np.ndarray) -> np.ndarray:
        """Weights under which least squares has the log density's slope."""

    @abstractmethod
    def log_tail(self, z: np.ndarray) -> np.ndarray:
        """The log probability of an error above z. It must not underflow."""

    @abstractmethod
    def tail_quantile(self, log_p: np.ndarray) -> np.ndarray:
        """The inverse of `log_tail`."""

    @abstractmethod
    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray: ...

    def derivatives(self, z: np.ndarray) -> Derivatives:
        weights, ones = self.weights(z), np.ones(len(z))
        return Derivatives(
            weights * z, weights, weights * z**2, ones, self.sigma_information * ones
        )
