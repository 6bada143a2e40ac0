"""One step of a repair: from a problem to its supported edits, confirmed on held-out data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from petabval.errors import InputError
from petabval.fitting import Search, fit_as_it_is, objective_for, prepare
from petabval.hidden.analysis import plan_inputs
from petabval.hidden.modes import find_modes
from petabval.hidden.setup import set_up
from petabval.parallel import Runner, Shared
from petabval.problem import Problem
from petabval.repairs.edits import Applied, Edit, apply_edit, side_text
from petabval.repairs.outside import Clues, is_outside, read_clues
from petabval.repairs.screening import Screen
from petabval.repairs.search import Findings, Refit, search_edits
from petabval.repairs.workbench import Scales, Workbench
from petabval.simulate import Accuracy, SimulationError
from petabval.splits import Layout
from petabval.validation.folds import run_folds
from petabval.validation.scoring import Scoring

_ALWAYS_CONFIRMED = 3  # edits that go on to cross-validation, with any that tie with the first
_MOST_CONFIRMED = 6
_CONFIRMING_STARTS = 4
SAME_EVIDENCE = 6.0  # edits this close in BIC cannot be told apart
_TEXTS = ["edit", "reactionId", "reactants", "products", "modifier", "rate"]
_NUMBERS = ["chi2", "delta_bic", "cv_gain", "constant"]
COLUMNS = dict.fromkeys(_TEXTS, "str") | dict.fromkeys(_NUMBERS, "float") | {"description": "str"}


@dataclass(frozen=True)
class Step:
    table: pd.DataFrame  # the shortlist, with `supported` and `group`
    repaired: Problem | None
    before: np.ndarray  # simulations
    after: np.ndarray
    facts: dict[str, object]


def repair_step(
    problem: Problem,
    levels: dict[Edit, int],
    given: Sequence[Edit],
    layout: Layout,
    search: Search,
    seed: int,
    runner: Runner,
) -> Step:
    shared = Shared(Workbench, problem, max([2, *(len(edit.factors) for edit in given)]))
    bench = shared.value
    (unedited,) = prepare([bench.as_problem(problem.name, bench.plain({}), bench.own)], runner)
    objective = objective_for(unedited)
    fit = fit_as_it_is(objective, search, seed, runner, None)
    values = objective.value.free_values(fit.best.x)
    with runner.share(1 / 3):
        clues, untested = _clues(problem, values, search, seed, runner)
    scales = bench.scales(bench.plain(values))
    screens = [Shared(Screen, shared, x, scales) for x in _screening_points(bench, values)]
    with runner.share(2 / 3):
        plan = search_edits(screens, levels, given, clues.suspects, runner.deadline)
        findings = runner.run("Screening and refitting edits", plan)
        cut_short = runner.out_of_time
    original, noise, data = findings.original, problem.design.noise, problem.design.data

    def chi2(y: np.ndarray) -> float:
        return float((noise.residuals(data, y, original.sigma) ** 2).sum())

    contenders = [
        refit
        for rank, refit in enumerate(findings.contenders()[:_MOST_CONFIRMED])
        if rank < _ALWAYS_CONFIRMED or refit.bic < findings.contenders()[0].bic + SAME_EVIDENCE
    ]
    leader = (contenders or [original])[0]
    outside = clues.single and not cut_short and is_outside(clues.single, findings, leader, chi2)
    gains = {} if outside else _confirm(bench, original, contenders, layout, search, seed, runner)
    supported = [refit for refit in contenders if gains.get(refit.edit, 0) > 0]
    supported.sort(key=lambda refit: refit.bic)
    listed = supported + [
        refit for refit in findings.refits if not any(refit is other for other in supported)
    ]
    applied = [_apply(bench, refit, scales) for refit in listed]
    rows = [
        _row(bench, findings, refit, done, scales)
        | {"chi2": chi2(refit.y), "cv_gain": gains.get(refit.edit)}
        for refit, done in zip(listed, applied, strict=True)
    ]
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    table = table.assign(
        group=_groups(table["delta_bic"].to_numpy()), supported=table.index < len(supported)
    )
    facts: dict[str, object] = {
        "chi2": chi2(original.y),
        "candidates": len(levels),
        "threshold": findings.threshold,
        "fit_converged": fit.converged,
        "cut_short": cut_short,
        "inputs": list(clues.directions),
        "inputs_untested": untested,
        "outside": None,
    }
    if outside and clues.single:
        facts["outside"] = {"state": clues.single.state, "chi2": chi2(clues.single.y)}
    if not supported:
        return Step(table, None, original.y, original.y, facts)
    estimates = bench.objective(supported[0].edit).free_values(supported[0].x)
    repaired = applied[0].problem
    repaired = repaired.with_nominal(
        {k: v for k, v in estimates.items() if k in repaired.design.parameters}
    )
    return Step(table, repaired, original.y, supported[0].y, facts)


def _screening_points(bench: Workbench, values: dict[str, float]) -> list[np.ndarray]:
    """The best fit, and the nominal values if they lie elsewhere."""
    best = bench.plain(values)
    nominal = bench.objective(None).evaluate(bench.plain({}), Accuracy.FINE)
    is_far = (np.abs(nominal.x - best) > 0.3 * bench.simulator.space.decade(best)).any()
    return [best, nominal.x] if is_far and nominal.value < np.inf else [best]


def _clues(
    problem: Problem, values: dict[str, float], search: Search, seed: int, runner: Runner
) -> tuple[Clues, str]:
    """What free-form inputs say, or why there can be none."""
    try:
        setup = set_up(
            problem, *plan_inputs(problem, None, None), search, seed, runner, known=values
        )
        modes = runner.run(
            "Searching for inputs", find_modes(setup.model, setup.starts, 4, runner.deadline)
        )
        return read_clues(setup.model.value, modes), ""
    except (InputError, SimulationError) as error:
        return Clues({}, None), str(error)


def _confirm(
    bench: Workbench,
    original: Refit,
    contenders: list[Refit],
    layout: Layout,
    search: Search,
    seed: int,
    runner: Runner,
) -> dict[Edit | None, float]:
    """Each edit's gain in held-out log-likelihood. Every model may start from its own full fit."""
    if not contenders:
        return {}
    problems = [
        bench.as_problem(f"model{i}", r.x, r.free) for i, r in enumerate([original, *contenders])
    ]
    brief = replace(search, starts=search.starts or _CONFIRMING_STARTS)
    outcomes = run_folds(prepare(problems, runner), layout.folds, brief, seed, runner)
    scoring, gains = Scoring(problems, layout.folds, outcomes), {}
    for model, refit in enumerate(contenders, 1):
        # A prediction that rests on an undetermined parameter tests neither model.
        tested = ~(scoring.held_out(0, "undetermined") | scoring.held_out(model, "undetermined"))
        gain = (scoring.scores[model] - scoring.scores[0])[tested if tested.any() else ...]
        gains[refit.edit] = float(gain.sum() / scoring.n_repeats)
    return gains


def _constant(bench: Workbench, refit: Refit, scales: Scales) -> float:
    assert refit.edit is not None
    return (
        bench.strength(refit.x) * bench.unit(refit.edit, scales)
        if refit.edit.has_constant(bench.network)
        else np.nan
    )


def _apply(bench: Workbench, refit: Refit, scales: Scales) -> Applied:
    assert refit.edit is not None
    return apply_edit(bench.network, refit.edit, _constant(bench, refit, scales))


def _row(
    bench: Workbench, findings: Findings, refit: Refit, applied: Applied, scales: Scales
) -> dict[str, object]:
    edit = refit.edit
    assert edit is not None
    change = bench.network.processes[edit.process].change if edit.process else {}
    reactants = edit.reactants or tuple(
        (state, -amount) for state, amount in change.items() if amount < 0
    )
    products = edit.products or tuple(
        (state, amount) for state, amount in change.items() if amount > 0
    )
    return {
        "edit": edit.kind,
        "reactionId": applied.reaction_id,
        "reactants": side_text(reactants),
        "products": side_text(products),
        "modifier": edit.modifier,
        "rate": applied.rate,
        "delta_bic": findings.delta_bic(refit),
        "constant": _constant(bench, refit, scales),
        "description": str(edit),
    }


def _groups(delta_bic: np.ndarray) -> np.ndarray:
    """Number the edits that the data cannot tell from the first of their group."""
    leaders: list[float] = []
    groups = np.zeros(len(delta_bic), dtype=int)
    for index, value in enumerate(delta_bic):
        if all(abs(value - leader) > SAME_EVIDENCE for leader in leaders):
            leaders.append(value)
        groups[index] = 1 + next(
            i for i, leader in enumerate(leaders) if abs(value - leader) <= SAME_EVIDENCE
        )
    return groups
