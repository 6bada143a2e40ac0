"""The bundled models against the values in their sources."""

import numpy as np
import pandas as pd
import petab.v1 as petab
import pytest
import toys

import petab_problems
from petabval.problem import load_problem
from petabval.simulate import Accuracy, Predictor, Simulator, Trajectories


def states_at(problem, times):
    simulator = Simulator(problem)
    courses = Trajectories(simulator, np.array(times, dtype=float))(simulator.space.nominal)[0]
    return dict(zip(problem.system.states, courses.T, strict=True))


def observed_at(problem, times):
    simulator, first = Simulator(problem), problem.design.rows.drop_duplicates("observable")
    return [
        Predictor(simulator, first.assign(time=t)).predict(simulator.space.nominal).y for t in times
    ]


@pytest.mark.parametrize("path", petab_problems.problems().values(), ids=petab_problems.problems())
def test_is_valid_petab(path):
    assert not petab.lint_problem(petab.Problem.from_yaml(path))


@pytest.mark.parametrize("model", ["full", "simplified"])
def test_hog_matches_the_reference_model(shared, model):
    check = pd.read_csv(shared / "systems/hog/simulated_check.tsv", sep="\t").query(
        "model == @model"
    )
    problem = load_problem(f"hog/{model}")
    simulator = Simulator(problem)
    strain = check["strain"].map({"WT": "WT", "ste50D": "Sln1", "ssk2D_ssk22D": "Sho1"})
    experiment = strain + "_" + (1000 * check["nacl_M"]).round().astype(int).astype(str) + "mM"
    for column, name in {
        "Hog1PP": "Hog1PP",
        "mRNA": "mRNA",
        "protein": "Gpd1",
        "glycerol": "glycerol",
    }.items():
        rows = pd.DataFrame(
            {
                "observable": f"{name}_percent",
                "experiment": experiment,
                "time": 600 + 60 * check["time_min"],
            }
        )
        predictor = Predictor(simulator, rows.assign(overrides=[()] * len(rows)), all_states=True)
        assert predictor.predict(simulator.space.nominal).y == pytest.approx(
            check[column], rel=2e-4
        )
    volume = predictor.states(predictor.solve(simulator.space.nominal, Accuracy.FINE))[
        :, problem.system.states.index("cell")
    ]
    assert 2 * (volume + 20.5) == pytest.approx(check["volume"], rel=2e-5)


def test_hog_holds_the_real_data_with_the_published_error():
    problem, prediction = toys.at_nominal("hog/full")
    rows = problem.design.rows.assign(error=(problem.design.data - prediction.y) ** 2)
    assert len(rows) == 234 + 18
    hog1 = rows[rows["observable"] == "Hog1PP_percent"]
    errors = np.sqrt(hog1.groupby(hog1["experiment"].str.split("_").str[0])["error"].mean())
    assert errors.to_dict() == pytest.approx({"WT": 7.3, "Sln1": 7.3, "Sho1": 10.0}, abs=0.06)


def test_jakstat():
    expected = [(0.9713, 0.7211), (0.3681, 0.2729), (0.1075, 0.0797)]
    assert np.array(observed_at(load_problem("jakstat/nominal"), [8, 20, 60])) == pytest.approx(
        np.array(expected), abs=1e-4
    )
    problem, prediction = toys.at_nominal("jakstat/nominal")
    assert (((problem.design.data - prediction.y) / prediction.sigma) ** 2).sum() == pytest.approx(
        2297, abs=1
    )


def test_epor():
    published = {
        "Epo_0": 2030.19,
        "Bmax": 516,
        "k_on": 1.0496e-4,
        "k_off": 0.0172135,
        "k_turnover": 0.0329366,
    }
    published |= {"k_uptake": 0.0748267, "k_recycling": 0.00993805, "k_decay_inside": 0.00317871}
    problem = load_problem("epor/correct").with_nominal(
        published | {"k_decay_outside": 0.0164042, "scale": 1, "offset": 0}
    )
    expected = [(0.64209, 0.09909, 0.25882), (0.78934, 0.01180, 0.19886)]
    assert np.array(observed_at(problem, [60.82, 300.82])) == pytest.approx(
        np.array(expected), abs=1e-5
    )


def test_pinene():
    problem, prediction = toys.at_nominal("pinene/correct")
    assert ((problem.design.data - prediction.y) ** 2).sum() == pytest.approx(19.8722, abs=1e-3)


def test_gprotein():
    states = states_at(load_problem("gprotein/correct"), [10, 600])
    expected = {
        "R": (50.1895, 11.1213),
        "RL": (9615.88, 1821.54),
        "G": (5959.96, 8561.69),
        "Ga": (4039.93, 1438.20),
    }
    for name, values in (
        expected | {"Gd": (0.109997, 0.109992), "Gbg": (4040.04, 1438.31)}
    ).items():
        assert states[name] == pytest.approx(values, rel=1e-4)


def test_uvb():
    expected = [
        (32.0273, 4.24072, 3.98636, 0.258606, 31.5798),
        (35.2401, 20.0271, 2.37998, 3.65, 4.62783),
    ]
    assert np.array(observed_at(load_problem("uvb/correct"), [0.01, 6])) == pytest.approx(
        np.array(expected), rel=1e-4
    )


def test_dream6():
    states = states_at(load_problem("dream6/correct"), [2, 5])
    expected = {
        "p1": (8.02022, 13.7683),
        "p2": (14.0808, 18.4453),
        "p3": (17.2356, 6.65782),
        "p4": (0.274007, 0.0539083),
    }
    for name, values in (expected | dict.fromkeys(["p5", "p6"], (0.641879, 5.59223))).items():
        assert states[name] == pytest.approx(values, rel=1e-4)
