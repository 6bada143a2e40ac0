"""The public interface, whose names `petabval/__init__.py` lists."""

# ruff: noqa: F401

from pathlib import Path
from typing import Any

from petabval.checking import Check, check
from petabval.errors import InputError, SetupError
from petabval.hidden import HiddenInputs, find_hidden_inputs
from petabval.problem import ProblemLike, archive, load_problem
from petabval.repairs import Repair, repair
from petabval.results import Result
from petabval.results.result import PathLike, finished_record
from petabval.splits import (
    HoldoutSplit,
    LeaveOneConditionOut,
    LeaveOneLevelOut,
    ObservableSplit,
    StratifiedSplit,
    TimeSplit,
)
from petabval.splits.result import Split, split
from petabval.studies import (
    CvStudy,
    HiddenStudy,
    RepairStudy,
    Study,
    study_cv,
    study_hidden,
    study_repair,
)
from petabval.validation import CrossValidation, cross_validate

_KINDS: dict[str, type[Result]] = {
    "split": Split,
    "cv": CrossValidation,
    "hidden": HiddenInputs,
    "repair": Repair,
    "check": Check,
    "study cv": CvStudy,
    "study hidden": HiddenStudy,
    "study repair": RepairStudy,
}


def load(directory: PathLike) -> Any:
    """A result that a command or `save` wrote, whole."""
    return _KINDS[finished_record(Path(directory))["command"]].read(Path(directory))


def load_petab(problem: ProblemLike) -> Any:
    """A bundled problem, a YAML file or an archive, checked, as a petab problem."""
    return load_problem(problem).to_petab()


def write_archive(problem: ProblemLike, path: PathLike | None = None) -> Path:
    """Write a problem as a COMBINE archive, by default NAME.omex."""
    loaded = load_problem(problem)
    target = Path(path or f"{loaded.name}.omex")
    if target.exists():
        raise InputError(f"{target} exists. Remove it, or choose another name.")
    archive.write_archive(loaded, target)
    return target
