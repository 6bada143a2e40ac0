"""A chain's draws. Knots are kept only of the inputs that are on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from petabval.hidden.posterior import Position


@dataclass(frozen=True)
class Draws:
    parameters: np.ndarray  # draw, parameter: on their scales
    whites: np.ndarray  # their white coordinates
    patterns: np.ndarray  # draw, state: -1 where it is off
    log_variances: np.ndarray  # draw, state: NaN where it is off
    knots_on: np.ndarray  # for each that is on, in that order: condition, knot

    @classmethod
    def record(cls, position: Position) -> "Draws":
        place, states = position.place, [own.state for own in position.inputs]
        patterns, variances = (
            np.full((1, len(place.knots)), -1),
            np.full((1, len(place.knots)), np.nan),
        )
        patterns[0, states] = [own.pattern for own in position.inputs]
        variances[0, states] = [own.log_variance for own in position.inputs]
        return cls(
            place.parameters[None],
            position.white.parameters[None],
            patterns,
            variances,
            place.knots[states],
        )

    @classmethod
    def joined(cls, parts: Sequence["Draws"]) -> "Draws":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.patterns)

    def __getitem__(self, draws: slice) -> "Draws":
        is_kept = np.zeros(len(self), dtype=bool)
        is_kept[draws] = True
        knots = self.knots_on[is_kept[np.nonzero(self.active)[0]]]
        return Draws(**{name: own[draws] for name, own in vars(self).items()} | {"knots_on": knots})

    @property
    def active(self) -> np.ndarray:
        return self.patterns >= 0

    def knots(self, state: int) -> np.ndarray:
        """Draw, condition, knot."""
        knots = np.zeros((len(self), *self.knots_on.shape[1:]))
        knots[self.active[:, state]] = self.knots_on[np.nonzero(self.active)[1] == state]
        return knots
