"""The score against closed forms and quadrature."""

import numpy as np
import pytest
import toys
from builder import parameter, sbml, write_problem
from scipy import special, stats

import petabval as pv

TIMES, DOSES = np.arange(8.0), np.array([1.0, 2, 3, 4, 6, 9])


def line(tmp_path, sigma, seed, formula="a + b * dose * time + c * dose^2", own=False):
    """Linear in its parameters, and without an ODE."""
    rng = np.random.default_rng(seed)
    rows = [
        {"observableId": "y", "simulationConditionId": f"d{i}", "time": t}
        | {"measurement": 1 + 0.5 * dose * t + rng.normal()}
        | ({"observableParameters": f"own{i}"} if own else {})
        for i, dose in enumerate(DOSES)
        for t in TIMES
    ]
    names = [f"own{i}" for i in range(6)] if own else ["a", "b", "c"]
    return write_problem(
        tmp_path / "p.yaml",
        sbml("none", species={}, parameters={"dose": 1}, reactions={}),
        conditions=[{"conditionId": f"d{i}", "dose": dose} for i, dose in enumerate(DOSES)],
        observables=[{"observableId": "y", "observableFormula": formula, "noiseFormula": sigma}],
        measurements=rows,
        parameters=[parameter(k, 0, (-500, 500), "lin") for k in names]
        + [toys.rate("sd", 1)] * (sigma == "sd"),
    )


def regressions(result):
    """For each held-out experiment: its rows, their mean, its covariance, and the training fit's
    residual variance and degrees of freedom."""
    table = result.predictions.sort_values("row")
    dose = DOSES[table["simulationConditionId"].str[1].astype(int)]
    x = np.column_stack([np.ones(len(dose)), dose * table["time"], dose**2])
    for (fold, _), rows in table.groupby(["fold", "simulationConditionId"]):
        train, new = (table["fold"] != fold).to_numpy(), x[rows["row"]]
        best, (squares,), *_ = np.linalg.lstsq(x[train], table["measurement"][train])
        covariance = np.eye(len(new)) + new @ np.linalg.inv(x[train].T @ x[train]) @ new.T
        yield rows, new @ best, covariance, squares / (train.sum() - 3), train.sum() - 3


@pytest.mark.parametrize("seed", range(2))
def test_with_known_noise_it_is_the_multivariate_normal(tmp_path, seed):
    result = pv.cross_validate(line(tmp_path, 1, seed), seed=seed, jobs=1)
    for rows, mean, covariance, _, _ in regressions(result):
        exact = stats.multivariate_normal(mean, covariance).logpdf(rows["measurement"])
        assert rows["predictive"].sum() == pytest.approx(exact, abs=0.02)
    assert result.ranking["score"][0] == pytest.approx(result.predictions["predictive"].sum())
    assert result.ranking["score"][0] == pytest.approx(result.scores["predictive"].sum())
    assert abs(result.ranking["score"][0] - result.scores["test_loglik"].sum()) > 0.5


@pytest.mark.parametrize("seed", range(2))
def test_with_estimated_noise_it_is_students_t_and_so_are_the_intervals(tmp_path, seed):
    result = pv.cross_validate(line(tmp_path, "sd", seed), seed=seed, jobs=1)
    for rows, mean, covariance, variance, freedom in regressions(result):
        exact = stats.multivariate_t(mean, variance * covariance, freedom)
        assert rows["predictive"].sum() == pytest.approx(
            exact.logpdf(rows["measurement"]), abs=0.25
        )
        reach = stats.t.ppf(0.975, freedom) * np.sqrt(variance * np.diag(covariance))
        assert (rows["upper"] - mean).to_numpy() == pytest.approx(reach, rel=0.01)


def test_a_parameter_of_the_held_out_rows_is_integrated_over_its_bounds(tmp_path):
    path = line(tmp_path, 1, 0, "observableParameter1_y + 0.5 * dose * time", own=True)
    for condition, rows in pv.cross_validate(path, jobs=1).predictions.groupby(
        "simulationConditionId"
    ):
        errors = rows["measurement"] - 0.5 * DOSES[int(condition[1])] * rows["time"]
        exact = stats.norm.logpdf(errors, errors.mean()).sum() + np.log(2 * np.pi / 8) / 2
        assert rows["predictive"].sum() == pytest.approx(exact - np.log(1000), abs=0.01)


def test_where_training_leaves_a_rate_open_it_is_the_integral_over_that_rate(tmp_path):
    """B is lost too slowly to show before time 2, and the held-out rows are much later."""
    tables, grid = toys.chain_tables(doses=(20, 21)), np.linspace(-6, 0, 4001)
    rng, times = np.random.default_rng(0), {0: [0.2, 0.5, 1], 1: [100, 200, 400, 800]}
    tables["measurements"] = [
        {"observableId": "obs_B", "simulationConditionId": f"d{i}", "time": t}
        | {"measurement": toys.chain_solution(20 + i, t, k2=0.003)["B"] + 0.1 * rng.normal()}
        for i in times
        for t in times[i]
    ]
    tables["observables"] = tables["observables"][1:]
    tables["parameters"] = [parameter("k2", 0.1, (1e-6, 1)), parameter("k3", 0)]
    path = toys.chain(tmp_path / "p.yaml", **tables)
    result = pv.cross_validate(path, pv.HoldoutSplit("dose == 21"), jobs=1)
    logliks = np.array(
        [
            stats.norm.logpdf(row["measurement"], curve["B"], 0.1)
            for row in tables["measurements"]
            for dose in [20 + int(row["simulationConditionId"][1])]
            for curve in [toys.chain_solution(dose, row["time"], k2=10**grid)]
        ]
    )
    exact = special.logsumexp(logliks.sum(axis=0)) - special.logsumexp(logliks[:3].sum(axis=0))
    assert result.ranking["score"][0] == pytest.approx(exact, abs=1.5)
    assert result.scores["test_loglik"][0] < exact - 1000
    assert result.finding("misfit", "p").reason == "undetermined"
    assert "cannot test" in result.verdict()[0]
    assert "k2" in result.verdict()[0]
