import numpy as np
import pytest
import toys
from builder import parameter, sbml, write_problem

import petabval as pv
from petabval.fitting import Objective
from petabval.problem import load_problem
from petabval.simulate import Accuracy, Predictor, SimulationError, Simulator
from petabval.simulate import simulator as simulator_module


def test_values_and_jacobian_match_the_closed_form(tmp_path):
    _, prediction = toys.at_nominal(toys.chain(tmp_path / "p.yaml"), jacobian=True)

    def exact(**rates):
        return np.array(
            [
                toys.chain_solution(d, t, **rates)[s]
                for d in toys.DOSES
                for s in "AB"
                for t in toys.TIMES
            ]
        )

    assert prediction.y == pytest.approx(exact(), rel=1e-5)
    for column, (name, value) in enumerate({"k1": 0.8, "k2": 0.3}.items()):
        slope = (exact(**{name: value * 10**1e-6}) - exact(**{name: value / 10**1e-6})) / 2e-6
        assert prediction.dy[:, column] == pytest.approx(slope, abs=1e-4)


@pytest.mark.parametrize("unit", [1e-15, 1e12])
def test_accuracy_does_not_depend_on_the_unit_of_amount(tmp_path, unit):
    _, prediction = toys.at_nominal(toys.chain(tmp_path / "p.yaml", doses=[unit]))
    assert prediction.y / unit == pytest.approx(
        [toys.chain_solution(1, t)[s] for s in "AB" for t in toys.TIMES], rel=1e-5
    )


def test_reserved_ids_constant_species_and_a_blow_up(tmp_path):
    """dx/dt = k w x^2, with w a constant species that starts at t. So x = 1 / (1 - k t time)."""
    model = sbml(
        "int",
        species={"x": 1, "w": "t"},
        boundary=["w"],
        parameters={"k": 0.1, "t": 2},
        reactions={"NULL": ("-> x", "k * w * x^2")},
    )
    path = write_problem(
        tmp_path / "p.yaml",
        model,
        conditions=[{"conditionId": "c"}],
        observables=[{"observableId": "y", "observableFormula": "x + time", "noiseFormula": 1}],
        measurements=toys.measured({"y": [1]}, [2], 0),
        parameters=[parameter("k", 0.1, (0, 9), "lin"), parameter("t", 2, (0, 9), "lin")],
    )
    problem, prediction = toys.at_nominal(path, jacobian=True)
    assert prediction.y == pytest.approx([1 / 0.6 + 2], rel=1e-6)
    assert prediction.dy[0] == pytest.approx(np.array([4, 0.2]) / 0.36, rel=1e-5)
    with pytest.raises(SimulationError):
        Predictor(Simulator(problem), problem.design.rows).predict(np.array([1.0, 2.0]))
    assert (
        Objective(Simulator(problem)).evaluate(np.array([1.0, 2.0]), Accuracy.FINE).value == np.inf
    )


def test_a_knocked_out_branch_needs_no_sensitivities():
    problem = load_problem("hog/full")
    simulator, rows = Simulator(problem), problem.design.rows
    needed = Predictor(simulator, rows[rows["experiment"] == "Sln1_400mM"]).dynamic
    assert {name for name, used in zip(simulator.space.ids, needed, strict=True) if not used} == {
        *(
            "k_sho1",
            "Ki_sho1",
            "hill_sho1",
            "k_sho1_release",
            "k_hog1_by_sho1",
            "sd_Hog1PP",
            "sd_downstream",
        )
    }


def test_rivals_that_differ_in_values_share_a_compile():
    full, simplified = (
        Simulator(load_problem(f"hog/{name}")).kernel.digest for name in ("full", "simplified")
    )
    assert full == simplified


def test_adjoint_gradients_equal_forward_ones_and_fit(tmp_path, monkeypatch):
    tables = toys.chain_tables(doses=(1, 5, 3))
    tables["conditions"][2]["dose"] = "start"
    tables["observables"][1] |= {
        "observableFormula": "scale * B + A^2 / 100",
        "noiseFormula": "0.1 + sd * B",
    }
    tables["parameters"] += [toys.rate("start", 2), toys.rate("scale", 1.2), toys.rate("sd", 0.05)]
    problem = load_problem(toys.chain(tmp_path / "p.yaml", **tables))
    forward = pv.cross_validate(problem, jobs=1).ranking["aic"][0]
    monkeypatch.setattr(simulator_module, "ADJOINT_FROM", 1)
    objective = Objective(Simulator(problem))
    assert objective.uses_adjoint
    point = objective.evaluate(objective.space.nominal, Accuracy.FINE)
    assert objective.adjoint_gradient(point, Accuracy.FINE) == pytest.approx(
        objective.linearise(point, Accuracy.FINE).gradient, rel=2e-3
    )
    assert pv.cross_validate(problem, jobs=1).ranking["aic"][0] == pytest.approx(forward, abs=0.1)


def test_a_fast_oscillator_is_followed_unless_it_would_not_end(tmp_path):
    model = sbml(
        "spin",
        parameters={"A": 1, "B": 0, "dose": 1, "k1": 1},
        rates={"A": "k1 * B", "B": "-k1 * A"},
    )

    def course(speed):
        path = toys.chain(
            tmp_path / "p.yaml", model, doses=[1], parameters=[parameter("k1", speed)]
        )
        return toys.at_nominal(path)[1].y[: len(toys.TIMES)]

    assert course(2e3) == pytest.approx(np.cos(2e3 * np.array(toys.TIMES)), abs=2e-3)
    with pytest.raises(SimulationError, match="too many steps"):
        course(1e8)
