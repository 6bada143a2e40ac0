"""A fit: where each of its starts ended, and whether independent searches agree."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from petabval.errors import ModelError, listing
from petabval.fitting.prior import joint_prior
from petabval.fitting.rules import FIT_RULES
from petabval.simulate import Space

Values = dict[str, float]


@dataclass(frozen=True)
class Start:
    kind: str  # where it came from: a guess, or a move from an earlier end
    x0: np.ndarray
    x: np.ndarray
    value: float  # of the objective; infinite if the start failed
    loglik: float
    gradients: int
    failure: str = ""
    search: int = 0  # starts of one search descend from each other
    misfit: float = 0.0  # the share of the data's variation that is left as a pattern
    work: float = 0.0


@dataclass(frozen=True)
class Fit:
    starts: list[Start]  # best first
    converged: bool

    @classmethod
    def at(cls, space: Space, values: Values, loglik: float) -> "Fit":
        """One that was found without a search."""
        x = space.vector(values, joint_prior(space).centre)
        return cls([Start("given", x, x, -loglik, loglik, 0)], converged=False)

    @property
    def best(self) -> Start:
        return self.starts[0]

    @property
    def failed(self) -> bool:
        return self.best.value == np.inf

    @property
    def work(self) -> float:
        return sum(start.work for start in self.starts)

    @property
    def failures(self) -> Counter[str]:
        """The failed starts by cause, whatever the time at which each failed."""
        causes = (re.sub(r" (at|near) time \S+$", "", start.failure) for start in self.starts)
        return Counter(filter(None, causes))

    def within(self, margin: float) -> list[Start]:
        return [s for s in self.starts if s.value <= self.best.value + margin and not self.failed]

    @property
    def searches(self) -> int:
        return len({start.search for start in self.starts})

    @property
    def searches_at_best(self) -> int:
        return len({start.search for start in self.within(FIT_RULES.same_optimum)})


@dataclass(frozen=True)
class Estimate:
    """A fit's values by id, on the linear scale, which any model with those ids can take."""

    values: Values
    converged: bool
    at_bound: list[str]

    @classmethod
    def of(cls, fit: Fit, space: Space) -> "Estimate":
        held = on_bound(space, fit.best.x)
        return cls(space.values(fit.best.x), fit.converged, list(compress(space.ids, held)))


def on_bound(space: Space, x: np.ndarray) -> np.ndarray:
    prior = joint_prior(space)
    gaps = np.minimum(x - prior.lower, prior.upper - x) / space.decade(x)
    return (gaps < FIT_RULES.on_bound) & (prior.lower < prior.upper)


def require_success(fits: Mapping[str, Sequence[Fit]]) -> None:
    """`fits` are those of each model. If every one has failed, there is nothing to report."""
    every = [fit for own in fits.values() for fit in own]
    if all(fit.failed for fit in every):
        causes = sum((fit.failures for fit in every), Counter[str]()).most_common(3)
        raise ModelError(
            f"Every fit of {listing(fits)} failed: "
            + "; ".join(f"{cause} ({count} starts)" for cause, count in causes)
            + "."
        )
