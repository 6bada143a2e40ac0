"""What every move provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from petabval.hidden.mcmc.guide import Guide
from petabval.hidden.posterior import Position, Posterior, White
from petabval.hidden.prior import Switched


@dataclass(frozen=True)
class Proposal:
    """Its white coordinates come from a step that keeps the standard normal distribution."""

    inputs: Switched
    white: White
    log_ratio: float = 0.0  # of the density of the way back to these inputs' own


class Move(ABC):
    is_by_condition: ClassVar[bool] = False  # each condition accepts or refuses its own part
    acceptance: ClassVar[float] = 0.35  # which its angle is tuned to

    def __init__(self, posterior: Posterior, guide: Guide) -> None:
        self.posterior, self.guide = posterior, guide

    @abstractmethod
    def propose(self, here: Position, angle: float, rng: np.random.Generator) -> Proposal | None:
        """None if it has nothing to change. At a right angle, a turn gives a fresh draw."""

    def turned(
        self, here: Position, rng: np.random.Generator, *, shared: float = 0.0, own: float = 0.0
    ) -> White:
        """Turned by these angles towards a fresh draw, which keeps a standard normal distribution
        (Crank-Nicolson). The coordinates that are not in use are fresh."""
        old, new = here.white, White.draw(self.posterior.model, rng)
        is_on = np.zeros((len(old.shared), 1), dtype=bool)
        is_on[[one.state for one in here.inputs]] = True

        def turn(first: np.ndarray, second: np.ndarray, angle: float) -> np.ndarray:
            return np.cos(angle) * first + np.sin(angle) * second

        return White(
            turn(old.parameters, new.parameters, shared),
            np.where(is_on, turn(old.shared, new.shared, shared), new.shared),
            np.where(is_on & here.has_own, turn(old.own, new.own, own), new.own),
        )
