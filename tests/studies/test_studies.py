import numpy as np
import pandas as pd
import pytest
import toys
from builder import parameter
from scipy import stats

import petabval as pv
from petabval.problem import load_problem
from petabval.studies.planting import auc
from petabval.studies.schemes import holdout_schemes


def test_hog_has_the_papers_ten_schemes(no_compile):
    design = load_problem("hog/design_full").design
    schemes = holdout_schemes(design, np.ones(len(design.rows), dtype=bool))
    tested = {name: design.rows["experiment"][rows].nunique() for name, rows in schemes.items()}
    expected = dict.fromkeys(["Sln1", "Sho1", "WT"], 12) | dict.fromkeys(
        ["lowest NaCl", "highest NaCl"], 15
    )
    assert tested == expected | dict.fromkeys(
        ["Sho1/Sln1", "Sln1/WT", "Sho1/WT", "low NaCl", "high NaCl"], 6
    )


def test_auc_is_the_mann_whitney_statistic():
    rng = np.random.default_rng(0)
    scores, planted = rng.integers(5, size=30), rng.uniform(size=30) < 0.3
    u = stats.mannwhitneyu(scores[planted], scores[~planted]).statistic
    assert auc(scores, planted) == pytest.approx(u / planted.sum() / (~planted).sum())


def test_study_cv_separates_a_false_rival_but_not_a_nesting_one(tmp_path):
    true = toys.chain(tmp_path / "true.yaml", doses=(1, 2, 4))
    false, nesting = (
        toys.chain(
            tmp_path / f"{name}.yaml", doses=(1, 2, 4), parameters=[toys.rate("k1", 0.8), *rows]
        )
        for name, rows in {
            "false": [parameter("k2", 0.1), parameter("k3", 0)],
            "nesting": [toys.rate("k2", 0.3), toys.rate("k3", 0.01)],
        }.items()
    )
    result = pv.study_cv(true, false, nesting, realisations=12, jobs=1, out=tmp_path / "out")
    srcv = result.summary.query("scheme == 'SRCV'").set_index("model")
    assert srcv["wrong_decisions"]["false"] == 0
    assert srcv["wrong_decisions"]["nesting"] > 0
    assert srcv["pe"]["true"] == pytest.approx(1, abs=0.4)  # 10 % noise alone gives 1 %
    errors = result.parameters["bias"] / result.parameters["sd"]
    assert np.sqrt((errors**2).mean()) == pytest.approx(1, abs=0.35)
    pd.testing.assert_frame_equal(pv.load(tmp_path / "out").cases, result.cases)


def test_study_hidden_finds_inputs_unless_noise_drowns_them(tmp_path):
    result = pv.study_hidden(
        toys.chain(tmp_path / "p.yaml", doses=[1]),
        noise=[0.02, 1.0],
        cases=6,
        jobs=1,
        out=tmp_path / "out",
    )
    bden = result.summary.query("method == 'bden'").set_index("noise")
    assert bden.loc[0.02, ["auc_median", "found", "false_alarms"]].tolist() == [1, 1, 0]
    assert bden["found"][1.0] < 0.7
    planted = result.cases.query("planted == 1 and stateId == 'A'")
    assert planted["planted_area"].between(0.1, 1.0).all()


def test_study_repair_names_planted_interactions(tmp_path):
    result = pv.study_repair(
        toys.chain(tmp_path / "p.yaml", doses=(1, 2)),
        noise=0.01,
        cases=3,
        jobs=1,
        out=tmp_path / "out",
    )
    assert result.summary.query("method == 'repair'")["found_first"].min() > 0.6
    assert set(result.cases["method"]) == {"correlations", "repair"}


def test_wrong_parameters_raise_alarms_unless_they_are_estimated(tmp_path):
    path = toys.chain(tmp_path / "p.yaml", doses=[1])
    held, estimated = (
        pv.study_hidden(
            path, noise=0.01, cases=3, parameter_error=0.5, estimate=estimate, jobs=1
        ).summary["false_alarms"][0]
        for estimate in (False, True)
    )
    assert (held, estimated) == (1, 0)
