"""The deadline of a run, which its tasks can ask for wherever they are."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_deadline = ContextVar("deadline", default=math.inf)


def deadline() -> float:
    return _deadline.get()


def out_of_time() -> bool:
    return time.time() > _deadline.get()


def postpone(seconds: float) -> None:
    _deadline.set(_deadline.get() + seconds)


@contextmanager
def until(moment: float) -> Iterator[None]:
    token = _deadline.set(moment)
    try:
        yield
    finally:
        _deadline.reset(token)
