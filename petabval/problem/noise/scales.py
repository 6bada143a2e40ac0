"""Linear and logarithmic scales, of measurements and of parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

LOG_FACTORS = {"lin": 0.0, "log": 1.0, "log10": 1 / np.log(10)}


@dataclass(frozen=True)
class Scales:
    """Values outside a logarithm's domain give NaN, which callers treat as a failure."""

    log_factor: np.ndarray  # the transformation is log_factor * ln(value), or none at 0

    @cached_property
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
