"""Move the parameters and the shared knots. The conditions' own knots follow."""

import numpy as np

from petabval.hidden.mcmc.move import Move, Proposal
from petabval.hidden.posterior import Position


class Drift(Move):
    def propose(self, here: Position, angle: float, rng: np.random.Generator) -> Proposal | None:
        if not (here.inputs or len(here.white.parameters)):
            return None
        return self.turned(here, here.inputs, rng, shared=angle)
