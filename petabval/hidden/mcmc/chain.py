"""One Markov chain. Each proposal is accepted or refused here, on the true ODE."""

import copy
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from petabval.hidden.mcmc.conditions import Conditions
from petabval.hidden.mcmc.draws import Draws
from petabval.hidden.mcmc.drift import Drift
from petabval.hidden.mcmc.guide import Guide
from petabval.hidden.mcmc.move import Move
from petabval.hidden.mcmc.redraw import Redraw
from petabval.hidden.mcmc.switch import Switch
from petabval.hidden.posterior import Position, Posterior
from petabval.runtime import Shared, out_of_time
from petabval.simulate import work_done

SWEEP: tuple[type[Move], ...] = (Redraw, Drift, Conditions, Redraw, Switch)


@dataclass(frozen=True)
class Chain:
    position: Position
    rng: np.random.Generator
    angles: dict[str, float]  # of each kind of move
    work: float = 0.0  # of the solver in its last run, in seconds


def accepts(log_ratio: np.ndarray | float, rng: np.random.Generator) -> np.ndarray:
    """The rule of Metropolis and Hastings."""
    return np.log(rng.uniform(size=np.shape(log_ratio))) < log_ratio


def step(
    move: Move, here: Position, angle: float, rng: np.random.Generator
) -> tuple[Position, float | None]:
    """The next position, and the share of the proposal that was accepted, if there was one."""
    if (proposal := move.propose(here, angle, rng)) is None:
        return here, None
    there = move.posterior.at(proposal.inputs, proposal.white, tolerant=move.is_by_condition)
    if there is None:
        return here, 0.0
    if move.is_by_condition:
        taken = accepts(there.own_weights - here.own_weights, rng)
        return here.with_conditions(there, taken), float(taken.mean())
    taken = accepts(there.log_weight - here.log_weight + proposal.log_ratio, rng)
    return (there if taken else here), float(taken)


def advance(
    posterior: Shared[Posterior], guide: Shared[Guide], chain: Chain, sweeps: int, *, tune: bool
) -> tuple[Chain, Draws]:
    """A draw for each sweep."""
    moves = [kind(posterior.value, guide.value) for kind in SWEEP]
    position, rng, angles = chain.position, copy.deepcopy(chain.rng), chain.angles.copy()
    began, positions = work_done(), []
    for number, move in enumerate(islice(cycle(moves), sweeps * len(moves)), 1):
        name = type(move).__name__
        # Some steps are much shorter, to leave the places where the linear model is poor.
        angle = min(angles[name] * (0.3 if rng.uniform() < 0.2 else 1), np.pi / 2)
        position, accepted = step(move, position, angle, rng)
        if tune and accepted is not None:
            factor = np.exp((accepted - move.acceptance) / np.sqrt(1 + number / 20))
            angles[name] = float(min(angles[name] * factor, np.pi))
        if number % len(moves) == 0:
            positions.append(Draws.record(position))
            if len(positions) >= 8 and out_of_time():
                break
    return Chain(position, rng, angles, (work_done() - began) / 1e6), Draws.joined(positions)
