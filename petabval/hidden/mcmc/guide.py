"""A distribution of the switches, patterns and variances that is close to their posterior.

It is a mixture with a part for each mode, in which the states are independent. Where the linear
models are wrong, it learns from the chains.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logsumexp, softmax

from petabval.hidden.mcmc.draws import Draws
from petabval.hidden.modes import Mode
from petabval.hidden.posterior import Posterior, White
from petabval.hidden.prior import MOST_INPUTS, Input, Switched, with_input
from petabval.hidden.scan import EDGES, LEVELS, Scan, log_cells

_BY_PRIOR = 0.04  # of each state's proposals, so that anything can be reached
_LEAST_WEIGHT = 0.01
_DRAWS = 24
_FLATTENING = 0.75
_LEARNT_PARTS = 12
_OFF_CENTRE = 0.3  # a smaller mean of a white coordinate is taken for chance


@dataclass(frozen=True)
class Guide:
    weights: np.ndarray
    chances: np.ndarray  # by part, state and option: off, and then each pattern's cells
    # The mean and SD of the parameters' white coordinates.
    centre: np.ndarray | float = 0.0
    spread: np.ndarray | float = 1.0

    @classmethod
    def around(cls, posterior: Posterior, mode: Mode, scan: Scan) -> "Guide":
        prior, n_on = posterior.model.prior, len(mode.inputs)
        sites = dict(prior.sites(mode.inputs))
        odds, chances = scan.log_odds(prior, min(n_on, MOST_INPUTS - 1)), []
        by_prior = np.append(2 * prior.n_states, np.exp(log_cells(prior)))
        for state, own in enumerate(odds):
            # The options that belong to another mode are left to that one's part.
            options = [
                with_input(mode.inputs, state, Input(state, p, 0.0)) for p in range(len(own))
            ]
            is_here = np.array([posterior.mode_of(option) is mode for option in options])
            own = np.where(
                is_here[:, None], np.nan_to_num(own, nan=-1e300, neginf=-1e300), -np.inf
            ).ravel()
            on = expit(min(logsumexp(own), 0)) * (n_on < MOST_INPUTS) if is_here.any() else 0.0
            on = 1.0 if state in sites else on
            linear = np.append(1 - on, on * softmax(own) if on else np.zeros(len(own)))
            chances.append((1 - _BY_PRIOR) * linear + _BY_PRIOR * by_prior / by_prior.sum())
        return cls(np.ones(1), np.array([chances]))

    @classmethod
    def joined(cls, parts: list["Guide"], log_masses: np.ndarray) -> "Guide":
        weights = softmax(np.maximum(log_masses, -1e300)) + _LEAST_WEIGHT
        return cls(weights / weights.sum(), np.concatenate([part.chances for part in parts]))

    def taught(self, draws: Draws) -> "Guide":
        """With a part for each of the sets of patterns that these draws dwelt on. A chain is slow
        to leave one that is proposed too seldom."""
        seen, counts = np.unique(draws.patterns, axis=0, return_counts=True)
        leading = np.argsort(-counts, kind="stable")[:_LEARNT_PARTS]
        parts = np.zeros((len(leading), *self.chances.shape[1:]))
        for part, patterns in zip(parts, seen[leading], strict=True):
            levels = draws.log_variances[(draws.patterns == patterns).all(axis=1)]
            part[patterns < 0, 0] = 1
            for state in np.flatnonzero(patterns >= 0):
                first, sd = (
                    1 + patterns[state] * len(LEVELS),
                    max(1.3 * levels[:, state].std(), 0.5),
                )
                cells = softmax(-0.5 * ((LEVELS - levels[:, state].mean()) / sd) ** 2)
                part[state, first : first + len(LEVELS)] = cells
        weights = np.append(self.weights, counts[leading] / len(draws))
        mean, sd = draws.whites.mean(axis=0), draws.whites.std(axis=0)
        is_off = (np.abs(mean) > _OFF_CENTRE) | (sd > 1 + _OFF_CENTRE / 2)
        centre, spread = mean * is_off, np.where(is_off, 1.1 * np.maximum(sd, 1), 1)
        return Guide(weights / weights.sum(), np.concatenate([self.chances, parts]), centre, spread)

    def flattened(self) -> "Guide":
        chances = self.chances**_FLATTENING
        return replace(self, chances=chances / chances.sum(axis=2, keepdims=True))

    def log_mass(self, posterior: Posterior, mode: Mode, rng: np.random.Generator) -> float:
        """Of a mode and the inputs that go with it, by importance sampling on the true ODE."""
        weights = [-np.inf]
        for _ in range(_DRAWS):
            inputs = self.draw(rng)
            if posterior.mode_of(inputs) is mode and (
                position := posterior.at(inputs, White.draw(posterior.model, rng))
            ):
                weights.append(position.log_weight - self.log_density(inputs))
        return float(logsumexp(weights) - np.log(_DRAWS))

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return self.chances.cumsum(axis=2)

    def draw(self, rng: np.random.Generator) -> Switched:
        part = self._part(rng)
        drawn = (self._input(part, state, rng) for state in range(self.chances.shape[1]))
        return tuple(filter(None, drawn))

    def draw_one(self, state: int, rng: np.random.Generator) -> Input | None:
        return self._input(self._part(rng), state, rng)

    def _part(self, rng: np.random.Generator) -> int:
        return int(np.searchsorted(self.weights[:-1].cumsum(), rng.uniform()))

    def _input(self, part: int, state: int, rng: np.random.Generator) -> Input | None:
        option = int(self._cumulative[part, state, :-1].searchsorted(rng.uniform()))
        if not option:
            return None
        pattern, cell = divmod(option - 1, len(LEVELS))
        return Input(state, pattern, float(rng.uniform(EDGES[cell], EDGES[cell + 1])))

    def log_density(self, inputs: Switched) -> float:
        return float(np.log(self.weights @ self._densities(inputs).prod(axis=1)))

    def log_density_of_one(self, inputs: Switched, state: int) -> float:
        return float(np.log(self.weights @ self._densities(inputs)[:, state]))

    def _densities(self, inputs: Switched) -> np.ndarray:
        """By part and state."""
        densities = self.chances[:, :, 0].copy()
        for own in inputs:
            cell = int(EDGES[1:-1].searchsorted(own.log_variance))
            option = 1 + own.pattern * len(LEVELS) + cell
            densities[:, own.state] = self.chances[:, own.state, option] / (EDGES[1] - EDGES[0])
        return densities
