"""Saved results, and problems as files."""

from pathlib import Path
from typing import Any

from petabval.errors import InputError
from petabval.problem import ProblemLike, load_problem, write_omex
from petabval.results import (
    Check,
    CrossValidation,
    CvStudy,
    Fit,
    HiddenInputs,
    HiddenStudy,
    PathLike,
    Repair,
    RepairStudy,
    Split,
    finished_record,
)

_KINDS = (
    Fit,
    Split,
    CrossValidation,
    HiddenInputs,
    Repair,
    Check,
    CvStudy,
    HiddenStudy,
    RepairStudy,
)


def load(directory: PathLike) -> Any:
    """A result that a command or `save` wrote, whole, in this release or any before it.

    Parameters
    ----------
    directory
        The one that holds its run.json.

    Examples
    --------
    >>> pv.split("hog/full", out="folds")
    >>> pv.load("folds").layout
    """
    command = finished_record(Path(directory))["command"]
    for kind in _KINDS:
        if command == kind.COMMAND:
            return kind.read(Path(directory))
    raise InputError(f"{directory} holds a result of `{command}`. Upgrade petabval to read it.")


def load_petab(problem: ProblemLike) -> Any:
    """A checked `petab.v1.Problem` or `petab.v2.Problem`.

    Parameters
    ----------
    problem
        A bundled name, or the path of a YAML file or a COMBINE archive.

    Examples
    --------
    >>> pv.load_petab("jakstat/nominal").measurement_df
    """
    return load_problem(problem).to_petab()


def write_archive(problem: ProblemLike, path: PathLike | None = None) -> Path:
    """Write a problem as a COMBINE archive, and return its path.

    Parameters
    ----------
    problem
        A path, a bundled name or a petab problem.
    path
        By default NAME.omex. It must not exist.

    Examples
    --------
    >>> pv.write_archive("jakstat/nominal", "jakstat.omex")
    """
    loaded = load_problem(problem)
    target = Path(path or f"{loaded.name}.omex")
    if target.exists():
        raise InputError(f"{target} exists. Remove it, or choose another name.")
    write_omex(loaded, target)
    return target
