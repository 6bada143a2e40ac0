"""Run the simulated cases of a study."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from petabval.errors import ModelError
from petabval.runtime import Context, out_of_time, until
from petabval.simulate import SimulationError

T = TypeVar("T")
_NOT_BEGUN, _FAILED = "not begun", "failed"


def whole_case(task: Callable[[], T], is_first: bool) -> T | str:
    """A case is run to its end or not begun, since one that was cut short would bias the rates."""
    if out_of_time() and not is_first:
        return _NOT_BEGUN
    try:
        with until(math.inf):
            return task()
    except SimulationError:
        return _FAILED


def run_cases(
    label: str, tasks: Sequence[Callable[[], T]], context: Context, first: int = 1
) -> list[T]:
    """The results of those that ended. The `first` few run whatever the time."""
    results = context.map(label, [partial(whole_case, t, i < first) for i, t in enumerate(tasks)])
    if lost := sum(result in (None, _FAILED) for result in results):
        context.warn(f"{lost} of {len(tasks)} cases could not be simulated, and are left out.")
    if not (ended := [r for r in results if r is not None and not isinstance(r, str)]):
        raise ModelError("No case could be simulated: each made the model fail or turn negative.")
    return ended
