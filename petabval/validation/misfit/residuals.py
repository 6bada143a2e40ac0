"""A fit's residuals, and what they would be like if the model were true."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from petabval.fitting import Jacobians, Nuisance, Objective, Point, on_bound
from petabval.validation.rules import VALIDATION_RULES


class Residuals:
    """Sets of residuals are the columns of an array, in sigmas and on a normal scale."""

    def __init__(self, objective: Objective, point: Point, jacobians: Jacobians) -> None:
        assert point.y is not None and point.sigma is not None
        noise, y, sigma = objective.noise, point.y, point.sigma
        self.design, self.y, self.sigma = objective.simulator.design, y, sigma
        self.weights = np.sqrt(noise.information(objective.data, y, sigma)[0])
        # A parameter that a bound holds back can absorb nothing.
        moves = ~on_bound(objective.space, point.x)[objective.free]
        self.jacobian = self.weights[:, None] * jacobians[0]
        self.refit = Nuisance((self.jacobian * objective.prior.sd[objective.free])[:, moves])
        self.taken = self.refit.taken
        self.freedom = np.maximum(1 - (self.taken**2).sum(axis=1), 1e-6)  # left to each row
        # Rows whose sigmas have the same parameters are a pool, and have one unknown scale.
        is_noise = moves & ~jacobians[0].any(axis=0)
        uses = jacobians[1][:, is_noise] != 0
        self.is_stated = ~uses.any(axis=1)
        keys = np.column_stack([self.is_stated, uses])
        self.pool = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        self._pool_freedom = np.bincount(self.pool, self.freedom)
        self._elsewhere: dict[frozenset[int], np.ndarray] = {}
        # Draws stand in for censored values, so that the checks keep their error rates.
        values = noise.impute(objective.data, y, sigma, np.random.default_rng(0))
        largest = pd.Series(np.abs(y)).groupby(self.labels("observable")).transform("max")
        size = np.where(noise.logarithmic, 1, largest)
        resolved = np.maximum(sigma, VALIDATION_RULES.resolution * size)
        self.observed = self.refit.beyond(noise.normal_scores(values, y, resolved)[:, None])

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.refit.beyond(rng.normal(size=(count, len(self.y))).T)

    def studentised(self, errors: np.ndarray) -> np.ndarray:
        """In units of their own size in each pool. A stated sigma stands unless far too large."""
        freedom = self._pool_freedom[:, None]
        squares = self._pools @ errors**2
        is_stated = (self._pools @ self.is_stated > 0)[:, None]
        stands = is_stated & (squares > special.chdtri(freedom, 1 - VALIDATION_RULES.overstated))
        least = np.where(stands, 1, VALIDATION_RULES.least_residual)
        return errors / np.maximum(np.sqrt(squares / freedom), least)[self.pool]

    @cached_property
    def _pools(self) -> sparse.csr_array:
        return indicators(self.pool)

    def pool_freedom(self, members: sparse.csr_array) -> np.ndarray:
        """For each set of rows, the degrees of freedom of the pools that it touches."""
        return ((members @ self._pools.T) > 0) @ self._pool_freedom

    def leak(self, rows: np.ndarray, absorbed: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """The share of departures in these rows that the fit passes on to other pools."""
        if (pools := frozenset(self.pool[rows])) not in self._elsewhere:
            others = self.taken[~np.isin(self.pool, list(pools))]
            self._elsewhere[pools] = others.T @ others
        energy = (absorbed @ self._elsewhere[pools] * absorbed).sum(axis=1)
        return np.clip(energy / np.maximum(variances, 1e-12), 0, 1)

    @cached_property
    def columns(self) -> list[np.ndarray]:
        """Each row's observable, condition and time."""
        rows = self.design.rows
        conditions = rows["experiment"].map(lambda label: self.design.experiments[label].condition)
        return [column.to_numpy() for column in (rows["observable"], conditions, rows["time"])]

    def labels(self, *columns: str) -> np.ndarray:
        return self.design.rows.groupby(list(columns), sort=False).ngroup().to_numpy()

    def places(self, *columns: str) -> sparse.csr_array:
        """For each combination of these columns, a mask of its rows."""
        return indicators(self.labels(*columns) if columns else np.zeros(len(self.y), dtype=int))


def indicators(labels: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))


def rows_of(members: sparse.csr_array) -> list[np.ndarray]:
    return np.split(members.indices, members.indptr[1:-1])[: members.shape[0]]
