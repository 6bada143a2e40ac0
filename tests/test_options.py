import numpy as np
import pytest
import toys

import petabval as pv


def test_numpy_scalars_give_the_result_and_fingerprint_of_plain_numbers(tmp_path):
    path = toys.chain(tmp_path / "p.yaml")

    def run(integer, real, truth, out):
        splitter = pv.StratifiedSplit(integer(2), seed=integer(3), fall_back=truth(True))
        options = {"seed": integer(1), "starts": integer(3), "jobs": integer(1)}
        options |= {"time_budget": real(512), "approximate": truth(False)}
        return pv.cross_validate(path, splitter, out=tmp_path / out, **options)

    plain, numpy = run(int, float, bool, "a"), run(np.int64, np.float32, np.bool_, "b")
    assert numpy.run["fingerprint"] == plain.run["fingerprint"]
    assert numpy.starts.equals(plain.starts)


@pytest.mark.parametrize(
    ("function", "option"),
    [
        (pv.split, "jobs"),
        (pv.cross_validate, "starts"),
        (pv.find_hidden_inputs, "starts"),
        (pv.find_hidden_inputs, "knots"),
        (pv.repair, "max_edits"),
        (pv.check, "starts"),
        (pv.study_cv, "realisations"),
        (pv.study_hidden, "cases"),
        (pv.study_repair, "inputs"),
    ],
)
@pytest.mark.parametrize("value", [np.int64(100_000_000), 0, 2.5])
def test_a_count_out_of_its_range_is_refused_before_any_work(function, option, value, no_compile):
    with pytest.raises(pv.InputError, match=option):
        function("jakstat/nominal", **{option: value})
