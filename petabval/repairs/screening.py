"""Cut thousands of candidates to a shortlist, without compiling or fitting any."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from petabval.fitting import Objective, Values
from petabval.repairs.candidates import Candidates
from petabval.repairs.draft import Guess
from petabval.repairs.edits import KINDS, Edit
from petabval.repairs.outside import FreeForm, free_forms
from petabval.repairs.rules import REPAIR_RULES
from petabval.repairs.screen import Promise, Screen
from petabval.runtime import Shared, out_of_time
from petabval.simulate import SimulationError

_KEPT = 20  # of each family, from a screening
# Edits to the equations, from the screenings at the best fit, at the nominal values, and at the
# fit of the first shortlist's leader.
_LEADERS = (9, 4, 9)
_DULL_LEADERS = 4
_ALIKE = 12
_SUBTLE = 7  # of each such kind, whatever they promise
_FAINT = 0.1  # as a share of the best gain of a change to the equations
_HOPELESS = -4.0  # expected evidence, where the model shows no misfit
_ALWAYS = 2  # dull edits, which need no compile


@dataclass(frozen=True)
class Screening:
    promises: dict[int, Promise]  # by the candidates' positions
    compensations: dict[int, list[dict[str, float]]]  # for each of their guesses
    free_forms: list[FreeForm]  # best first


@dataclass(frozen=True)
class Lead:
    edit: Edit
    guesses: list[Guess]
    starts: list[Values]  # of the model's own parameters, for each guess
    gain: float
    evidence: float  # that which a refit is expected to show


def screen_all(
    shared: Shared[Candidates], objective: Shared[Objective], values: Values, *, with_inputs: bool
) -> Screening | None:
    candidates, space = shared.value, objective.value.space
    try:
        x = space.vector(values, objective.value.prior.centre)
        screen = Screen(candidates.network, objective.value, x)
    except SimulationError:
        return None
    families: dict[str, dict[int, Promise]] = defaultdict(dict)
    for position, edit in enumerate(candidates.edits):
        if out_of_time() and edit not in candidates.given:
            break
        if (promise := edit.screen(screen)).guesses:
            families[candidates.family(edit)][position] = promise
    promises: dict[int, Promise] = {}
    for name, own in families.items():
        ranked = sorted(own.items(), key=lambda item: -item[1].gain)
        promises |= dict(ranked if name == "given" else ranked[:_KEPT])
    compensations = {
        position: [candidates.edits[position].compensation(screen, own) for own in promise.guesses]
        for position, promise in promises.items()
    }
    return Screening(promises, compensations, free_forms(screen) if with_inputs else [])


def leads_of(candidates: Candidates, screening: Screening, start: Values) -> list[Lead]:
    """Best first."""
    pairs = [(candidates.edits[i], promise) for i, promise in screening.promises.items()]
    for kind in KINDS.values():
        pairs += kind.joined([pair for pair in pairs if type(pair[0]) is kind])
    leads, per_parameter = [], np.log(len(candidates.problem.design.rows))
    factors = {candidates.edits[i]: own for i, own in screening.compensations.items()}
    for edit, promise in pairs:
        starts = [
            {name: value * own.get(name, 1) for name, value in start.items()}
            for own in factors.get(edit, [{}])
        ]
        cost = candidates.price(edit) + per_parameter * min(len(promise.guesses[0]), 2)
        leads.append(Lead(edit, promise.guesses, starts, promise.gain, promise.gain - cost))
    return sorted(leads, key=lambda lead: -lead.evidence)


def shortlist(
    candidates: Candidates, lists: Sequence[list[Lead]], tried: Set[Edit], *, misfits: bool
) -> list[Lead]:
    """The first list is from the best fit. An edit may be on it once for each list.

    A large flaw is far from linear, so where there is a misfit every family gets its chance.
    """
    chosen = [lead for lead in lists[0] if lead.edit in candidates.given]
    chosen += [lead for lead in lists[0] if lead.edit.is_dull][:_ALWAYS]
    for every, most in zip(lists, _LEADERS, strict=False):
        leads = [lead for lead in every if lead.edit not in tried]
        leads = [lead for lead in leads if misfits or lead.evidence > _HOPELESS]
        changing = [lead for lead in leads if not lead.edit.is_dull]
        least = _FAINT * max((lead.gain for lead in changing), default=0)
        families: dict[str, Lead] = {}
        for lead in (lead for lead in leads if lead.gain > least):
            families.setdefault(candidates.family(lead.edit), lead)
        dull = [lead for lead in leads if lead.edit.is_dull][: _DULL_LEADERS * (every is lists[0])]
        chosen += [*changing[:most], *dull, *families.values()]
    for kind in (own for own in KINDS.values() if own.is_subtle and misfits):
        edits = [lead.edit for lead in lists[0] if type(lead.edit) is kind][:_SUBTLE]
        chosen += [lead for every in lists for lead in every if lead.edit in edits]
    return list({id(lead): lead for lead in chosen if lead.edit not in tried}.values())


def look_alikes(leads: Sequence[Lead], tried: Set[Edit]) -> list[Lead]:
    """Of the leads at the fit of an edit that mends, those that might do as well as any tried.

    Without them, a tie would pass for a single answer.
    """
    best = max((lead.evidence for lead in leads if lead.edit in tried), default=0.0)
    least = max(best - REPAIR_RULES.same_evidence, 0)
    return [lead for lead in leads if lead.edit not in tried and lead.evidence > least][:_ALIKE]
