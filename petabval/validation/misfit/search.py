"""Run every check on a fit, and on noise that went through the same fit."""

from collections.abc import Iterator, Sequence

import numpy as np

from petabval.fitting import Jacobians, Objective, Point
from petabval.validation.misfit.family import Check, Family, Kind
from petabval.validation.misfit.patterns import pattern_checks
from petabval.validation.misfit.residuals import Residuals, rows_of
from petabval.validation.misfit.scatter import scatter_checks
from petabval.validation.rules import VALIDATION_RULES

_DRAWS = (200, 1000)  # long tables get the fewest
_CELLS = 500_000  # of the residuals that are held at once
_POINTS_LISTED = 20


def find_misfit(objective: Objective, point: Point, jacobians: Jacobians) -> list[Check]:
    """The checks of a fit to all the rows, worst first."""
    residuals = Residuals(objective, point, jacobians)
    families = [*pattern_checks(residuals), *scatter_checks(residuals)]
    chance = np.sort(np.concatenate(list(_largest_by_chance(residuals, families))))
    ranked = []
    for family in families:
        errors = residuals.observed
        errors = errors if family.freedom is None else residuals.studentised(errors)
        evidence, values = family.evidence(errors)[:, 0], family.values(errors)
        p = (1 + len(chance) - np.searchsorted(chance, evidence)) / (1 + len(chance))
        members, order = rows_of(family.members), np.argsort(-evidence, kind="stable")
        is_of_points = family.kind is Kind.OUTLIER or max(map(len, members)) == 1
        for i in order[:_POINTS_LISTED] if is_of_points else order:
            failed = bool(p[i] <= VALIDATION_RULES.false_alarms)
            place = _place(residuals, members[i])
            check = Check(family.kind.value, float(values[i]), float(p[i]), failed, *place)
            # That errors are too large follows from any misfit, so a pattern says more.
            ranked.append((failed, failed and family.kind is not Kind.SIZE, evidence[i], check))
    return [check for *_, check in sorted(ranked, key=lambda entry: entry[:3], reverse=True)]


def _largest_by_chance(residuals: Residuals, families: Sequence[Family]) -> Iterator[np.ndarray]:
    rng, n = np.random.default_rng(0), len(residuals.y)
    draws, batch = int(np.clip(4 * _CELLS // n, *_DRAWS)), max(1, _CELLS // n)
    for done in range(0, draws, batch):
        errors = residuals.draw(min(batch, draws - done), rng)
        scaled = residuals.studentised(errors)
        each = [f.evidence(errors if f.freedom is None else scaled).max(axis=0) for f in families]
        yield np.max(each, axis=0)


def _place(residuals: Residuals, rows: np.ndarray) -> tuple[str, str, float]:
    """The observable, condition and time that these rows have in common."""
    observables, conditions, times = (column[rows] for column in residuals.columns)
    return (
        str(observables[0]) if len(set(observables)) == 1 else "",
        str(conditions[0]) if len(set(conditions)) == 1 else "",
        float(times[0]) if len(set(times)) == 1 else np.nan,
    )
