"""Splits that cut through experiments, for problems with too few of them."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from petabval.errors import InputError
from petabval.problem import Problem
from petabval.problem.design import Design
from petabval.splits.base import CheckedSplitter, Layout, default_folds

_TESTS_LESS = "This tests less than new conditions would."


def has_time_courses(design: Design) -> bool:
    return bool(design.rows["time"].groupby(design.units).nunique().max() > 1)


def time_blocks(design: Design, n_blocks: int) -> np.ndarray:
    """For each row, its block: the distinct times of each unit, cut into even runs."""
    times = design.rows["time"].groupby(design.units)
    rank, count = times.rank(method="dense").to_numpy(), times.transform("nunique").to_numpy()
    return ((rank - 0.5) * n_blocks / count).astype(int)


def _count_folds(asked: int | None, available: int, what: str) -> int:
    n_folds = asked or default_folds(available)
    if n_folds > available:
        raise InputError(f"{n_folds} folds, but only {available} {what} can be held out.")
    return n_folds


@dataclass(frozen=True)
class TimeSplit(CheckedSplitter):
    """Hold out contiguous blocks of time, with all their replicates.

    With `interleaved`, the time points take turns instead, which asks only for interpolation.
    """

    n_folds: int | None = None
    _: KW_ONLY
    always_train: str | None = None
    interleaved: bool = False

    def layout(self, problem: Problem) -> Layout:
        design = problem.design
        counts = design.rows["time"].groupby(design.units).transform("nunique").to_numpy()
        allowed = self._allowed_rows(design) & (counts > 1)
        n_folds = _count_folds(self.n_folds, int(counts[allowed].max(initial=1)), "time points")
        blocks, what = time_blocks(design, n_folds), "blocks of time"
        if self.interleaved:
            ranks = design.rows["time"].groupby(design.units).rank(method="dense")
            blocks, what = ranks.to_numpy(int) % n_folds, "interleaved sets of time points"
        tests = [(f"fold{k + 1}", allowed & (blocks == k), 0) for k in range(n_folds)]
        note = f"{n_folds} {what} are held out in turn. {_TESTS_LESS}"
        return Layout.of(problem, "time", tests, [note])


@dataclass(frozen=True)
class ObservableSplit(CheckedSplitter):
    """Deal the observables at random into folds."""

    n_folds: int | None = None
    _: KW_ONLY
    always_train: str | None = None
    seed: int = 0

    def layout(self, problem: Problem) -> Layout:
        design = problem.design
        allowed, observed = self._allowed_rows(design), design.rows["observable"]
        names = np.random.default_rng(self.seed).permutation(sorted(set(observed[allowed])))
        n_folds = _count_folds(self.n_folds, len(names), "observables")
        tests = [
            (f"fold{k + 1}", allowed & observed.isin(names[k::n_folds]).to_numpy(), 0)
            for k in range(n_folds)
        ]
        note = f"{len(names)} observables are dealt into {n_folds} folds. {_TESTS_LESS}"
        return Layout.of(problem, "observable", tests, [note])
