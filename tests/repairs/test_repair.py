import re

import numpy as np
import petab.v1 as petab
import pytest
import toys
from builder import sbml, write_problem

import petabval as pv

TIMES = np.array(toys.TIMES)
SIR = sbml(
    "sir",
    parameters={"S": 0.99, "I": 0.01, "R": 0, "beta": 0.5, "gamma": 0.1},
    rates={"S": "-beta * S * I", "I": "beta * S * I - gamma * I", "R": "gamma * I"},
)


def chain_with(tmp_path, extra, seed=0, log=False):
    """Data from the chain plus `extra(t, A, B)` in three doses, with the noise estimated."""
    rows = []
    for i, dose in enumerate((1, 2, 4)):
        a, b = toys.integrate(
            lambda t, x: np.array([-0.8 * x[0], 0.8 * x[0] - 0.3 * x[1]]) + extra(t, *x),
            [dose, 0],
            TIMES,
        )
        rows += toys.measured({"obs_A": a, "obs_B": b}, TIMES, 0.03, 3 * seed + i, f"d{i}", log)
    tables = toys.chain_tables(doses=(1, 2, 4))
    for row in tables["observables"]:
        row |= {"noiseFormula": "sd", "observableTransformation": "log" if log else "lin"}
    tables["parameters"].append(toys.rate("sd", 1))
    return toys.chain(tmp_path / "p.yaml", **tables | {"measurements": rows})


def epidemic(tmp_path):
    """Immunity wanes, which the model lacks."""
    days = np.arange(5, 150, 10)
    _, i, r = toys.integrate(
        lambda t, x: [
            0.02 * x[2] - 0.5 * x[0] * x[1],
            (0.5 * x[0] - 0.1) * x[1],
            0.1 * x[1] - 0.02 * x[2],
        ],
        [0.99, 0.01, 0],
        days,
    )
    return write_problem(
        tmp_path / "sir.yaml",
        SIR,
        conditions=[{"conditionId": "c"}],
        observables=[
            {"observableId": f"obs_{s}", "observableFormula": s, "noiseFormula": 0.01} for s in "IR"
        ],
        measurements=toys.measured({"obs_I": i, "obs_R": r}, days, 0.01),
        parameters=[toys.rate("beta", 0.4), toys.rate("gamma", 0.2)],
    )


def test_real_jakstat_data_name_the_return_from_the_nucleus(tmp_path):
    result = pv.repair("jakstat/nominal", max_edits=1, jobs=1, out=tmp_path)
    best = result.repairs.iloc[0]
    assert best[["edit", "reactants", "products"]].tolist() == ["add", "nuclear_dimer", "2 STAT5"]
    assert result.steps[0].chi2 == pytest.approx(294.9, abs=0.5)
    assert best["chi2"] < 48
    written = petab.Problem.from_yaml(tmp_path / "repaired/problem.yaml")
    assert not petab.lint_problem(written)
    assert written.model.sbml_model.getSpecies("STAT5").getName() == "cytoplasmic STAT5"
    problem, prediction = toys.at_nominal(tmp_path / "repaired/problem.yaml")
    assert (((problem.design.data - prediction.y) / prediction.sigma) ** 2).sum() == pytest.approx(
        best["chi2"], abs=0.01
    )


@pytest.mark.parametrize("log", [False, True])
def test_estimated_noise_does_not_swallow_a_missing_reaction(tmp_path, log):
    best = pv.repair(
        chain_with(tmp_path, lambda t, a, b: 0.2 * b * np.array([1, -1]), log=log), jobs=1
    ).repairs.iloc[0]
    assert (best["description"], best["constant"]) == ("B -> A", pytest.approx(0.2, rel=0.15))
    assert best["cv_gain"] > 10


def test_a_model_of_rate_rules_is_mended_in_its_terms(tmp_path):
    result = pv.repair(epidemic(tmp_path), jobs=1)
    assert (result.repairs["description"][0], result.repairs["constant"][0]) == (
        "R -> S",
        pytest.approx(0.02, rel=0.1),
    )
    assert result.problem.model.sbml_model.getNumReactions() == 0


def test_correct_models_are_left_alone(tmp_path):
    for seed in range(3):
        result = pv.repair(
            chain_with(tmp_path, lambda t, a, b: 0, seed), jobs=1, out=tmp_path / f"out{seed}"
        )
        assert result.problem is None
        assert len((tmp_path / f"out{seed}/repairs.tsv").read_text().splitlines()) == 1
        assert not (tmp_path / f"out{seed}/repaired").exists()


def test_an_outside_influence_is_not_forced_into_a_reaction(tmp_path):
    result = pv.repair(
        chain_with(tmp_path, lambda t, a, b: np.array([0, 1.5 * np.exp(-((t - 4) ** 2))])), jobs=1
    )
    assert result.repairs.empty
    assert "outside influence on B" in result.verdict()[0]


def test_candidates_can_be_given_and_forbidden(tmp_path):
    path = chain_with(tmp_path, lambda t, a, b: 0.2 * b * np.array([1, -1]))
    assert (
        "B -> A"
        not in pv.repair(path, forbid=["B -> A"], jobs=1).candidates["description"].tolist()
    )
    result = pv.repair(
        path, candidates=["B->A", "inhibit convert by B"], only_candidates=True, jobs=1
    )
    assert result.candidates.query("step == 1")["candidate"].tolist() == [
        "B -> A",
        "inhibit convert by B",
    ]
    result = pv.repair(path, candidates=["B -> A; back * B"], only_candidates=True, jobs=1)
    assert result.problem.parameter_df["nominalValue"]["back"] == pytest.approx(0.2, rel=0.15)


def test_further_edits_follow_while_they_are_supported(tmp_path):
    path = chain_with(tmp_path, lambda t, a, b: np.array([0.3, 0]) + 0.25 * b * np.array([1, -1]))
    result = pv.repair(path, candidates=["-> A", "B -> A", "-> B"], only_candidates=True, jobs=1)
    assert sorted(result.applied["description"]) == ["-> A", "B -> A"]
    assert result.applied["mends"].tolist() == [False, True]


@pytest.mark.parametrize(
    ("case", "edit", "target", "words"),
    [
        ("pk_mm", "saturate", "metabolism", r"Km = (9\d|10\d)"),
        ("pk_periph", "pool", "central", "hidden pool"),
        ("pk_transit", "delay", "absorption", "2 transit states"),
        ("pk_dose", "relabel", "d100", r"lab book.*\?.* (19|20)\d "),
        ("pk_outlier", "outlier", "d200", r"lab book: is parent in d200 at time 24"),
        ("pk_propnoise", "noise", "", "grows with the signal.*cannot tell apart"),
        ("sig_init", "initial", "mRNA", r"start at 0\.(49|50)"),
        ("sig_offset", "offset", "pSTAT", r"lab book.*background"),
        ("sig_hill", "hill", "binding", r"n = (2\.9|3)"),
        ("on_bound", "free", "k1", r"Widen the bounds of k1.* 0\.(79|80)"),
    ],
)
def test_an_everyday_mistake_is_named(shared, case, edit, target, words):
    result = pv.repair(shared / "cases/flaws" / case / "problem.yaml", jobs=1)
    assert result.applied[["edit", "target", "mends"]].to_numpy().tolist() == [[edit, target, True]]
    assert re.search(words, result.verdict()[0])
    assert "mends the model" in result.verdict()[0]


def test_a_tie_is_told_by_what_its_edits_share(shared):
    result = pv.repair(shared / "cases/flaws/sig_feedback/problem.yaml", jobs=1)
    tied = result.repairs.query("group == 1")["candidate"]
    assert sorted(tied) == ["mediate activate dephos by mRNA", "mediate inhibit phos by mRNA"]
    assert re.match("It seems that mRNA lowers pS.*cannot tell apart", result.verdict()[0])


def test_the_written_problem_is_the_one_that_was_fitted_and_confirmed(tmp_path):
    path = chain_with(tmp_path, lambda t, a, b: np.array([0, 0.3 * b - 0.3 * b / (1 + b)]))
    before = path.with_name("p_measurements.tsv").read_text()
    result = pv.repair(path, jobs=1, out=tmp_path / "out")
    assert result.repairs["candidate"][0] == "saturate lose_B in B"
    written = tmp_path / "out/repaired/problem.yaml"
    assert toys.at_nominal(written)[1].y == pytest.approx(result.fit["simulation"], abs=1e-5)
    scores = pv.cross_validate({"old": path, "new": written}, jobs=1).ranking.set_index("model")
    gain = scores["score"]["new"] - scores["score"]["old"]
    assert result.repairs["cv_gain"][0] == pytest.approx(gain, abs=1)
    assert path.with_name("p_measurements.tsv").read_text() == before
    # Without its kind, the nearest wrong edit is not said to mend it.
    result = pv.repair(path, candidates=["noise additive of obs_A"], only_candidates=True, jobs=1)
    assert result.applied["mends"].tolist() == [False]
    assert "helps, and something is still wrong: " in result.verdict()[0]


def test_an_edit_that_a_later_one_makes_needless_is_dropped(tmp_path):
    """Estimating the noise beats each of two flaws alone, and is idle once both are mended."""
    tables = toys.chain_tables(doses=(4, 5, 6))
    for row in tables["measurements"]:
        row["measurement"] += 1.0 if row["observableId"] == "obs_A" else 0.8
    candidates = ["noise additive", "offset obs_A", "offset obs_B"]
    path = toys.chain(tmp_path / "p.yaml", **tables)
    result = pv.repair(path, candidates=candidates, only_candidates=True, jobs=1)
    assert [step.dropped for step in result.steps] == ["noise additive", "", ""]
    assert sorted(result.applied["candidate"]) == candidates[1:]
    assert sorted(result.problem.x_free_ids) == ["k1", "k2", "offset_obs_A", "offset_obs_B"]
    assert result.applied["mends"].tolist() == [False, True]


def test_a_mutant_is_found_by_its_name(tmp_path):
    tables = toys.chain_tables(doses=(2, 4, 2, 4))
    names = {"d0": "wt_low", "d1": "wt_high", "d2": "ko_low", "d3": "ko_high"}
    mutant = toys.chain_tables(doses=(2, 4, 2, 4), truth={"k2": 0.6})["measurements"]
    tables["measurements"][24:] = mutant[24:]
    for row in tables["conditions"] + tables["measurements"]:
        key = "conditionId" if "conditionId" in row else "simulationConditionId"
        row[key] = names[row[key]]
    made = pv.repair(toys.chain(tmp_path / "p.yaml", **tables), jobs=1).applied
    assert made[["candidate", "mends"]].to_numpy().tolist() == [["vary k2 in wt", True]]


def test_two_slips_are_one_edit_and_lose_their_weight(tmp_path):
    tables = toys.chain_tables(doses=(2, 4, 8))
    for row in (3, 20):
        tables["measurements"][row]["measurement"] += 1.2
    result = pv.repair(toys.chain(tmp_path / "p.yaml", **tables), jobs=1, out=tmp_path / "out")
    (text,) = result.applied["description"]
    assert sorted(re.findall(r"in (\w+) at time (\d)", text)) == [("d0", "3"), ("d1", "2")]
    sigma = toys.at_nominal(tmp_path / "out/repaired/problem.yaml")[1].sigma
    assert np.flatnonzero(sigma > 1).tolist() == [3, 20]
