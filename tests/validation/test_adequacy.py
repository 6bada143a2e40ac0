import numpy as np
import pytest
import toys
from builder import parameter
from scipy import stats

import petabval as pv
from petabval.fitting import Goal, Objective, local_fit, standardised_jacobians
from petabval.problem import load_problem
from petabval.simulate import Simulator
from petabval.validation.misfit import find_misfit

PLACE = ["check", "observableId", "simulationConditionId", "time"]


def run(problems, **options):
    return pv.cross_validate(problems, **{"jobs": 1} | options)


def noisy_chain(tmp_path, sigma, distribution="normal"):
    tables = toys.chain_tables(doses=toys.DOSES[3:7])
    for row, name in zip(tables["observables"], ("sd_A", "sd_B"), strict=True):
        row |= {"noiseFormula": sigma or name, "noiseDistribution": distribution}
        tables["parameters"] += [toys.rate(name, 0.1)] * (not sigma)
    return load_problem(toys.chain(tmp_path / "p.yaml", **tables))


def worst_check(problem, errors):
    """Of the fit to the truth plus these errors."""
    true = Objective(Simulator(problem))
    objective = Objective(Simulator(problem.with_data(true.exact(true.space.nominal).y + errors)))
    x = local_fit(objective, objective.space.nominal, Goal())[0].x
    return find_misfit(objective, objective.exact(x), standardised_jacobians(objective, x))[0]


@pytest.mark.parametrize(
    ("sigma", "family"), [(0.1, "normal"), (None, "normal"), (None, "laplace")]
)
def test_the_least_p_of_all_checks_is_uniform_under_the_truth(tmp_path, sigma, family):
    problem, rng = noisy_chain(tmp_path, sigma, family), np.random.default_rng(0)
    p = [worst_check(problem, getattr(rng, family)(0, 0.1, 48)).p for _ in range(40)]
    assert stats.kstest(p, "uniform").pvalue > 0.01
    drifting = [np.cumsum(rng.normal(0, 0.1, (8, 6)), axis=1).ravel() for _ in range(10)]
    assert stats.kstest([worst_check(problem, e).p for e in drifting], "uniform").pvalue < 0.01


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("sigma", [0.1, None])
def test_a_slip_is_found_wherever_it_is(tmp_path, sigma, seed):
    problem, rng = noisy_chain(tmp_path, sigma), np.random.default_rng(seed)
    errors, row = rng.normal(0, 0.1, 48), rng.integers(48)
    errors[row] = 1.2
    check, place = worst_check(problem, errors), problem.design.rows.iloc[row]
    assert (check.check, check.failed) == ("outlier", True)
    assert [check.observableId, check.simulationConditionId, check.time] == place.tolist()[:3]


def test_a_sigma_that_is_too_small_is_named_and_data_without_noise_pass(tmp_path):
    problem = noisy_chain(tmp_path, 0.1)
    check = worst_check(problem, np.random.default_rng(0).normal(0, 0.4, 48))
    assert (check.check, check.failed, check.value) == ("error size", True, pytest.approx(4, 0.2))
    assert not worst_check(problem, 0).failed


@pytest.mark.parametrize(
    ("case", "place"),
    [
        ("pk_true", None),
        ("sig_true", None),
        ("pk_outlier", dict(zip(PLACE, ["outlier", "parent", "d200", 24], strict=True))),
        ("pk_dose", {"simulationConditionId": "d100"}),
        ("pk_propnoise", {"check": "noise against prediction"}),
        ("pk_periph", {"observableId": "parent"}),
        ("sig_init", {"observableId": "target"}),
        ("sig_offset", {"observableId": "pSTAT"}),
        ("sig_feedback", {"observableId": "pSTAT"}),
    ],
)
def test_an_everyday_mistake_is_placed(shared, case, place):
    result = run(shared / "cases/flaws" / case / "problem.yaml")
    assert result.ranking["adequacy"][0] == ("poor" if place else "predicts")
    for column, value in (place or {}).items():
        assert result.adequacy[column][0] == value
        assert column in ("check", "time") or value in result.verdict()[0]


def test_a_bound_that_holds_the_fit_back_is_a_misfit(tmp_path):
    held = [parameter("k1", 0.4, (0.01, 0.7)), toys.rate("k2", 0.3), parameter("k3", 0)]
    assert run(toys.chain(tmp_path / "p.yaml", parameters=held)).ranking["adequacy"][0] == "poor"


def test_a_placeholder_sigma_is_neither_poor_nor_a_test(tmp_path):
    problem = load_problem(toys.chain(tmp_path / "p.yaml"))
    result = run(problem.with_known_noise(np.full(108, 100.0)))
    assert result.finding("misfit", "p").reason == "overstated_noise"


@pytest.mark.parametrize(("own", "adequacy"), [("k1", "undecided"), ("dose", "predicts")])
def test_a_rate_that_is_fitted_to_held_out_rows_earns_nothing(tmp_path, own, adequacy):
    """Whereas an initial amount only scales a curve, whose shape is still predicted."""
    tables = toys.chain_tables(doses=toys.DOSES[3:])
    for i, row in enumerate(tables["conditions"]):
        row[own] = f"own{i}"
    tables["parameters"] = [row for row in tables["parameters"] if row["parameterId"] != own]
    tables["parameters"] += [toys.rate(f"own{i}", 1) for i in range(6)]
    result = run(toys.chain(tmp_path / "p.yaml", **tables))
    assert result.ranking[["adequacy", "tested"]].iloc[0].tolist() == [adequacy, own == "dose"]
    assert ("own0" in result.verdict()[0]) == (own == "k1")


def test_the_cases_of_wrong_verdicts(shared):
    folder = shared / "cases/verdicts"
    result = run({k: folder / "recommends_poor" / k / "problem.yaml" for k in ("full", "null")})
    assert (result.recommended, result.ranking["verdict"][1]) == ("full", "undecided")
    for case in ("unit_sigma", "far_prediction"):
        assert run(folder / case / "problem.yaml").ranking["adequacy"][0] == "undecided"


def test_if_no_model_is_adequate_that_comes_first_and_the_report_shows_where(tmp_path):
    problem = load_problem(toys.chain(tmp_path / "p.yaml"))
    result = run({f"k2_{k2}": problem.with_fixed({"k2": k2}) for k2 in (0.2, 0.25)})
    assert result.verdict()[0] == "None of the 2 models is adequate."
    assert result.recommended == "k2_0.25"
    figures = {figure.get_label(): figure for figure in result.plot()}
    assert [ax.get_xlabel() for ax in figures["residuals"].axes[:2]] == ["time", "fitted value"]
    rows = result.fit[result.fit["model"] == "k2_0.25"]
    squares = ((rows["measurement"] - rows["simulation"]) / 0.1) ** 2
    rms = np.sqrt(squares.groupby([rows["observableId"], rows["simulationConditionId"]]).mean())
    drawn = figures["misfit"].axes[0].collections[0].get_array()
    assert np.asarray(drawn).ravel() == pytest.approx(rms.to_numpy())
