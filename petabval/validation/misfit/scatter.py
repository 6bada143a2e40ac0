"""Checks of single points, and of the noise model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from petabval.validation.misfit.family import Family, Kind
from petabval.validation.misfit.residuals import Residuals, indicators, rows_of
from petabval.validation.rules import VALIDATION_RULES

_SLIPS = np.array([16.0, 200.0, 1e4])  # the variance of an outlier, over the noise's
_EXCESS = np.array([1.5, 3.0, 10.0, 100.0])  # that of residuals which are too large
# Sigma as (|y| / its largest + floor) ** power, times the stated one.
_LAWS = [(power, floor) for power in (1, 0.5, -0.5, -1) for floor in (0.003, 0.05, 0.5)]


def scatter_checks(residuals: Residuals) -> Iterator[Family]:
    singles = indicators(np.arange(len(residuals.y)))
    points = residuals.places("observable", "experiment", "time")
    replicated = points[np.flatnonzero(points.sum(axis=1) > 1)]
    whole, observables = residuals.places(), residuals.places("observable")
    parts = _distinct(sparse.vstack([observables, residuals.places("experiment")]))
    yield _outliers(residuals, sparse.vstack([singles, replicated], format="csr"))
    yield from _lack_of_fit(residuals, points, observables)
    yield from _noise_trends(residuals, _distinct(sparse.vstack([whole, observables])))
    yield from _excess_scatter(residuals, parts)
    if residuals.is_stated.any():
        yield _too_large(residuals, _distinct(sparse.vstack([whole, parts]) * residuals.is_stated))
        stated = singles[np.flatnonzero(residuals.is_stated)]
        yield _too_large(residuals, _weighted(stated, 1 / residuals.freedom))


def _distinct(places: sparse.sparray) -> sparse.csr_array:
    places = sparse.csr_array(places)
    places.eliminate_zeros()
    places.sort_indices()
    first = {rows.tobytes(): i for i, rows in enumerate(rows_of(places)) if len(rows)}
    return places[np.array(list(first.values()), dtype=int)]


def _weighted(places: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(places * weights)


def _left_to(residuals: Residuals, places: sparse.csr_array) -> np.ndarray:
    """The variance of the sum of each place's residuals."""
    return np.maximum(places.sum(axis=1) - ((places @ residuals.taken) ** 2).sum(axis=1), 0)


def _outliers(residuals: Residuals, places: sparse.csr_array) -> Family:
    """One measurement is off, or all replicates of one."""
    variances, absorbed = _left_to(residuals, places), places @ residuals.taken
    inflation, leak = 1 + np.outer(variances, _SLIPS), np.zeros((len(variances), 1, 1))
    first = places.indices[places.indptr[:-1]]
    for own in rows_of(indicators(residuals.pool[first])):
        leak[own, 0, 0] = residuals.leak(first[own], absorbed[own], variances[own])

    def explained(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total = (_SLIPS / inflation)[:, :, None] * ((places @ errors) ** 2)[:, None]
        return (1 - leak) * total, leak * total

    return Family(
        Kind.OUTLIER, places, explained, np.log(inflation), residuals.pool_freedom(places)
    )


def _lack_of_fit(
    residuals: Residuals, points: sparse.csr_array, observables: sparse.csr_array
) -> Iterator[Family]:
    """Replicates agree better with each other than with the model."""
    owners, counts = (observables @ points.T > 0) * 1.0, points.sum(axis=1)
    chosen = np.flatnonzero(owners @ (counts - 1) >= VALIDATION_RULES.min_rows)
    if not len(chosen):
        return
    owners, places, variances = owners[chosen], observables[chosen], _EXCESS - 1
    inflation = 1 + np.outer(counts, variances)
    left = _left_to(residuals, points) / counts

    weights = [_weighted(owners, own) for own in (variances / inflation).T]

    def explained(errors: np.ndarray) -> tuple[np.ndarray, float]:
        squares = (points @ errors) ** 2
        return np.stack([own @ squares for own in weights], axis=1), 0.0

    def ratio(errors: np.ndarray) -> np.ndarray:
        between = owners @ ((points @ errors[:, 0]) ** 2 / counts)
        within = np.maximum(places @ errors[:, 0] ** 2 - between, 1e-12)
        return between / np.maximum(owners @ left, 1) / (within / (owners @ (counts - 1)))

    cost = owners @ (left[:, None] * np.log(inflation))
    yield Family(Kind.LACK_OF_FIT, places, explained, cost, residuals.pool_freedom(places), ratio)


def _noise_trends(residuals: Residuals, places: sparse.csr_array) -> Iterator[Family]:
    """The noise grows with the prediction, or shrinks, other than as stated."""
    places = places[np.flatnonzero(places @ residuals.freedom >= VALIDATION_RULES.min_rows)]
    if not places.shape[0]:
        return
    labels, left = residuals.labels("observable"), residuals.freedom
    sizes = pd.Series(np.abs(residuals.y)).groupby(labels)
    shares = np.nan_to_num(sizes.transform(lambda own: own / own.max()).to_numpy())
    logs = np.array([2 * power * np.log(shares + floor) for power, floor in _LAWS])
    # Each law leaves an observable's level of noise as it is.
    logs -= np.array([np.bincount(labels, left * own) / np.bincount(labels, left) for own in logs])[
        :, labels
    ]
    weights = [_weighted(places, 1 - np.exp(-own)) for own in logs]
    rank = sizes.rank(pct=True).to_numpy()

    def ratio(errors: np.ndarray) -> np.ndarray:
        high, low = (
            places @ (part * errors[:, 0] ** 2) / np.maximum(places @ (part * left), 1e-6)
            for part in (rank > 2 / 3, rank <= 1 / 2)
        )
        return np.sqrt(high / np.maximum(low, 1e-12))

    yield Family(
        Kind.NOISE_TREND,
        places,
        lambda errors: (np.stack([own @ errors**2 for own in weights], axis=1), 0.0),
        places @ (left * logs).T,
        residuals.pool_freedom(places),
        ratio,
    )


def _excess_scatter(residuals: Residuals, places: sparse.csr_array) -> Iterator[Family]:
    """An observable or a condition is noisier than the rows that share its sigma."""
    left, pooled = places @ residuals.freedom, residuals.pool_freedom(places)
    chosen = np.flatnonzero((left >= 2) & (pooled - left >= 2))
    if not len(chosen):
        return
    places, left, pooled = places[chosen], left[chosen], pooled[chosen]

    def ratio(errors: np.ndarray) -> np.ndarray:
        squares = places @ errors[:, 0] ** 2
        return np.sqrt(squares / left * (pooled - left) / np.maximum(pooled - squares, 1e-6))

    cost = np.outer(left, np.log(_EXCESS))
    yield Family(Kind.SCATTER, places, lambda errors: _excess(places, errors), cost, pooled, ratio)


def _too_large(residuals: Residuals, places: sparse.csr_array) -> Family:
    """Residuals exceed a sigma that is not estimated, or that its bound holds back."""
    left = places @ residuals.freedom
    return Family(
        Kind.SIZE,
        places,
        lambda errors: _excess(places, errors),
        np.outer(left, np.log(_EXCESS)),
        None,
        lambda errors: np.sqrt(places @ errors[:, 0] ** 2 / left),
    )


def _excess(places: sparse.csr_array, errors: np.ndarray) -> tuple[np.ndarray, float]:
    return (places @ errors**2)[:, None] * (1 - 1 / _EXCESS)[:, None], 0.0
