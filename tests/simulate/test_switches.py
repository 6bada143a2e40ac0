"""Switches and events against closed forms, finite differences and libroadrunner."""

import numpy as np
import pytest
import random_models
import references
from builder import sbml
from scipy.special import erf

from petabval.problem import load_problem
from petabval.simulate import Accuracy, Predictor, SimulationError, Simulator
from petabval.simulate import simulator as simulator_module

TIMES = np.array([0.0, 1.0, 3.0, 5.0, 24.0, 120.0])
DAYS, HOURS = np.divmod(TIMES, 24)
AFTER_4 = 1.0 * (TIMES > 4)
# `clock` is a state that equals the time, and `slow` one that only the solver can follow.
INTEGRALS = {
    "piecewise(1, time > 0, 0)": TIMES,
    "piecewise(0, time <= 0, 1)": TIMES,
    "piecewise(1, clock > 0, 0)": TIMES,
    "piecewise(1, slow > 0, 0)": TIMES,
    "piecewise(1, time == 3, 0)": 0 * TIMES,
    "piecewise(1, time != 0, 0)": TIMES,
    "(time > 4) * (time < 4.001) * 1000": AFTER_4,
    "piecewise(50, abs(clock - 4) < 0.01, 0)": AFTER_4,
    "piecewise(100, time^2 - 8.01 * time + 16.04 < 0, 0)": AFTER_4,
    "100 * max(0, 1 - 100 * abs(time - 4))": AFTER_4,
    "exp(-((time - 4) / 0.01)^2) / 0.01": np.sqrt(np.pi) * (1 + erf((TIMES - 4) / 0.01)) / 2,
    "1 / (1 + exp(-1000 * (time - 4.0005)))": np.maximum(TIMES - 4.0005, 0),
    "piecewise(1, time - 24 * floor(time / 24) < 1, 0)": DAYS + np.minimum(HOURS, 1),
    "piecewise(1, rem(time, 24) > 23, 0)": DAYS,
    "piecewise(1, 24 * ceil(time / 24) - time < 1, 0)": DAYS,
    "piecewise(1, sin(2 * pi * time / 24) < -0.5, 0)": 8 * DAYS,
    "max(0, -sin(2 * pi * time / 24))": 24 / np.pi * DAYS,
    "quotient(-time, 24)": -12 * DAYS * (DAYS - 1),
    "piecewise(piecewise(1, time > 4, 0), piecewise(time, time > 1, 0) > 2, 0)": np.maximum(
        TIMES - 4, 0
    ),
    # The branch that is not taken has no value at first.
    "piecewise(ratio + ln(time / clock), time > 1, 0)": np.log(np.maximum(TIMES, 1)),
}


@pytest.fixture(scope="module")
def integrals(tmp_path_factory):
    states = {f"x{i}": rate for i, rate in enumerate(INTEGRALS)}
    model = sbml(
        "integrals",
        parameters=dict.fromkeys([*states, "clock", "slow"], 0),
        rules={"ratio": "1 / clock"},
        rates=states | {"clock": 1, "slow": "clock - slow"},
    )
    values = references.simulate(tmp_path_factory.mktemp("m"), model, list(states), TIMES)
    return dict(zip(INTEGRALS, values, strict=True))


@pytest.mark.parametrize("rate", INTEGRALS)
def test_a_switched_rate_has_its_integral(integrals, rate):
    assert integrals[rate] == pytest.approx(INTEGRALS[rate], rel=1e-5, abs=1e-5)


def after_events(tmp_path, *events):
    """The values of a and b at TIMES. With as many switches, these models share a compile."""
    model = sbml("events", parameters={"a": 1, "b": 1}, rates={"a": 0, "b": 0}, events=events)
    return references.simulate(tmp_path, model, ["a", "b"], TIMES).tolist()


@pytest.mark.parametrize(
    ("trigger", "options", "expected"),
    [
        ("time > 0", {}, [1, 2, 2, 2, 2, 2]),
        ("time >= 0", {}, [2, 2, 2, 2, 2, 2]),
        ("time >= 0", {"true_at_start": True}, [1, 1, 1, 1, 1, 1]),
        ("time > 0", {"true_at_start": True}, [1, 2, 2, 2, 2, 2]),
        ("time >= 3", {}, [1, 1, 2, 2, 2, 2]),
        ("time > 3", {}, [1, 1, 1, 2, 2, 2]),
        ("time == 4", {}, [1, 1, 1, 2, 2, 2]),
        ("time >= 4 && time <= 4.0001", {}, [1, 1, 1, 2, 2, 2]),
        ("time - 0.1 * floor(time / 0.1) <= 0", {}, 2 + 10 * TIMES),
    ],
)
def test_when_an_event_fires(tmp_path, trigger, options, expected):
    assert after_events(tmp_path, (trigger, {"a": "a + 1"}, options))[0] == list(expected)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"priority": 2}, {"priority": 1, "early": False}, 6),
        ({"priority": 1, "early": False}, {"priority": 2}, 4),
        ({"priority": 2}, {"priority": 1}, 3),  # from the value at the time of the trigger
        ({"priority": "a", "early": False}, {"priority": "2 * a"}, 4),
    ],
)
def test_simultaneous_events_follow_their_priorities(tmp_path, first, second, expected):
    events = ("time > 2", {"a": "a + 1"}, first), ("time > 2", {"a": "3 * a"}, second)
    assert after_events(tmp_path, *events)[0][-1] == expected


@pytest.mark.parametrize("other", ["time >= 2", "(time - 2) * (2.02 - time) >= 0", "time^3 >= 8"])
@pytest.mark.parametrize(("priority", "expected"), [(0, 6), (2, 4)])
def test_events_at_one_time_are_simultaneous_however_written(tmp_path, other, priority, expected):
    first = ("(time - 2) * (2.3 - time) >= 0", {"a": "a + 1"}, {"priority": 1, "early": False})
    second = (other, {"a": "3 * a"}, {"priority": priority, "early": False})
    assert after_events(tmp_path, first, second)[0][-1] == expected


def test_a_number_keeps_all_its_digits(tmp_path):
    events = ("time > 1", {"a": "pi"}), ("time > 2", {"b": "piecewise(2, a == pi, 3)"})
    assert [course[-1] for course in after_events(tmp_path, *events)] == [np.pi, 2]


@pytest.mark.parametrize(("persistent", "expected"), [(True, 5), (False, 1)])
def test_an_event_that_is_not_persistent_can_be_called_off(tmp_path, persistent, expected):
    first = ("time > 2", {"a": 0, "b": None}, {"priority": 2})
    second = ("time > 2 && a > 0.5", {"b": 5}, {"priority": 1, "persistent": persistent})
    assert after_events(tmp_path, first, second)[1][-1] == expected


def test_events_that_never_end_are_named(tmp_path):
    with pytest.raises(SimulationError, match=r"event number \d will not stop firing at time 0"):
        after_events(tmp_path, ("a > 0", {"a": -1}), ("a < 0", {"a": 1}))


def test_a_state_held_on_a_switch_is_named(tmp_path):
    model = sbml("held", parameters={"a": 1}, rates={"a": "1 - piecewise(2 + a, a > 0, 0)"})
    with pytest.raises(SimulationError, match=r"\(0 < a\) changes again and again near time 0.693"):
        references.simulate(tmp_path, model, ["a"], TIMES)


def predictor_of(tmp_path, model, formulas, times, estimated):
    problem = load_problem(references.observed(tmp_path, model, formulas, times, estimated))
    return Predictor(Simulator(problem), problem.design.rows)


def test_a_concentration_follows_a_jump_of_its_compartment(tmp_path):
    model = sbml(
        "diluted",
        species={"A": 2},
        parameters={"at": 2, "by": 4},
        events=[("time >= at", {"cell": "cell * by * time"})],
    )
    predictor = predictor_of(tmp_path, model, ["A"], [1, 3], {"at": 2, "by": 4})
    prediction = predictor.predict(np.array([2.0, 4.0]), np.ones(2, dtype=bool))
    assert prediction.y == pytest.approx([2, 2 / 8])
    assert prediction.dy[1] == pytest.approx([-2 / 16, -2 / 32])


def test_a_lag_of_zero_has_a_gradient(tmp_path):
    model = sbml("late", parameters={"a": 0, "lag": 0}, rates={"a": "piecewise(2, time >= lag, 0)"})
    predictor = predictor_of(tmp_path, model, ["a"], [1], {"lag": 0})
    assert predictor.predict(np.zeros(1), np.ones(1, dtype=bool)).dy[0] == pytest.approx([-2])


@pytest.mark.parametrize("seed", range(4))
def test_random_models_agree_with_roadrunner_and_their_own_differences(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(simulator_module, "ADJOINT_FROM", 1)  # that kernel can do both
    model, values = random_models.random_model(seed)
    predictor = predictor_of(tmp_path, model, random_models.STATES, random_models.TIMES, values)
    x, free = predictor.space.nominal, np.ones(len(values), dtype=bool)
    prediction = predictor.predict(x, free)
    right = references.roadrunner_course(
        model, random_models.STATES, random_models.TIMES, 1e-10, 5_000
    )
    assert prediction.y == pytest.approx(right.ravel(), abs=1e-5)

    exact = Accuracy(1e-11, 1e-14, None, 30_000)
    slopes = np.column_stack(
        [
            (predictor.predict(x + h, None, exact).y - predictor.predict(x - h, None, exact).y)
            / 2e-5
            for h in 1e-5 * np.eye(len(x))
        ]
    )
    assert prediction.dy == pytest.approx(slopes, abs=1e-4 * np.abs(slopes).max())
    weights = np.random.default_rng(seed).normal(size=len(slopes))
    solution, both = predictor.solve(x, Accuracy.FINE), np.concatenate([weights, 0 * weights])
    assert predictor.pull_back(solution, x, free, Accuracy.FINE, both) == pytest.approx(
        weights @ slopes, abs=2e-3 * np.abs(weights @ slopes).max()
    )
