"""Experimental factors, as the condition table shows them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from petabval.errors import InputError, listing
from petabval.problem import Design

_LABELS = (
    "conditionId",
    "conditionName",
    "simulationConditionId",
    "preequilibrationConditionId",
    "experimentId",
)


@dataclass(frozen=True)
class Factor:
    name: str
    levels: list[str]  # in order, if the factor is ordered
    codes: np.ndarray  # the level of each condition
    ordered: bool


def condition_settings(design: Design, conditions: np.ndarray) -> pd.DataFrame:
    labels = design.rows["experiment"].groupby(design.conditions).first()
    return pd.DataFrame(
        [design.experiments[labels[condition]].settings for condition in conditions], dtype=object
    )


def factor_of(settings: pd.DataFrame, columns: Sequence[str]) -> Factor:
    if unknown := [name for name in columns if name not in settings]:
        raise InputError(
            f"{listing(unknown)} is none of the columns {listing(settings.columns, 20)}."
        )
    rows = list(settings[list(columns)].fillna("unset").itertuples(index=False, name=None))
    distinct = sorted(set(rows), key=lambda row: [(isinstance(v, str), v) for v in row])
    levels = [", ".join(v if isinstance(v, str) else f"{v:g}" for v in row) for row in distinct]
    ordered = len(columns) == 1 and not any(isinstance(row[0], str) for row in distinct)
    position = {row: i for i, row in enumerate(distinct)}
    return Factor(" + ".join(columns), levels, np.array([position[row] for row in rows]), ordered)


def find_factors(settings: pd.DataFrame, columns: Sequence[str] | None) -> list[Factor]:
    """Numeric columns are ordered factors, and columns that move together are one."""
    names = [name for name in settings if name not in _LABELS] if columns is None else columns
    single = {name: factor_of(settings, [name]) for name in names}
    groups: list[list[str]] = []
    for name in (name for name in names if len(single[name].levels) > 1):
        linked = [
            g for g in groups if any(_move_together(single[name], single[other]) for other in g)
        ]
        groups = [g for g in groups if g not in linked] + [[*(n for g in linked for n in g), name]]
    factors = []
    for group in groups:
        joint, first = factor_of(settings, group), single[group[0]]
        ordered = first.ordered and len(joint.levels) == len(first.levels)
        factors.append(Factor(joint.name, joint.levels, joint.codes, ordered))
    return factors


def _move_together(a: Factor, b: Factor) -> bool:
    """They name the same groups, or are switches of which not every combination occurs."""
    combinations = len(set(zip(a.codes, b.codes, strict=True)))
    switches = len(a.levels) == len(b.levels) == 2
    return combinations == len(a.levels) == len(b.levels) or (switches and combinations < 4)


@dataclass(frozen=True)
class Balance:
    """How often a fold tests each level of a factor."""

    factor: str
    levels: int
    least: int
    most: int
    spread: int  # the most by which one level's count differs between folds

    @classmethod
    def of(cls, factor: Factor, assignments: Sequence[np.ndarray], n_folds: int) -> "Balance":
        counts = np.zeros((len(assignments), n_folds, len(factor.levels)), dtype=int)
        for repeat, folds in enumerate(assignments):
            np.add.at(counts[repeat], (folds, factor.codes), 1)
        spread = int(np.ptp(counts, axis=1).max())
        return cls(factor.name, len(factor.levels), int(counts.min()), int(counts.max()), spread)
