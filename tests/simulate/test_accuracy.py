"""Each state is right at its own size, and a steady state is a real one."""

import numpy as np
import pytest
import references
import toys
from builder import parameter, sbml, write_problem
from scipy import special

import petabval as pv
from petabval.simulate import SimulationError

TIMES = np.array([1.0, 5.0, 20.0, 60.0])


def course(tmp_path, formula, times=TIMES, **values):
    """One model, whose values choose the case."""
    defaults = {"x": 0, "cells": 1e6, "source": 0, "fade": 0, "loss": 0, "pair": 0, "growth": 0}
    model = sbml(
        "sizes",
        parameters=defaults | values,
        rates={
            "x": "source * exp(-fade * time) - (loss - growth * time) * x - pair * x^2",
            "cells": 0,
        },
    )
    return references.simulate(tmp_path, model, [formula], times)[0]


@pytest.mark.parametrize("size", [1e-6, 1e-18])
def test_a_trace_beside_a_large_state(tmp_path, size):
    exact = (np.exp(-0.3 * TIMES) - np.exp(-TIMES)) / 0.7
    values = course(tmp_path, "x", source=size, fade=0.3, loss=1)
    assert values / size == pytest.approx(exact, abs=1e-5)


def test_a_state_whose_logarithm_is_measured(tmp_path):
    assert course(tmp_path, "ln(x)", x=1, loss=1) == pytest.approx(-TIMES, abs=1e-3)


def test_a_state_that_nearly_dies_out_and_grows_back(tmp_path):
    times = np.array([20.0, 40.0])  # it falls to exp(-40)
    assert course(tmp_path, "x", times, x=1, loss=4, growth=0.2)[-1] == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"source": 1e-7, "loss": 1e-7, "x": 2}, 1),
        ({"source": 3e6, "loss": 1e6}, 3),
        ({"source": 1e-15, "loss": 1}, 1e-15),
        ({"x": 1, "pair": 1}, 0),  # it falls like 1 / t
        ({"source": 1, "fade": 1e-4}, 1e4),
    ],
)
def test_a_steady_state_is_the_limit(tmp_path, values, expected):
    assert course(tmp_path, "x", [np.inf], **values)[0] == pytest.approx(expected, rel=1e-5, abs=0)


@pytest.mark.parametrize("values", [{"source": 1}, {"source": 1e-9, "x": 1}, {"x": 1, "loss": -1}])
def test_growth_has_no_steady_state(tmp_path, values):
    with pytest.raises(SimulationError, match=r"^x has no steady state"):
        course(tmp_path, "x", [np.inf], **values)


def test_an_oscillator_has_no_steady_state(tmp_path):
    model = sbml("spin", parameters={"A": 1, "B": 0}, rates={"A": "B", "B": "-A"})
    with pytest.raises(SimulationError, match=r"^A, B have no steady state"):
        references.simulate(tmp_path, model, ["A"], [np.inf])


def dosed(tmp_path, before, times=(0, 0.5, 48)):
    """Daily doses, by an event and by an infusion, after a pre-equilibration."""
    model = sbml(
        "dosed",
        parameters={"A": 0, "dose": 0, "k": 1},
        rates={"A": "k * (1 - A) + piecewise(dose, rem(time, 24) > 23, 0)"},
        events=[("rem(time, 24) < 1", {"A": "A + dose"})],
    )
    rows = toys.measured({"y": np.ones(len(times))}, times, 0)
    return write_problem(
        tmp_path / "p.yaml",
        model,
        conditions=[{"conditionId": "c", "dose": 2}, {"conditionId": "before", "dose": before}],
        observables=[{"observableId": "y", "observableFormula": "A", "noiseFormula": 1}],
        measurements=[row | {"preequilibrationConditionId": "before"} for row in rows],
        parameters=[parameter("k", 1, (0.1, 10))],
    )


def test_doses_of_zero_leave_a_steady_state(tmp_path):
    expected = [3, 1 + 2 * np.exp(-0.5), 3 + 2 * (1 - np.exp(-1))]
    assert toys.at_nominal(dosed(tmp_path, 0))[1].y == pytest.approx(expected, rel=1e-6)


def test_a_command_says_which_state_has_no_steady_state(tmp_path):
    with pytest.raises(pv.InputError, match="A has no steady state"):
        pv.cross_validate(dosed(tmp_path, 1), starts=1, jobs=1)


def hill(tmp_path, exponent, start=0.0, source=1.0):
    """x rises from its start and dies away, and y collects its power."""
    model = sbml(
        "hill",
        parameters={"x": start, "y": 0, "n": 1, "source": source},
        rates={"x": "source * exp(-time) - 2 * x", "y": "x^n"},
    )
    return write_problem(
        tmp_path / "p.yaml",
        model,
        conditions=[{"conditionId": "c"}],
        observables=[
            {"observableId": k, "observableFormula": formula, "noiseFormula": 1}
            for k, formula in (("total", "y"), ("power", "x^n"))
        ],
        measurements=toys.measured({"total": [1], "power": [1]}, [200], 0),
        parameters=[parameter("n", exponent, (-3, 5), "lin")],
    )


@pytest.mark.parametrize("n", [0.5, 1, 2, 2.3])
def test_an_estimated_power_of_a_state_that_begins_and_ends_at_zero(tmp_path, n):
    prediction = toys.at_nominal(hill(tmp_path, n), jacobian=True)[1]
    total = special.beta(n, n + 1)
    slope = total * (special.psi(n) + special.psi(n + 1) - 2 * special.psi(2 * n + 1))
    assert prediction.y == pytest.approx([total, 0], abs=1e-4)
    assert prediction.dy[0, 0] == pytest.approx(slope, rel=5e-3)


@pytest.mark.parametrize(
    ("n", "start", "total"), [(3, -2, -8 / 6), (2, -2, 1), (0, 0, 200), (0.5, 0, 0)]
)
def test_a_power_keeps_its_value_at_zero_and_below(tmp_path, n, start, total):
    prediction = toys.at_nominal(hill(tmp_path, n, start, source=0))[1]
    assert prediction.y[0] == pytest.approx(total, rel=1e-6, abs=0)
