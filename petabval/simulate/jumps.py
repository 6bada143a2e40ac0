"""Carry sensitivities across an instant, whose own time may depend on the parameters."""

from collections.abc import Callable

import numpy as np

from petabval.simulate.discrete import Discrete, discrete_of
from petabval.simulate.engine import Shifts, engine_for
from petabval.simulate.instants import Cause, Instant, Move
from petabval.simulate.kernel import Kernel


def carry(
    kernel: Kernel, shifts: Shifts, instant: Instant, sx: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The sensitivities, as (shift, state), that a measurement sees and that the instant leaves.

    A move that comes `delay` later acts on states that have moved on by `velocity * delay`,
    and its result has that much less time to move.
    """
    if not instant.moves:
        return sx, sx
    discrete, n, indices = discrete_of(kernel), sx.shape[1], np.array(shifts.indices)
    tangent = np.zeros((len(kernel.pool), len(sx)))  # of the whole moment, at a fixed time
    tangent[:n] = sx.T
    (real,) = np.nonzero(indices < len(shifts.units))
    tangent[n + indices[real], real] = shifts.units[indices[real]]
    tangents = [tangent]
    delays: dict[Cause | None, np.ndarray] = {None: np.zeros(len(sx))}

    def velocity(moment: np.ndarray) -> np.ndarray:
        rates = engine_for(kernel).rates(moment)
        return np.concatenate([rates, np.zeros(len(moment) - n - 1), [1.0]])[:, None]

    for move in instant.moves:
        if move.cause not in delays:
            delays[move.cause] = _delay(discrete, move, tangents[-1], velocity)
        delay = delays[move.cause]
        is_delayed = delay.any()
        before = tangents[-1] + velocity(move.before) * delay if is_delayed else tangents[-1]
        after = before.copy()
        if move.event is not None:
            event, moment, read = discrete.events[move.event], move.before, before
            if move.read_at < len(tangents) - 1:
                moment, read = instant.moves[move.read_at].before, tangents[move.read_at]
                read = read + velocity(moment) * delay if is_delayed else read
            after[event.targets] = event.values.change(moment, read)
        if move.after is not move.assigned:
            _dilute(discrete, move, before, after)
        tangents.append(after - velocity(move.after) * delay if is_delayed else after)
    return tangents[instant.first_half][:n].T, tangents[-1][:n].T


def _delay(
    discrete: Discrete,
    move: Move,
    tangent: np.ndarray,
    velocity: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """The derivative of the time at which the move's cause crosses its boundary."""
    assert move.cause is not None
    argument = discrete.switches[move.cause[0]].argument
    if not tangent[argument.inputs].any():
        return np.zeros(tangent.shape[1])
    (change,) = argument.change(move.before, np.hstack([tangent, velocity(move.before)]))
    return -change[:-1] / change[-1] if change[-1] else np.zeros(tangent.shape[1])


def _dilute(discrete: Discrete, move: Move, before: np.ndarray, after: np.ndarray) -> None:
    old, new = (np.array(discrete.sizes(m), float)[:, None] for m in (move.before, move.assigned))
    growth = discrete.sizes.change(move.assigned, after) / new
    growth -= discrete.sizes.change(move.before, before) / old
    rows = discrete.diluted
    after[rows] = after[rows] * old / new - move.after[rows, None] * growth
