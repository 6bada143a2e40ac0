"""Splitters: tables in, row indices out. They know nothing of fitting."""

from petabval.splits.base import Fold, Layout, Splitter
from petabval.splits.conditions import (
    HoldoutSplit,
    LeaveOneConditionOut,
    LeaveOneLevelOut,
    StratifiedSplit,
)
from petabval.splits.within import ObservableSplit, TimeSplit

__all__ = [
    "Fold",
    "HoldoutSplit",
    "Layout",
    "LeaveOneConditionOut",
    "LeaveOneLevelOut",
    "ObservableSplit",
    "Splitter",
    "StratifiedSplit",
    "TimeSplit",
]
