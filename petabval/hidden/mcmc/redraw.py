"""Draw every switch, pattern and variance anew. This is what crosses from mode to mode."""

import numpy as np

from petabval.hidden.mcmc.move import Move, Proposal
from petabval.hidden.posterior import Position


class Redraw(Move):
    acceptance = 0.25

    def propose(self, here: Position, angle: float, rng: np.random.Generator) -> Proposal:
        inputs = self.guide.draw(rng)
        log_ratio = self.guide.log_density(here.inputs) - self.guide.log_density(inputs)
        return self.turned(here, inputs, rng, shared=angle, log_ratio=log_ratio)
