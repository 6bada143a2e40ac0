"""One kind of check, at all the places where it applies."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy import sparse

# Degrees of freedom that every pool is given, so that a few rows cannot be explained perfectly.
_SPARE = 2.0


class Kind(StrEnum):
    # Of the fit to all the data:
    OUTLIER = "outlier"
    OFFSET = "offset"
    RUNS = "runs in time"
    PREDICTION = "trend with prediction"
    SETTING = "trend over conditions"
    CONDITION = "odd condition"
    LACK_OF_FIT = "lack of fit"
    NOISE_TREND = "noise against prediction"
    SCATTER = "excess scatter"
    SIZE = "error size"
    # Of the held-out predictions:
    GAIN = "gain over baseline"
    RMS = "residual RMS"
    COVERAGE = "coverage"


@dataclass(frozen=True)
class Check:
    check: str  # its kind
    value: float
    p: float  # with all the checks allowed for
    failed: bool
    # The place, as in PEtab's tables. Each is empty where the check is wider.
    observableId: str = ""
    simulationConditionId: str = ""
    time: float = np.nan


@dataclass(frozen=True)
class Family:
    """At each place there are several alternatives, such as departures of several sizes."""

    kind: Kind
    members: sparse.csr_array  # place, row
    # From sets of residuals to the sum of squares that is explained, by place, alternative and set:
    # within the place's pools, and outside them.
    explained: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | float]]
    cost: np.ndarray  # place, alternative: the log determinant of the residuals' covariance
    freedom: np.ndarray | None  # of each place's unknown scale. Without it, sigma is as stated
    measure: Callable[[np.ndarray], np.ndarray] | None = None  # of one set, at each place

    def evidence(self, errors: np.ndarray) -> np.ndarray:
        """The log Bayes factor by place and set, charged for the number of places."""
        gain, outside = self.explained(errors)
        if self.freedom is not None:
            freedom = self.freedom[:, None, None]
            gain = -(freedom + _SPARE) * np.log1p(-np.minimum(gain, freedom) / (freedom + _SPARE))
        logs = (gain + outside - self.cost[:, :, None]) / 2
        most = logs.max(axis=1)
        return most + np.log(np.exp(logs - most[:, None]).mean(axis=1) / len(self.cost))

    def values(self, errors: np.ndarray) -> np.ndarray:
        """By default the root mean square of the departure, over the noise that it leaves."""
        if self.measure is not None:
            return self.measure(errors)
        assert self.freedom is not None
        inside, outside = self.explained(errors)
        left = np.maximum(self.freedom - inside[:, :, 0].max(axis=1), _SPARE) / (
            self.freedom + 1e-6
        )
        return np.sqrt((inside + outside)[:, :, 0].max(axis=1) / self.members.sum(axis=1) / left)
