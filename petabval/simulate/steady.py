"""Integrate to a steady state, and tell one from slow change.

A test on the rates would depend on the unit of time, and pass both slow relaxation and linear
growth. Here the states must stay put for a whole decade of time, and that as late as rounding
allows: the error in a conserved total grows with the time over the fastest time constant.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from petabval.errors import listing
from petabval.simulate.engine import SimulationError
from petabval.simulate.integration import Integration

_HORIZON = 1e9  # in the model's fastest time constant
_FURTHER_DECADES = 6
_CALM = 1e-6  # the most that a state may change in the last decade, for its largest size
_MAX_STOPS = 1_000


def settle(run: Integration, duration: float, matters: np.ndarray) -> np.ndarray:
    """The steady states. Only those in the mask `matters` must settle."""
    start, visited = run.moment[-1], [run.moment[: len(matters)]]
    run.max_stops, run.is_patient = min(run.max_stops, _MAX_STOPS), False
    try:
        visited += list(run.advance(start + duration * np.array([1.0, 10.0])))
        fastest = max(run.engine.fastest_rate(run.moment), 1 / duration)
        horizon = max(_HORIZON / fastest, 1e3 * duration)
        run.tolerance = replace(run.tolerance, settles=True)
        noise = 10 * run.tolerance.absolute
        times = horizon * np.array([0.1, 1.0])
        for _ in range(1 + _FURTHER_DECADES):
            visited += list(run.advance(start + times))
            change = np.abs(visited[-1] - visited[-2])
            moving = matters & (change > _CALM * np.abs(visited).max(axis=0) + noise)
            if not moving.any():
                # What is negligible and still falling ends at zero.
                is_gone = matters & (change > np.abs(visited[-1]) / 2)
                return np.where(is_gone, 0.0, visited[-1])
            times = 10 * times[-1:]
        cause = f"still changing at time {run.moment[-1]:.1g}"
    except SimulationError as error:
        moving, cause = _is_moving(run, visited, matters), str(error)
        if not moving.any():
            raise
    names = list(compress(run.kernel.system.states, moving))
    verb = "has" if len(names) == 1 else "have"
    raise SimulationError(f"{listing(names)} {verb} no steady state: {cause}")


def _is_moving(run: Integration, visited: list[np.ndarray], matters: np.ndarray) -> np.ndarray:
    """Between the last two moments that the solver reached, or else at the first."""
    points = [*visited, run.moment[: len(matters)]]
    earlier = next((p for p in reversed(points) if not np.array_equal(p, points[-1])), None)
    if earlier is None:
        return matters & (run.engine.rates(run.moment) != 0)
    return matters & (np.abs(points[-1] - earlier) > 1e-3 * np.abs(points).max(axis=0))
