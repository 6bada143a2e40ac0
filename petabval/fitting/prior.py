"""The priors of all estimated parameters, on the scales on which they are fitted."""

from collections import defaultdict
from functools import lru_cache

import numpy as np

from petabval.problem import FAMILIES, Prior
from petabval.simulate import Space


class JointPrior:
    """A parameter that has no prior of its own is uniform on its scale, within its bounds."""

    def __init__(self, space: Space) -> None:
        self.space = space
        priors = [p.prior for p in space.parameters]
        self.informative = np.array([p is not None for p in priors], dtype=bool)
        self.lower, self.upper = space.lower.copy(), space.upper.copy()
        # One SciPy distribution for each family, since a call costs more than its elements.
        members = defaultdict(list)
        for index, prior in enumerate(priors):
            if prior is not None:
                members[prior.family, prior.on_scale].append((index, prior.arguments))
        self._groups = []
        for (family, on_scale), entries in members.items():
            indices, arguments = (np.array(part) for part in zip(*entries, strict=True))
            self._groups.append((indices, on_scale, FAMILIES[family][1](*arguments.T)))
        # The middle of a range that has no end says nothing, so those are sought around 1.
        endless = np.array([np.isinf(p.upper - p.lower) for p in space.parameters], dtype=bool)
        self._endless = endless & ~space.logarithmic
        self.centre = np.where(
            self._endless, np.clip(1, self.lower, self.upper), (self.lower + self.upper) / 2
        )
        self.sd = (self.upper - self.lower) / np.sqrt(12)
        self.log_mass = np.zeros(len(space))  # of each prior within the bounds
        for index in np.flatnonzero(self.informative).tolist():
            prior = priors[index]
            assert prior is not None
            (below, centre, above), mass = self._quantiles(
                index, prior, np.array([0.16, 0.5, 0.84])
            )
            self.log_mass[index] = np.log(mass)
            self.centre[index], self.sd[index] = centre, (above - below) / 2
            parameter = space.parameters[index]
            lower, upper = parameter.support
            if lower < upper:
                ends = Space([parameter]).scaled(np.array([lower, upper]))
                self.lower[index], self.upper[index] = np.clip(
                    ends, space.lower[index], space.upper[index]
                )
        self.sd = np.maximum(self.sd, 1e-12)

    @np.errstate(all="ignore")
    def _quantiles(self, index: int, prior: Prior, levels: np.ndarray) -> tuple[np.ndarray, float]:
        """Scaled quantiles of the prior cut to the bounds, and the mass that the bounds keep."""
        parameter, distribution = self.space.parameters[index], prior.distribution()
        one, limits = Space([parameter]), np.array([parameter.lower, parameter.upper])
        bounds = np.concatenate([one.lower, one.upper])
        limits = one.scaled(limits) if prior.on_scale else limits
        # Probabilities near 1 have lost their digits, so the upper tail is measured from above.
        from_above = distribution.cdf(limits[0]) > 0.5
        low, high = -distribution.sf(limits) if from_above else distribution.cdf(limits)
        if high <= low:  # the bounds lie far in a tail
            return bounds[0] + levels * (bounds[1] - bounds[0]), 1.0
        levels = low + levels * (high - low)
        values = distribution.isf(-levels) if from_above else distribution.ppf(levels)
        return np.clip(values if prior.on_scale else one.scaled(values), *bounds), high - low

    @np.errstate(all="ignore")
    def log_densities(self, x: np.ndarray) -> np.ndarray:
        """Of each parameter's own prior, as PEtab's objective has it, and 0 where there is none."""
        densities = np.zeros(x.shape)
        for indices, on_scale, distribution in self._groups:
            values = x if on_scale else self.space.linear(x)
            densities[..., indices] = distribution.logpdf(values[..., indices])
        return densities - self.log_mass

    def log_densities_on_scale(self, x: np.ndarray) -> np.ndarray:
        """The same priors as densities of the scaled values, for sampling and integrating."""
        densities = self.log_densities(x)
        for indices, on_scale, _ in self._groups:
            if not on_scale:
                densities[..., indices] += np.log(self.space.slope(x)[..., indices])
        return densities

    @np.errstate(all="ignore")
    def slope_and_curvature(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of minus `log_densities`. The curvature is made positive, for use in a Newton step."""
        if not self._groups:
            return np.zeros(len(x)), np.zeros(len(x))
        step = 1e-4 * self.sd
        middle = np.clip(x, self.lower + step, self.upper - step)
        left, here, right = -self.log_densities(np.stack([middle - step, middle, middle + step]))
        slope = np.nan_to_num((right - left) / (2 * step), posinf=0, neginf=0)
        curvature = np.nan_to_num((left - 2 * here + right) / step**2, posinf=0, neginf=0)
        # A Laplace prior has no curvature. This is that of the parabola through its cusp.
        secant = np.abs(slope) / np.maximum(np.abs(x - self.centre), 0.05 * self.sd)
        return slope, np.where(curvature > 1e-3 * secant, curvature, secant)

    def draw_starts(self, count: int, rng: np.random.Generator) -> np.ndarray:
        levels = rng.uniform(size=(count, len(self.space)))
        starts = self.lower + levels * (self.upper - self.lower)
        # Rates on a linear scale with bounds like 0 and 1000 are mostly far below the middle.
        rates = ~self.space.logarithmic & (self.lower >= 0)
        width = self.upper - self.lower
        least = 1e-3 / np.maximum(width, 1e3)  # as a share of the width
        starts[::2, rates] = (self.lower + least ** levels[::2] * width)[:, rates]
        signs = np.where(self.upper <= 0, -1, (-1) ** np.outer(np.arange(count), self.lower < 0))
        around_one = np.clip(0, self.lower, self.upper) + signs * 1e3 ** (2 * levels - 1)
        starts[:, self._endless] = around_one[:, self._endless]
        for index, parameter in enumerate(self.space.parameters):
            if prior := parameter.start_prior or parameter.prior:
                starts[:, index] = self._quantiles(index, prior, levels[:, index])[0]
        return np.clip(starts, self.lower, self.upper)


joint_prior = lru_cache(maxsize=32)(JointPrior)  # finding the quantiles of many priors is slow
