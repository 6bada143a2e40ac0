"""Tolerances that suit a model: guessed from its start, and tightened once it has been solved."""

from dataclasses import replace

import numpy as np

from petabval.simulate.engine import Tolerance

MAX_REFINEMENTS = 2
_TOO_SMALL = 1e-8  # for the size that the tolerance was set for: the error may then be 0.01 %
_LONGEST_LEAP = 1e-12  # what lies further below is noise, and says nothing of the true size
_REBOUND = 1e6
_MANY_STEPS = 20_000  # their errors add up, as in the phase of an oscillator
_TIGHTEST = 1e-11


def guess_sizes(x0: np.ndarray) -> tuple[float, float]:
    """The smallest and largest state. A fixed tolerance would be wrong in other units."""
    present = np.abs(x0[x0 != 0])
    if not len(present):
        return 1e-4, 1.0
    largest = float(present.max())
    return max(float(present.min()), 1e-15 * largest), largest


def finer(tolerance: Tolerance, states: np.ndarray, logged: np.ndarray, steps: int) -> Tolerance:
    """The tolerance that a run should have had, given its (time, state) and its steps."""
    if steps > _MANY_STEPS:
        tolerance = replace(tolerance, accuracy=replace(tolerance.accuracy, relative=_TIGHTEST))
    smallest, largest = tolerance.sizes
    return replace(tolerance, sizes=(_smallest(smallest, np.abs(states), logged), largest))


def _smallest(expected: float, values: np.ndarray, logged: np.ndarray) -> float:
    """The size of the smallest state, if it is far below what was expected.

    The first row is the start. After that a state counts at its peak, in any trough from which
    it grows back, and everywhere if its logarithm is measured.
    """
    small = (values < _TOO_SMALL * expected) & (values > 0)
    small[0] = False
    if not small.any():
        return expected
    earlier, later = np.maximum.accumulate(values), np.maximum.accumulate(values[::-1])[::-1]
    counts = (values == later[1]) | (np.minimum(earlier, later) > _REBOUND * values) | logged
    return float(max(values[small & counts].min(initial=expected), _LONGEST_LEAP * expected))
