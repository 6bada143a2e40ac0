"""Splitters: tables in, row indices out. They know nothing of fitting."""

from petabval.splits.base import Fold, Layout, Scheme, Splitter
from petabval.splits.conditions import (
    HoldoutSplit,
    LeaveOneConditionOut,
    LeaveOneLevelOut,
    StratifiedSplit,
    testable_conditions,
)
from petabval.splits.folds import Folds
from petabval.splits.strata import Balance, Factor, condition_settings, find_factors
from petabval.splits.within import ObservableSplit, TimeSplit, time_blocks

__all__ = [
    "Balance",
    "Factor",
    "Fold",
    "Folds",
    "HoldoutSplit",
    "Layout",
    "LeaveOneConditionOut",
    "LeaveOneLevelOut",
    "ObservableSplit",
    "Scheme",
    "Splitter",
    "StratifiedSplit",
    "TimeSplit",
    "condition_settings",
    "find_factors",
    "testable_conditions",
    "time_blocks",
]
