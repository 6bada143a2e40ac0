"""The paper's measures of prediction, and the baseline that uses no model."""

import numpy as np
import pandas as pd
from scipy import stats

from petabval.problem.design import Design


def percentage_errors(series: np.ndarray, data: np.ndarray, y: np.ndarray) -> pd.Series:
    """PE of each series (one observable in one condition): 100 sum (x - x_hat)^2 / sum x^2."""
    squares = (
        pd.DataFrame({"error": (data - y) ** 2, "size": data**2}).groupby(series).sum(skipna=False)
    )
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
    values = design.noise.transform(design.data)
    observed = design.rows["observable"].to_numpy(object)
    loglik = np.empty(len(test_rows))
    for name in dict.fromkeys(observed[test_rows]):
        own = observed[test_rows] == name
        known, charge = values[train_rows[observed[train_rows] == name]], 0.0
        if len(known) < 2 or not np.ptp(
            known
        ):  # calibrated on the rows themselves, at the usual price
            known, charge = values[observed == name], 2 / own.sum()
        sd = (np.std(known, ddof=1) if len(known) > 1 else 0) or abs(known[0]) or 1.0
        loglik[own] = stats.norm.logpdf(values[test_rows[own]], known.mean(), sd) - charge
    return loglik + np.log(design.noise[test_rows].slope(design.data[test_rows]))
