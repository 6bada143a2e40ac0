"""The likelihood of a set of measurements: each has a family, a scale and perhaps censoring."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from petabval.problem.noise.censored import Censored
from petabval.problem.noise.family import Derivatives, Family
from petabval.problem.noise.laplace import Laplace
from petabval.problem.noise.normal import Normal
from petabval.problem.noise.scales import Scales

NORMAL = Normal()
FAMILIES: dict[str, Family] = {"normal": NORMAL, "laplace": Laplace()}  # the first is the default

_NOTHING = 1e-30  # a prediction of this share of a detection limit is as good as zero


@dataclass(frozen=True)
class Noise:
    """The `data` of a censored row are never read."""

    scales: Scales
    family: np.ndarray  # of Family objects
    lower: np.ndarray  # a row is censored if its bounds differ
    upper: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Noise":
        scales = Scales(self.scales.log_factor[rows])
        return Noise(scales, self.family[rows], self.lower[rows], self.upper[rows])

    def with_family(self, family: Family, rows: np.ndarray | bool = True) -> "Noise":
        return replace(self, family=np.where(rows, np.array(family), self.family))

    @cached_property
    def families(self) -> dict[Family, np.ndarray]:
        """Those in use, each with a mask of its rows."""
        return {family: self.family == family for family in dict.fromkeys(self.family)}

    @property
    def logarithmic(self) -> np.ndarray:
        return self.scales.logarithmic

    @cached_property
    def censored(self) -> np.ndarray:
        return self.lower < self.upper

    @cached_property
    def is_censored(self) -> bool:
        return bool(self.censored.any())

    @cached_property
    def _floor(self) -> np.ndarray:
        """A prediction of zero has no logarithm, but is surely below a detection limit."""
        below_limit = self.censored & self.logarithmic & (self.lower <= 0)
        return np.where(below_limit, _NOTHING * self.upper, -np.inf)

    def transform(self, y: np.ndarray) -> np.ndarray:
        return self.scales.transform(np.maximum(y, self._floor) if self.is_censored else y)

    def slope(self, y: np.ndarray) -> np.ndarray:
        """The derivative of the transformation."""
        return np.where(y < self._floor, 0.0, self.scales.slope(y))

    @np.errstate(all="ignore")
    def distances(self, values: np.ndarray, y: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """From y to other values, in sigmas on the transformed scale."""
        return (self.transform(values) - self.transform(y)) / sigma

    def sd(self, sigma: np.ndarray) -> np.ndarray:
        return self._by_family(lambda family, own: family.sd * own, sigma)

    def sigma_information(self) -> np.ndarray:
        """The Fisher information on ln(sigma) that each row holds unless it is censored."""
        ones = np.ones(len(self.family))
        return self._by_family(lambda family, own: family.sigma_information * own, ones)

    def information(
        self, data: np.ndarray, y: np.ndarray | None, sigma: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """What each row tells of its prediction in sigmas, and of ln(sigma).

        A censored row tells little once the prediction lies well within its bounds.
        """
        if self.is_censored and y is not None and sigma is not None:
            rows = self.derivatives(data, y, sigma)
            return rows.information, rows.sigma_information
        exact = 1.0 * ~self.censored
        return exact, exact * self.sigma_information()

    def normal_scores(self, values: np.ndarray, y: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """The errors of normal noise that would be as unlikely as these."""
        z = self.distances(values, y, sigma)
        tails = self._by_family(lambda family, own: family.log_tail(own), np.abs(z))
        return np.sign(z) * NORMAL.tail_quantile(tails)

    def reach(self, sd: np.ndarray, share: float) -> np.ndarray:
        """Half the width of the central interval that holds this share of the errors."""
        log_p = np.log((1 - share) / 2)
        return self._by_family(
            lambda family, own: family.tail_quantile(log_p) / family.sd * own, sd
        )

    @np.errstate(all="ignore")
    def loglik(self, data: np.ndarray, y: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """The log density on the scale of the measurements, or a censored row's log probability."""
        z = self.distances(data, y, sigma)
        density = self._by_family(lambda family, own: family.log_density(own), z)
        loglik = density - np.log(sigma) + np.log(self.scales.slope(data))
        for rows, censored in self._intervals(y, sigma):
            loglik[rows] = censored.log_probability
        return loglik

    @np.errstate(all="ignore")
    def derivatives(
        self, data: np.ndarray, y: np.ndarray, sigma: np.ndarray, shift: np.ndarray | float = 0.0
    ) -> Derivatives:
        """At predictions that lie `shift` sigmas above y."""
        z = self.distances(data, y, sigma) - shift
        parts = self._by_family(lambda family, own: family.derivatives(own), z)
        if self.is_censored:
            parts = np.array(parts)
        for rows, censored in self._intervals(y, sigma, shift):
            parts[:, rows] = censored.derivatives()
        return Derivatives(*parts)

    @np.errstate(all="ignore")
    def residuals(self, data: np.ndarray, y: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """In sigmas. Their squares sum to -2 loglik under normal noise, plus a constant."""
        residuals = self.distances(data, y, sigma)
        for rows, censored in self._normal._intervals(y, sigma):
            residuals[rows] = censored.deviance_residuals()
        return residuals

    @np.errstate(all="ignore")
    def residual_slopes(self, y: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """How far each residual falls when its prediction rises by one sigma."""
        slopes = np.ones(len(y))
        for rows, censored in self._normal._intervals(y, sigma):
            slopes[rows] = censored.deviance_slopes()
        return slopes

    @np.errstate(all="ignore")
    def impute(
        self, data: np.ndarray, y: np.ndarray, sigma: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The data, with each censored value drawn from the part of its noise that fits its bounds.

        Under a true model these are distributed as uncensored data (Dunn and Smyth 1996).
        """
        errors = np.zeros(len(y))
        for rows, censored in self._intervals(y, sigma):
            # Evenly spread levels, so that the draws add no outliers of their own.
            errors[rows] = censored.quantiles((rng.permutation(len(rows)) + 0.5) / len(rows))
        drawn = self.scales.untransform(self.transform(y) + sigma * errors)
        return np.where(self.censored, drawn, data)

    def sample(self, y: np.ndarray, sigma: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """New values, before any censoring."""
        # Every family draws for every row, so a row's error does not depend on the others' family.
        draws = {family: family.draw(len(y), rng) for _, family in sorted(FAMILIES.items())}
        errors = self._by_family(lambda family, rows: draws[family][rows], np.arange(len(y)))
        return self.scales.untransform(self.transform(y) + sigma * errors)

    def _by_family(self, function: Callable[[Family, np.ndarray], Any], values: np.ndarray) -> Any:
        """The function of each row's value under its own family. Rows are its last axis."""
        if len(self.families) <= 1:
            return function(next(iter(self.families), NORMAL), values)
        parts = [function(family, values[rows]) for family, rows in self.families.items()]
        return np.concatenate(parts, axis=-1)[..., self._order]

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(np.concatenate([np.flatnonzero(r) for r in self.families.values()]))

    @cached_property
    def _normal(self) -> "Noise":
        return self.with_family(NORMAL)

    @cached_property
    def _bounds(self) -> list[tuple[Family, np.ndarray, np.ndarray, np.ndarray]]:
        """For each family, its censored rows and their transformed bounds."""
        least = np.where(self.logarithmic, 0, -np.inf)
        lower, upper = map(self.scales.transform, (np.maximum(self.lower, least), self.upper))
        own = {f: np.flatnonzero(rows & self.censored) for f, rows in self.families.items()}
        return [(f, rows, lower[rows], upper[rows]) for f, rows in own.items() if len(rows)]

    def _intervals(
        self, y: np.ndarray, sigma: np.ndarray, shift: np.ndarray | float = 0.0
    ) -> list[tuple[np.ndarray, Censored]]:
        if not self.is_censored:
            return []
        sigma = np.where(sigma > 0, sigma, np.nan)
        centre, intervals = self.transform(y) + shift * sigma, []
        for family, rows, lower, upper in self._bounds:
            gaps = np.array([lower - centre[rows], upper - centre[rows], upper - lower])
            intervals.append((rows, Censored(family, *gaps / sigma[rows])))
        return intervals
