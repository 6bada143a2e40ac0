"""Censored measurements in every command."""

import numpy as np
import pandas as pd
import petab.v1 as petab
import pytest
import toys
from builder import parameter
from scipy import optimize, stats

import petabval as pv
from petabval.fitting import (
    Objective,
    Uncertainty,
    fit_all_data,
    objective_for,
    standardised_jacobians,
)
from petabval.problem import load_problem
from petabval.runtime import Context, Shared
from petabval.simulate import Accuracy, Simulator
from petabval.validation import percentage_errors
from petabval.validation.measures import baseline_loglik
from petabval.validation.misfit import find_misfit

TIMES = np.array(toys.TIMES)
LOW, QUANTIFIED, HIGH = 0.25, 0.4, 1.5


def censor(rows, placeholder=0):
    """As an assay with limits of detection, of quantification and of saturation would."""

    def cells(value):
        if value < LOW:
            return "left-censored", LOW
        if value < QUANTIFIED:
            return "interval-censored", f"{LOW};{QUANTIFIED}"
        return ("right-censored", HIGH) if value > HIGH else None

    names = ("measurement", "measurementType", "censoringBounds")
    return [
        row | dict(zip(names, (placeholder, *own), strict=True))
        if (own := cells(row["measurement"]))
        else row
        for row in rows
    ]


def censored_chain(path, placeholder=0, doses=(1, 2, 4), sigma=0.1, truth=None, **changes):
    tables = toys.chain_tables(doses=doses, sigma=sigma, truth=truth) | changes
    return toys.chain(
        path, **tables | {"measurements": censor(tables["measurements"], placeholder)}
    )


def reference_loglik(design, y, sigma, family=stats.norm, log=False):
    with np.errstate(all="ignore"):
        bounds = design.rows[["lower", "upper"]].to_numpy().T
        lower, upper = np.log(np.maximum(bounds, 0)) if log else bounds
        noise = family(np.log(y) if log else y, sigma)
        mass = np.where(np.isinf(upper), noise.sf(lower), noise.cdf(upper) - noise.cdf(lower))
        return np.where(lower < upper, np.log(mass), noise.logpdf(lower) - log * lower)


def solution(design, k1=0.8, k2=0.3):
    rows = design.rows
    doses = np.array([design.experiments[e].settings["dose"] for e in rows["experiment"]])
    both = toys.chain_solution(doses, rows["time"].to_numpy(), k1, k2)
    return np.where(rows["observable"] == "obs_A", both["A"], both["B"])


def scaled_chain(tmp_path, distribution="normal", log=False):
    """With a scaling and a noise level, which would have closed forms but for the censoring."""
    tables = toys.chain_tables(doses=(1, 2, 4), sigma=0)
    rng = np.random.default_rng(0)
    for row in tables["measurements"]:
        y, error = row["measurement"], 0.1 * rng.normal()
        row["measurement"] = y * np.exp(error) if log else y + error
    for row in tables["observables"]:
        row |= {"observableFormula": "scale * " + row["observableFormula"], "noiseFormula": "sd"}
        row["noiseDistribution"] = distribution
        row["observableTransformation"] = "log" if log else "lin"
    tables["parameters"] += [toys.rate("scale", 2), toys.rate("sd", 1)]
    return load_problem(censored_chain(tmp_path / "p.yaml", **tables))


@pytest.mark.parametrize("distribution", ["normal", "laplace"])
@pytest.mark.parametrize("log", [False, True])
def test_the_optimum_is_scipys(tmp_path, distribution, log):
    problem = scaled_chain(tmp_path, distribution, log)
    family = stats.norm if distribution == "normal" else stats.laplace

    def minus_loglik(z):
        k1, k2, scale, sd = np.exp(z)
        y = scale * solution(problem.design, k1, k2)
        return -reference_loglik(problem.design, y, sd, family, log).sum()

    start = np.log([0.8, 0.3, 1.1, 0.1])
    for _ in range(4):  # a simplex can stall on a cusp
        expected = optimize.minimize(minus_loglik, start, method="Nelder-Mead")
        start = expected.x
    objective = objective_for(Shared(Simulator, problem))
    fit = fit_all_data(objective, Context())
    assert fit.best.loglik == pytest.approx(-expected.fun, abs=0.03)
    assert fit.converged


@pytest.mark.parametrize("distribution", ["normal", "laplace"])
@pytest.mark.parametrize("log", [False, True])
def test_both_gradients_are_those_of_finite_differences(tmp_path, monkeypatch, distribution, log):
    objective = Objective(Simulator(scaled_chain(tmp_path, distribution, log)))
    x = np.log10([0.6, 0.4, 1.2, 0.3])
    point = objective.evaluate(x, Accuracy.FINE, profile=False)

    def value(x):
        k1, k2, scale, sd = 10**x
        design = objective.simulator.design
        family = stats.norm if distribution == "normal" else stats.laplace
        y = scale * solution(design, k1, k2)
        return objective.penalty(x) - reference_loglik(design, y, sd, family, log).sum()

    expected = optimize.approx_fprime(x, value, 1e-7)
    assert objective.linearise(point, Accuracy.FINE).gradient == pytest.approx(expected, rel=1e-3)
    # The adjoint's weights, through forward sensitivities, which need no other compile.
    at = objective.predictor.predict(x, objective.free)
    jacobian = np.vstack([at.dy, at.dsigma])
    monkeypatch.setattr(objective.predictor, "pull_back", lambda *given: given[-1] @ jacobian)
    assert objective.adjoint_gradient(point, Accuracy.FINE) == pytest.approx(expected, rel=1e-3)


def test_closed_forms_stay_where_no_row_is_censored(tmp_path):
    tables = toys.chain_tables(doses=(1, 2))
    for row, s in zip(tables["observables"], "AB", strict=True):
        row |= {"observableFormula": f"scale{s} * {s}", "noiseFormula": f"sd{s}"}
        tables["parameters"] += [toys.rate(f"scale{s}", 1), toys.rate(f"sd{s}", 1)]
    tables["measurements"][:6] = censor(tables["measurements"][:6])
    objective = Objective(Simulator(load_problem(toys.chain(tmp_path / "p.yaml", **tables))))
    assert np.array(objective.space.ids)[objective.analytic.mask].tolist() == ["scaleB", "sdB"]


def test_a_species_that_is_absent_can_be_below_the_limit_on_a_log_scale(tmp_path):
    tables = toys.chain_tables(doses=(1, 2, 4), sigma=0.02, times=(0, *toys.TIMES))
    for row in tables["observables"]:
        row["observableTransformation"] = "log"
    result = pv.cross_validate(censored_chain(tmp_path / "p.yaml", **tables), starts=2, jobs=1)
    assert result.full_fit("p") == pytest.approx({"k1": 0.8, "k2": 0.3}, rel=0.05)
    absent = result.predictions.query("time == 0 and observableId == 'obs_B'")
    assert absent["loglik"].tolist() == [0, 0, 0]
    assert set(result.estimates["status"]) == {"fitted"}


def test_rows_far_below_their_limit_determine_nothing(tmp_path):
    def sd_of_k2(limit):
        tables = toys.chain_tables(doses=[1])
        for row in tables["measurements"][6:] if limit else ():
            row |= {"measurementType": "left-censored", "censoringBounds": limit}
        objective = Objective(Simulator(load_problem(toys.chain(tmp_path / "p.yaml", **tables))))
        x = objective.space.nominal
        return Uncertainty.of(objective, x, *standardised_jacobians(objective, x))

    assert sd_of_k2(None).undetermined.tolist() == [False, False]
    assert sd_of_k2(5).undetermined.tolist() == [False, True]


def test_cv_scores_checks_and_draws_censored_rows(tmp_path):
    doses = toys.DOSES[:6]
    fixed = [toys.rate("k1", 0.8), parameter("k2", 0.6), parameter("k3", 0)]
    true = censored_chain(tmp_path / "true.yaml", doses=doses)
    wrong = censored_chain(tmp_path / "wrong.yaml", 7, doses=doses, parameters=fixed)
    result = pv.cross_validate([true, wrong], starts=2, jobs=1)
    assert result.full_fit("true") == pytest.approx({"k1": 0.8, "k2": 0.3}, rel=0.06)
    assert result.ranking["adequacy"].tolist() == ["predicts", "poor"]
    checks = result.adequacy.query("model == 'true'").set_index("check")["value"]
    assert checks["residual RMS"] == pytest.approx(1, abs=0.2)
    assert checks["coverage"] > 0.88
    rows, design = result.predictions.query("model == 'true'"), result.models["true"].design
    rows = rows.sort_values("row")
    expected = reference_loglik(design, rows["simulation"].to_numpy(), 0.1)
    assert rows["loglik"].to_numpy() == pytest.approx(expected)
    assert (rows["measurement"].isna() == (rows["measurementType"] != "")).all()
    figure = next(f for f in result.plot() if f.get_label() == "predictions")
    labels = {text.get_text() for text in figure.legends[0].texts}
    assert labels >= {"data", "below limit", "above limit", "interval"}
    dots = [line for ax in figure.axes for line in ax.lines if line.get_marker() == "."]
    assert sum(len(line.get_ydata()) for line in dots) == np.isfinite(design.data).sum()


@pytest.mark.parametrize(("k2", "misfits"), [(0.3, False), (0.45, True)])
def test_a_misfit_shows_only_under_a_wrong_model(tmp_path, k2, misfits):
    """With most rows censored, and a sigma that has grown to swallow the misfit."""
    problem = load_problem(censored_chain(tmp_path / "p.yaml", doses=toys.DOSES[:6]))
    problem = problem.with_known_noise(np.full(72, 0.24 if misfits else 0.1))
    objective = Objective(Simulator(problem.with_fixed({"k1": 0.8, "k2": k2})))
    assert objective.noise.censored.mean() > 0.5
    x = objective.space.nominal
    checks = find_misfit(objective, objective.exact(x), standardised_jacobians(objective, x))
    assert checks[0].failed == misfits


def test_the_baseline_is_scipys_censored_normal(tmp_path, no_compile):
    values = np.random.default_rng(0).normal(0.5, 0.7, 600)
    rows = toys.measured({"obs_A": values}, np.arange(600), 0, condition="d0")
    tables = toys.chain_tables(doses=[1]) | {"measurements": rows}
    design = load_problem(censored_chain(tmp_path / "p.yaml", **tables)).design
    train, test = np.arange(500), np.arange(500, 600)
    best = optimize.minimize(
        lambda z: -reference_loglik(design, *z)[train].sum(), [0.5, 0.7], method="Nelder-Mead"
    )
    expected = reference_loglik(design, *best.x)[test]
    assert baseline_loglik(design, train, test) == pytest.approx(expected, abs=0.01)
    below = np.flatnonzero(np.isinf(design.noise.lower))
    assert np.isfinite(baseline_loglik(design, below, test)).all()


def test_pe_counts_how_far_a_prediction_lies_outside_the_bounds(tmp_path, no_compile):
    rows = toys.measured({"obs_A": [0.1, 1, 9]}, [1, 2, 3], 0, condition="d0")
    design = load_problem(censored_chain(tmp_path / "p.yaml", doses=[1], measurements=rows)).design
    pe = [
        percentage_errors(design, np.arange(3), np.array(y)).item()
        for y in ([0, 1, 50], [LOW + 0.3, 1, HIGH - 0.4])
    ]
    assert pe == pytest.approx([0, 100 * 0.25 / (LOW**2 + 1 + HIGH**2)])


def with_extra(path, extra, placeholder=0):
    rows = []
    for i, dose in enumerate((1, 2, 4)):
        a, b = toys.integrate(
            lambda t, x: np.array([-0.8 * x[0], 0.8 * x[0] - 0.3 * x[1]]) + extra(t, *x),
            [dose, 0],
            TIMES,
        )
        rows += toys.measured({"obs_A": a, "obs_B": b}, TIMES, 0.03, i, f"d{i}")
    observables = [row | {"noiseFormula": "sd"} for row in toys.chain_tables()["observables"]]
    parameters = [*toys.chain_tables()["parameters"], toys.rate("sd", 1)]
    return censored_chain(
        path, placeholder, measurements=rows, observables=observables, parameters=parameters
    )


@pytest.mark.parametrize("method", ["bden", "den"])
@pytest.mark.parametrize(("size", "found"), [(0, []), (0.8, ["B"])])
def test_hidden_finds_an_input_and_takes_no_limit_for_one(
    tmp_path, short_chains, method, size, found
):
    path = with_extra(
        tmp_path / "p.yaml", lambda t, a, b: [0, size * np.exp(-((t - 5.5) ** 2) / 1.4)]
    )
    result = pv.find_hidden_inputs(path, method=method, jobs=1)
    assert list(result.findings[0].subjects[:1]) == found  # such short chains give only leads
    assert result.chi2(before=False) < len(result.fit)


@pytest.mark.parametrize(("rate", "edits"), [(0, []), (0.25, ["B -> A"])])
def test_repair_finds_a_reaction_and_takes_no_limit_for_one(tmp_path, rate, edits):
    path = with_extra(tmp_path / "p.yaml", lambda t, a, b: rate * b * np.array([1, -1]))
    result = pv.repair(path, jobs=1)
    assert result.repairs["description"].tolist()[:1] == edits


def test_simulated_data_are_censored_at_the_observables_limits(tmp_path, no_compile):
    problem = load_problem(censored_chain(tmp_path / "p.yaml"))
    values = np.random.default_rng(0).uniform(-0.3, 2, len(problem.design.rows))
    rows = toys.chain_tables(doses=(1, 2, 4))["measurements"]
    rows = [row | {"measurement": value} for row, value in zip(rows, values, strict=True)]
    expected = load_problem(censored_chain(tmp_path / "q.yaml", measurements=rows))
    pd.testing.assert_frame_equal(problem.with_data(values).design.rows, expected.design.rows)


def test_a_limit_does_not_reach_a_row_that_was_measured_beyond_it(tmp_path, no_compile):
    rows = toys.measured({"obs_A": [0.1, 1, 0.1]}, [1, 2, 3], 0, condition="d0")
    rows[:1] = censor(rows[:1])
    problem = load_problem(toys.chain(tmp_path / "p.yaml", doses=[1], measurements=rows))
    assert problem.with_data(np.full(3, 0.2)).design.noise.censored.tolist() == [True, True, False]


def test_a_study_loses_precision_to_censoring(tmp_path):
    paths = toys.chain(tmp_path / "a.yaml", doses=(1, 2, 4)), censored_chain(tmp_path / "b.yaml")
    plain, censored = (pv.study_cv(path, realisations=6, jobs=1).parameters for path in paths)
    assert censored["sd"].median() > 1.25 * plain["sd"].median()
    assert np.sqrt(((censored["bias"] / censored["sd"]) ** 2).mean()) == pytest.approx(1, abs=0.4)


COMMANDS = {
    "split": lambda path: pv.split(path),
    "cv": lambda path: pv.cross_validate(path, starts=1, jobs=1),
    "approximate": lambda path: pv.cross_validate(path, starts=1, approximate=True, jobs=1),
    "hidden": lambda path: pv.find_hidden_inputs(path, starts=1, jobs=1),
    "den": lambda path: pv.find_hidden_inputs(path, method="den", starts=1, jobs=1),
    "repair": lambda path: pv.repair(path, starts=1, jobs=1),
    "study cv": lambda path: pv.study_cv(path, realisations=1, jobs=1),
    "study hidden": lambda path: pv.study_hidden(path, cases=1, noise=0.05, jobs=1),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_placeholder_changes_no_table(tmp_path, short_chains, command):
    def tables(folder, placeholder):
        path = censored_chain(tmp_path / folder / "p.yaml", placeholder, doses=(1, 4))
        result = COMMANDS[command](path)
        own = {k: v.to_csv() for k, v in vars(result).items() if isinstance(v, pd.DataFrame)}
        problems = getattr(result, "problems", {})  # a study has none
        return own | {folder: problem.files for folder, problem in problems.items()}

    assert tables("a", "") == tables("b", -1e6)


@pytest.mark.parametrize("placeholder", [0, "", "NA", "<0.25", "inf"])
def test_written_folds_are_valid_petab_and_keep_the_censoring(tmp_path, no_compile, placeholder):
    observables = [
        row | {"observableTransformation": "log10"} for row in toys.chain_tables()["observables"]
    ]
    path = censored_chain(tmp_path / "p.yaml", placeholder, observables=observables)
    result = pv.split(path, out=tmp_path / "out")
    fold = result.folds()[0]
    written = tmp_path / "out/folds/p" / fold.name / "test/problem.yaml"
    assert not petab.lint_problem(petab.Problem.from_yaml(written))
    expected = load_problem(path).design.rows.iloc[fold.test_rows].reset_index(drop=True)
    assert (expected["lower"] < expected["upper"]).any()
    for source in (written, fold.test):
        pd.testing.assert_frame_equal(load_problem(source).design.rows, expected)
    assert not result.run["warnings"]


def test_rivals_must_have_the_same_limits(tmp_path, no_compile):
    first = censored_chain(tmp_path / "a.yaml")
    rows = censor(toys.chain_tables(doses=(1, 2, 4))["measurements"], 5)[::-1]
    second = toys.chain(tmp_path / "b.yaml", doses=(1, 2, 4), measurements=rows)
    a, b = pv.split([first, second]).models.values()
    pd.testing.assert_frame_equal(a.design.rows, b.design.rows)
    row = next(row for row in rows if row.get("measurementType") == "left-censored")
    row["measurementType"] = "right-censored"
    with pytest.raises(pv.InputError, match="differ in their data"):
        pv.split([first, toys.chain(second, doses=(1, 2, 4), measurements=rows)])


@pytest.mark.parametrize(
    ("kind", "bounds", "message"),
    [
        ("ordinal", "", "'ordinal' is not supported"),
        ("semiquantitative", "", "'semiquantitative' is not supported"),
        ("censored", "1", "'censored' is not supported.*left-censored"),
        ("", "1", "would be ignored"),
        ("left-censored", "", "must be one number"),
        ("left-censored", "LOD", "is not a number"),
        ("right-censored", "1;2", "must be one number"),
        ("right-censored", "inf", "finite bound"),
        ("interval-censored", "1", "lower;upper"),
        ("interval-censored", "2;1", "lower bound below"),
        ("left-censored", "0", "bound must be positive"),
    ],
)
def test_what_has_no_likelihood_is_refused(tmp_path, no_compile, kind, bounds, message):
    tables = toys.chain_tables(sigma=0)
    tables["observables"][0] |= {"observableTransformation": "log", "noiseFormula": 0.1}
    tables["observables"][1]["noiseFormula"] = 0.1
    tables["measurements"][1] |= {"measurementType": kind, "censoringBounds": bounds}
    with pytest.raises(pv.InputError, match=f"line 3.*{message}"):
        load_problem(toys.chain(tmp_path / "p.yaml", **tables))


def test_pypestos_hints_on_how_to_solve_change_nothing(tmp_path, no_compile):
    tables = toys.chain_tables()
    tables["parameters"][0]["parameterType"] = "scaling"
    tables["measurements"][0]["measurementType"] = "relative"
    hinted, plain = (
        load_problem(toys.chain(tmp_path / "p.yaml", **own)).design for own in (tables, {})
    )
    pd.testing.assert_frame_equal(hinted.rows, plain.rows)
    assert hinted.estimated == plain.estimated
