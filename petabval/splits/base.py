"""What all splitters share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np

from petabval.problem import Design, Problem, ProblemLike, load_problem
from petabval.runtime import checked_option
from petabval.splits.query import matching
from petabval.splits.strata import Balance


def default_folds(available: int) -> int:
    """Up to three. With fewer than two things to hold out, this is more than there are."""
    return max(2, min(3, available))


@dataclass(frozen=True, eq=False)
class Fold:
    """Row numbers count the measurements that have a value, from 0."""

    name: str
    train_rows: np.ndarray = field(repr=False)
    test_rows: np.ndarray = field(repr=False)
    problem: Problem = field(repr=False)
    repeat: int = 0

    @cached_property
    def train(self) -> Any:
        """The training data as a petab problem."""
        return self.problem.subset(self.train_rows).to_petab()

    @cached_property
    def test(self) -> Any:
        """The held-out data as a petab problem."""
        return self.problem.subset(self.test_rows).to_petab()


class Scheme(Enum):
    STRATIFIED = auto()
    HOLDOUT = auto()
    EACH_CONDITION = auto()
    EACH_LEVEL = auto()
    TIME_BLOCKS = auto()
    INTERLEAVED = auto()
    OBSERVABLES = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Layout:
    by: str  # condition, time or observable
    folds: list[Fold]
    scheme: Scheme = Scheme.OTHER
    label: str = ""  # the query or the factor that chose the conditions
    balances: Sequence[Balance] = ()
    fell_back: bool = False  # from a split by condition, for want of conditions

    @property
    def tested(self) -> np.ndarray:
        """The rows that some fold holds out."""
        return np.unique(np.concatenate([fold.test_rows for fold in self.folds]))


def make_folds(problem: Problem, tests: Iterable[tuple[str, np.ndarray, int]]) -> list[Fold]:
    """From the name, the mask of held-out rows and the repeat of each."""
    return [
        Fold(name, np.flatnonzero(~mask), np.flatnonzero(mask), problem, repeat)
        for name, mask, repeat in tests
    ]


class Splitter(ABC):
    always_train: str | None

    def split(self, problem: ProblemLike) -> list[Fold]:
        """The folds of a problem, each with a `train` and a `test` petab problem."""
        return self.layout(load_problem(problem)).folds

    @abstractmethod
    def layout(self, problem: Problem) -> Layout:
        """The folds, and how they were made. Measured values play no part."""

    def _allowed_rows(self, design: Design) -> np.ndarray:
        """A mask of the rows that the user lets us hold out."""
        if self.always_train is None:
            return np.ones(len(design.rows), dtype=bool)
        return ~rows_matching(design, self.always_train)


@dataclass(frozen=True)
class CheckedSplitter(Splitter):
    """Its fields are options like an analysis's, and are checked as those are."""

    def __post_init__(self) -> None:
        for name in (option.name for option in fields(self)):
            object.__setattr__(self, name, checked_option(name, getattr(self, name)))


def rows_matching(design: Design, query: str) -> np.ndarray:
    """Conditions with the same settings go together, whichever of them the query names."""
    matched = design.rows["experiment"].isin(matching(design, query)).to_numpy()
    return np.isin(design.conditions, design.conditions[matched])
