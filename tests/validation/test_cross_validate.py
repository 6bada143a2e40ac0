import os
import sysconfig

import numpy as np
import pandas as pd
import petab.v1 as petab
import pypesto.optimize
import pypesto.petab
import pytest
import toys
from builder import parameter
from scipy import integrate, stats

import petabval as pv
from petabval.problem import load_problem


def run(problems, splitter=None, **options):
    return pv.cross_validate(problems, splitter, **{"jobs": 1} | options)


def variant(tmp_path, name, seed=0, truth=None, **rates):
    """The chain, with each rate fixed at its number or estimated if it is None."""
    rows = [
        toys.rate(k, 0.1) if v is None else parameter(k, v)
        for k, v in ({"k1": None, "k2": None, "k3": 0} | rates).items()
    ]
    return toys.chain(
        tmp_path / f"{name}.yaml", **toys.chain_tables(seed, truth=truth) | {"parameters": rows}
    )


def with_gels(tmp_path, noise=0.1):
    """B has a scaling of its own in each condition."""
    tables = toys.chain_tables(doses=toys.DOSES[:6])
    tables["observables"][1] |= {
        "observableFormula": "observableParameter1_obs_B * B",
        "noiseFormula": "noiseParameter1_obs_B",
    }
    for row in tables["measurements"]:
        if row["observableId"] == "obs_B":
            condition = row["simulationConditionId"]
            row |= {
                "observableParameters": f"gel_{condition}",
                "noiseParameters": noise or f"sd_{condition}",
            }
    tables["parameters"] += [
        toys.rate(f"{kind}_d{i}", 1)
        for i in range(6)
        for kind in ["gel", "sd"][: 1 if noise else 2]
    ]
    return load_problem(toys.chain(tmp_path / "gels.yaml", **tables))


def test_a_false_model_loses_and_one_that_nests_the_truth_ties(tmp_path):
    result = run(
        [
            variant(tmp_path, "nesting", k3=None),
            variant(tmp_path, "true"),
            variant(tmp_path, "false", k2=0.25),
        ]
    )
    ranking = result.ranking.set_index("model")
    assert (ranking["verdict"]["false"], ranking["adequacy"]["false"]) == ("worse", "poor")
    assert sorted(ranking["verdict"][["true", "nesting"]]) == ["best", "tied"]
    assert (result.recommended, ranking["adequacy"]["true"]) == ("true", "predicts")
    assert ranking["bic"]["true"] - ranking["aic"]["true"] == pytest.approx(2 * np.log(108) - 4)
    assert len(result.separation) == 3 * 3


def test_equally_good_models_are_rarely_told_apart(tmp_path):
    def told_apart(seed, low, high):
        rivals = {
            name: variant(tmp_path, name, seed, k2=k2)
            for name, k2 in (("low", low), ("high", high))
        }
        return "worse" in run(rivals, seed=seed, starts=2).ranking["verdict"].tolist()

    assert sum(told_apart(seed, 0.296, 0.30406) for seed in range(20)) <= 3
    assert sum(told_apart(seed, 0.3, 0.33) for seed in range(5)) >= 4


def test_scores_and_measures_follow_from_the_predictions(tmp_path):
    result = run(variant(tmp_path, "true"))
    for fold, rows in result.predictions.groupby("fold"):
        rates = (
            result.estimates[result.estimates["fold"] == fold]
            .set_index("parameterId")["estimate"]
            .to_dict()
        )
        dose = rows["simulationConditionId"].map(lambda name: toys.DOSES[int(name[1])])
        exact = toys.chain_solution(dose, rows["time"], **rates)
        y = np.where(rows["observableId"] == "obs_A", exact["A"], exact["B"])
        score = result.scores.set_index("fold").loc[fold]
        assert score["test_loglik"] == pytest.approx(
            stats.norm.logpdf(rows["measurement"], y, 0.1).sum(), abs=1e-3
        )
        sums = (
            pd.DataFrame({"e": (rows["measurement"] - y) ** 2, "x": rows["measurement"] ** 2})
            .groupby([dose, rows["observableId"]])
            .sum()
        )
        assert score["pe"] == pytest.approx((100 * sums["e"] / sums["x"]).mean(), rel=1e-4)
    assert 0.88 < result.predictions.eval("lower < measurement < upper").mean() < 1


def test_held_out_values_do_not_reach_their_folds_fit(tmp_path):
    problem = with_gels(tmp_path, noise=None)
    fold, data = pv.StratifiedSplit().split(problem)[0], problem.design.data.copy()
    data[fold.test_rows] *= 3
    results = [
        run({"a": p, "b": p.with_fixed({"k2": 0.2})}) for p in (problem, problem.with_data(data))
    ]
    before, after = (r.estimates.assign(own=r.estimates["fold"] == fold.name) for r in results)
    same = before["estimate"] == after["estimate"]
    assert same[before["own"] & (before["status"] != "calibrated")].all()
    assert not same[before["own"] & (before["status"] == "calibrated")].any()
    assert not same[~before["own"] & (before["parameterId"] == "k1")].any()


def test_the_result_does_not_depend_on_the_jobs(tmp_path):
    problem = with_gels(tmp_path)
    one, two = run(problem, jobs=1), run(problem, jobs=2)
    pd.testing.assert_frame_equal(one.starts, two.starts, check_exact=True)
    pd.testing.assert_frame_equal(one.predictions, two.predictions, check_exact=True)
    assert not run(problem, seed=1).layout.equals(one.layout)


def test_a_held_out_scaling_is_calibrated_and_charged_one_unit(tmp_path):
    problem = with_gels(tmp_path)
    result = run(problem)
    assert result.estimates.groupby("fold")["status"].agg(
        lambda s: (s == "calibrated").sum()
    ).tolist() == [2, 2, 2]
    total = result.scores["test_loglik"].sum()
    assert total == pytest.approx(result.predictions["loglik"].sum() - 6)
    assert result.ranking[["adequacy", "tested"]].iloc[0].tolist() == ["predicts", 1]
    other = run(problem.with_nominal({f"gel_d{i}": 50 for i in range(6)}))
    assert other.ranking["score"][0] == pytest.approx(result.ranking["score"][0], abs=0.01)


def test_a_held_out_noise_level_is_integrated_over_its_bounds(tmp_path):
    result = run(with_gels(tmp_path, noise=None))
    rows = result.predictions.query("simulationConditionId == 'd3' and observableId == 'obs_B'")
    errors = (rows["measurement"] - rows["simulation"]).to_numpy()
    mean = integrate.quad(
        lambda z: stats.norm.pdf(errors, 0, 10**z).prod() / 5, -3, 2, points=[-1]
    )[0]
    assert (rows["loglik"] - rows["charge"]).sum() == pytest.approx(np.log(mean) - 1, abs=0.02)


def test_rows_that_calibration_uses_up_are_scored_for_no_model(tmp_path):
    gels = with_gels(tmp_path)
    rows = gels.design.rows
    gels = gels.subset(
        np.flatnonzero(
            (rows["observable"] == "obs_A") | (rows["experiment"] != "d0") | (rows["time"] == 2)
        )
    )
    result = run({"gels": gels, "none": gels.with_fixed({f"gel_d{i}": 1 for i in range(6)})})
    unscored = result.predictions[result.predictions["loglik"].isna()]
    assert unscored[["model", "simulationConditionId", "observableId"]].to_numpy().tolist() == [
        [m, "d0", "obs_B"] for m in ("gels", "none")
    ]


def test_a_shared_parameter_that_training_cannot_see_is_undetermined_not_calibrated(tmp_path):
    tables = toys.chain_tables(doses=(1, 2, 3))
    for row, k1 in zip(tables["conditions"], (0.8, 0, 0), strict=True):
        row["k1"] = k1  # only the first condition makes any B, so only it shows k2
    tables["measurements"] = [
        row
        | {
            "measurement": toys.chain_solution(i + 1, row["time"], 0.8 * (i == 0))[
                row["observableId"][-1]
            ]
        }
        for row in tables["measurements"]
        for i in [int(row["simulationConditionId"][1])]
    ]
    tables["parameters"] = [parameter("k2", 0.3, (1e-3, 1e1)), parameter("k3", 0)]
    result = run(toys.chain(tmp_path / "p.yaml", **tables), pv.HoldoutSplit("dose == 1"))
    (estimate,) = result.estimates.itertuples()
    assert (estimate.status, estimate.estimate) == ("undetermined", pytest.approx(0.1, rel=0.01))
    assert result.predictions.groupby("observableId")["undetermined"].mean().to_dict() == {
        "obs_A": 0,
        "obs_B": 1,
    }


def test_a_failed_prediction_scores_no_better_than_the_rival_or_the_baseline(tmp_path):
    tables = toys.chain_tables()
    fragile = [
        tables["observables"][0] | {"observableFormula": "A + 1e-9 * sqrt(18 - dose)"},
        tables["observables"][1],
    ]
    result = run(
        [
            toys.chain(tmp_path / "sound.yaml"),
            toys.chain(tmp_path / "fragile.yaml", observables=fragile),
        ],
        pv.HoldoutSplit("dose > 4"),
    )
    assert result.scores.set_index("model")["failed_rows"].to_dict() == {"sound": 0, "fragile": 12}
    assert result.ranking["verdict"].tolist() == ["best", "undecided"]
    assert result.ranking["difference"][1] < -100


def test_adequacy_is_undecided_without_converged_fits(tmp_path):
    assert run(variant(tmp_path, "true"), starts=1).ranking["adequacy"][0] == "undecided"


def test_estimated_noise_cannot_hide_a_misfit(tmp_path):
    tables = toys.chain_tables(doses=(4, 5, 6, 7, 8, 9))
    for row in tables["observables"]:
        row["noiseFormula"] = "sd"
    tables["parameters"].append(toys.rate("sd", 1))
    problem = load_problem(toys.chain(tmp_path / "p.yaml", **tables))
    result = run({"true": problem, "false": problem.with_fixed({"k2": 0.1})})
    assert result.ranking["adequacy"].tolist() == ["predicts", "poor"]
    assert result.adequacy.query("failed")["observableId"].iloc[0] == "obs_B"


def test_rivals_need_the_same_data_in_any_order(tmp_path):
    rows, first = toys.chain_tables()["measurements"], toys.chain(tmp_path / "a.yaml")
    result = run([first, toys.chain(tmp_path / "b.yaml", measurements=rows[::-1])])
    assert result.ranking["difference"].tolist() == pytest.approx([0, 0], abs=1e-3)
    with pytest.raises(pv.InputError, match=r"differ in their data: compare .*line"):
        run([first, toys.chain(tmp_path / "c.yaml", seed=1)])


def test_approximate_agrees_with_exact_and_says_so(tmp_path):
    path = toys.chain(tmp_path / "p.yaml")
    exact, approximate = run(path, pv.LeaveOneConditionOut()), run(path, approximate=True)
    assert approximate.scores["test_loglik"].tolist() == pytest.approx(
        exact.scores["test_loglik"].tolist(), abs=0.05
    )
    assert approximate.verdict()[0].startswith("Approximate")
    assert (approximate.starts["kind"] == "step").sum() >= 7


def test_on_bruno_other_nominal_values_give_the_same_score(published):
    problem = load_problem(published("Bruno"))
    nominal = {
        p.id: p.nominal * (3 if p.id.startswith("k") else 0.5) for p in problem.design.estimated
    }
    first, second = (run(p).scores for p in (problem, problem.with_nominal(nominal)))
    assert second["train_loglik"].tolist() == pytest.approx(
        first["train_loglik"].tolist(), abs=0.01
    )
    assert second["test_loglik"].tolist() == pytest.approx(
        first["test_loglik"].tolist(), rel=0.01, abs=0.1
    )


def test_plain_pypesto_gives_our_numbers_on_a_written_fold(published, tmp_path, monkeypatch):
    result = run(published("Boehm"), out=tmp_path / "out")
    monkeypatch.setenv("PATH", os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]))

    def pesto_problem(part):
        (path,) = tmp_path.glob(f"out/folds/*/fold2/{part}/problem.yaml")
        importer = pypesto.petab.PetabImporter(
            petab.Problem.from_yaml(path), output_folder=str(tmp_path / "amici"), model_name="boehm"
        )
        return importer.create_problem(verbose=False), importer.petab_problem

    (train, tables), (test, _) = pesto_problem("train"), pesto_problem("test")
    train.set_x_guesses(
        [np.clip(tables.x_nominal_scaled, train.lb_full + 1e-6, train.ub_full - 1e-6)]
    )
    best = pypesto.optimize.minimize(
        train, pypesto.optimize.FidesOptimizer(verbose=50), n_starts=1, progress_bar=False
    ).optimize_result[0]
    ours = result.scores.set_index("fold").loc["fold2"]
    assert ours["train_loglik"] == pytest.approx(-best.fval, abs=0.02)
    assert ours["test_loglik"] == pytest.approx(
        -test.objective(test.get_reduced_vector(best.x)), abs=0.2
    )


def test_models_with_nothing_to_estimate_or_no_nominal_values(tmp_path):
    loose = [parameter(k, "", (0, "inf"), "lin") for k in ("k1", "k2")] + [parameter("k3", 0)]
    result = run(
        [
            variant(tmp_path, "fixed", k1=0.8, k2=0.3),
            toys.chain(tmp_path / "loose.yaml", parameters=loose),
        ],
        out=tmp_path / "out",
    )
    assert sorted(result.ranking["verdict"]) == ["best", "tied"]
    assert result.full_fit("loose") == pytest.approx({"k1": 0.8, "k2": 0.3}, rel=0.02)


def test_an_observable_held_out_whole_is_not_judged_against_its_own_mean(tmp_path):
    def gain(splitter):
        checks = run(variant(tmp_path, "true"), splitter).adequacy.set_index("check")
        return checks["value"]["gain over baseline"]

    assert gain(pv.ObservableSplit()) == 0
    assert gain(pv.StratifiedSplit()) > 50
