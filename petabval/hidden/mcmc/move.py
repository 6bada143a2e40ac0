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
    inputs: Switched
    white: White
    # Of the density of the way back to that of the way there, with the standard normal density of
    # the new coordinates over that of the old.
    log_ratio: float


class Move(ABC):
    is_by_condition: ClassVar[bool] = False  # each condition accepts or refuses its own part
    acceptance: ClassVar[float] = 0.35  # which its angle is tuned to

    def __init__(self, posterior: Posterior, guide: Guide) -> None:
        self.posterior, self.guide = posterior, guide

    @abstractmethod
    def propose(self, here: Position, angle: float, rng: np.random.Generator) -> Proposal | None:
        """None if it has nothing to change. At a right angle, a turn gives a fresh draw."""

    def turned(
        self,
        here: Position,
        inputs: Switched,
        rng: np.random.Generator,
        *,
        shared: float = 0.0,
        own: float = 0.0,
        log_ratio: float = 0.0,
    ) -> Proposal:
        """With coordinates turned by these angles towards a fresh draw, which keeps a normal
        distribution (Crank-Nicolson). Those that are not in use are fresh.

        `log_ratio` is that of the inputs.
        """
        old, new = here.white, White.draw(self.posterior.model, rng)
        is_on = np.zeros((len(old.shared), 1), dtype=bool)
        is_on[[one.state for one in here.inputs]] = True

        def turn(first: np.ndarray, second: np.ndarray, angle: float) -> np.ndarray:
            return np.cos(angle) * first + np.sin(angle) * second

        centre, spread = self.guide.centre, self.guide.spread
        before = (old.parameters - centre) / spread
        after = turn(before, new.parameters, shared)
        white = White(
            centre + spread * after,
            np.where(is_on, turn(old.shared, new.shared, shared), new.shared),
            np.where(is_on & here.has_own, turn(old.own, new.own, own), new.own),
        )
        excess = after**2 - white.parameters**2 - before**2 + old.parameters**2
        return Proposal(inputs, white, log_ratio + float(excess.sum()) / 2)
