from collections import defaultdict
from contextlib import contextmanager

import arviz
import numpy as np
import pandas as pd
import pytest
import toys
from builder import parameter, sbml, write_problem

import petabval as pv
from petabval.hidden.interactions import find_interactions
from petabval.problem import load_problem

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
    """A slower loss of B could stand in for much of the pulse, so that rate is known."""
    problem = load_problem(planted(tmp_path)).with_fixed({"k2": 0.3})
    result = pv.find_hidden_inputs(problem, jobs=1, out=tmp_path / "out")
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
    assert set(result.states["status"]) == {"absent"}
    assert (result.states["ruled_out"] / result.states["detection_limit"]).between(1, 8).all()
    assert "ruled out above" in " ".join(result.verdict())


def dosed(tmp_path, sizes, times=TIMES):
    """That pulse, with a size in each of the conditions."""
    rows, doses = [], np.linspace(1, 3, len(sizes))
    for c, (dose, size) in enumerate(zip(doses, sizes, strict=True)):
        a, b = toys.integrate(
            lambda t, x, size=size: [-0.8 * x[0], 0.8 * x[0] - 0.3 * x[1] + size * pulse(t)],
            [dose, 0],
            TIMES,
        )[:, np.isin(TIMES, times)]
        rows += toys.measured({"obs_A": a, "obs_B": b}, times, 0.03, c, f"d{c}")
    tables = toys.chain_tables(doses=doses, sigma=0.03) | {"measurements": rows}
    return toys.chain(tmp_path / "p.yaml", **tables)


def test_one_bad_experiment_is_not_taken_for_biology(tmp_path):
    one, every = (pv.find_hidden_inputs(dosed(tmp_path, s), jobs=1) for s in ([0, 1, 0], [1, 1, 1]))
    assert one.found[["stateId", "conditions"]].to_numpy().tolist() == [["B", "d1"]]
    assert "lab book" in one.verdict()[0]
    assert every.found[["stateId", "conditions"]].to_numpy().tolist() == [["B", "d0; d1; d2"]]
    assert "lab book" not in every.verdict()[0]


def test_conditions_pool_their_evidence(tmp_path):
    """A dose-response curve at one time, on which no single point stands out."""
    tables = {"sizes": [0.1] * 20, "times": [5]}
    problem = load_problem(dosed(tmp_path, **tables)).with_fixed({"k1": 0.8, "k2": 0.3})
    assert np.abs(problem.design.data - toys.at_nominal(problem)[1].y).max() < 4.5 * 0.03
    result = pv.find_hidden_inputs(problem, jobs=1)
    assert result.found["stateId"].tolist() == ["B"]


@pytest.mark.parametrize("source", [0, 0.2])
def test_a_constant_input_shows_in_steady_states(tmp_path, source):
    """A is made in proportion to the dose. C only gains what D loses, so its input must end."""
    model = sbml(
        "steady",
        species={"A": 0, "C": 1, "D": 0},
        parameters={"dose": 1, "k": 0.01},
        reactions={"make": ("-> A", "0.01 * dose"), "lose": ("A ->", "k * A")}
        | {"there": ("C -> D", "0.01 * C"), "back": ("D -> C", "0.01 * D")},
    )
    doses, rng = np.arange(1, 7), np.random.default_rng(0)
    path = write_problem(
        tmp_path / "p.yaml",
        model,
        conditions=[{"conditionId": f"d{dose}", "dose": dose} for dose in doses],
        observables=[
            {"observableId": f"obs_{s}", "observableFormula": s, "noiseFormula": 0.02} for s in "AC"
        ],
        measurements=[
            {"observableId": f"obs_{s}", "simulationConditionId": f"d{dose}", "time": "inf"}
            | {"measurement": value + 0.02 * rng.normal()}
            for dose in doses
            for s, value in (("A", dose + source), ("C", 0.5))
        ],
        parameters=[toys.rate("k", 0.01)],
    )
    result = pv.find_hidden_inputs(path, jobs=1)
    assert result.found["stateId"].tolist() == ["A"] * bool(source)
    assert result.inputs.query("stateId == 'A'")["mean"].mean() == pytest.approx(
        0.01 * source, abs=5e-4
    )
    lasts = {
        k: p.nominal
        for k, p in result.problems["augmented"].design.parameters.items()
        if "lasts" in k
    }
    assert lasts == {"hidden_A_lasts": 1, "hidden_C_lasts": 0, "hidden_D_lasts": 0}


def test_a_check_seeks_inputs_in_what_a_slip_leaves(tmp_path):
    tables = toys.chain_tables(doses=(1, 2, 3, 8), sigma=0.05)
    tables["conditions"][2]["dose"] = 5
    result = pv.check(toys.chain(tmp_path / "p.yaml", **tables), jobs=1)
    assert result.repair.applied["edit"].tolist() == ["relabel"]
    assert result.hidden.findings[0].is_ruled_out
    assert result.hidden.verdict()[0].startswith("Given that dose in d2 was")


def test_the_totals_of_progress_do_not_grow(tmp_path, monkeypatch):
    totals = defaultdict(list)

    @contextmanager
    def track(label):
        yield lambda done, total: totals[label].append(total)

    monkeypatch.setattr("petabval.runtime.progress.track", track)
    pv.find_hidden_inputs(planted(tmp_path), jobs=1, progress=True)
    for label in ("Searching for inputs", "Sampling"):
        assert len(totals[label]) > 3
        assert totals[label] == sorted(totals[label], reverse=True)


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
    assert state["status"] == "invisible"
    assert np.isnan(state["probability"])
    assert result.suggestions.iloc[0][["stateId", "reveals"]].tolist() == ["B", "B"]


def test_states_that_mimic_each_other_form_a_group(tmp_path):
    alone, both = (
        pv.find_hidden_inputs(planted(tmp_path, observed=seen), method="den", jobs=1)
        for seen in ("B", "AB")
    )
    assert (alone.states["group"].nunique(), both.states["group"].nunique()) == (1, 2)
    assert alone.suggestions.iloc[0][["stateId", "separates"]].tolist() == ["A", "A from B"]


def test_neither_of_two_mimics_is_found_or_cleared(tmp_path):
    problem = load_problem(planted(tmp_path, observed="B")).with_fixed({"k1": 0.8, "k2": 0.3})
    result = pv.find_hidden_inputs(problem, jobs=1)
    assert result.findings[0].reason == "unlocated"
    assert set(result.states["status"]) == {"undecided"}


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
