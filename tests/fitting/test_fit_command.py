from functools import partial

import numpy as np
import pandas as pd
import petab.v1 as petab
import pypesto.optimize
import pypesto.store
import pytest
import toys
from builder import parameter
from scipy import optimize, stats

import petabval as pv
from petabval.cli import main
from petabval.findings import Reason
from petabval.fitting import Goal
from petabval.problem import load_problem

RISE = stats.chi2.ppf(0.95, 1) / 2


def fit(path, **options):
    return pv.fit(path, jobs=1, **options)


def table(result):
    return result.estimates.set_index("parameterId")


@pytest.mark.parametrize("prior", [False, True])
def test_intervals_are_those_of_scipys_profiles(tmp_path, prior):
    tables = toys.chain_tables(doses=[1])
    tables["observables"] = [row | {"noiseFormula": "sd"} for row in tables["observables"]]
    tables["parameters"].append(toys.rate("sd", 1))
    if prior:
        normal = {"objectivePriorType": "normal", "objectivePriorParameters": "0.5;0.1"}
        tables["parameters"][0] |= normal
    data, times = [row["measurement"] for row in tables["measurements"]], np.array(toys.TIMES)

    def objective(z):
        k1, k2, sd = np.exp(z)
        y = np.concatenate(list(toys.chain_solution(1, times, k1, k2).values()))
        return -stats.norm.logpdf(data, y, sd).sum() - prior * stats.norm.logpdf(k1, 0.5, 0.1)

    best = optimize.minimize(objective, np.log([0.8, 0.3, 0.1]))

    def excess(place, index):
        others = np.delete(best.x, index)
        held = optimize.minimize(lambda z: objective(np.insert(z, index, place)), others)
        return held.fun - best.fun - RISE

    result = fit(toys.chain(tmp_path / "p.yaml", **tables))
    assert result.summary["objective"][0] == pytest.approx(best.fun, abs=1e-3)
    for index, row in enumerate(result.estimates.itertuples()):
        ends = [optimize.brentq(excess, best.x[index], best.x[index] + d, index) for d in (-1, 1)]
        assert [row.lower, row.upper] == pytest.approx(np.exp(ends), rel=0.01)
        assert row.status == "fitted"


def test_intervals_cover_the_truth_unless_the_noise_is_understated(tmp_path):
    def covered(sigma):
        problem = load_problem(toys.chain(tmp_path / "p.yaml", doses=[2]))
        exact = np.concatenate(list(toys.chain_solution(2, np.array(toys.TIMES)).values()))
        noise = np.random.default_rng(0).normal(0, sigma, (30, len(exact)))
        rows = pd.concat(fit(problem.with_data(exact + e), starts=1).estimates for e in noise)
        truth = rows["parameterId"].map({"k1": 0.8, "k2": 0.3})
        return truth.between(rows["lower"], rows["upper"]).mean()

    assert covered(0.1) > 0.87
    assert covered(0.25) < 0.75


def test_a_product_is_undetermined_and_the_rate_beside_it_is_not(tmp_path):
    tables = toys.chain_tables(doses=[1, 4])
    tables["observables"][0]["observableFormula"] = "a * b * A"
    tables["parameters"] += [toys.rate("a", 1), toys.rate("b", 1)]
    result = fit(toys.chain(tmp_path / "p.yaml", **tables))
    assert table(result)["status"].tolist() == ["fitted", "fitted", "undetermined", "undetermined"]
    assert table(result)["upper"]["a"] == 100
    assert "undetermined: a, b" in repr(result)


def test_an_interval_spans_two_optima_that_are_as_good(tmp_path):
    """With B alone and its scale unknown, the two rates can swap."""
    tables = toys.chain_tables(doses=[10])
    tables["measurements"] = [r for r in tables["measurements"] if r["observableId"] == "obs_B"]
    tables["observables"] = [tables["observables"][1] | {"observableFormula": "scale * B"}]
    tables["parameters"].append(toys.rate("scale", 1))
    k1 = table(fit(toys.chain(tmp_path / "p.yaml", **tables), starts=16)).loc["k1"]
    assert k1["lower"] < 0.3 < 0.8 < k1["upper"]


def test_a_profile_that_finds_a_better_fit_moves_there(tmp_path):
    class Idle(pypesto.optimize.ScipyOptimizer):
        def minimize(self, problem, x0, id, **_):
            return pypesto.OptimizerResult(id=id, x=problem.get_full_vector(x0))

    rows = [toys.rate("k1", 0.7), toys.rate("k2", 0.3), parameter("k3", 0)]
    path = toys.chain(tmp_path / "p.yaml", parameters=rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("petabval.fitting.search.POLISH", Goal(max_jacobians=0))
        result = fit(path, starts=1, optimizer=Idle())
    assert result.starts["kind"][0] == "profile"
    assert result.summary["loglik"][0] == pytest.approx(fit(path).summary["loglik"][0], abs=0.01)
    assert "the Idle of pyPESTO" in result.page().methods
    assert "Gauss-Newton" in fit(path).page().methods


@pytest.mark.parametrize(
    "analysis",
    [pv.fit, pv.cross_validate, pv.repair, partial(pv.find_hidden_inputs, method="den")],
    ids=["fit", "cv", "repair", "hidden"],
)
def test_every_report_names_a_parameter_on_a_bound(tmp_path, analysis):
    rows = [parameter("k1", 0.5, (0.01, 0.78)), toys.rate("k2", 0.3), parameter("k3", 0)]
    held = analysis(toys.chain(tmp_path / "p.yaml", doses=(4, 8, 16), parameters=rows), jobs=1)
    assert "k1 sits on a bound" in " ".join(held.page().verdict)
    if analysis is pv.fit:
        assert table(held).loc["k1"].tolist()[::2] == pytest.approx([0.78, 0.78])
        assert table(held)["status"].tolist() == ["at_bound", "fitted"]
        assert "bound" not in repr(fit(toys.chain(tmp_path / "q.yaml")))


def test_what_did_not_run_is_not_claimed(tmp_path):
    path = toys.chain(tmp_path / "p.yaml")
    hurried, bare = fit(path, time_budget=0), fit(path, profiles=False)
    assert [finding.reason for finding in hurried.findings] == [Reason.CUT_SHORT] * 2
    assert hurried.verdict()[0].startswith("The search has not converged")
    assert bare.findings[0].is_found
    assert bare.findings[1].reason is Reason.SKIPPED
    for result in (hurried, bare):
        assert result.estimates[["lower", "upper"]].isna().all(axis=None)
        assert result.plot()


def test_a_problem_with_nothing_to_estimate(tmp_path):
    rows = [parameter("k1", 0.8), parameter("k2", 0.3), parameter("k3", 0)]
    path = toys.chain(tmp_path / "p.yaml", parameters=rows)
    result = fit(path, out=tmp_path / "out")
    assert result.summary["loglik"][0] == pytest.approx(toys.loglik(path))
    assert pv.load(tmp_path / "out").estimates.empty


def test_the_files_open_in_petab_and_pypesto_and_load_whole(tmp_path, capsys):
    rows = [toys.rate("k1", ""), toys.rate("k2", ""), parameter("k3", 0)]
    path, out = toys.chain(tmp_path / "p.yaml", parameters=rows), tmp_path / "out"
    assert main(["fit", str(path), "--out", str(out), "--jobs", "2"]) == 0
    result, again = pv.load(out), fit(path)
    assert list(result.summary)[:6] == ["loglik", "objective", "converged", "starts", "aic", "bic"]
    assert list(result.estimates) == ["parameterId", "estimate", "lower", "upper", "status"]
    for name in ("summary", "estimates", "profiles", "fit", "starts"):
        pd.testing.assert_frame_equal(getattr(result, name), getattr(again, name))
    assert not petab.lint_problem(petab.Problem.from_yaml(out / "fitted/problem.yaml"))
    assert toys.loglik(out / "fitted/problem.yaml") == pytest.approx(result.summary["loglik"][0])
    saved = pypesto.store.read_result(out / "pypesto.h5", optimize=True).optimize_result
    assert 10 ** saved.x[0] == pytest.approx(result.estimates["estimate"].to_numpy())
    assert [figure.get_label() for figure in result.plot()] == ["fit", "profiles", "waterfall"]
