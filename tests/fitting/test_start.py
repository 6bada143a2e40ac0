import numpy as np
import pandas as pd
import pypesto
import pypesto.optimize
import pypesto.store
import pytest
import toys
from builder import parameter

import petabval as pv
from petabval.api.starts import read_start
from petabval.fitting import search
from petabval.problem import load_problem

VALUES = {"k1": 0.123, "k2": 4.5}


@pytest.fixture
def path(tmp_path):
    return toys.chain(tmp_path / "p.yaml", doses=(1, 4, 16))


def read(source, path):
    return read_start(source, [load_problem(path)])


def test_a_result_of_pypestos_own_is_read_by_name_and_scale(path, tmp_path):
    target = np.array([7, 4.5, np.log10(0.123)])
    problem = pypesto.Problem(
        pypesto.Objective(lambda x: np.sum((x - target) ** 2), lambda x: 2 * (x - target)),
        [-9] * 3,
        [9] * 3,
        x_names=["other", "k2", "k1"],
        x_scales=["lin", "lin", "log10"],
        x_fixed_indices=[0],
        x_fixed_vals=[7],
    )
    file = tmp_path / "result.h5"
    result = pypesto.optimize.minimize(problem, n_starts=2, filename=file, progress_bar=False)
    for source in (result, file):
        fits, warnings = read(source, path)
        assert fits == [pytest.approx(VALUES, rel=1e-4)] * 2
        assert not warnings


@pytest.mark.parametrize(
    "text",
    [
        "parameterId\tnominalValue\testimate\nk1\t0.123\t1\nk2\t4.5\t1\nk3\t0\t0\n",
        "\ufeffparameterId\testimate\tstatus\r\nk2\t4.5\tfitted\r\nk1\t1.23E-01\tfitted\r\n\t\t\r\n",
    ],
)
def test_a_table_is_read(path, tmp_path, text):
    (file := tmp_path / "start.tsv").write_bytes(text.encode())
    frame = pd.read_csv(file, sep="\t", index_col=0).dropna()
    for source in (file, str(file), frame, VALUES, pd.Series(VALUES)):
        assert read(source, path) == ([VALUES], [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "parameterId\tnominalValue\nq\t1\n", "no value for any estimated"),
        ("a.tsv", "parameterId\tlowerBound\testimate\nk1\t0\t1\n", "values as nominalValue"),
        ("a.tsv", "parameterId\tnominalValue\nk1\tfast\n", "line 2"),
        ("a.tsv", "parameterId\tnominalValue\nk1\t1\nk1\t2\n", "line 3"),
        ("a.pkl", "", "pickle"),
        ("a.h5", None, "no such file"),
    ],
)
def test_a_bad_start_is_refused_before_the_compile(
    path, tmp_path, no_compile, name, content, message
):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(pv.InputError, match=message):
        pv.fit(path, start=tmp_path / name)


def test_missing_values_and_those_out_of_bounds_are_named(path):
    missing, outside = read({"k1": -2}, path)[1]
    assert "no value for k2" in missing
    assert "k1 outside the bounds" in outside


def test_an_earlier_fit_is_not_lost(tmp_path):
    rows = [toys.rate("k1", 99), toys.rate("k2", 99), parameter("k3", 0)]
    path, out = toys.chain(tmp_path / "p.yaml", parameters=rows), tmp_path / "out"
    best = pv.fit(path, out=out, profiles=False, jobs=1).summary["loglik"][0]

    def without_time(start):
        return pv.fit(path, start=start, time_budget=0, jobs=1).summary["loglik"][0]

    assert without_time(None) < best - 100
    others = [
        pv.cross_validate(path, jobs=1),
        pv.find_hidden_inputs(path, method="den", jobs=1),
        pv.repair(path, jobs=1),
    ]
    for start in (out, out / "pypesto.h5", out / "estimates.tsv", *others):
        assert without_time(start) == pytest.approx(best, abs=0.01)


def test_the_start_reaches_the_fit_to_all_data_and_no_fold(tmp_path, monkeypatch, short_chains):
    """Neither itself, nor as the nominal values of the edits that repair confirms."""
    tables = toys.chain_tables(doses=(1, 4, 16), truth={"k3": 0.2})
    path, seen, begin = toys.chain(tmp_path / "p.yaml", **tables), [], search.GlobalSearch.begin

    def watched(self, given, known):
        space, is_fold = self.objective.space, len(self.objective.rows) < 36
        seen.append((is_fold, list(given), space.values(space.nominal)["k1"], len(space)))
        return begin(self, given, known)

    monkeypatch.setattr(search.GlobalSearch, "begin", watched)
    result = pv.check(path, start=VALUES, jobs=1)
    assert "given" in set(result.cv.starts["kind"][result.cv.starts["fold"] == "all"])
    folds = [entry for entry in seen if entry[0]]
    assert any(size == 3 for *_, size in folds)  # with an edit's constant
    assert all(not given and k1 == pytest.approx(0.8) for _, given, k1, _ in folds)


def test_a_removal_is_confirmed_without_any_nominal_values(tmp_path):
    rows = [toys.rate("k1", ""), toys.rate("k2", ""), parameter("k3", "", (0.2, 9))]
    path = toys.chain(tmp_path / "p.yaml", doses=(1, 4, 16), parameters=rows)
    result = pv.repair(path, candidates=["remove lose_A"], only_candidates=True, jobs=1)
    assert result.repairs["description"].tolist() == ["remove lose_A"]
