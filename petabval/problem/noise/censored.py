"""The likelihood of errors that are only known to lie in an interval."""

from functools import cached_property

import numpy as np

from petabval.problem.noise.family import Derivatives, Family

# Beyond these, differences of tail probabilities drown in rounding error. The interval then acts
# as one measurement, which is its limit.
_NARROW = 1e-4  # a width, over the distance in which the density changes by a factor of e
_FAR = -5e4  # a log density


class Censored:
    """Bounds are in sigmas from the prediction, and one of each pair may be infinite.

    Each interval is mirrored to lie mostly above zero, so that only upper tails are subtracted.
    """

    def __init__(
        self, family: Family, lower: np.ndarray, upper: np.ndarray, width: np.ndarray
    ) -> None:
        """The width is given apart, since distant bounds lose their difference to rounding."""
        mirrored = lower + upper < 0
        self._family, self._width, self._sign = family, width, np.where(mirrored, -1.0, 1.0)
        self._near, self._far = np.where(mirrored, -upper, lower), np.where(mirrored, -lower, upper)
        self._middle = middle = self._near + width / 2
        steepness = 1 + family.weights(middle) * middle
        self._narrow = (width * steepness < _NARROW) | (width < 1e-9 * middle)

    @cached_property
    def log_probability(self) -> np.ndarray:
        family = self._family
        near, far = family.log_tail(self._near), family.log_tail(self._far)
        return np.where(
            self._narrow,
            family.log_density(self._middle) + np.log(self._width),
            near + np.log(-np.expm1(far - near)),
        )

    def derivatives(self) -> Derivatives:
        family, a = self._family, self._near
        at_a, at_b = (np.exp(family.log_density(z) - self.log_probability) for z in (a, self._far))
        b = np.where(at_b > 0, self._far, 0.0)  # an infinite bound adds nothing
        bend_a, bend_b = at_a * a * family.weights(a), at_b * b * family.weights(b)
        score, by_sigma = at_a - at_b, a * at_a - b * at_b
        # Heavy tails have no curvature. The secant to a point inside the interval stands in.
        inside = np.clip(self._middle, 1e-3, np.maximum(a, 0) + 2)
        weights = np.maximum(score**2 + bend_b - bend_a, np.abs(score) / inside)
        on_sigma = by_sigma**2 + b**2 * bend_b - a**2 * bend_a + np.maximum(by_sigma, 0)
        on_sigma = np.clip(on_sigma, 0, family.sigma_information)
        own = Derivatives(score, weights, 1 + by_sigma, np.minimum(weights, 1), on_sigma)
        is_point = self._narrow | ((a > 0) & (family.log_density(a) < _FAR))
        if is_point.any():
            limit = family.derivatives(np.where(self._narrow, self._middle, a))
            own = Derivatives(*np.where(is_point, limit, own))
        return own._replace(score=self._sign * own.score)

    def deviance_residuals(self) -> np.ndarray:
        """Their squares are twice the log-likelihood that is lost against the best prediction."""
        half = self._width / 2
        centred = Censored(self._family, -half, half, self._width).log_probability
        best = np.where(np.isinf(half), 0.0, centred)
        return self._sign * np.sqrt(2 * np.maximum(best - self.log_probability, 0))

    def deviance_slopes(self) -> np.ndarray:
        """How fast the deviance residuals fall as the prediction rises."""
        residuals, own = self.deviance_residuals(), self.derivatives()
        return np.where(np.abs(residuals) > 1e-3, own.score / residuals, np.sqrt(own.weights))

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Of the error, given that it lies in the interval."""
        family = self._family
        log_p = np.logaddexp(family.log_tail(self._far), np.log(levels) + self.log_probability)
        return self._sign * np.clip(family.tail_quantile(log_p), self._near, self._far)
