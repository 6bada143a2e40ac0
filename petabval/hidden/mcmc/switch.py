"""Draw one state's switch, pattern and variance anew, and leave the others."""

import numpy as np

from petabval.hidden.mcmc.guide import Guide
from petabval.hidden.mcmc.move import Move, Proposal
from petabval.hidden.posterior import Position, Posterior
from petabval.hidden.prior import with_input


class Switch(Move):
    def __init__(self, posterior: Posterior, guide: Guide) -> None:
        """A chain that has met an input which the guide underrates leaves it by a flatter one."""
        super().__init__(posterior, guide.flattened())

    def propose(self, here: Position, angle: float, rng: np.random.Generator) -> Proposal | None:
        guide = self.guide
        on = 1 - guide.weights @ guide.chances[:, :, 0]
        state = int(rng.choice(len(on), p=np.sqrt(on) / np.sqrt(on).sum()))
        inputs = with_input(here.inputs, state, guide.draw_one(state, rng))
        if inputs == here.inputs:
            return None
        back, forth = (guide.log_density_of_one(own, state) for own in (here.inputs, inputs))
        return self.turned(here, inputs, rng, log_ratio=back - forth)
