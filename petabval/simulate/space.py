"""The estimated parameters as a vector, each on the scale on which it is fitted."""

from collections.abc import Mapping, Sequence

import numpy as np

from petabval.problem import LOG_FACTORS, Parameter, Scales

_FAR = 1e8  # stands in for an infinite bound


class Space:
    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.parameters = list(parameters)
        self.ids = [p.id for p in parameters]
        self.index = {name: i for i, name in enumerate(self.ids)}
        factors = np.array([LOG_FACTORS[p.scale] for p in parameters], dtype=float)
        self._scales = Scales(factors)
        self.logarithmic = self._scales.logarithmic
        lower, upper, nominal = (
            np.array([getattr(p, name) for p in parameters], dtype=float)
            for name in ("lower", "upper", "nominal")
        )
        upper = np.where(
            np.isinf(upper), _FAR * np.maximum(1, np.nan_to_num(lower, neginf=0)), upper
        )
        lower = np.where(np.isinf(lower), -_FAR * np.maximum(1, -upper), lower)
        lower = np.where(self.logarithmic & (lower == 0), np.minimum(upper, 1) / _FAR, lower)
        self._bounds = lower, upper
        self.lower, self.upper = self.scaled(lower), self.scaled(upper)
        self.nominal = self.scaled(np.clip(nominal, lower, upper))  # NaN where there is none

    def __len__(self) -> int:
        return len(self.ids)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return self._scales.transform(values)

    def linear(self, x: np.ndarray) -> np.ndarray:
        return self._scales.untransform(x)

    def within_bounds(self, x: np.ndarray) -> np.ndarray:
        """The linear values, which rounding would otherwise take past a bound."""
        return np.clip(self.linear(x), *self._bounds)

    def slope(self, x: np.ndarray) -> np.ndarray:
        """The derivative of the linear value by the scaled one."""
        return 1 / self._scales.slope(self.linear(x))

    def decade(self, x: np.ndarray) -> np.ndarray:
        """A step of about one order of magnitude in each parameter."""
        width = self.upper - self.lower
        near_zero = np.minimum(2e-3 * width, 4.0)
        linear = np.minimum(np.maximum(2 * np.abs(x), near_zero), 0.5 * width)
        step = np.where(self.logarithmic, np.log(10) * self._scales.log_factor, linear)
        return np.maximum(step, 1e-300)

    def values(self, x: np.ndarray) -> dict[str, float]:
        return dict(zip(self.ids, self.within_bounds(x).tolist(), strict=True))

    def vector(self, values: Mapping[str, float], default: np.ndarray) -> np.ndarray:
        """Linear values by id, as a vector within the bounds."""
        given = np.array([values.get(name, np.nan) for name in self.ids], dtype=float)
        x = self.scaled(np.clip(given, self.linear(self.lower), self.linear(self.upper)))
        return np.where(np.isnan(x), default, np.clip(x, self.lower, self.upper))
