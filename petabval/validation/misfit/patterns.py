"""Checks for a systematic departure. Each alternative is a random mixture of a few shapes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from petabval.splits import condition_settings, find_factors
from petabval.validation.misfit.family import Family, Kind
from petabval.validation.misfit.residuals import Residuals, rows_of

_WAVES = 12  # the most cosines in a smooth curve
_MOST_SHAPES = 300
_MOST_FACTORS = 3
_SIZES = 4  # of a departure: from one that is barely seen to five sigmas in every row

Shapes = Callable[[np.ndarray], Sequence[np.ndarray]]  # rows -> for each alternative, row by shape


def pattern_checks(residuals: Residuals) -> Iterator[Family]:
    design, noise = residuals.design, residuals.design.noise
    times, series = design.rows["time"].to_numpy(), design.series
    added = noise.slope(residuals.y) / residuals.sigma  # what adding 1 to each prediction does
    scaled = added * residuals.y  # and doubling it
    observables, experiments = residuals.places("observable"), residuals.places("experiment")
    factors = _ordered_factors(residuals)

    def plain_and_scaled(rows: np.ndarray, *shapes: np.ndarray) -> list[np.ndarray]:
        return [each for own in shapes for each in (own, scaled[rows, None] * own)]

    def curve(rows: np.ndarray) -> list[np.ndarray]:
        return plain_and_scaled(rows, waves(times[rows]))

    def curves(rows: np.ndarray) -> list[np.ndarray]:
        apart = _apart(waves(times[rows]), series[rows])
        return plain_and_scaled(rows, waves(times[rows]), apart)

    def trends(rows: np.ndarray) -> list[np.ndarray]:
        slow = waves(times[rows])[:, :3]
        products = [waves(f[rows])[:, 1:5, None] * slow[:, None, :] for f in factors]
        return plain_and_scaled(rows, *(product.reshape(len(rows), -1) for product in products))

    def oddities(rows: np.ndarray) -> list[np.ndarray]:
        """Its values are scaled, its parameters differ, or each observable goes its own way."""
        sizes = np.linalg.norm(jacobian := residuals.jacobian[rows], axis=0)
        apart = _apart(waves(times[rows]), series[rows])
        parameters = jacobian[:, sizes > 0] / sizes[sizes > 0]
        return [scaled[rows, None], parameters, *plain_and_scaled(rows, apart)]

    def varying(places: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
        return places[np.flatnonzero([len(set(values[rows])) > 1 for rows in rows_of(places)])]

    courses = varying(residuals.places("observable", "experiment"), times)
    families: list[tuple[Kind, sparse.csr_array, Shapes]] = [
        (Kind.OFFSET, observables, lambda rows: [added[rows, None]]),
        (Kind.PREDICTION, observables, lambda rows: [waves(residuals.y[rows])[:, :5]]),
        (Kind.RUNS, varying(observables, times), curves),
    ]
    if experiments.shape[0] > 1:
        wide = varying(observables, series).sum(axis=0) > 0
        families.append((Kind.RUNS, courses[np.flatnonzero(courses @ wide)], curve))
        points = residuals.labels("observable", "time")
        families.append((Kind.CONDITION, varying(experiments, points), oddities))
    if factors:
        families.append((Kind.SETTING, varying(observables, series), trends))
    for kind, places, shapes in families:
        if places.shape[0]:
            yield _family(residuals, kind, places, shapes)


def _ordered_factors(residuals: Residuals) -> list[np.ndarray]:
    """Each row's level of the settings that are numbers, such as a dose."""
    conditions = residuals.design.conditions
    factors = find_factors(condition_settings(residuals.design, np.unique(conditions)), None)
    ordered = sorted((f for f in factors if f.ordered), key=lambda factor: -len(factor.levels))
    return [factor.codes[conditions] for factor in ordered[:_MOST_FACTORS]]


def waves(values: np.ndarray) -> np.ndarray:
    """Cosines in the values' ranks, the slowest first and largest. Mixtures of them are smooth."""
    distinct, rank = np.unique(values, return_inverse=True)
    order = np.arange(min(len(distinct), _WAVES))
    return np.cos(np.pi * np.outer((rank + 0.5) / len(distinct), order)) / (1 + order / 3)


def _apart(shapes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A copy of the shapes for each label, as many of them as there is room for."""
    codes, distinct = pd.factorize(labels)
    kept = shapes[:, : _MOST_SHAPES // len(distinct)]
    copies = np.zeros((len(codes), len(distinct), kept.shape[1]))
    copies[np.arange(len(codes)), codes] = kept
    return copies.reshape(len(codes), -1)


def _family(residuals: Residuals, kind: Kind, places: sparse.csr_array, shapes: Shapes) -> Family:
    members = rows_of(places)
    mixtures = [[_mixture(residuals, rows, own) for own in shapes(rows)] for rows in members]

    def explained(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = [
            np.concatenate([weights @ (axes @ local) ** 2 for axes, weights, _ in own], axis=1)
            for own, local in zip(mixtures, (errors[rows] for rows in members), strict=True)
        ]
        inside, outside = np.stack(found, axis=1)
        return inside, outside

    cost = np.array([np.concatenate([cost for *_, cost in own]) for own in mixtures])
    return Family(kind, places, explained, cost, residuals.pool_freedom(places))


def _mixture(residuals: Residuals, rows: np.ndarray, shapes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Its independent directions, and for each size the weights of their squares and the cost."""
    shapes = shapes * residuals.weights[rows, None]
    shapes = shapes / max(float(np.linalg.norm(shapes)), 1e-300)
    absorbed = shapes.T @ residuals.taken[rows]
    variances, mixing = np.linalg.eigh(shapes.T @ shapes - absorbed @ absorbed.T)
    kept = variances > 1e-8
    energies = np.geomspace(10, 25 * len(rows), _SIZES)[:, None]
    inflation = 1 + energies * variances[kept]
    leak = residuals.leak(rows, mixing[:, kept].T @ absorbed, variances[kept])
    weights = np.array([1 - leak, leak])[:, None] * energies / inflation
    return (shapes @ mixing[:, kept]).T, weights, np.log(inflation).sum(axis=1)
