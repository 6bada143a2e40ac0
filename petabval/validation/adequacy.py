"""Is a model any good? The best of several can still be poor."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from petabval.problem.design import Design

# A check fails when it is both significant and large enough to matter.
_SIGNIFICANT = 0.002
_MIN_COVERAGE = 0.85
_MAX_RMS = 2.0
_MAX_LACK_OF_FIT = 3.0
_MAX_CORRELATION = 0.4
_MIN_ROWS = 5


@dataclass(frozen=True)
class Check:
    check: str
    value: float
    p: float
    failed: bool
    finding: str


def held_out_checks(residuals: np.ndarray, covered: np.ndarray, gain: float) -> list[Check]:
    """Residuals are in units of the predictive SD. `gain` is over the model-free baseline."""
    checks = [
        Check(
            "gain over baseline",
            gain,
            np.nan,
            gain < -4,
            f"it scores {-gain:.1f} below each observable's plain mean",
        )
    ]
    if (n := len(residuals)) >= _MIN_ROWS:
        rms, share = float(np.sqrt(np.mean(residuals**2))), float(covered.mean())
        p_size, p_cover = stats.chi2.sf(n * rms**2, n), stats.binom.cdf(covered.sum(), n, 0.95)
        checks += [
            Check(
                "residual RMS",
                rms,
                p_size,
                rms > _MAX_RMS and p_size < _SIGNIFICANT,
                f"its errors are {rms:.3g} times the expected size",
            ),
            Check(
                "coverage",
                share,
                p_cover,
                share < _MIN_COVERAGE and p_cover < _SIGNIFICANT,
                f"its 95 % intervals cover {share:.0%} of the held-out data",
            ),
        ]
    return checks


def residual_checks(design: Design, y: np.ndarray, sigma: np.ndarray) -> list[Check]:
    """On a fit to all data. Estimated noise can swallow a misfit, but not hide its pattern."""
    noise, keys = design.noise, [design.series, design.rows["time"].to_numpy()]
    # Censored replicates need draws to scatter as others do, but draws would blur a run.
    values = noise.impute(design.data, y, sigma, np.random.default_rng(0))
    drawn = pd.Series(noise.distances(values, y, sigma)).groupby(keys).agg(["mean", "size", "var"])
    errors, known = noise.expected_errors(design.data, y, sigma)
    expected = pd.DataFrame({"mean": errors, "known": known}).groupby(keys).mean()
    return [*_lack_of_fit(drawn), *_runs(expected.assign(size=drawn["size"]))]


def _lack_of_fit(points: pd.DataFrame) -> list[Check]:
    replicated = points[points["size"] > 1]
    freedom = int((replicated["size"] - 1).sum())
    scatter = ((replicated["size"] - 1) * replicated["var"]).sum()
    if freedom < _MIN_ROWS or not scatter > 0:
        return []
    ratio = float((replicated["size"] * replicated["mean"] ** 2).mean() / (scatter / freedom))
    p = stats.f.sf(ratio, len(replicated), freedom)
    finding = f"its misfit is {np.sqrt(ratio):.3g} times the scatter of replicates"
    return [Check("lack of fit", ratio, p, ratio > _MAX_LACK_OF_FIT and p < _SIGNIFICANT, finding)]


def _runs(points: pd.DataFrame) -> list[Check]:
    series = points.index.get_level_values(0).to_numpy()
    values = (points["mean"] * np.sqrt(points["size"])).to_numpy()
    neighbours = series[1:] == series[:-1]
    first, second = values[:-1][neighbours], values[1:][neighbours]
    # Residuals far below the noise are the solver's error on noise-free data.
    if len(first) < _MIN_ROWS or not np.mean(values**2) > 0.1:
        return []
    correlation = float(first @ second / np.sqrt((first @ first) * (second @ second)))
    known = points["known"].to_numpy()
    before, after = known[:-1][neighbours], known[1:][neighbours]
    pairs = before.sum() * after.sum() / (before @ after)  # their number, less what is censored
    p = stats.norm.sf(correlation * np.sqrt(pairs))
    finding = f"its residuals run in time (neighbours correlate by {correlation:.2f})"
    return [
        Check(
            "runs in time",
            correlation,
            p,
            correlation > _MAX_CORRELATION and p < _SIGNIFICANT,
            finding,
        )
    ]


def judge(
    held_out: list[Check], whole: list[Check], *, folds_sound: bool, whole_sound: bool
) -> str:
    """A failed check counts against the model only if the fits behind it can be trusted."""
    if any(check.failed for check in whole * whole_sound + held_out * folds_sound):
        return "poor"
    tested = folds_sound and len(held_out) > 1
    return "predicts" if tested and not any(check.failed for check in whole) else "undecided"
