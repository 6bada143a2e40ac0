import arviz
import numpy as np
import pandas as pd
import pytest
import toys
from builder import parameter, write_problem

import petabval as pv
from petabval.hidden.interactions import find_interactions

TIMES = np.array(toys.TIMES)
pytestmark = pytest.mark.usefixtures("short_chains")


def pulse(t):
    return 0.4 * np.exp(-(((t - 3) / 1.5) ** 2))


def planted(tmp_path, size=1, observed="AB", minute=1, mole=1):
    """A pulse on B, in a problem with the given units of time and amount."""
    a, b = toys.integrate(
        lambda t, x: [-0.8 * x[0], 0.8 * x[0] - 0.3 * x[1] + size * pulse(t)], [2, 0], TIMES
    )
    courses = {f"obs_{s}": mole * course for s, course in (("A", a), ("B", b)) if s in observed}
    return write_problem(
        tmp_path / f"p{minute}.yaml",
        toys.CHAIN,
        conditions=[{"conditionId": "c", "dose": 2 * mole}],
        observables=[
            {"observableId": key, "observableFormula": key[-1], "noiseFormula": 0.02 * mole}
            for key in courses
        ],
        measurements=toys.measured(courses, TIMES * minute, 0.02 * mole),
        parameters=[
            parameter(k, v / minute, (0.1 / minute, 3 / minute))
            for k, v in (("k1", 0.8), ("k2", 0.3))
        ]
        + [parameter("k3", 0)],
    )


def test_a_planted_input_is_found_with_its_course(tmp_path):
    result = pv.find_hidden_inputs(planted(tmp_path), jobs=1, out=tmp_path / "out")
    probabilities = result.states.set_index("stateId")["probability"]
    assert probabilities["B"] > 0.95
    assert probabilities["A"] < 0.3
    course = result.inputs.query("stateId == 'B'")
    assert len(course) >= 101
    assert pulse(course["time"]).between(course["lower"], course["upper"]).mean() > 0.85
    assert result.chi2(before=False) < 20 < result.chi2(before=True)
    posterior = arviz.from_netcdf(tmp_path / "out/posterior.nc")["posterior"]
    assert posterior["input"].dims == ("chain", "draw", "state", "condition", "knot")
    assert toys.loglik(tmp_path / "out/augmented/problem.yaml") == pytest.approx(
        toys.loglik(planted(tmp_path)), abs=1e-3
    )
    loaded = pv.load(tmp_path / "out")
    pd.testing.assert_frame_equal(loaded.inputs, result.inputs)
    assert loaded.posterior.equals(result.posterior)


def test_a_correct_model_raises_no_alarm(tmp_path):
    result = pv.find_hidden_inputs(planted(tmp_path, size=0), jobs=1)
    assert result.states["probability"].max() < 0.3
    assert result.findings[0].is_ruled_out


def test_den_selects_the_planted_state(tmp_path):
    states = pv.find_hidden_inputs(planted(tmp_path), method="den", jobs=1).states
    assert states["stateId"][0] == "B"
    assert states["area"][0] > 5 * states["area"][1]
    assert states["probability"].isna().all()


def test_other_units_leave_the_probabilities_as_they_were(tmp_path):
    plain, other = (
        pv.find_hidden_inputs(planted(tmp_path, 0.4, **units), jobs=1).states
        for units in ({}, {"minute": 3600, "mole": 1e-9})
    )
    assert plain["probability"].between(0.05, 0.95).any()
    assert other["probability"].tolist() == pytest.approx(plain["probability"].tolist(), abs=0.08)
    plain, other = (
        pv.find_hidden_inputs(planted(tmp_path, **units), method="den", jobs=1).states
        for units in ({}, {"minute": 3600, "mole": 1e-9})
    )
    assert other["area"][0] / 1e-9 == pytest.approx(plain["area"][0], rel=0.02)


def test_a_state_that_reaches_no_observable_is_invisible(tmp_path):
    result = pv.find_hidden_inputs(planted(tmp_path, observed="A"), jobs=1)
    state = result.states.set_index("stateId").loc["B"]
    assert not state["visible"]
    assert np.isnan(state["probability"])
    assert result.suggestions.iloc[0][["stateId", "reveals"]].tolist() == ["B", "B"]


def test_states_that_mimic_each_other_form_a_group(tmp_path):
    alone, both = (
        pv.find_hidden_inputs(planted(tmp_path, observed=seen), method="den", jobs=1)
        for seen in ("B", "AB")
    )
    assert (alone.states["group"].nunique(), both.states["group"].nunique()) == (1, 2)
    assert alone.suggestions.iloc[0][["stateId", "separates"]].tolist() == ["A", "A from B"]


def test_on_real_jakstat_data_the_input_is_on_cytoplasmic_stat5():
    result = pv.find_hidden_inputs("jakstat/nominal", jobs=1)
    assert result.states.iloc[0][["stateId", "probability"]].tolist() == [
        "STAT5",
        pytest.approx(1, abs=0.01),
    ]
    assert result.states.query("not visible")["stateId"].tolist() == ["nuclear_dimer"]
    assert result.chi2(before=True) == pytest.approx(295, abs=1)
    assert result.chi2(before=False) < 45


@pytest.mark.parametrize(
    ("kind", "sign", "r_input", "r_state"),
    [("missing", 1, -1, 1), ("missing", -1, 1, -1), ("wrong", 1, -1, -1), ("wrong", -1, 1, 1)],
)
def test_the_papers_table_of_correlations(kind, sign, r_input, r_state):
    t = np.linspace(0, 1, 101)
    source, other = np.sin(np.pi * t) ** 2, np.cos(9 * t)
    inputs = np.array([r_input * r_state * source, r_state * source])[None, :, None]
    basis = np.eye(101)[:, ::10].cumsum(axis=0)
    table = find_interactions(
        ["s", "t"],
        inputs,
        np.array([source, other])[None, :, None],
        np.ones(2),
        basis,
        np.zeros((2, 2)),
    )
    assert table.query("source == 's'")[["target", "kind", "sign"]].to_numpy().tolist() == [
        ["t", kind, sign]
    ]
    assert "exogenous" not in table["kind"].tolist()


def test_an_input_that_correlates_with_nothing_is_exogenous():
    t = np.linspace(0, 1, 101)
    inputs = np.array([0 * t, 1 + np.sin(40 * t)])[None, :, None]
    basis = np.eye(101)[:, ::10].cumsum(axis=0)
    table = find_interactions(
        ["s", "t"],
        inputs,
        np.array([t, np.exp(-t)])[None, :, None],
        np.array([0, 1]),
        basis,
        np.zeros((2, 2)),
    )
    assert table.iloc[0][["source", "target", "kind"]].tolist() == ["", "t", "exogenous"]
