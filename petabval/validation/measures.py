"""The paper's measures of prediction, and the baseline that uses no model."""

import numpy as np
import pandas as pd

from petabval.problem import NORMAL, Design, Noise

_EM_STEPS = 200


def percentage_errors(design: Design, rows: np.ndarray, y: np.ndarray) -> pd.Series:
    """PE of each series (one observable in one condition): 100 sum (x - x_hat)^2 / sum x^2.

    A censored row's error is how far the prediction lies outside its bounds.
    """
    nearest = np.clip(y, design.noise.lower[rows], design.noise.upper[rows])
    terms = pd.DataFrame({"error": (nearest - y) ** 2, "size": design.reported[rows] ** 2})
    squares = terms.groupby(design.series[rows]).sum(skipna=False)
    return (100 * squares["error"] / squares["size"])[squares["size"] > 0]


def separations(
    series: np.ndarray, times: np.ndarray, data: np.ndarray, a: np.ndarray, b: np.ndarray
) -> pd.Series:
    """Delta TS of each time course: the area between two predictions, over the largest datum."""
    areas = {}
    for label in np.unique(series):
        rows = np.flatnonzero((series == label) & np.isfinite(times))
        when, point = np.unique(times[rows], return_inverse=True)
        if len(when) > 1 and (largest := np.abs(data[rows]).max()) > 0:
            gap = np.bincount(point, np.abs(a - b)[rows]) / np.bincount(point)
            areas[label] = np.trapezoid(gap, when) / largest
    return pd.Series(areas, dtype=float)


def baseline_loglik(design: Design, train_rows: np.ndarray, test_rows: np.ndarray) -> np.ndarray:
    """Of the held-out rows, predicted by the training mean and SD of their observable."""
    noise = design.noise.with_family(NORMAL)
    observed = design.rows["observable"].to_numpy(object)
    loglik = np.empty(len(test_rows))
    for name in dict.fromkeys(observed[test_rows]):
        own = observed[test_rows] == name
        known, charge = train_rows[observed[train_rows] == name], 0.0
        if len(np.unique(design.reported[known])) < 2:
            # Calibrated on the rows themselves, at the usual price.
            known, charge = np.flatnonzero(observed == name), 2 / own.sum()
        mean, sd = _mean_and_sd(noise[known], design.reported[known])
        rows = test_rows[own]
        loglik[own] = noise[rows].loglik(design.data[rows], *_constant(noise[rows], mean, sd))
        loglik[own] -= charge
    return loglik


def _mean_and_sd(noise: Noise, reported: np.ndarray) -> tuple[float, float]:
    """On the transformed scale. Censored values enter by expectation-maximisation."""
    values, n = noise.transform(reported), len(reported)
    mean, sd = values.mean(), (np.std(values, ddof=1) if np.ptp(values) else abs(values[0])) or 1.0
    least = 0.1 * sd  # limits alone need not bound the SD from below
    for _ in range(_EM_STEPS if noise.is_censored and n > 1 else 0):
        rows = noise.derivatives(reported, *_constant(noise, mean, sd))
        shift = rows.score.mean()
        factor = np.sqrt(max(rows.squares.sum() - n * shift**2, 0) / (n - 1))
        mean, sd = mean + shift * sd, max(factor * sd, least)
        if abs(shift) + abs(factor - 1) < 1e-4:
            break
    return mean, sd


def _constant(noise: Noise, mean: float, sd: float) -> tuple[np.ndarray, np.ndarray]:
    ones = np.ones(len(noise.family))
    return noise.scales.untransform(mean * ones), sd * ones
