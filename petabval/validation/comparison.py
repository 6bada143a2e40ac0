"""Which model predicts better? A sign-flip test, as differences are few and heavy-tailed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd

from petabval.findings import Reason
from petabval.problem import Design
from petabval.splits import time_blocks
from petabval.validation.rules import VALIDATION_RULES

_EXACT_UP_TO = 16
_FLIPS = 20_000
_MOST_BLOCKS = 256


class Unit(StrEnum):
    """What the test takes to be independent."""

    EXPERIMENT = "experiment"
    BLOCK = "block"  # of experiment, observable and time
    MEASUREMENT = "measurement"


def sign_flip_p(losses: np.ndarray, total: float | None = None) -> float:
    """The chance of a total so far from zero as theirs, were each loss as likely to be a gain."""
    totals = np.abs(_signs(len(losses)) @ losses)
    least = totals[0] if total is None else abs(total)
    return float(np.mean(totals >= least - 1e-12 * np.abs(losses).sum()))


@lru_cache(maxsize=2)
def _signs(n: int) -> np.ndarray:
    """The first row leaves every sign as it is."""
    if n <= _EXACT_UP_TO:
        flipped = (np.arange(2**n)[:, None] >> np.arange(n)) & 1
    else:
        flipped = np.random.default_rng(0).integers(2, size=(_FLIPS, n), dtype=np.int8)
        flipped[0] = 0
    return 1.0 - 2 * flipped


def holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)))
    return adjusted


def _can_decide(n_blocks: int, n_models: int) -> bool:
    return n_models * (n_models - 1) * 0.5**n_blocks <= VALIDATION_RULES.alpha


def comparison_blocks(
    design: Design, rows: np.ndarray, n_models: int, *, top_misfits: bool
) -> tuple[np.ndarray, Unit]:
    """For each scored row its block in the test.

    A model that fits leaves independent noise. One that does not errs for a whole experiment.
    """
    if not top_misfits:
        ranks = np.unique(rows, return_inverse=True)[1]
        n = ranks.max(initial=0) + 1
        return ranks * min(n, _MOST_BLOCKS) // n, Unit.MEASUREMENT
    blocks = np.unique(design.conditions[rows], return_inverse=True)[1]
    if _can_decide(blocks.max(initial=-1) + 1, max(n_models, 2)):
        return blocks % _MOST_BLOCKS, Unit.EXPERIMENT
    for n_times in range(3, VALIDATION_RULES.wanted_blocks + 1):
        keys = [
            design.conditions[rows],
            design.rows["observable"].to_numpy(object)[rows],
            time_blocks(design, n_times)[rows],
        ]
        blocks = pd.Series(rows).groupby(keys).ngroup().to_numpy()
        if blocks.max(initial=-1) + 1 >= VALIDATION_RULES.wanted_blocks:
            break
    return blocks % _MOST_BLOCKS, Unit.BLOCK


@dataclass(frozen=True)
class Evidence:
    """One model's predictive density, with an entry for each scored row of each fold."""

    score: np.ndarray
    fitted: np.ndarray  # the log-likelihood of the same rows in its fit to all the data
    unconverged: np.ndarray
    failed: np.ndarray
    unscored: np.ndarray = field(default_factory=lambda: np.zeros(0))  # `fitted`, of the other rows

    @property
    def merit(self) -> tuple[bool, float]:
        """A model that predicted nothing comes last, whatever stands in for its score."""
        return not (self.failed.any() and self.failed.all()), float(self.score.sum())


@dataclass(frozen=True)
class Comparison:
    difference: float
    se: float
    p: float
    is_top: bool = False
    worse: bool = False
    doubt: Reason | None = None  # what leaves it undecided

    @property
    def is_close(self) -> bool:
        """Neither shown to be worse, nor so far behind that it is likely to be."""
        is_shown = self.worse and self.doubt is None
        return not is_shown and -self.difference <= VALIDATION_RULES.large_loss


def top_model(models: Sequence[Evidence]) -> int:
    return max(range(len(models)), key=lambda i: models[i].merit)


def compare(models: Sequence[Evidence], blocks: np.ndarray) -> list[Comparison]:
    """Compare each model with the top one. Any might have been that, so all pairs are counted."""
    top, pairs = top_model(models), list(combinations(range(len(models)), 2))
    every = np.ones(len(blocks), dtype=bool)

    def raw_p(a: Evidence, b: Evidence, rows: np.ndarray) -> float:
        """A row's noise also moves the scores of the experiments that it helps to predict. So the
        loss must stand out from the rows' whole effects too, which the full fits show."""
        losses = np.bincount(blocks, (a.score - b.score) * rows)
        effects = np.bincount(blocks, (a.fitted - b.fitted) * rows)
        others = np.bincount(np.arange(len(a.unscored)) % _MOST_BLOCKS, a.unscored - b.unscored)
        loss, in_fit = abs(losses.sum()), np.sign(losses.sum()) * effects.sum()
        # A small excess over the fits' own difference is the noise of the folds.
        firm = max(min(loss, in_fit), loss - VALIDATION_RULES.margin, 0)
        return max(sign_flip_p(losses), sign_flip_p(np.append(effects, others), firm))

    raw = np.array([raw_p(models[a], models[b], every) for a, b in pairs])

    def against_top(i: int) -> Comparison:
        rules, best, rival = VALIDATION_RULES, models[top], models[i]
        position, loss = pairs.index((min(i, top), max(i, top))), best.score - rival.score
        losses = np.bincount(blocks, loss)

        def p_of(rows: np.ndarray) -> float:
            own = raw_p(best, rival, rows)
            return float(holm(np.where(np.arange(len(raw)) == position, own, raw))[position])

        def is_worse(rows: np.ndarray) -> bool:
            return bool(loss[rows].sum() > rules.margin and p_of(rows) <= rules.alpha)

        n, worse, doubt = len(losses), is_worse(every), None
        if not worse and loss.sum() > (
            rules.large_loss if _can_decide(n, len(models)) else rules.margin
        ):
            doubt = Reason.TOO_FEW_DATA
        for reason, of_rival, of_best in (
            (Reason.UNCONVERGED_FIT, rival.unconverged, best.unconverged),
            (Reason.FAILED_SIMULATION, rival.failed, best.failed),
        ):
            # A loss must stand without the rows in doubt. A tie has no such defence.
            if (not is_worse(~of_rival)) if worse else (of_rival | of_best).any():
                doubt = reason
        se = float(np.sqrt(n) * np.std(losses, ddof=1)) if n > 1 else np.nan
        return Comparison(-float(loss.sum()), se, p_of(every), worse=worse, doubt=doubt)

    itself = Comparison(0.0, 0.0, np.nan, is_top=True)
    return [itself if i == top else against_top(i) for i in range(len(models))]


@dataclass(frozen=True)
class Standing:
    """What counts for a recommendation, beside the held-out data."""

    parameters: int
    is_poor: bool = False
    bic: float = 0.0


def recommend(
    models: Sequence[Evidence], blocks: np.ndarray, standings: Sequence[Standing]
) -> int | None:
    """The model of the fewest parameters among those that are close to the best.

    One that failed is never among them, and a poor one only if all the others are.
    """
    working = [i for i, model in enumerate(models) if not model.failed.any()]
    if not (eligible := [i for i in working if not standings[i].is_poor] or working):
        return None
    compared = list(range(len(models))) if top_model(models) in eligible else eligible
    comparisons = dict(zip(compared, compare([models[i] for i in compared], blocks), strict=True))
    close = [i for i in eligible if comparisons[i].is_close]
    # Models that tie may differ on the rows that always train.
    highest = min(standings[i].bic for i in close) + 2 * VALIDATION_RULES.large_loss
    close = [i for i in close if standings[i].bic <= highest]
    return min(close, key=lambda i: (standings[i].parameters, -models[i].score.sum()))
