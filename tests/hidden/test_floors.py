import numpy as np
import pytest
import toys
from builder import parameter

from petabval.fitting import Objective
from petabval.hidden.floors import find_floors
from petabval.problem import load_problem
from petabval.simulate import Accuracy, Simulator


def floors(tmp_path, values, prior=None):
    """Noise of 0.01 on top of a smooth misfit that is many times as large."""
    tables = toys.chain_tables(
        doses=(2, 3), sigma=0.01, truth={"k2": 0.2}, times=np.linspace(0.1, 8, 80)
    )
    for row in tables["observables"]:
        row["noiseFormula"] = "sd"
    tables["parameters"] = [
        toys.rate("k1", 0.8) | (prior or {}),
        toys.rate("k2", 0.3),
        parameter("k3", 0),
        toys.rate("sd", 1),
    ]
    objective = Objective(Simulator(load_problem(toys.chain(tmp_path / "p.yaml", **tables))))
    point = objective.evaluate(
        objective.space.vector(values, objective.space.nominal), Accuracy.FINE
    )
    return find_floors(objective, point), objective.space.values(point.x)


def test_the_floor_of_a_sigma_is_the_noise_without_the_misfit(tmp_path):
    found, fitted = floors(tmp_path, {})
    assert fitted["sd"] > 0.1
    assert found["sd"].value == pytest.approx(0.01, rel=0.15)


def test_the_floor_of_a_rate_is_the_lower_of_its_fit_and_its_nominal_value(tmp_path):
    found, _ = floors(tmp_path, {"k1": 5, "k2": 0.1})
    assert [found["k1"].value, found["k2"].value] == pytest.approx([0.8, 0.1])


def test_a_parameter_with_its_own_prior_keeps_it(tmp_path):
    prior = {"objectivePriorType": "parameterScaleNormal", "objectivePriorParameters": "0;1"}
    assert floors(tmp_path, {}, prior)[0].keys() == {"k2", "sd"}
