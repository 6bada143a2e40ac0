"""Options as plain Python values, with counts that a run could get through."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from petabval.errors import InputError, require_at_least

P = ParamSpec("P")
R = TypeVar("R")
MAX_FOLDS = 1_000
_RANGES = {
    "seed": (0, np.inf),
    "n_folds": (2, MAX_FOLDS),
    "repeats": (1, MAX_FOLDS // 2),
    "starts": (1, 10_000),
    "jobs": (1, 10_000),
    "cases": (1, 10_000),
    "realisations": (1, 10_000),
    "inputs": (1, 100),
    "max_edits": (1, 100),
}


def checked_option(name: str, value: Any) -> Any:
    value = _plain(value)
    if name == "time_budget":
        require_at_least(0, time_budget=value)
    if name not in _RANGES or value is None:
        return value
    (least, most), label = _RANGES[name], name.removeprefix("n_")
    if not isinstance(value, int):
        raise InputError(f"{label} is {value!r}, but must be an integer.")
    require_at_least(least, **{label: value})
    if value > most:
        raise InputError(f"{label} is {value:,}, and the limit is {most:,}.")
    return value


def checks_options(analysis: Callable[P, R]) -> Callable[P, R]:
    """Check the keyword arguments of a public function before it does anything."""

    @wraps(analysis)
    def checked(*args: Any, **options: Any) -> R:
        return analysis(*args, **{k: checked_option(k, v) for k, v in options.items()})

    return checked


def _plain(value: Any) -> Any:
    """Seeds and fingerprints come from an option's text, and NumPy writes 1 as np.int64(1)."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return value
