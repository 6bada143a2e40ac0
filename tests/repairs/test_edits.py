"""Each kind of edit: how it is named, written, screened and simulated."""

from dataclasses import replace

import libsbml
import numpy as np
import petab.v1 as petab
import pytest
import toys
from builder import parameter, sbml, write_problem

import petabval as pv
from petabval.fitting import Objective
from petabval.problem import load_problem
from petabval.repairs import KINDS, EditOptions, Network, Union, parse_edit
from petabval.repairs.candidates import Candidates
from petabval.repairs.screen import Screen
from petabval.simulate import Simulator

TIMES = np.array(toys.TIMES)
# With k1 = 0.8 and k2 = 0.3, the derivatives of A, B and any new states.
EQUATIONS = {
    "B -> 2 A by dose": (
        {"k": 0.1},
        lambda d, a, b: [0.2 * d * b - 0.8 * a, 0.8 * a - (0.3 + 0.1 * d) * b],
    ),
    "remove lose_B": ({}, lambda d, a, b: [-0.8 * a, 0.8 * a]),
    "activate lose_B by A": ({"k": 2}, lambda d, a, b: [-0.8 * a, 0.8 * a - 0.3 * b * (1 + 2 * a)]),
    "inhibit lose_B by dose": (
        {"k": 2},
        lambda d, a, b: [-0.8 * a, 0.8 * a - 0.3 * b / (1 + 2 * d)],
    ),
    "saturate lose_B in B": (
        {"Km": 0.5},
        lambda d, a, b: [-0.8 * a, 0.8 * a - 0.15 * b / (0.5 + b)],
    ),
    "hill lose_B in B": (
        {"K": 1, "n": 3},
        lambda d, a, b: [-0.8 * a, 0.8 * a - 0.6 * b**3 / (1 + b**3)],
    ),
    "delay convert by 2": (
        {"delay": 1},
        lambda d, a, b, u, v: [-0.8 * a, 2 * v - 0.3 * b, 0.8 * a - 2 * u, 2 * u - 2 * v],
    ),
    "pool B": (
        {"k_out": 1, "k_back": 0.5},
        lambda d, a, b, u: [-0.8 * a, 0.8 * a - 1.3 * b + 0.5 * u, b - 0.5 * u],
    ),
    "mediate inhibit lose_B by A": (
        {"k": 3, "turnover": 0.5},
        lambda d, a, b, u: [-0.8 * a, 0.8 * a - 0.3 * b / (1 + 3 * u), 0.5 * (a - u)],
    ),
    "A -> U; cell * on * A^2 and lose_B: cell * U * B": (
        {"on": 0.2},
        lambda d, a, b, u: [-0.8 * a - 0.2 * a**2, 0.8 * a - u * b, 0.2 * a**2],
    ),
}


def in_a_volume(tmp_path):
    """The chain in a compartment of size 3, where amounts and concentrations differ."""
    reactions = {"convert": ("A -> B", "cell * k1 * A"), "lose_B": ("B ->", "cell * k2 * B")}
    values = {"dose": 1, "k1": 0.8, "k2": 0.3}
    model = sbml(
        "m", species={"A": "dose", "B": 0}, parameters=values, reactions=reactions, volume=3
    )
    rows = [toys.rate("k1", 0.8), toys.rate("k2", 0.3)]
    return Network(
        load_problem(toys.chain(tmp_path / "p.yaml", model, doses=(1, 2), parameters=rows))
    )


def solved(rates):
    size = rates.__code__.co_argcount - 1
    return np.ravel(
        [
            toys.integrate(lambda t, x, d=d: rates(d, *x), [d] + [0] * (size - 1), TIMES)[:2]
            for d in (1, 2)
        ]
    )


def screen_at_nominal(network):
    objective = Objective(Simulator(network.problem))
    return Screen(network, objective, objective.space.nominal)


@pytest.mark.parametrize("text", EQUATIONS)
def test_an_edit_is_the_same_equations_when_written_and_in_the_union(tmp_path, text):
    libroadrunner, network = pytest.importorskip("roadrunner"), in_a_volume(tmp_path)
    guesses = {parse_edit(k, network): guess for k, (guess, _) in EQUATIONS.items()}
    edit, expected = parse_edit(text, network), solved(EQUATIONS[text][1])
    gated = Union(network, guesses).with_edits(edit)
    assert toys.at_nominal(gated)[1].y == pytest.approx(expected, abs=1e-5)
    written = edit.written(network, guesses[edit]).finish()
    assert not petab.lint_problem(written.to_petab())
    runner = libroadrunner.RoadRunner(written.sbml)
    course = runner.simulate(times=[0, *TIMES], selections=["[A]", "[B]"])[1:]
    assert np.ravel(course.T) == pytest.approx(expected[:12], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "guess"),
    [
        ("B -> A", {"k": 1e-4}),
        ("saturate convert in A", {"Km": 1e4}),
        ("pool A", {"k_out": 1e-4, "k_back": 0.5}),
        ("mediate activate convert by B", {"k": 1e-4, "turnover": 0.5}),
        ("delay convert by 3", {"delay": 0.01}),
    ],
)
def test_screening_foresees_what_a_small_edit_does(tmp_path, text, guess):
    network = in_a_volume(tmp_path)
    small = {
        "B -> A": {"k": 1},
        "saturate convert in A": {"Km": 1},
        "delay convert by 3": {"delay": 1},
    }
    small |= {
        "pool A": {"k_out": 1, "k_back": 1},
        "mediate activate convert by B": {"k": 1, "turnover": 1},
    }
    union = Union(network, {parse_edit(k, network): own for k, own in small.items()})
    edit, screen = parse_edit(text, network), screen_at_nominal(network)
    values = {union.parameters(edit)[name].id: value for name, value in guess.items()}
    change = toys.at_nominal(union.with_edits(edit).with_fixed(values))[1].y - screen.y
    assert edit.response(screen, guess) == pytest.approx(change, abs=0.02 * np.abs(change).max())


def test_responses_pass_through_a_preequilibration_and_a_reset(tmp_path):
    """B settles at w / k2 under a source w. A is set anew, so what it had gained is lost."""
    tables = toys.chain_tables(doses=(1,))
    tables["conditions"] = [{"conditionId": "d0", "A": 1}, {"conditionId": "rest"}]
    for row in tables["measurements"]:
        row["preequilibrationConditionId"] = "rest"
    responses = screen_at_nominal(
        Network(load_problem(toys.chain(tmp_path / "p.yaml", **tables)))
    ).responses
    before = 1.0 * ~responses.is_measured
    expected = np.concatenate([0 * TIMES, np.exp(-0.3 * TIMES) / 0.3])
    assert responses.response({"A": before}) == pytest.approx(expected, abs=1e-3)
    assert responses.response({"B": 1 + 0 * before})[6:] == pytest.approx(1 / 0.3, rel=1e-3)


def as_format_2(problem, tmp_path):
    from petab.v2.petab1to2 import petab1to2

    return load_problem(petab1to2(problem.write(tmp_path / "v1")))


def as_level_2_1(problem):
    """It has no initial assignments, so the conditions set A itself."""
    document = libsbml.readSBMLFromString(problem.sbml)
    document.getModel().removeInitialAssignment("A")
    assert document.setLevelAndVersion(2, 1, False)
    conditions = problem.tables["condition"].rename(columns={"dose": "A"})
    return replace(problem, sbml=libsbml.writeSBMLToString(document)).with_tables(
        condition=conditions
    )


def epidemic(tmp_path):
    model = sbml(
        "sir",
        parameters={"S": 0.99, "I": 0.01, "R": 0, "beta": 0.5, "gamma": 0.1},
        rates={"S": "-beta * S * I", "I": "beta * S * I - gamma * I", "R": "gamma * I"},
    )
    days = np.arange(5, 150, 10)
    return load_problem(
        write_problem(
            tmp_path / "sir.yaml",
            model,
            conditions=[{"conditionId": "c"}],
            observables=[{"observableId": "obs", "observableFormula": "I", "noiseFormula": 0.01}],
            measurements=toys.measured({"obs": np.ones(len(days))}, days, 0.01),
            parameters=[toys.rate("beta", 0.4), parameter("gamma", 0.1)],
        )
    )


@pytest.mark.parametrize("source", ["chain", "format 2", "rate rules", "level 2.1"])
def test_every_kind_reads_back_and_gives_valid_petab_with_its_annotations(tmp_path, source):
    note = '<annotation><note xmlns="urn:test">kept</note></annotation>'
    problem = epidemic(tmp_path) if source == "rate rules" else in_a_volume(tmp_path).problem
    problem = problem.with_fixed({"k2": 0.3}) if source != "rate rules" else problem
    problem = replace(
        problem, sbml=problem.sbml.replace("<listOfCompartments>", note + "<listOfCompartments>")
    )
    problem = as_format_2(problem, tmp_path) if source == "format 2" else problem
    problem = as_level_2_1(problem) if source == "level 2.1" else problem
    network, rng, kinds = Network(problem), np.random.default_rng(0), set()
    screen = screen_at_nominal(network)
    for kind in KINDS.values():
        edits = [edit for edit in kind.propose(network) if edit.screen(screen).guesses]
        for edit in rng.permutation(edits)[:2]:
            assert parse_edit(str(edit), network) == edit
            writer = edit.written(network, edit.screen(screen).guesses[0])
            written = load_problem(writer.finish().write(tmp_path / "out"))  # which lints it
            assert libsbml.readSBMLFromString(written.sbml).getModel().isSetAnnotation()
            assert written.digest != problem.digest
            assert edit.advise(network, dict.fromkeys(writer.parameters, "1"))[-1] in ".?"
            kinds.add(edit.kind)
    assert KINDS.keys() - kinds == ({"relabel", "vary"} if source == "rate rules" else set())


def proposed(problem, **options):
    return {str(e): e for e in Candidates(problem, EditOptions(**options).checked(problem)).edits}


def test_what_keeps_the_totals_is_plausible_and_what_is_there_is_not_added(no_compile):
    problem = load_problem("jakstat/nominal")
    edits, network = proposed(problem), Network(problem)
    assert edits["nuclear_dimer -> 2 STAT5"].is_plausible(network)
    assert not edits["nuclear_dimer -> STAT5"].is_plausible(network)
    assert "dimer -> nuclear_dimer" not in edits


def test_a_removed_reaction_takes_its_parameter_with_it(tmp_path, no_compile):
    network = Network(load_problem(toys.chain(tmp_path / "p.yaml")))
    written = parse_edit("remove lose_B", network).written(network, {}).finish()
    assert list(written.design.parameters) == ["k1", "k3"]


@pytest.mark.parametrize("word", [*KINDS, "lose_B", "obs_A", "d1", "k2", "B"])
def test_any_kind_and_any_id_can_be_forbidden(tmp_path, no_compile, word):
    problem = load_problem(toys.chain(tmp_path / "p.yaml", doses=(1, 2, 3)))
    every, left = proposed(problem), proposed(problem, forbid=[word])
    gone = [every[text] for text in every.keys() - left.keys()]
    assert gone
    assert not [edit for edit in left.values() if word in (edit.kind, edit.target)]
    assert word not in KINDS or {edit.kind for edit in gone} == {word}


def test_a_forbidden_edit_stays_forbidden(tmp_path, no_compile):
    for problem, made, banned in (
        (load_problem("dream6/flawed"), "remove p3 from transcription5", "remove transcription5"),
        (epidemic(tmp_path), "remove S_term1", "remove I_term2"),
    ):
        network, options = Network(problem), EditOptions(forbid=[banned]).checked(problem)
        edit, change = parse_edit(made, network), network.processes[banned.split()[1]].change
        later = edit.written(network, {"level": 1}).finish()
        candidates = Candidates(later, options.after(edit, network, Network(later)))
        (same,) = [k for k, own in candidates.network.processes.items() if own.change == change]
        assert f"remove {same}" not in map(str, candidates.edits)
        assert f"remove {same}" in proposed(later)


@pytest.mark.parametrize(
    "text",
    [
        "A -> C",
        "remove nothing",
        "A => B",
        "A -> A",
        "import os",
        "4 A -> B",
        "pool C",
        "A -> k1; A",
        "A -> C; k *",
        "nothing: A",
        "A -> C; __import__('os')",
    ],
)
def test_a_bad_candidate_is_refused_before_any_compile(tmp_path, no_compile, text):
    with pytest.raises(pv.InputError, match="edit"):
        pv.repair(toys.chain(tmp_path / "p.yaml"), candidates=[text])
