"""Splits that hold out whole experiments."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from petabval.errors import InputError
from petabval.problem import Problem
from petabval.problem.design import Design
from petabval.results.options import MAX_FOLDS
from petabval.splits.base import CheckedSplitter, Layout, default_folds, rows_matching
from petabval.splits.dealing import deal
from petabval.splits.strata import describe_balance, factor_of, find_factors, unit_settings
from petabval.splits.within import ObservableSplit, TimeSplit, has_time_courses


def testable_units(design: Design, allowed: np.ndarray) -> np.ndarray:
    """A unit that alone carries an observable always trains: nothing else could predict it."""
    pairs = design.rows.assign(unit=design.units)[["unit", "observable"]].drop_duplicates()
    sole = pairs["unit"][~pairs["observable"].duplicated(keep=False)]
    return np.setdiff1d(design.units[allowed], sole)


def _too_few(design: Design, n_folds: int, n_testable: int) -> InputError:
    n_units = design.units.max() + 1
    return InputError(
        f"{n_folds} folds, but only {n_testable} conditions can be held out (of {n_units} distinct"
        " ones; one that alone carries an observable always trains). Use fewer folds, or --by"
        " time."
    )


def _two_or_more_units(design: Design, allowed: np.ndarray) -> np.ndarray:
    if len(units := testable_units(design, allowed)) < 2:
        raise _too_few(design, 2, len(units))
    return units


@dataclass(frozen=True)
class StratifiedSplit(CheckedSplitter):
    """Deal the conditions at random into folds that are balanced in every experimental factor.

    Without `n_folds` there are up to three. If there are then fewer than two conditions to
    hold out, and `fall_back` is set, blocks of time or observables are held out instead.
    """

    n_folds: int | None = None
    _: KW_ONLY
    stratify: Sequence[str] | None = None
    repeats: int = 1
    always_train: str | None = None
    seed: int = 0
    fall_back: bool = True

    def layout(self, problem: Problem) -> Layout:
        design = problem.design
        units = testable_units(design, self._allowed_rows(design))
        n_folds = self.n_folds or default_folds(len(units))
        if len(units) < n_folds:
            if self.n_folds or self.stratify or not self.fall_back:
                raise _too_few(design, n_folds, len(units))
            return self._within_conditions(problem)
        if n_folds * self.repeats > MAX_FOLDS:
            raise InputError(
                f"{self.repeats} repeats of {n_folds} folds are {n_folds * self.repeats:,} folds,"
                f" and the limit is {MAX_FOLDS:,}."
            )
        columns = [self.stratify] if isinstance(self.stratify, str) else self.stratify
        factors = find_factors(unit_settings(design, units), columns)
        rng = np.random.default_rng(self.seed)
        assignments = [deal(factors, len(units), n_folds, rng) for _ in range(self.repeats)]
        tests = [
            (
                f"repeat{r + 1}_" * (self.repeats > 1) + f"fold{k + 1}",
                np.isin(design.units, units[dealt == k]),
                r,
            )
            for r, dealt in enumerate(assignments)
            for k in range(n_folds)
        ]
        notes = [f"{len(units)} conditions are dealt into {n_folds} stratified folds."]
        notes += [describe_balance(factor, assignments, n_folds) for factor in factors]
        return Layout.of(problem, "condition", tests, notes)

    def _within_conditions(self, problem: Problem) -> Layout:
        timed = has_time_courses(problem.design)
        other = TimeSplit() if timed else ObservableSplit(seed=self.seed)
        layout = replace(other, always_train=self.always_train).layout(problem)
        note = "Fewer than two conditions can be held out."
        return replace(layout, notes=[note, *layout.notes])


@dataclass(frozen=True)
class HoldoutSplit(CheckedSplitter):
    """One fold, which tests on the conditions that match a query."""

    query: str
    _: KW_ONLY
    always_train: str | None = None

    def layout(self, problem: Problem) -> Layout:
        design = problem.design
        matched = rows_matching(design, self.query) & self._allowed_rows(design)
        if matched.all():
            raise InputError(
                f"The query {self.query!r} matches every condition, which leaves none to train on."
            )
        test = np.isin(design.units, testable_units(design, matched))
        if not test.any():
            raise InputError(
                f"The query {self.query!r} matches only conditions that always train, "
                "because you said so or because they alone carry an observable."
            )
        note = f"{len(np.unique(design.units[test]))} conditions with {self.query} are held out."
        return Layout.of(problem, "condition", [("holdout", test, 0)], [note])


@dataclass(frozen=True, kw_only=True)
class LeaveOneConditionOut(CheckedSplitter):
    always_train: str | None = None

    def layout(self, problem: Problem) -> Layout:
        design = problem.design
        units = _two_or_more_units(design, self._allowed_rows(design))
        tests = [(f"fold{i + 1}", design.units == unit, 0) for i, unit in enumerate(units)]
        return Layout.of(
            problem, "condition", tests, [f"Each of {len(units)} conditions is held out in turn."]
        )


@dataclass(frozen=True)
class LeaveOneLevelOut(CheckedSplitter):
    """Hold out each level of a column in turn, or each combination of several columns."""

    columns: str | Sequence[str]
    _: KW_ONLY
    always_train: str | None = None

    def layout(self, problem: Problem) -> Layout:
        design = problem.design
        units = _two_or_more_units(design, self._allowed_rows(design))
        columns = [self.columns] if isinstance(self.columns, str) else self.columns
        factor = factor_of(unit_settings(design, units), columns)
        if len(factor.levels) < 2:
            raise InputError(
                f"{factor.name} has only one level among the conditions that can be held out."
            )
        tests = [
            (
                f"fold{i + 1}_" + re.sub(r"[^\w.-]+", "_", level)[:40],
                np.isin(design.units, units[factor.codes == i]),
                0,
            )
            for i, level in enumerate(factor.levels)
        ]
        return Layout.of(
            problem, "condition", tests, [f"Each level of {factor.name} is held out in turn."]
        )
