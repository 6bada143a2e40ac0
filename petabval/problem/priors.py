"""Parameter scales and PEtab's prior distributions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats


class _Laplace(type(stats.laplace)):  # type: ignore[misc]
    """SciPy takes the logarithm of the density, which underflows in the tails."""

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        return -np.abs(x) - np.log(2)


class _LogLaplace(type(stats.loglaplace)):  # type: ignore[misc]
    def _logpdf(self, x: np.ndarray, c: np.ndarray) -> np.ndarray:
        return np.log(c / 2) - c * np.abs(np.log(x)) - np.log(x)


_laplace, _log_laplace = _Laplace(), _LogLaplace(a=0.0)

# Family -> its number of parameters, and SciPy's distribution for them.
FAMILIES: dict[str, tuple[int, Callable[..., Any]]] = {
    "uniform": (2, lambda low, high: stats.uniform(low, high - low)),
    "normal": (2, stats.norm),
    "laplace": (2, _laplace),
    "cauchy": (2, stats.cauchy),
    "log-normal": (2, lambda mean, sd: stats.lognorm(sd, scale=np.exp(mean))),
    "log-laplace": (2, lambda mean, scale: _log_laplace(1 / scale, scale=np.exp(mean))),
    "log-uniform": (2, stats.loguniform),
    "gamma": (2, lambda shape, scale: stats.gamma(shape, scale=scale)),
    "chisquare": (1, stats.chi2),
    "exponential": (1, lambda scale: stats.expon(scale=scale)),
    "rayleigh": (1, lambda scale: stats.rayleigh(scale=scale)),
}


@dataclass(frozen=True)
class Prior:
    family: str
    arguments: tuple[float, ...]
    on_scale: bool = False  # a density of the scaled value, not of the linear one

    def distribution(self) -> Any:
        return FAMILIES[self.family][1](*self.arguments)
