"""PEtab's noise models, on arrays with one entry per measurement."""

from dataclasses import dataclass

import numpy as np

LOG_FACTORS = {"lin": 0.0, "log": 1.0, "log10": 1 / np.log(10)}
LOG_SQRT_2PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Noise:
    """Normal or Laplace noise, each on a linear or logarithmic scale.

    Values outside a logarithm's domain give NaN, which callers treat as a failure.
    """

    log_factor: np.ndarray  # the transformation is log_factor * ln(value), or none at 0
    laplace: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Noise":
        return Noise(self.log_factor[rows], self.laplace[rows])

    @property
    def logarithmic(self) -> np.ndarray:
        return self.log_factor != 0

    @np.errstate(all="ignore")
    def transform(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.logarithmic, self.log_factor * np.log(values), values)

    @np.errstate(all="ignore")
    def untransform(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.logarithmic, np.exp(values / self.log_factor), values)

    @np.errstate(all="ignore")
    def slope(self, values: np.ndarray) -> np.ndarray:
        """The derivative of the transformation."""
        return np.where(self.logarithmic, self.log_factor / values, 1.0)

    def sd(self, sigma: np.ndarray) -> np.ndarray:
        """A Laplace sigma is a scale, not a standard deviation."""
        return np.where(self.laplace, np.sqrt(2) * sigma, sigma)

    @np.errstate(all="ignore")
    def residuals(self, data: np.ndarray, y: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        return (self.transform(data) - self.transform(y)) / sigma

    @np.errstate(all="ignore")
    def log_density(self, residuals: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """The log density on the transformed scale."""
        normal = 0.5 * residuals**2 + LOG_SQRT_2PI
        return -np.where(self.laplace, np.abs(residuals) + np.log(2), normal) - np.log(sigma)

    def loglik(self, data: np.ndarray, y: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """The log density on the scale of the measurements, as PEtab defines it."""
        density = self.log_density(self.residuals(data, y, sigma), sigma)
        return density + np.log(self.slope(data))

    def weights(self, residuals: np.ndarray) -> np.ndarray:
        """Weights under which least squares has the likelihood's gradient."""
        # The floor rounds off the Laplace cusp, where the weight would be infinite.
        return np.where(self.laplace, 1 / np.maximum(np.abs(residuals), 1e-3), 1.0)

    def sigma_information(self) -> np.ndarray:
        """The Fisher information that one measurement holds on ln(sigma)."""
        return np.where(self.laplace, 1.0, 2.0)

    def sample(self, y: np.ndarray, sigma: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        errors = np.where(self.laplace, rng.laplace(size=len(y)), rng.normal(size=len(y)))
        return self.untransform(self.transform(y) + sigma * errors)


def student_log_density(residuals: np.ndarray, sigma: np.ndarray, shape: float) -> np.ndarray:
    """Normal noise whose variance is inverse-gamma(shape, shape * sigma^2), up to a constant."""
    return -(shape + 0.5) * np.log1p(residuals**2 / (2 * shape)) - np.log(sigma)


def student_weights(residuals: np.ndarray, shape: float) -> np.ndarray:
    return (2 * shape + 1) / (2 * shape + residuals**2)
