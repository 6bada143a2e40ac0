"""Derivatives along the legs of a solved period: forwards, or backwards by the adjoint.

The legs say where every switch changes, so these solves need not look for that again.
"""

from dataclasses import replace

import numpy as np

from petabval.simulate.engine import Accuracy, Shifts, SolverError, engine_for
from petabval.simulate.instants import Instant
from petabval.simulate.integration import NO_TIME, Leg, Segment
from petabval.simulate.jumps import carry
from petabval.simulate.kernel import Kernel


def push_forward(
    kernel: Kernel, legs: list[Leg], accuracy: Accuracy, shifts: Shifts, sx: np.ndarray
) -> np.ndarray:
    """From the sensitivities at the start, those at each output, as (output, shift, state)."""
    outputs = []
    for leg, count in legs:
        if isinstance(leg, Instant):
            seen, sx = carry(kernel, shifts, leg, sx)
            outputs.append(seen[None][:count])
        else:
            every = _along(kernel, leg, accuracy, shifts, sx)
            outputs.append(every if count == len(every) else every[leg.measured])
            sx = every[-1]
    return outputs[0] if len(outputs) == 1 else np.concatenate(outputs)


def _along(
    kernel: Kernel, segment: Segment, accuracy: Accuracy, shifts: Shifts, sx: np.ndarray
) -> np.ndarray:
    """At each of the segment's times. Where the solver trips at a corner, it starts anew."""
    engine, tolerance = engine_for(kernel), replace(segment.tolerance, accuracy=accuracy)
    moment, times = segment.moment, segment.times
    try:
        return engine.sensitivities(moment, times, tolerance, shifts, sx)
    except SolverError as error:
        if not (k := error.corner(moment[-1], times)):
            raise
    first = engine.sensitivities(moment, times[:k], tolerance, shifts, sx)
    moment = np.concatenate([segment.states[k - 1], moment[sx.shape[1] : -1], times[k - 1 : k]])
    rest = replace(segment, moment=moment, times=times[k:], states=segment.states[k:])
    return np.concatenate([first, _along(kernel, rest, accuracy, shifts, first[-1])])


def pull_back(
    kernel: Kernel,
    legs: list[Leg],
    accuracy: Accuracy,
    shifts: Shifts,
    sx0: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """The derivative of sum(weights * states at the outputs) by each shift.

    The adjoint at the start of a leg is the derivative by the states there, so each leg but the
    first is also differentiated by those.
    """
    k, n = sx0.shape
    widened = replace(shifts, indices=shifts.indices + [len(shifts.units)] * n)
    basis = np.vstack([np.zeros((k, n)), np.eye(n)])
    duration = sum(leg.duration for leg, _ in legs if isinstance(leg, Segment))
    gradient, adjoint = np.zeros(k), np.zeros(n)
    for position, (leg, count) in reversed(list(enumerate(legs))):
        weights, own = np.split(weights, [len(weights) - count])
        by, seed = (widened, basis) if position else (shifts, sx0)
        if isinstance(leg, Instant):
            seen, after = carry(kernel, by, leg, seed)
            pulled = after @ adjoint + seen @ own.sum(axis=0)
        elif leg.duration <= NO_TIME * duration:  # too short for the solver
            pulled = seed @ (adjoint + own.sum(axis=0))
        else:
            spread = np.zeros(leg.states.shape)
            spread[leg.measured] = own
            tolerance = replace(leg.tolerance, accuracy=accuracy)
            pulled = engine_for(kernel).pull_back(
                leg.moment, leg.times, tolerance, by, seed, leg.states, spread, adjoint
            )
        gradient, adjoint = gradient + pulled[:k], pulled[k:]
    return gradient
