"""Fits that the user has already, as values by id."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from petabval.api.files import load
from petabval.errors import InputError, listing
from petabval.fitting import Values
from petabval.problem import Problem, cells
from petabval.results import Check, CrossValidation, Fit, HiddenInputs, Repair, Result

_MOST = 8  # of the starts in a pyPESTO result, the best first


def read_start(source: Any, problems: Sequence[Problem]) -> tuple[list[Values], list[str]]:
    """Each fit's values of the problems' estimated parameters, and warnings."""
    if source is None:
        return [], []
    name = str(source) if isinstance(source, str | os.PathLike) else "The start"
    parameters = {p.id: p for problem in problems for p in problem.design.estimated}
    fits = [
        {
            key: float(value)
            for key, value in fit.items()
            if key in parameters and np.isfinite(value)
        }
        for fit in _fits(source, name)
    ]
    if not any(fits):
        raise InputError(
            f"{name} has no value for any estimated parameter. They are: {listing(parameters)}."
        )
    warnings = []
    if missing := [key for key in parameters if not any(key in fit for fit in fits)]:
        warnings.append(f"{name} has no value for {listing(missing)}, so those start as usual.")
    outside = [
        key
        for key, value in fits[0].items()
        if not np.isclose(
            value, np.clip(value, parameters[key].lower, parameters[key].upper), atol=0
        )
    ]
    if outside:
        warnings.append(
            f"{name} has {listing(outside)} outside the bounds, so those start on them. Its values"
            " must be on the linear scale."
        )
    return list(filter(None, fits)), warnings


def _fits(source: Any, name: str) -> list[Values]:
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(dict(source).items(), columns=["parameterId", "nominalValue"])
    if isinstance(source, pd.DataFrame):
        source = cells.as_text(source, name)
    elif isinstance(source, str | os.PathLike):
        source = _open(Path(source))
    if isinstance(source, Result):
        return _of_result(source, name)
    if isinstance(source, pd.DataFrame):
        return [_of_table(source, name)]
    if hasattr(source, "optimize_result"):
        from petabval.fitting import pypesto_bridge  # pyPESTO is slow to import

        return pypesto_bridge.best_values(source, _MOST)
    raise InputError(
        f"The start is a {type(source).__name__}, but must be a petabval or pyPESTO result, a"
        " parameter table, the path of one, or a mapping from ids to values."
    )


def _open(path: Path) -> Any:
    import h5py  # only a run with a start needs it

    if path.is_dir():
        return load(path)
    if path.suffix in (".pkl", ".pickle"):
        raise InputError(
            f"{path} is a pickle, which can run code. Save the result with"
            " pypesto.store.write_result."
        )
    if h5py.is_hdf5(path):
        from petabval.fitting import pypesto_bridge

        return pypesto_bridge.read_result(path)
    return cells.read_table(path, ["parameterId"], ["nominalValue", "estimate"])


def _of_table(table: pd.DataFrame, name: str) -> Values:
    """In PEtab's own table `estimate` is a flag, and in ours it is the value."""
    column = "nominalValue" if {"nominalValue", "lowerBound"} & set(table) else "estimate"
    if not {"parameterId", column} <= set(table):
        raise InputError(f"{name} needs the column parameterId, and the values as nominalValue.")
    ids = cells.unique_ids(table, "parameterId")
    return dict(zip(ids, cells.column(table, column, cells.to_optional_number), strict=True))


def _of_result(result: Result, name: str) -> list[Values]:
    match result:
        case Fit():
            return [_nominal(result.problems["fitted"])]
        case CrossValidation():
            return [result.full_fit(model) for model in result.models]
        case Check():
            return [fit for part in result.parts().values() for fit in _of_result(part, name)]
        case Repair():
            return [*filter(None, [result.steps[0].estimates])] + [
                _nominal(problem) for key, problem in result.problems.items() if key == "repaired"
            ]
        case HiddenInputs():
            return [result.facts.estimates]
    raise InputError(f"{name} is a result of `{result.COMMAND}`, which holds no fit to the data.")


def _nominal(problem: Problem) -> Values:
    return {parameter.id: parameter.nominal for parameter in problem.design.estimated}
