"""Splits that hold out whole experiments."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from petabval.errors import InputError
from petabval.problem import Design, Problem
from petabval.runtime import MAX_FOLDS
from petabval.splits.base import (
    CheckedSplitter,
    Layout,
    Scheme,
    default_folds,
    make_folds,
    rows_matching,
)
from petabval.splits.dealing import deal
from petabval.splits.strata import Balance, condition_settings, factor_of, find_factors
from petabval.splits.within import ObservableSplit, TimeSplit, has_time_courses


def testable_conditions(design: Design, allowed: np.ndarray) -> np.ndarray:
    """A condition that alone carries an observable always trains: nothing else could predict it."""
    pairs = design.rows.assign(condition=design.conditions)[
        ["condition", "observable"]
    ].drop_duplicates()
    sole = pairs["condition"][~pairs["observable"].duplicated(keep=False)]
    return np.setdiff1d(design.conditions[allowed], sole)


def _too_few(design: Design, n_folds: int, n_testable: int) -> InputError:
    n_conditions = design.conditions.max() + 1
    return InputError(
        f"{n_folds} folds, but only {n_testable} conditions can be held out (of {n_conditions}"
        " distinct ones; one that alone carries an observable always trains). Use fewer folds, or"
        " --by time."
    )


def _two_or_more_conditions(design: Design, allowed: np.ndarray) -> np.ndarray:
    if len(conditions := testable_conditions(design, allowed)) < 2:
        raise _too_few(design, 2, len(conditions))
    return conditions


@dataclass(frozen=True)
class StratifiedSplit(CheckedSplitter):
    """Deal the conditions at random into folds that are balanced in every experimental factor.

    Parameters
    ----------
    n_folds
        By default up to three.
    stratify
        Columns of the condition table. By default, all that vary.
    repeats
        How many times the conditions are dealt.
    always_train
        A query, such as ``"dose == 0"``, for conditions that are never held out.
    seed
        Of the deal.
    fall_back
        With fewer than two conditions to hold out, hold out blocks of time or observables.

    Examples
    --------
    >>> folds = pv.StratifiedSplit(3, stratify=["NaCl"]).split("hog/full")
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
        conditions = testable_conditions(design, self._allowed_rows(design))
        n_folds = self.n_folds or default_folds(len(conditions))
        if len(conditions) < n_folds:
            if self.n_folds or self.stratify or not self.fall_back:
                raise _too_few(design, n_folds, len(conditions))
            return self._within_conditions(problem)
        if n_folds * self.repeats > MAX_FOLDS:
            raise InputError(
                f"{self.repeats} repeats of {n_folds} folds are {n_folds * self.repeats:,} folds,"
                f" and the limit is {MAX_FOLDS:,}."
            )
        columns = [self.stratify] if isinstance(self.stratify, str) else self.stratify
        factors = find_factors(condition_settings(design, conditions), columns)
        rng = np.random.default_rng(self.seed)
        assignments = [deal(factors, len(conditions), n_folds, rng) for _ in range(self.repeats)]
        tests = [
            (
                f"repeat{r + 1}_fold{k + 1}" if self.repeats > 1 else f"fold{k + 1}",
                np.isin(design.conditions, conditions[dealt == k]),
                r,
            )
            for r, dealt in enumerate(assignments)
            for k in range(n_folds)
        ]
        balances = [Balance.of(factor, assignments, n_folds) for factor in factors]
        return Layout("condition", make_folds(problem, tests), Scheme.STRATIFIED, "", balances)

    def _within_conditions(self, problem: Problem) -> Layout:
        timed = has_time_courses(problem.design)
        other = TimeSplit() if timed else ObservableSplit(seed=self.seed)
        layout = replace(other, always_train=self.always_train).layout(problem)
        return replace(layout, fell_back=True)


@dataclass(frozen=True)
class HoldoutSplit(CheckedSplitter):
    """One fold, which tests on the conditions that match a query.

    Parameters
    ----------
    query
        On the columns of the condition table.
    always_train
        A query for conditions that are never held out.

    Examples
    --------
    >>> (fold,) = pv.HoldoutSplit("NaCl >= 0.4").split("hog/full")
    """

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
        test = np.isin(design.conditions, testable_conditions(design, matched))
        if not test.any():
            raise InputError(
                f"The query {self.query!r} matches only conditions that always train, "
                "because you said so or because they alone carry an observable."
            )
        folds = make_folds(problem, [("holdout", test, 0)])
        return Layout("condition", folds, Scheme.HOLDOUT, self.query)


@dataclass(frozen=True, kw_only=True)
class LeaveOneConditionOut(CheckedSplitter):
    """Hold out each condition in turn.

    Parameters
    ----------
    always_train
        A query for conditions that are never held out.

    Examples
    --------
    >>> folds = pv.LeaveOneConditionOut().split("hog/full")
    """

    always_train: str | None = None

    def layout(self, problem: Problem) -> Layout:
        design = problem.design
        conditions = _two_or_more_conditions(design, self._allowed_rows(design))
        tests = [
            (f"fold{i + 1}", design.conditions == condition, 0)
            for i, condition in enumerate(conditions)
        ]
        return Layout("condition", make_folds(problem, tests), Scheme.EACH_CONDITION)


@dataclass(frozen=True)
class LeaveOneLevelOut(CheckedSplitter):
    """Hold out each level of a column in turn, or each combination of several columns.

    Parameters
    ----------
    columns
        Of the condition table.
    always_train
        A query for conditions that are never held out.

    Examples
    --------
    >>> folds = pv.LeaveOneLevelOut("NaCl").split("hog/full")
    """

    columns: str | Sequence[str]
    _: KW_ONLY
    always_train: str | None = None

    def layout(self, problem: Problem) -> Layout:
        design = problem.design
        conditions = _two_or_more_conditions(design, self._allowed_rows(design))
        columns = [self.columns] if isinstance(self.columns, str) else self.columns
        factor = factor_of(condition_settings(design, conditions), columns)
        if len(factor.levels) < 2:
            raise InputError(
                f"{factor.name} has only one level among the conditions that can be held out."
            )
        tests = [
            (
                f"fold{i + 1}_" + re.sub(r"[^\w.-]+", "_", level)[:40],
                np.isin(design.conditions, conditions[factor.codes == i]),
                0,
            )
            for i, level in enumerate(factor.levels)
        ]
        return Layout("condition", make_folds(problem, tests), Scheme.EACH_LEVEL, factor.name)
