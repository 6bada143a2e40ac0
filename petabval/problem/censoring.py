"""Censored measurements, in pyPESTO's columns of the measurement table."""

import contextlib

import numpy as np
import pandas as pd

from petabval.errors import InputError, listing
from petabval.problem import cells

TYPE, BOUNDS = COLUMNS = ("measurementType", "censoringBounds")
LEFT, RIGHT, INTERVAL = KINDS = ("left-censored", "right-censored", "interval-censored")
# pyPESTO's "relative" only asks it to solve for scalings, which the formulas state anyway.
_PLAIN = ("", "relative")


def _interval(kind: str, cell: str) -> tuple[float, float]:
    numbers = cells.list_of(cells.to_number)(cell)
    if len(numbers) != (2 if kind == INTERVAL else 1):
        raise ValueError("must be 'lower;upper'" if kind == INTERVAL else "must be one number")
    lower = -np.inf if kind == LEFT else numbers[0]
    upper = np.inf if kind == RIGHT else numbers[-1]
    if np.isinf(lower) and np.isinf(upper):
        raise ValueError("must hold a finite bound")
    if not lower < upper:
        raise ValueError("must have its lower bound below its upper one")
    return lower, upper


def _cells(table: pd.DataFrame) -> list[tuple[str, str]]:
    return list(zip(*(cells.column(table, name, str) for name in COLUMNS), strict=True))


def check(table: pd.DataFrame) -> None:
    pairs = _cells(table)
    for kind, cell in dict.fromkeys(pairs):
        try:
            if kind in KINDS:
                _interval(kind, cell)
                continue
            if kind not in _PLAIN:
                fault = f"{TYPE}: '{kind[:80]}' is not supported. Leave it empty, or use one of"
            elif cell:
                fault = f"{BOUNDS}: '{cell[:80]}' would be ignored. Remove it, or set {TYPE} to"
            else:
                continue
            fault += f" {listing(KINDS)}"
        except ValueError as error:
            fault = f"{BOUNDS}: '{cell[:80]}' {error}, as the row is {kind}"
        raise InputError(f"{table.index[pairs.index((kind, cell))]}, column {fault}.")


def bounds(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Between which each value lies. Those of an uncensored row are both its measurement."""
    found = np.full((len(table), 2), np.nan)
    for row, (kind, cell) in enumerate(_cells(table) if TYPE in table else ()):
        if kind in KINDS:
            with contextlib.suppress(ValueError):  # `check` refuses these, except in a saved result
                found[row] = _interval(kind, cell)
    plain = np.isnan(found[:, 0])
    found[plain] = np.array(cells.column(table[plain], "measurement", cells.to_number))[:, None]
    return found[:, 0], found[:, 1]


def reported(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """One number for each row: its measurement, its limit, or the middle of its interval."""
    lower, upper = np.where(np.isinf(lower), upper, lower), np.where(np.isinf(upper), lower, upper)
    return np.where(lower < upper, (lower + upper) / 2, lower)


def without_placeholders(table: pd.DataFrame) -> pd.DataFrame:
    """PEtab wants a number in every row, so a censored one gets that which it reports."""
    censored = np.isin(cells.column(table, TYPE, str), KINDS)
    measurements = table["measurement"].to_numpy(object, copy=True)
    measurements[censored] = list(map(str, reported(*bounds(table[censored]))))
    return table.assign(measurement=measurements)


def with_values(table: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
    """New values, as the same assays would report them. A censored row keeps its cells for NaN.

    An observable's intervals hold for all its rows, except those that show a value in one of them.
    """
    measured = table.assign(measurement=list(map(str, values)))
    if TYPE not in table:
        return measured
    lower, upper = bounds(table)
    rows = pd.DataFrame({"of": table["observableId"].to_numpy(), "low": lower, "high": upper})
    censored = lower < upper
    stays = censored & ~(values < lower) & ~(values > upper)
    like = np.where(stays, np.arange(len(table)), -1)  # the row whose censoring each one takes
    for observable, own in rows[censored].groupby("of"):
        same, taken = (rows["of"] == observable).to_numpy(), list[tuple[float, float]]()
        # Of limits that overlap, the commonest is taken for the assay's.
        groups = own.groupby(["low", "high"]).groups
        for (low, high), members in sorted(groups.items(), key=lambda item: -len(item[1])):
            if all(high <= a or b <= low for a, b in taken):
                taken.append((low, high))
                applies = same & ((upper <= low) | (high <= lower))
                like[applies & (low < values) & (values < high)] = members[0]
    for name in table.columns.intersection(COLUMNS):
        measured[name] = np.where(like < 0, "", table[name].to_numpy(object)[like])
    return without_placeholders(measured)
