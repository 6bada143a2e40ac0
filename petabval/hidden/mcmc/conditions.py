"""Move each condition's own knots. Given all else the conditions are independent."""

import numpy as np

from petabval.hidden.mcmc.move import Move, Proposal
from petabval.hidden.posterior import Position


class Conditions(Move):
    is_by_condition = True

    def propose(self, here: Position, angle: float, rng: np.random.Generator) -> Proposal | None:
        return self.turned(here, here.inputs, rng, own=angle) if here.has_own else None
