"""A fit, linearised: how much of its misfit any change in its values could explain."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from petabval.fitting import Objective, standardised_jacobians
from petabval.repairs.draft import Guess
from petabval.repairs.network import Network
from petabval.simulate import Accuracy, Responses, SimulationError, state_sizes
from petabval.validation import Residuals

T = TypeVar("T")


@dataclass(frozen=True)
class Promise:
    gain: float  # the expected rise in twice the log-likelihood
    guesses: list[Guess]  # to refit from, the best first. Without any, it is not worth a refit


class Screen:
    def __init__(self, network: Network, objective: Objective, x: np.ndarray) -> None:
        """The objective's model is the network's, perhaps with edits in it."""
        self.network, self.objective = network, objective
        self.point = point = objective.evaluate(x, Accuracy.FINE)
        if point.y is None or point.sigma is None or point.solution is None:
            raise SimulationError(point.failure)
        self.y, self.sigma, self.design = point.y, point.sigma, objective.simulator.design
        self._jacobians = standardised_jacobians(objective, point.x)
        self.residuals = Residuals(objective, point, self._jacobians)
        self.responses = Responses(objective.predictor, point.solution, point.x)
        self.errors = self.residuals.observed[:, 0]
        self._in_sigmas = objective.noise.slope(point.y) / point.sigma * self.residuals.weights
        self.one_sigma = point.sigma / np.maximum(objective.noise.slope(point.y), 1e-300)
        self._kept: dict[Hashable, Any] = {}

    def kept(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What many candidates of one kind share."""
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    def size(self, name: str) -> float:
        """The largest value of a state or a stimulus."""
        return self._sizes.get(name) or float(np.abs(self.responses[name]).max()) or 1.0

    @cached_property
    def _sizes(self) -> dict[str, float]:
        system = self.objective.simulator.system
        return state_sizes(system, np.column_stack([self.responses[k] for k in system.states]))

    @cached_property
    def paces(self) -> list[float]:
        """Rates that act early, midway and late in the experiments."""
        times = np.unique(self.design.rows["time"]) - self.design.start
        times = times[np.isfinite(times) & (times > 0)]
        first, last = (times.min(), times.max()) if len(times) else (1.0, 1.0)
        return np.geomspace(1 / min(max(first, last / 200), last / 10), 1.5 / last, 3).tolist()

    def per_decade(self, parameter: str) -> np.ndarray | None:
        """The slope of the values by a parameter, if it is free."""
        space, free = self.objective.space, self.objective.free
        if (index := space.index.get(parameter)) is None or not free[index]:
            return None
        column = self._jacobians[0][:, np.count_nonzero(free[:index])]
        return column * self.one_sigma * space.decade(self.point.x)[index]

    def rows_of(self, experiments: Iterable[str]) -> np.ndarray:
        return self.design.rows["experiment"].isin(list(experiments)).to_numpy()

    def beyond_refit(self, changes: np.ndarray) -> np.ndarray:
        """The part of these changes in the values, in sigmas, that no parameter can mimic."""
        scaled = np.nan_to_num(changes.T * self._in_sigmas, posinf=0, neginf=0).T
        return self.residuals.refit.beyond(scaled)

    @np.errstate(all="ignore")
    def explain(self, change: np.ndarray, least: float, most: float) -> tuple[float, float]:
        """The gain from the best multiple of this change within these limits, and that multiple."""
        effect = self.beyond_refit(change)
        multiple = float(
            np.clip(np.nan_to_num(effect @ self.errors / (effect @ effect)), least, most)
        )
        return self.gain(self.errors - multiple * effect), multiple

    def gain(self, left: np.ndarray) -> float:
        """If the residuals became these, and each estimated sigma followed them."""
        before, counts, is_stated = self._pools
        after = np.bincount(self.residuals.pool, left**2)
        # A few rows can always be explained away.
        ratio = before / np.maximum(after, before * np.maximum(1e-4, 1 / counts**2))
        return float(
            np.nan_to_num(np.where(is_stated, before - after, counts * np.log(ratio)).sum())
        )

    @cached_property
    def _pools(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pool = self.residuals.pool
        squares = np.maximum(np.bincount(pool, self.errors**2), 1e-12)
        return squares, np.bincount(pool), np.bincount(pool, self.residuals.is_stated) > 0

    def best_of(self, options: Iterable[tuple[Guess, np.ndarray]], most: float = 3.0) -> Promise:
        """Each is a guess and the change that it would make."""
        scored = [(self.explain(change, 0, most)[0], guess) for guess, change in options]
        scored.sort(key=lambda pair: -pair[0])
        return Promise(scored[0][0] if scored else 0.0, [guess for _, guess in scored])
