"""One step of a repair: from a fitted problem to its supported edits."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from petabval.fitting import Goal, Values, prepare
from petabval.problem import Problem
from petabval.repairs.candidates import Candidates
from petabval.repairs.outside import FreeForm
from petabval.repairs.refits import refit
from petabval.repairs.screening import Lead, leads_of, look_alikes, screen_all, shortlist
from petabval.repairs.trials import (
    EditTrial,
    Trial,
    lend,
    prepare_trials,
    race,
    ranked,
    retry,
    reviews,
)
from petabval.repairs.weighing import Weighing, weigh
from petabval.runtime import Context, Shared, out_of_time
from petabval.simulate import SimulationError
from petabval.splits import Layout

_REFITTING = "Refitting edits"
_RETRIED = 6  # leaders, beside the best of each kind


@dataclass(frozen=True)
class Step:
    candidates: Candidates
    original: Trial
    weighing: Weighing
    free_forms: list[FreeForm]
    cut_short: bool

    @property
    def leader(self) -> EditTrial | None:
        return self.weighing.groups[0][0] if self.weighing.groups else None


def repair_step(candidates: Candidates, values: Values, layout: Layout, context: Context) -> Step:
    """`values` are those of the problem's best fit."""
    original = fitted(candidates.problem, values, context)
    with context.share() as whole:
        with context.share(2 / 3):
            trials, free_forms = _search(candidates, original, context)
        weighing = weigh(candidates, original, ranked(original, trials), layout, context)
        context.run("Checking the fits", reviews([original]))
    return Step(candidates, original, weighing, free_forms, whole.was_cut_short)


def _search(
    candidates: Candidates, original: Trial, context: Context
) -> tuple[list[EditTrial], list[FreeForm]]:
    """One shortlist, and a second from the fit of the first one's leader."""
    trials, misfits = list[EditTrial](), not original.is_sound

    def try_leads(leads: list[Lead]) -> list[EditTrial]:
        trials.extend(fresh := prepare_trials(candidates, [] if out_of_time() else leads, context))
        context.run(_REFITTING, race(original, trials, fresh, points[1:]))
        return ranked(original, trials)

    # The fit of a wrong model can be degenerate, so the nominal values are screened too.
    points = [original.best.values, *(_nominal_if_elsewhere(original) if misfits else [])]
    (leads, *lists), free_forms = _screened(candidates, original, points, context, with_inputs=True)
    if not free_forms:
        raise SimulationError("it cannot be linearised there")
    misfits = misfits or any(lead.evidence > 0 for lead in leads)
    lists = [leads, *(lists or [[]])]
    leaders = try_leads(shortlist(candidates, lists, set(), misfits=misfits))
    again = [trial for trial in trials if trial.edit in candidates.given]
    if misfits and leaders and (not leaders[0].is_sound or leaders[0].evidence(original.best) > 0):
        # Even a wrong edit brings the other parameters nearer to the truth.
        nearer = {k: leaders[0].best.values.get(k, v) for k, v in original.best.values.items()}
        lists += _screened(candidates, original, [nearer], context)[0]
        tried = {trial.edit for trial in trials}
        if leaders[0].is_sound:
            leaders = try_leads(look_alikes(lists[-1], tried))
        else:
            leaders = try_leads(shortlist(candidates, lists, tried, misfits=True))
        if not leaders[0].is_sound:
            kinds = {trial.edit.kind: trial for trial in reversed(leaders)}
            again += [*leaders[:_RETRIED], *kinds.values()]
    context.run(_REFITTING, retry(original, again))
    context.run(_REFITTING, lend(original, trials))
    return trials, free_forms


def _screened(
    candidates: Candidates,
    trial: Trial,
    points: list[Values],
    context: Context,
    *,
    with_inputs: bool = False,
) -> tuple[list[list[Lead]], list[FreeForm]]:
    """The leads from each point, and the free-form inputs at the first if they are wanted."""
    shared = Shared(Candidates, candidates.problem, candidates.options)
    tasks = [
        partial(screen_all, shared, trial.objective, own, with_inputs=with_inputs and not i)
        for i, own in enumerate(points)
    ]
    found = context.map("Screening edits", tasks)
    lists = [
        leads_of(candidates, own, at) if own else [] for own, at in zip(found, points, strict=True)
    ]
    return lists, found[0].free_forms if found[0] else []


def fitted(problem: Problem, values: Values, context: Context) -> Trial:
    """By a local fit from these values, and reviewed."""
    trial = Trial(prepare([problem], context)[0])
    task = partial(refit, trial.objective, [values], Goal(begin_roughly=False))
    trial.offer(*context.map(_REFITTING, [task]))
    if trial.fit is None:
        raise SimulationError("the fitted model cannot be simulated")
    context.run("Checking the fits", reviews([trial]))
    return trial


def _nominal_if_elsewhere(original: Trial) -> list[Values]:
    objective, best = original.objective.value, original.best.values
    space = objective.space
    x = space.vector(best, objective.prior.centre)
    nominal = np.where(np.isnan(space.nominal), x, space.nominal)
    is_far = (np.abs(nominal - x) > 0.5 * space.decade(x))[objective.predictor.dynamic].any()
    return [objective.free_values(nominal)] if is_far else []


def may_go_on(step: Step, context: Context) -> bool:
    """Whether a further edit could be supported. For a changed model, that would take a compile."""
    leader, candidates = step.leader, step.candidates
    assert leader is not None
    if leader.edit.is_dull or not leader.is_sound:
        return True
    lists, _ = _screened(candidates, leader, [leader.best.values], context)
    return any(lead.evidence > 0 for leads in lists for lead in leads)
