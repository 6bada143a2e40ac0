"""The shortlisted edits as problems, and their refits in rounds that favour the leaders."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from petabval.fitting import Goal, Objective, Values, objective_for, prepare
from petabval.problem import Problem
from petabval.repairs.candidates import Candidates
from petabval.repairs.draft import Guess, Writer
from petabval.repairs.edits import Edit
from petabval.repairs.network import Network
from petabval.repairs.refits import Refit, Review, refit, review
from petabval.repairs.rules import REPAIR_RULES
from petabval.repairs.screening import Lead
from petabval.repairs.union import Union
from petabval.runtime import Context, Plan, Shared, out_of_time
from petabval.simulate import Accuracy, Simulator

_BRIEFLY = Goal(0.3, max_jacobians=6)
_FULLY = Goal(0.05, max_jacobians=40)
_CONTINUED = 12
_PROMISING = 5
_LENDERS = 2


@dataclass(eq=False)
class Trial:
    """A problem that is being fitted: the unedited one, or that with one edit."""

    simulator: Shared[Simulator]
    fit: Refit | None = None
    review: Review | None = None
    objective: Shared[Objective] = field(init=False)

    def __post_init__(self) -> None:
        self.objective = objective_for(self.simulator)

    def offer(self, fit: Refit | None) -> None:
        if fit is not None and (self.fit is None or fit.loglik > self.fit.loglik):
            self.fit, self.review = fit, None

    @cached_property
    def needs_patience(self) -> bool:
        """Whether its own first fit takes more solver steps than a search allows."""
        objective = self.objective.value
        x = objective.space.vector(self.best.values, objective.prior.centre)
        return objective.evaluate(x, Accuracy.SEARCH).value == np.inf

    @property
    def is_sound(self) -> bool:
        """Its fit has been reviewed, and leaves no misfit."""
        return self.review is not None and not self.review.worst.failed

    @property
    def best(self) -> Refit:
        assert self.fit is not None
        return self.fit


@dataclass(eq=False, kw_only=True)
class EditTrial(Trial):
    leads: list[Lead]
    writer: Writer  # of the problem that the user would get
    ids: dict[str, str]  # of its parameters in the problem that is fitted, by their short names
    price: float

    @property
    def edit(self) -> Edit:
        return self.leads[0].edit

    def start(self, values: Values, guess: Guess) -> Values:
        return values | {self.ids[name]: value for name, value in guess.items() if name in self.ids}

    @property
    def estimates(self) -> Guess:
        return {name: self.best.values.get(own, np.nan) for name, own in self.ids.items()}

    @property
    def written_ids(self) -> dict[str, str]:
        """From those in the problem that is fitted."""
        return {own: self.writer.parameters[name].id for name, own in self.ids.items()}

    def delta_bic(self, original: Refit) -> float:
        return original.bic - self.best.bic - self.edit.choices * float(np.log(len(original.y)))

    def evidence(self, original: Refit) -> float:
        added = max(len(self.best.values) - len(original.values), 0) + self.edit.choices
        surcharge = max(REPAIR_RULES.least_per_parameter - float(np.log(len(original.y))), 0)
        # Saving parameters is not mending, so the fit itself must improve too.
        gain = min(self.delta_bic(original), 2 * (self.best.loglik - original.loglik))
        return gain - self.price - added * surcharge


def prepare_trials(
    candidates: Candidates, leads: Sequence[Lead], context: Context
) -> list[EditTrial]:
    """Those that change the equations share one compile, and the others need none."""
    network, by_edit = candidates.network, dict[Edit, list[Lead]]()
    for lead in leads:
        by_edit.setdefault(lead.edit, []).append(lead)
    guesses = {edit: own[0].guesses[0] for edit, own in by_edit.items()}
    if changing := {edit: guess for edit, guess in guesses.items() if not edit.is_dull}:
        union = Union(network, changing)
        prepare([union.problem], context)
    trials = []
    for edit, own in by_edit.items():
        writer = edit.written(network, guesses[edit])
        if edit.is_dull:
            problem, parameters = writer.finish(), writer.parameters
        else:
            problem, parameters = union.with_edits(edit), union.parameters(edit)
            problem = _without_idle(problem, writer, own[0].starts[0]) if edit.can_idle else problem
        ids = {name: parameter.id for name, parameter in parameters.items()}
        simulator, price = Shared(Simulator, problem), candidates.price(edit)
        trials.append(EditTrial(simulator, leads=own, writer=writer, ids=ids, price=price))
    return trials


def _without_idle(problem: Problem, writer: Writer, values: Values) -> Problem:
    """With the parameters fixed that the written problem has no use for."""
    kept = writer.finish().design.parameters
    return problem.with_fixed({name: value for name, value in values.items() if name not in kept})


def rewritten(problem: Problem, trials: Sequence[EditTrial]) -> Problem | None:
    """With these edits alone. None if an edit acts on what only a missing one has made."""
    for trial in trials:
        network = Network(problem)
        if not trial.edit.ids(trial.writer.network) & trial.writer.network.ids <= network.ids:
            return None
        problem = trial.edit.written(network, trial.writer.guess).finish()
    return problem


def ranked(original: Trial, trials: Sequence[EditTrial]) -> list[EditTrial]:
    """Those that could be fitted, by falling evidence."""
    fitted = [trial for trial in trials if trial.fit is not None]
    return sorted(fitted, key=lambda trial: -trial.evidence(original.best))


def race(
    original: Trial,
    trials: Sequence[EditTrial],
    fresh: Sequence[EditTrial],
    others: Sequence[Values],
) -> Plan[None]:
    """A few steps for each of the `fresh` ones, and more for the leaders.

    Those that promised most also start from the `others`, in case the original's fit is degenerate.
    """
    new = [] if out_of_time() else list(fresh)
    starts = {t: [t.start(lead.starts[0], lead.guesses[0]) for lead in t.leads] for t in new}
    yield from _round(original, starts.items(), _BRIEFLY)
    # Several picks at once could paper over any misfit, so they count only where they leave none.
    joined = [t for t in new if t.fit is not None and t.edit.picks > 1]
    yield from reviews(joined)
    for trial in (t for t in joined if not t.is_sound):
        trial.fit = None
    # The new ones are in the order of the shortlist, which begins with the best fit's leads.
    promising = [t for t in new if t.fit is not None and not t.edit.is_dull][:_PROMISING]
    more = {t: [t.best.values] for t in ranked(original, trials)[:_CONTINUED] if t in new}
    for t in promising:
        more[t] = [t.best.values, *(t.start(values, t.leads[0].guesses[0]) for values in others)]
    yield from _round(original, more.items(), _FULLY)
    yield from reviews(ranked(original, trials)[:1])


def retry(original: Trial, trials: Sequence[EditTrial]) -> Plan[None]:
    """From their other guesses."""
    starts = {t: list(map(t.start, t.leads[0].starts, t.leads[0].guesses))[1:] for t in trials}
    yield from _round(original, starts.items(), _FULLY)


def lend(original: Trial, trials: Sequence[EditTrial]) -> Plan[None]:
    """A leader may have found a better basin, which its rivals and the original deserve too."""
    leaders = ranked(original, trials)[: _CONTINUED // 2]
    if lenders := [t.best.values for t in leaders[:_LENDERS] if t.evidence(original.best) > 0]:
        loans = [(t, [t.start(t.best.values | lenders[0], t.estimates)]) for t in leaders[1:]]
        to_original = (original, [original.best.values | own for own in lenders])
        yield from _round(original, [to_original, *loans], _FULLY)


def _round(original: Trial, starts: Iterable[tuple[Trial, list[Values]]], goal: Goal) -> Plan[None]:
    """Most starts that need many steps blow up, unless the original needs them too."""
    due = {trial: own for trial, own in starts if own}
    work = REPAIR_RULES.round_work / max(sum(map(len, due.values())), 1)
    goal = replace(goal, work=work, insists=original.needs_patience)
    tasks = [partial(refit, trial.objective, own, goal) for trial, own in due.items()]
    for trial, fit in zip(due, (yield tasks), strict=True):
        trial.offer(fit)


def reviews(trials: Sequence[Trial]) -> Plan[None]:
    tasks = {t: partial(review, t.objective, t.best.values) for t in trials if t.review is None}
    for trial, own in zip(tasks, (yield list(tasks.values())), strict=True):
        trial.review = own
