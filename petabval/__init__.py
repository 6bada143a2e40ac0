"""Cross-validate, diagnose and repair ODE models held as PEtab problems."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from petabval.api import *  # noqa: F403

__all__ = [  # noqa: F405
    "Check",
    "CrossValidation",
    "Finding",
    "Fit",
    "HiddenInputs",
    "HoldoutSplit",
    "InputError",
    "LeaveOneConditionOut",
    "LeaveOneLevelOut",
    "ObservableSplit",
    "Repair",
    "SetupError",
    "StratifiedSplit",
    "Study",
    "TimeSplit",
    "check",
    "cross_validate",
    "find_hidden_inputs",
    "fit",
    "load",
    "load_petab",
    "repair",
    "split",
    "study_cv",
    "study_hidden",
    "study_repair",
    "write_archive",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `petabval --help` does not wait for SciPy."""
    if name == "__version__":
        return import_module("importlib.metadata").version("petabval")
    if name in __all__:
        return getattr(import_module("petabval.api"), name)
    raise AttributeError(f"module 'petabval' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
