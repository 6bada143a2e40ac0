"""Which model predicts better? A sign-flip test, as differences are few and heavy-tailed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from petabval.findings import Reason
from petabval.problem import Design
from petabval.splits import time_blocks
from petabval.validation.rules import VALIDATION_RULES

_EXACT_UP_TO = 16
_FLIPS = 20_000


def sign_flip_p(losses: np.ndarray) -> float:
    """The chance of so large a total, were each loss as likely to be a gain."""
    n = len(losses)
    if n <= _EXACT_UP_TO:
        kept = (np.arange(2**n)[:, None] >> np.arange(n)) & 1
    else:
        kept = np.random.default_rng(0).integers(2, size=(_FLIPS, n), dtype=np.int8)
        kept[0] = 1
    return float(np.mean((1 - kept) @ losses <= 1e-12 * np.abs(losses).sum()))


def holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)))
    return adjusted


def comparison_blocks(design: Design, rows: np.ndarray, n_rivals: int) -> tuple[np.ndarray, bool]:
    """For each scored row its block in the test, and whether the blocks are whole experiments."""
    blocks = np.unique(design.conditions[rows], return_inverse=True)[1]
    n_conditions = blocks.max(initial=-1) + 1
    if (
        n_conditions >= VALIDATION_RULES.min_conditions
        and n_rivals * 0.5**n_conditions <= VALIDATION_RULES.alpha
    ):
        return blocks, True
    for n_times in range(3, VALIDATION_RULES.wanted_blocks + 1):
        keys = [
            design.conditions[rows],
            design.rows["observable"].to_numpy(object)[rows],
            time_blocks(design, n_times)[rows],
        ]
        blocks = pd.Series(rows).groupby(keys).ngroup().to_numpy()
        if blocks.max(initial=-1) + 1 >= VALIDATION_RULES.wanted_blocks:
            break
    return blocks, False


@dataclass(frozen=True)
class Evidence:
    """One model's held-out log-likelihood, with an entry for each scored row of each fold."""

    score: np.ndarray
    hopeful: np.ndarray  # with the luckiest of each fold's equally good fits
    gloomy: np.ndarray  # with the unluckiest
    unconverged: np.ndarray
    failed: np.ndarray

    @property
    def is_lost(self) -> bool:
        return bool(self.failed.any() and self.failed.all())


@dataclass(frozen=True)
class Comparison:
    difference: float
    se: float
    p: float
    is_top: bool = False
    worse: bool = False
    doubt: Reason | None = None  # what leaves it undecided


def compare(models: Sequence[Evidence], blocks: np.ndarray) -> list[Comparison]:
    """Compare each model with the one of the top score, among those that predicted anything."""
    top = max(range(len(models)), key=lambda i: (not models[i].is_lost, models[i].score.sum()))
    best, rivals = models[top], [i for i in range(len(models)) if i != top]
    losses = {i: np.bincount(blocks, best.score - models[i].score) for i in rivals}
    raw = np.array([sign_flip_p(losses[i]) for i in rivals])
    results = {top: Comparison(0.0, 0.0, np.nan, is_top=True)}
    for position, i in enumerate(rivals):

        def is_worse(loss: np.ndarray, position: int = position) -> bool:
            p = np.where(
                np.arange(len(raw)) == position, sign_flip_p(np.bincount(blocks, loss)), raw
            )
            return bool(
                loss.sum() > VALIDATION_RULES.margin and holm(p)[position] <= VALIDATION_RULES.alpha
            )

        loss, n = best.score - models[i].score, len(losses[i])
        worse = is_worse(loss)
        if (
            not worse
            and loss.sum() > VALIDATION_RULES.margin
            and len(raw) * 0.5**n > VALIDATION_RULES.alpha
        ):
            doubt: Reason | None = Reason.TOO_FEW_DATA
        else:
            doubt = _doubt(best, models[i], worse, is_worse)
        se = float(np.sqrt(n) * np.std(losses[i], ddof=1)) if n > 1 else np.nan
        p = float(holm(raw)[position])
        results[i] = Comparison(-float(loss.sum()), se, p, worse=worse, doubt=doubt)
    return [results[i] for i in range(len(models))]


def _doubt(
    best: Evidence, rival: Evidence, worse: bool, is_worse: Callable[[np.ndarray], bool]
) -> Reason | None:
    """What the verdict hinges on, if anything."""
    loss = best.score - rival.score
    flaws = {
        Reason.FAILED_SIMULATION: (rival.failed, best.failed),
        Reason.UNCONVERGED_FIT: (rival.unconverged, best.unconverged),
    }
    for reason, (of_rival, of_best) in flaws.items():
        # A loss must stand without the rows in doubt. A tie has no such defence.
        if (not is_worse(loss * ~of_rival)) if worse else (of_rival | of_best).any():
            return reason
    other = best.gloomy - rival.hopeful if worse else best.hopeful - rival.gloomy
    # Fits within two units of the best differ by about as much in what they predict.
    if is_worse(other) != worse and abs(other.sum() - loss.sum()) > 2 * VALIDATION_RULES.margin:
        return Reason.EQUAL_FITS
    return None


def recommend(
    models: Sequence[Evidence], comparisons: Sequence[Comparison], sizes: Sequence[int]
) -> int:
    """The model of the fewest parameters among those that are not shown to be worse.

    A rival whose simulations fail is not shown to be worse either, but that is no merit.
    """
    fit_for_use = [
        i
        for i, (model, own) in enumerate(zip(models, comparisons, strict=True))
        if own.is_top or not (model.failed.any() or (own.worse and own.doubt is None))
    ]
    return min(fit_for_use, key=lambda i: (sizes[i], -models[i].score.sum()))
