"""Splits that cut through experiments, for problems with too few of them."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from petabval.errors import InputError
from petabval.problem import Design, Problem
from petabval.splits.base import CheckedSplitter, Layout, Scheme, default_folds, make_folds


def has_time_courses(design: Design) -> bool:
    return bool(design.rows["time"].groupby(design.conditions).nunique().max() > 1)


def time_blocks(design: Design, n_blocks: int) -> np.ndarray:
    """For each row, its block: the distinct times of each condition, cut into even runs."""
    times = design.rows["time"].groupby(design.conditions)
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

    Parameters
    ----------
    n_folds
        By default up to three.
    interleaved
        Let the time points take turns instead, which asks only for interpolation.
    always_train
        A query for conditions that are never held out.

    Examples
    --------
    >>> folds = pv.TimeSplit(3, interleaved=True).split("jakstat/nominal")
    """

    n_folds: int | None = None
    _: KW_ONLY
    always_train: str | None = None
    interleaved: bool = False

    def layout(self, problem: Problem) -> Layout:
        design = problem.design
        counts = design.rows["time"].groupby(design.conditions).transform("nunique").to_numpy()
        allowed = self._allowed_rows(design) & (counts > 1)
        n_folds = _count_folds(self.n_folds, int(counts[allowed].max(initial=1)), "time points")
        blocks, scheme = time_blocks(design, n_folds), Scheme.TIME_BLOCKS
        if self.interleaved:
            ranks = design.rows["time"].groupby(design.conditions).rank(method="dense")
            blocks, scheme = ranks.to_numpy(int) % n_folds, Scheme.INTERLEAVED
        tests = [(f"fold{k + 1}", allowed & (blocks == k), 0) for k in range(n_folds)]
        return Layout("time", make_folds(problem, tests), scheme)


@dataclass(frozen=True)
class ObservableSplit(CheckedSplitter):
    """Deal the observables at random into folds.

    Parameters
    ----------
    n_folds
        By default up to three.
    seed
        Of the deal.
    always_train
        A query for conditions that are never held out.

    Examples
    --------
    >>> folds = pv.ObservableSplit(2).split("jakstat/nominal")
    """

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
        return Layout("observable", make_folds(problem, tests), Scheme.OBSERVABLES)
