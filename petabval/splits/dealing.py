"""Deal conditions into folds that are balanced in all factors at once.

A condition has a feature for each level of each factor. For an ordered factor it also has one for
each "at most this level", so that neighbouring doses go to different folds even if each occurs
once. The imbalance is the sum of squares of each fold's features, less their fair share.
"""

from collections.abc import Sequence

import numpy as np

from petabval.splits.strata import Factor

_RESTARTS = 12
_MANY_UNITS = 300  # from here on, trying all pairs for every swap takes too long


def deal(
    factors: Sequence[Factor], n_conditions: int, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """A random fold for each condition, among the assignments that swaps cannot make more even."""
    if n_conditions >= _MANY_UNITS:
        return _swap_in_turn(factors, _deal_in_order(factors, n_conditions, n_folds, rng), n_folds)
    features = [np.zeros((n_conditions, 1))]
    for factor in factors:
        levels = np.arange(len(factor.levels))
        features.append(1.0 * (factor.codes[:, None] == levels))
        if factor.ordered:
            features.append((factor.codes[:, None] <= levels[:-1]) / np.sqrt(2 * len(levels)))
    table = np.hstack(features)
    distances = (table**2).sum(axis=1)[:, None] + (table**2).sum(axis=1) - 2 * table @ table.T
    attempts = [
        _swap_best_first(table, distances, rng.permutation(n_conditions) % n_folds, n_folds)
        for _ in range(_RESTARTS)
    ]
    return min(attempts, key=lambda attempt: round(attempt[0], 9))[1]


def _swap_best_first(
    table: np.ndarray, distances: np.ndarray, folds: np.ndarray, n_folds: int
) -> tuple[float, np.ndarray]:
    while True:
        members = np.eye(n_folds)[folds]
        excess = members.T @ (table - table.mean(axis=0))
        gain = (table @ excess.T)[:, folds]  # of condition i, were it in the fold of condition j
        gain -= np.diag(gain)[:, None]
        change = np.where(folds[:, None] == folds, 0, gain + gain.T + distances)
        i, j = np.unravel_index(np.argmin(change), change.shape)
        if change[i, j] > -1e-9:
            return float((excess**2).sum()), folds
        folds[[i, j]] = folds[[j, i]]


def _deal_in_order(
    factors: Sequence[Factor], n_conditions: int, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Sort the conditions, and give each run of neighbours one place in every fold."""
    finest_first = sorted(factors, key=lambda factor: -len(factor.levels))
    order = np.lexsort([rng.permutation(n_conditions), *(factor.codes for factor in finest_first)])
    runs = np.tile(np.arange(n_folds), (-(-n_conditions // n_folds), 1))
    folds = np.empty(n_conditions, dtype=int)
    folds[order] = rng.permuted(runs, axis=1).ravel()[:n_conditions]
    return folds


def _swap_in_turn(factors: Sequence[Factor], folds: np.ndarray, n_folds: int) -> np.ndarray:
    """Each condition takes its best swap, until none has one. Features are never written out."""
    conditions = np.arange(len(folds))
    crowding = np.array([_crowding(factors, folds == k) for k in range(n_folds)])
    at_home = crowding[folds, conditions]
    is_settled = False
    while not is_settled:
        is_settled = True
        for i in range(len(folds)):
            change = crowding[folds, i] - at_home[i] + crowding[folds[i]] - at_home
            change += _distances(factors, i)
            j = int(np.argmin(change))
            if change[j] < -1e-9:
                folds[[i, j]] = folds[[j, i]]
                for k in folds[[i, j]]:
                    crowding[k] = _crowding(factors, folds == k)
                at_home, is_settled = crowding[folds, conditions], False
    return folds


def _crowding(factors: Sequence[Factor], members: np.ndarray) -> np.ndarray:
    """For each condition, the product of its features with the excess of a fold's."""
    crowding = np.zeros(len(members))
    for factor in factors:
        excess = np.bincount(factor.codes, members - members.mean())
        if factor.ordered:
            up_to_level = np.cumsum(excess)
            from_level_on = np.cumsum(up_to_level[::-1])[::-1]
            crowding += from_level_on[factor.codes] / (2 * len(factor.levels))
        crowding += excess[factor.codes]
    return crowding


def _distances(factors: Sequence[Factor], condition: int) -> np.ndarray | float:
    """Squared, between the features of one condition and those of each."""
    distances: np.ndarray | float = 0.0
    for factor in factors:
        steps = np.abs(factor.codes - factor.codes[condition])
        distances += 2.0 * (steps > 0)
        if factor.ordered:
            distances += steps / (2 * len(factor.levels))
    return distances
