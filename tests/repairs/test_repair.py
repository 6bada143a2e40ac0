import libsbml
import numpy as np
import petab.v1 as petab
import pytest
import toys
from builder import sbml, write_problem

import petabval as pv
from petabval.problem import load_problem
from petabval.repairs import Network, Supermodel
from petabval.repairs.candidates import choose, generate
from petabval.repairs.edits import apply_edit, parse_edit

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
    result = pv.repair("jakstat/nominal", jobs=1, out=tmp_path)
    best = result.repairs.iloc[0]
    assert best[["edit", "reactants", "products"]].tolist() == ["add", "nuclear_dimer", "2 STAT5"]
    assert result.steps[0].chi2 == pytest.approx(294.9, abs=0.5)
    assert best["chi2"] < 48
    assert result.repairs["delta_bic"].is_monotonic_decreasing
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
    assert result.candidates["description"].tolist() == ["B -> A", "inhibit convert by B"]


def test_further_edits_follow_while_they_are_supported(tmp_path):
    path = chain_with(tmp_path, lambda t, a, b: np.array([0.3, 0]) + 0.25 * b * np.array([1, -1]))
    result = pv.repair(
        path, max_edits=3, candidates=["-> A", "B -> A", "-> B"], only_candidates=True, jobs=1
    )
    assert sorted(result.applied["description"]) == ["-> A", "B -> A"]
    assert len(result.run["repair"]["steps"]) == 3


@pytest.mark.parametrize(
    ("system", "text"),
    [
        ("jakstat", text)
        for text in (
            "nuclear_dimer -> 2 STAT5 by dimer",
            "inhibit nuclear_import by STAT5",
            "remove dimerisation",
        )
    ]
    + [("sir", "activate S_term1 by R")],
)
def test_the_workbench_simulates_an_edit_as_its_own_sbml_does(tmp_path, system, text):
    supermodel = Supermodel(
        load_problem("jakstat/nominal" if system == "jakstat" else epidemic(tmp_path))
    )
    edit, x = parse_edit(text, supermodel.network), supermodel.plain({})
    scales = supermodel.scales(x)
    y = supermodel.predictor.predict(supermodel.with_edit(x, edit, scales, 2.0)).y
    assert toys.at_nominal(
        apply_edit(supermodel.network, edit, 2 * supermodel.unit(edit, scales)).problem
    )[1].y == pytest.approx(y, abs=1e-6)
    assert np.abs(y - supermodel.predictor.predict(x).y).max() > 1e-3


def test_every_candidate_reads_back_and_gives_valid_sbml_with_its_annotations(tmp_path, no_compile):
    note = '<annotation><note xmlns="urn:test">kept</note></annotation>'
    annotated = toys.CHAIN.replace("<listOfCompartments>", note + "<listOfCompartments>")
    for source in (toys.chain(tmp_path / "p.yaml", annotated), "dream6/flawed", epidemic(tmp_path)):
        network = Network(load_problem(source))
        edits = list(generate(network))
        assert all(parse_edit(str(edit), network) == edit for edit in edits)
        removals = [edit for edit in edits if edit.kind == "remove" and edit.modifier]
        for edit in [*np.random.default_rng(0).choice(edits, 8), *removals[:4]]:
            edited = apply_edit(network, edit).problem
            assert not petab.lint_problem(edited.to_petab())
            assert libsbml.readSBMLFromString(edited.sbml).getModel().isSetAnnotation() == (
                note in network.problem.sbml
            )


def test_stoichiometry_follows_the_conservation_laws(no_compile):
    levels = {
        str(edit): level
        for edit, level in generate(Network(load_problem("jakstat/nominal"))).items()
    }
    assert levels["nuclear_dimer -> 2 STAT5"] < levels["nuclear_dimer -> STAT5"]


def test_a_removed_reaction_takes_its_parameter_with_it(tmp_path, no_compile):
    network = Network(load_problem(toys.chain(tmp_path / "p.yaml")))
    assert list(
        apply_edit(network, parse_edit("remove lose_B", network)).problem.design.parameters
    ) == ["k1", "k3"]
    assert {edit.kind for edit in choose(network, [], ["add", "inhibit"], only_given=False)[0]} == {
        "remove",
        "activate",
    }


@pytest.mark.parametrize(
    "text", ["A -> C", "remove nothing", "A => B", "A -> A", "import os", "4 A -> B"]
)
def test_a_bad_candidate_is_refused_before_any_compile(tmp_path, no_compile, text):
    with pytest.raises(pv.InputError, match="edit"):
        pv.repair(toys.chain(tmp_path / "p.yaml"), candidates=[text])
