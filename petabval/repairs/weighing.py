"""Which of the refitted edits are supported, and which of them the data cannot tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from petabval.fitting import FIT_RULES, Effort, Fit
from petabval.repairs.candidates import Candidates
from petabval.repairs.refits import Refit
from petabval.repairs.rules import REPAIR_RULES
from petabval.repairs.trials import EditTrial, Trial, reviews
from petabval.runtime import Context
from petabval.simulate import Space
from petabval.splits import Layout
from petabval.validation import Scoring, run_folds

_REVIEWED = 8  # of the first group


@dataclass(frozen=True)
class Weighing:
    groups: list[list[EditTrial]]  # of the supported edits, best first
    others: list[list[EditTrial]]
    gains: dict[EditTrial, float]  # in held-out score, of those that were cross-validated


def weigh(
    candidates: Candidates,
    original: Trial,
    ranked: Sequence[EditTrial],
    layout: Layout,
    context: Context,
) -> Weighing:
    """The first edit of the first group has been confirmed on held-out data."""
    sites = {trial.edit.site: trial for trial in reversed(ranked)}
    shown = [t for t in ranked if sites[t.edit.site] is t or t.edit in candidates.given]
    passed, gains = [t for t in shown if t.evidence(original.best) > 0], dict[EditTrial, float]()
    while passed:
        first = _grouped(candidates, passed, original.best)[0][:_REVIEWED]
        context.run("Checking the fits", reviews(first))
        leader = _grouped(candidates, passed, original.best)[0][0]
        gains[leader] = _held_out_gain(original, leader, layout, context)
        if _is_confirmed(original.best, leader.best, gains[leader], layout):
            break
        is_last = len(gains) == REPAIR_RULES.most_confirmed
        passed = [] if is_last else [trial for trial in passed if trial is not leader]
    rest = [trial for trial in shown if trial not in passed]
    groups, others = (_grouped(candidates, own, original.best) for own in (passed, rest))
    return Weighing(groups, others, gains)


def _grouped(
    candidates: Candidates, ranked: Sequence[EditTrial], original: Refit
) -> list[list[EditTrial]]:
    """Each group is those that are as good as the best of the rest."""
    rules, groups = REPAIR_RULES, []
    while ranked:
        evidence, delta_bic = ranked[0].evidence(original), ranked[0].delta_bic(original)
        group = [
            trial
            for trial in ranked
            if (behind := evidence - trial.evidence(original)) <= rules.far_fetched
            and min(behind, delta_bic - trial.delta_bic(original)) <= rules.same_evidence
        ]
        groups.append(_in_order(candidates, group, original))
        ranked = [trial for trial in ranked if trial not in group]
    return groups


def _in_order(candidates: Candidates, group: list[EditTrial], original: Refit) -> list[EditTrial]:
    """The plausible first, then those that leave no misfit, then the plainer of two forms.

    Edits can be exactly equivalent, and then the one that keeps the modeller's values leads.
    """
    names, space = {str(trial.edit) for trial in group}, Space(candidates.problem.design.estimated)

    def demerits(trial: EditTrial) -> tuple[bool, bool, bool, float]:
        is_needless = not names.isdisjoint(trial.edit.limits(candidates.network))
        decades = np.abs(space.vector(trial.best.values, space.nominal) - space.nominal)
        departure = np.nansum(np.minimum(decades / space.decade(space.nominal), 1))
        merit = trial.evidence(original) - REPAIR_RULES.departure * float(departure)
        return not candidates.is_plausible(trial.edit), not trial.is_sound, is_needless, -merit

    return sorted(group, key=demerits)


def _held_out_gain(original: Trial, edited: Trial, layout: Layout, context: Context) -> float:
    """The folds start from the nominal values and their own guesses, not from the full fits."""
    pair = (original, edited)
    starts, work = context.starts or REPAIR_RULES.fold_starts, REPAIR_RULES.fold_start_work
    effort = Effort(starts, FIT_RULES.fold_work, start_work=work)
    fits = [Fit.at(own.objective.value.space, own.best.values, own.best.loglik) for own in pair]
    simulators = [own.simulator for own in pair]
    outcomes = run_folds(simulators, layout.folds, context, effort, fits)
    scoring = Scoring([own.value.problem for own in simulators], layout.folds, outcomes)
    before, after = scoring.scores.sum(axis=1) / scoring.n_repeats
    return float(after - before)


def _is_confirmed(original: Refit, edited: Refit, gain: float, layout: Layout) -> bool:
    needed = REPAIR_RULES.confirming_gain
    can_show = np.sum((edited.logliks - original.logliks)[layout.tested]) >= 2 * needed
    return gain > (needed if can_show else -needed)
