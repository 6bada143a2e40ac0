"""One step of a repair: from a problem to its supported edits, confirmed on held-out data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from petabval.errors import InputError
from petabval.fitting import Estimate, fit_all_data, objective_for, prepare
from petabval.hidden import InputSearch, search_inputs
from petabval.problem import Problem
from petabval.repairs.edits import Applied, Edit, apply_edit, side_text
from petabval.repairs.outcome import StepFacts
from petabval.repairs.outside import Clues, read_clues
from petabval.repairs.rules import REPAIR_RULES
from petabval.repairs.screening import Screen
from petabval.repairs.search import Refit, Shortlist, search_edits
from petabval.repairs.supermodel import Scales, Supermodel
from petabval.repairs.support import chi2, weigh
from petabval.runtime import Context, Shared
from petabval.simulate import Accuracy
from petabval.splits import Layout

_INPUT_SETS = 4  # that the search for free-form inputs fits at a time
_TEXTS = ["edit", "reactionId", "reactants", "products", "modifier", "rate"]
_NUMBERS = ["chi2", "delta_bic", "cv_gain", "constant"]
COLUMNS = dict.fromkeys(_TEXTS, "str") | dict.fromkeys(_NUMBERS, "float") | {"description": "str"}


@dataclass(frozen=True)
class Step:
    table: pd.DataFrame  # the shortlist, with `supported` and `group`
    repaired: Problem | None
    before: np.ndarray  # simulations
    after: np.ndarray
    facts: StepFacts


def repair_step(
    problem: Problem,
    levels: dict[Edit, int],
    given: Sequence[Edit],
    layout: Layout,
    context: Context,
    estimate: Estimate | None,
    inputs: InputSearch | str | None,
) -> Step:
    """`estimate` is the problem's fit, if that is known. So is `inputs` its search for free-form
    inputs, or the message of the error that stopped that."""
    shared = Shared(Supermodel, problem, max([2, *(len(edit.factors) for edit in given)]))
    supermodel = shared.value
    (unedited,) = prepare(
        [supermodel.as_problem(problem.name, supermodel.plain({}), supermodel.own)], context
    )
    with context.share() as whole:
        if estimate is None:
            with context.share(1 / 3):
                fit = fit_all_data(objective_for(unedited), context)
            estimate = Estimate.of(fit, unedited.value.space)
        inputs = inputs or _search_inputs(problem, estimate, context)
        clues = Clues({}, None) if isinstance(inputs, str) else read_clues(inputs)
        scales = supermodel.scales(supermodel.plain(estimate.values))
        points = _screening_points(supermodel, estimate.values)
        screens = [Shared(Screen, shared, x, scales) for x in points]
        with context.share(2 / 3) as screening:
            plan = search_edits(screens, levels, given, clues.suspects)
            shortlist = context.run("Screening and refitting edits", plan)
        # A search that was cut short may have missed the edit that matches the input.
        free_form = None if screening.was_cut_short else clues.single
        support = weigh(supermodel, shortlist, free_form, layout, context)
    original, supported, outside = shortlist.original, support.edits, support.outside
    others = [refit for refit in shortlist.refits if not any(refit is s for s in supported)]
    applied = [_apply(supermodel, refit, scales) for refit in supported + others]
    rows = [
        _row(supermodel, shortlist, refit, done, scales)
        | {"chi2": chi2(problem, original, refit.y), "cv_gain": support.gains.get(refit.edit)}
        for refit, done in zip(supported + others, applied, strict=True)
    ]
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    table = table.assign(
        group=_groups(table["delta_bic"].to_numpy()), supported=table.index < len(supported)
    )
    facts = StepFacts(
        chi2=chi2(problem, original, original.y),
        candidates=len(levels),
        threshold=shortlist.threshold,
        fit_converged=estimate.converged,
        estimates=estimate.values,
        at_bound=estimate.at_bound,
        cut_short=whole.was_cut_short or (not isinstance(inputs, str) and inputs.cut_short),
        inputs=list(clues.directions),
        inputs_untested=inputs if isinstance(inputs, str) else "",
        outside_state=outside.state if outside else None,
        outside_chi2=chi2(problem, original, outside.y) if outside else None,
    )
    if not supported:
        return Step(table, None, original.y, original.y, facts)
    estimates = supermodel.objective(supported[0].edit).free_values(supported[0].x)
    repaired = applied[0].problem
    repaired = repaired.with_nominal(
        {k: v for k, v in estimates.items() if k in repaired.design.parameters}
    )
    return Step(table, repaired, original.y, supported[0].y, facts)


def _screening_points(supermodel: Supermodel, values: dict[str, float]) -> list[np.ndarray]:
    """The best fit, and the nominal values if they lie elsewhere."""
    best = supermodel.plain(values)
    nominal = supermodel.objective(None).evaluate(supermodel.plain({}), Accuracy.FINE)
    is_far = (np.abs(nominal.x - best) > 0.3 * supermodel.simulator.space.decade(best)).any()
    return [best, nominal.x] if is_far and nominal.value < np.inf else [best]


def _search_inputs(problem: Problem, estimate: Estimate, context: Context) -> InputSearch | str:
    try:
        with context.share(1 / 2):
            return search_inputs(problem, None, None, context, estimate, _INPUT_SETS)
    except InputError as error:
        return str(error)


def _constant(supermodel: Supermodel, refit: Refit, scales: Scales) -> float:
    assert refit.edit is not None
    return (
        supermodel.strength(refit.x) * supermodel.unit(refit.edit, scales)
        if refit.edit.has_constant(supermodel.network)
        else np.nan
    )


def _apply(supermodel: Supermodel, refit: Refit, scales: Scales) -> Applied:
    assert refit.edit is not None
    return apply_edit(supermodel.network, refit.edit, _constant(supermodel, refit, scales))


def _row(
    supermodel: Supermodel, shortlist: Shortlist, refit: Refit, applied: Applied, scales: Scales
) -> dict[str, object]:
    edit = refit.edit
    assert edit is not None
    change = supermodel.network.processes[edit.process].change if edit.process else {}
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
        "delta_bic": shortlist.delta_bic(refit),
        "constant": _constant(supermodel, refit, scales),
        "description": str(edit),
    }


def _groups(delta_bic: np.ndarray) -> np.ndarray:
    """Number the edits that the data cannot tell from the first of their group."""
    leaders: list[float] = []
    groups = np.zeros(len(delta_bic), dtype=int)
    for index, value in enumerate(delta_bic):
        if all(abs(value - leader) > REPAIR_RULES.same_evidence for leader in leaders):
            leaders.append(value)
        groups[index] = 1 + next(
            i
            for i, leader in enumerate(leaders)
            if abs(value - leader) <= REPAIR_RULES.same_evidence
        )
    return groups
