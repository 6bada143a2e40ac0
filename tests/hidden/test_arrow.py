import numpy as np
import pytest
from scipy import linalg

from petabval.hidden.arrow import Arrow, Blocks


@pytest.mark.parametrize("seed", range(12))
def test_it_is_the_gaussian_of_the_whole_matrix(seed):
    rng = np.random.default_rng(seed)
    n_shared, n_own, n_conditions = rng.integers(4), rng.integers(4), rng.integers(1, 5)
    rows = np.split(np.arange(9 * n_conditions), n_conditions)
    shared, own, target = (rng.normal(size=(9 * n_conditions, n)) for n in (n_shared, n_own, 1))
    arrow = Arrow(Blocks.of(shared, own, target[:, 0], rows))
    whole = np.hstack([shared, linalg.block_diag(*(own[r] for r in rows))])
    precision, gradient = whole.T @ whole, target[:, 0] @ whole

    def coloured(white):
        first, rest = arrow.colour(white[:n_shared], white[n_shared:].reshape(n_conditions, n_own))
        return np.append(first, rest)

    mean = coloured(np.zeros(len(gradient)))
    root = np.array([coloured(unit) - mean for unit in np.eye(len(mean))]).reshape(precision.shape)
    assert precision @ mean == pytest.approx(gradient)
    assert root.T @ root == pytest.approx(np.linalg.inv(precision), abs=1e-8)
    assert arrow.log_det == pytest.approx(np.linalg.slogdet(precision)[1] / 2)
    assert arrow.gain == pytest.approx(gradient @ mean / 2)
    if n_shared:
        moved = coloured(np.append(arrow.nudge(np.ones(1)), np.zeros(len(mean) - n_shared))) - mean
        column = np.linalg.inv(precision)[n_shared - 1]
        assert moved == pytest.approx(column / column[n_shared - 1], abs=1e-8)
