"""The times at which the solver must report in one segment."""

from functools import lru_cache

import numpy as np

_MAX_LANDMARKS = 400  # of one wave in one segment
_NEAR = 1e-9


@lru_cache(maxsize=512)  # a fit asks for the same ones at every step
def segment_times(
    wanted: bytes, now: float, end: float, marks: tuple[tuple[float, float, bool], ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The times up to `end` or the last wanted one, and which of them are wanted.

    `marks` are each landmark's argument, its slope, and whether it repeats. Many of them
    shorten the segment.
    """
    outputs = np.frombuffer(wanted)
    end, waits = min(end, outputs[-1]), list[float]()
    for argument, slope, repeats in marks:
        if not (slope and np.isfinite(argument / slope)):
            continue
        if repeats:
            end = min(end, now + _MAX_LANDMARKS / abs(slope))
            first = -np.sign(slope) * argument % 1
            waits += list(np.arange(first, (end - now) * abs(slope)) / abs(slope))
        else:
            waits.append(-argument / slope)
    outputs = outputs[: np.searchsorted(outputs, end, side="right")]
    known = np.concatenate([[now], outputs, [end]])
    landmarks = now + np.array([wait for wait in waits if 0 < wait < end - now])
    at = np.searchsorted(known, landmarks).clip(1, len(known) - 1)
    is_new = np.minimum(known[at] - landmarks, landmarks - known[at - 1]) > _NEAR * abs(landmarks)
    times = np.union1d(known[1:], landmarks[is_new])
    return times, np.isin(times, outputs)
