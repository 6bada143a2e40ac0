"""Scalings and noise levels, whose best values have closed forms once the ODE is solved."""

import numpy as np

from petabval.problem import Noise
from petabval.simulate import Predictor, Solution


class Analytic:
    def __init__(self, predictor: Predictor, noise: Noise, candidates: np.ndarray) -> None:
        """Find the candidates that are a plain factor of all the values, or sigmas, they touch."""
        self._space, self._noise = predictor.space, noise
        indices = np.flatnonzero(candidates)
        of_y, of_sigma = _elasticities(predictor, candidates)
        # No closed form holds for a parameter that touches a censored row.
        exact = {f.power: rows & ~noise.censored for f, rows in noise.families.items() if f.power}
        log = noise.logarithmic
        least_squares = [exact[2] & log, exact[2] & ~log] if 2 in exact else []
        self._scaling = _owners(indices, of_y, of_sigma, least_squares)
        self._levels = {
            power: _owners(indices, of_sigma, of_y, [rows]) for power, rows in exact.items()
        }
        owners = [self._scaling, *self._levels.values()]
        self.mask = np.isin(np.arange(len(candidates)), owners)
        self._bounds = self._space.linear(self._space.lower), self._space.linear(self._space.upper)

    @np.errstate(all="ignore")
    def solve(
        self, x: np.ndarray, data: np.ndarray, y: np.ndarray, sigma: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return x, y and sigma with these parameters at their best, within their bounds."""
        if not self.mask.any():
            return x, y, sigma
        noise, values = self._noise, self._space.linear(x)

        def total(owner: np.ndarray, terms: np.ndarray) -> np.ndarray:
            return np.bincount(owner + 1, terms, len(x) + 1)[1:]

        def rescale(owner: np.ndarray, factor: np.ndarray) -> np.ndarray:
            best = np.clip(values * factor, *self._bounds)
            factor = np.where(np.isfinite(best / values) & (best != 0), best / values, 1.0)
            values[:] *= factor
            return np.append(factor, 1.0)[owner]

        # Each depends on the other only where one scaling spans several noise levels.
        for _ in range(2):
            if (self._scaling >= 0).any():
                owner, log = self._scaling, noise.logarithmic
                weight = np.where(log, noise.scales.log_factor**2, y**2) / sigma**2
                ratio = np.where(log, np.log(data / y), np.where(y == 0, 0, data / y))
                mean = total(owner, weight * ratio) / total(owner, weight)
                y = y * rescale(owner, np.where(total(owner, log * 1.0) > 0, np.exp(mean), mean))
            for power, owner in self._levels.items():
                if (owner >= 0).any():
                    misfit = np.abs(noise.distances(data, y, sigma)) ** power
                    mean = total(owner, misfit) / total(owner, np.ones(len(y)))
                    sigma = sigma * rescale(owner, mean ** (1 / power))
        scaled = np.clip(self._space.scaled(values), self._space.lower, self._space.upper)
        return np.where(self.mask, scaled, x), y, sigma


@np.errstate(all="ignore")
def _elasticities(predictor: Predictor, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """d ln(y) / d ln(parameter) and the same of sigma, at a generic point."""
    rng, space = np.random.default_rng(0), predictor.space
    x = space.scaled(rng.uniform(0.3, 0.7, len(space)))
    solution = Solution(rng.uniform(0.3, 0.7, predictor.output_shape), None, [])
    per_log = (space.linear(x) / space.slope(x))[candidates]
    pairs = zip(
        predictor.observe(solution, x),
        predictor.differentiate(solution, x, candidates),
        strict=True,
    )
    of_y, of_sigma = (np.where(d == 0, 0, d * per_log / value[:, None]) for value, d in pairs)
    return of_y, of_sigma


def _owners(
    indices: np.ndarray, own: np.ndarray, other: np.ndarray, kinds: list[np.ndarray]
) -> np.ndarray:
    """For each row, the parameter that is its factor, or -1. Its rows must be of one kind."""
    owners = np.full(len(own), -1)
    for column, index in enumerate(indices):
        rows = own[:, column] != 0
        is_factor = np.allclose(own[rows, column], 1, atol=1e-9) and not other[:, column].any()
        if (
            rows.any()
            and is_factor
            and any(kind[rows].all() for kind in kinds)
            and (owners[rows] < 0).all()
        ):
            owners[rows] = index
    return owners
