"""The hold-out schemes of Hasdemir et al. 2015, for any design."""

import os

import numpy as np

from petabval.problem import Design
from petabval.splits import Factor, condition_settings, find_factors, testable_conditions

MAX_FACTORS = 3
_MAX_CATEGORIES = 4


def holdout_schemes(design: Design, allowed: np.ndarray) -> dict[str, np.ndarray]:
    """Each scheme is named for what it trains on, and gives a mask of the rows that it tests."""
    conditions = testable_conditions(design, allowed)
    if len(conditions) < 2:
        return {}
    settings = condition_settings(design, conditions)
    schemes: dict[bytes, tuple[str, np.ndarray]] = {}
    for factor in find_factors(settings, None)[:MAX_FACTORS]:
        for name, levels in _training_levels(
            factor, _level_names(factor, settings["conditionId"].to_numpy())
        ).items():
            test = np.isin(design.conditions, conditions[~np.isin(factor.codes, levels)])
            schemes.setdefault(test.tobytes(), (name, test))
    return dict(schemes.values())


def _training_levels(factor: Factor, names: list[str]) -> dict[str, list[int]]:
    levels = list(range(len(names)))
    if factor.ordered and len(levels) > 2:
        most = round(2 * len(levels) / 3)
        choices = {
            "lowest": levels[:1],
            "highest": levels[-1:],
            "low": levels[:most],
            "high": levels[-most:],
        }
        return {f"{which} {factor.name}": kept for which, kept in choices.items()}
    shown = levels[:_MAX_CATEGORIES]
    others = [[level for level in levels if level != left_out] for left_out in shown]
    return {
        "/".join(sorted(names[level] for level in kept)): kept
        for kept in [*([level] for level in shown), *others]
    }


def _level_names(factor: Factor, conditions: np.ndarray) -> list[str]:
    """What the ids of a level's conditions begin with, if that tells the levels apart."""
    groups = [conditions[factor.codes == level].tolist() for level in range(len(factor.levels))]
    prefixes = [os.path.commonprefix(group).rstrip("_") for group in groups]  # noqa: RUF071
    distinct = all(
        sum(name.startswith(p) for name in conditions) == len(g)
        for p, g in zip(prefixes, groups, strict=True)
    )
    return prefixes if distinct else [f"{factor.name} = {level}" for level in factor.levels]
