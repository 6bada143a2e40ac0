import numpy as np
import petab.v1 as petab
import petab.v2 as petab_v2
import pytest
import toys
from builder import parameter, sbml, write_problem
from scipy.interpolate import CubicHermiteSpline

import petabval as pv
from petabval.hidden import Spline, augment, eligible_states
from petabval.problem import load_problem

TIMES = np.array([1, 2, 3, 4.0])


def augmented(source, **knots):
    """With each named state's knots at the given values, in every condition."""
    problem = load_problem(source)
    result = augment(problem, Spline.for_problem(problem), eligible_states(problem))
    ids = dict(zip(result.states, result.knot_ids, strict=True))
    values = {
        f"{name}_{condition}": value
        for state, own in knots.items()
        for name, value in zip(ids[state], own, strict=True)
        for condition in result.conditions
    }
    return result, result.written().with_nominal(values)


def test_the_basis_is_a_cubic_hermite_spline_through_the_knots():
    rng = np.random.default_rng(0)
    for _ in range(10):
        knots, values = np.cumsum(rng.lognormal(0, 2, 7)), rng.normal(size=7)
        slopes = np.diff(np.pad(values, 1, "edge"), 1)
        spans = np.diff(np.pad(knots, 1, "edge"), 1)
        reference = CubicHermiteSpline(
            knots, values, (slopes[1:] + slopes[:-1]) / (spans[1:] + spans[:-1])
        )
        times = rng.uniform(knots[0], knots[-1], 50)
        assert Spline(knots, 0, knots[-1]).basis(times) @ values == pytest.approx(reference(times))


def test_an_input_adds_to_the_derivative_of_every_kind_of_state(tmp_path):
    """A concentration and an amount in a growing cell, conserved; a rate rule; an event."""
    model = sbml(
        "kinds",
        species={"C": 2, "N": 3, "fixed": 1},
        amounts=["N"],
        boundary=["fixed"],
        volume=2,
        parameters={"k": 0.3, "P": 1, "hidden_C": 7},
        rates={"cell": 0.5, "P": "-P"},
        reactions={"move": ("C -> N", "k * C * cell")},
        events=[("time > 2.5", {"P": "P + 1"})],
    )
    names = ["C", "N", "P", "cell"]
    path = write_problem(
        tmp_path / "p.yaml",
        model,
        conditions=[{"conditionId": "c"}],
        observables=[
            {"observableId": f"obs_{s}", "observableFormula": s, "noiseFormula": 1} for s in names
        ],
        measurements=toys.measured({f"obs_{s}": TIMES for s in names}, TIMES, 0),
        parameters=[toys.rate("k", 0.3)],
    )
    knots = dict(zip(names, np.random.default_rng(0).uniform(0, 2, (4, 5)), strict=True))
    result, problem = augmented(path, **knots)
    assert sorted(result.states) == names

    def rhs(t, x):
        w = result.spline.basis(np.array([t]))[0] @ np.array(list(knots.values())).T / 4
        growth = 0.5 + w[3]
        return np.array([-0.3 * x[0] - x[0] * growth / x[3], 0.3 * x[0] * x[3], -x[2], 0.5]) + w

    expected = toys.integrate(rhs, [2, 3, 1, 2], TIMES)
    expected[2] += (TIMES > 2.5) * np.exp(2.5 - TIMES)
    assert toys.at_nominal(problem)[1].y == pytest.approx(expected.ravel(), rel=1e-5)
    assert not petab.lint_problem(petab.Problem.from_yaml(problem.write(tmp_path / "written")))


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_there_is_no_input_during_pre_equilibration(shared, version, tmp_path):
    path = shared / f"corpus/conformance/{version}/0009/_0009.yaml"
    assert toys.loglik(augmented(path)[1]) == pytest.approx(toys.loglik(path), abs=1e-6)
    _, problem = augmented(path, A=[5, 5, 5])
    expected = toys.integrate(
        lambda t, x: [0.5 - 0.8 * x[0] + 0.6 * x[1], 0.8 * x[0] - 0.6 * x[1]],
        [2 / 3, 1 / 3],
        [1, 10],
    )
    assert toys.at_nominal(problem)[1].y == pytest.approx(expected[0], rel=1e-5)
    written = problem.write(tmp_path)
    assert not (
        petab.lint_problem(petab.Problem.from_yaml(written))
        if version == "v1"
        else petab_v2.Problem.from_yaml(written).validate().has_errors()
    )


def test_a_condition_that_also_pre_equilibrates_gets_a_copy_without_inputs(published, no_compile):
    result, problem = augmented(published("Brannmark"))
    first, second = problem.design.experiments["Dose_0"].protocol
    knots = {f"{name}_Dose_0" for name in result.knot_ids.flat}
    assert not any(str(value) in knots for _, value in first.changes)
    assert sum(str(value) in knots for _, value in second.changes) == result.knot_ids.size
    assert not petab.lint_problem(problem.to_petab())


def test_what_cannot_take_inputs_is_refused_with_the_reason(tmp_path, no_compile):
    for time, knots, message in [(0, None, "only initial"), ("inf", 3, "only steady-state")]:
        rows = [row | {"time": time} for row in toys.chain_tables()["measurements"]]
        with pytest.raises(pv.InputError, match=message):
            pv.find_hidden_inputs(toys.chain(tmp_path / "t.yaml", measurements=rows), knots=knots)
    path = toys.chain(tmp_path / "p.yaml")
    for options, message in [
        ({"states": ["k1"]}, "k1 cannot take an input"),
        ({"knots": 1}, "number of knots"),
        ({"knots": [9, 20]}, "within the experiments"),
        ({"method": "x"}, "'bden' or 'den'"),
    ]:
        with pytest.raises(pv.InputError, match=message):
            pv.find_hidden_inputs(path, **options)
    algebraic = sbml(
        "m", parameters={"dose": 1, "k1": 1}, rules={"A": "dose * exp(-k1 * time)", "B": "dose - A"}
    )
    with pytest.raises(pv.InputError, match="no state that reactions"):
        pv.find_hidden_inputs(
            toys.chain(tmp_path / "rules.yaml", algebraic, parameters=[parameter("k1", 1)])
        )
