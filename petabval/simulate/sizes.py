"""The size that the solver's absolute tolerance must suit: that of the smallest state."""

import numpy as np

MAX_REFINEMENTS = 2
_TOO_SMALL = 1e-8  # for the size that the tolerance was set for: the error may then be 0.01 %
_LONGEST_LEAP = 1e-12  # what lies further below is noise, and says nothing of the true size
_REBOUND = 1e6


def guess(x0: np.ndarray) -> tuple[float, float]:
    """The smallest and largest state. A fixed tolerance would be wrong in other units."""
    present = np.abs(x0[x0 != 0])
    if not len(present):
        return 1e-4, 1.0
    largest = float(present.max())
    return max(float(present.min()), 1e-15 * largest), largest


def finer(
    sizes: tuple[float, float], states: np.ndarray, logged: np.ndarray
) -> tuple[float, float] | None:
    """New sizes, if some of these (time, state) turned out too small for the present ones.

    The first row is the start. After that a state counts at its peak, in any trough from which
    it grows back, and everywhere if its logarithm is measured.
    """
    values, limit = np.abs(states), _TOO_SMALL * sizes[0]
    small = (values < limit) & (values > 0)
    if not small.any():
        return None
    earlier, later = np.maximum.accumulate(values), np.maximum.accumulate(values[::-1])[::-1]
    small[0] = False
    counts = (values == later[1]) | (np.minimum(earlier, later) > _REBOUND * values) | logged
    smallest = values[small & counts].min(initial=np.inf)
    return (max(smallest, _LONGEST_LEAP * sizes[0]), sizes[1]) if smallest < limit else None
