import numpy as np
import pytest
from amici.sim.sundials import DoubleVector

from petabval.simulate.engine import as_array


@pytest.mark.parametrize("size", [0, 1, 1000])
def test_a_vector_is_copied_whole(size):
    values = np.random.default_rng(size).normal(size=size)
    vector = DoubleVector(values.tolist())
    copy = as_array(vector)
    vector.assign(size, 0.0)
    assert np.array_equal(copy, values)
