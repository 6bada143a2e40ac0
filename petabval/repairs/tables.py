"""From the steps of a repair to its tables and facts."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from petabval.fitting import Estimate, Values
from petabval.problem import Problem
from petabval.repairs.outcome import Repairs, StepFacts, judge_repairs
from petabval.repairs.refits import Refit
from petabval.repairs.rules import REPAIR_RULES
from petabval.repairs.step import Step
from petabval.repairs.trials import EditTrial, Trial, rewritten
from petabval.validation import Check

_TEXTS = ["edit", "reactionId", "reactants", "products", "modifier", "rate"]
_NUMBERS = ["chi2", "delta_bic", "cv_gain", "constant"]
COLUMNS = (
    dict.fromkeys(_TEXTS, "str")
    | dict.fromkeys(_NUMBERS, "float")
    | {"description": "str", "group": "int", "supported": "bool", "step": "int", "target": "str"}
    | {"mends": "bool", "evidence": "float", "candidate": "str", "advice": "str"}
)


@dataclass(frozen=True)
class Course:
    steps: list[Step]
    made: list[EditTrial]  # the edits that stand
    problem: Problem  # written with them
    final: Trial  # its fit

    @property
    def _written_ids(self) -> dict[str, str]:
        return self.final.written_ids if isinstance(self.final, EditTrial) else {}

    @property
    def values(self) -> Values:
        return {self._written_ids.get(k, k): value for k, value in self.final.best.values.items()}

    @property
    def texts(self) -> dict[str, str]:
        return {self._written_ids.get(k, k): text for k, text in _texts(self.final).items()}

    @property
    def is_outside(self) -> bool:
        first = self.steps[0]
        gain = first.original.best.bic - self.final.best.bic
        # A search that was cut short or confined may have missed the edit that matches the input.
        is_whole = not (
            first.candidates.options.only_candidates or any(s.cut_short for s in self.steps)
        )
        beats = first.free_forms[0].delta_bic > gain + REPAIR_RULES.much_more
        return is_whole and beats and (bool(self.made) or not self.final.is_sound)


def summarise(course: Course, estimate: Estimate, by: str, *, cut_short: bool) -> Repairs:
    first, outside = course.steps[0], course.is_outside
    original = first.candidates.problem
    if outside:
        course = Course([first], [], original, first.original)
    rows = [row for number, _ in enumerate(course.steps, 1) for row in _rows(course, number)]
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    facts = [_facts(course, step, estimate, outside, cut_short) for step in course.steps]
    problems = {"original": original}
    if course.made:
        problems["repaired"] = _at(course.problem, course.values)
    dull = [trial for trial in course.made if trial.edit.is_dull]
    if 0 < len(dull) < len(course.made) and (explained := rewritten(original, dull)):
        problems["explained"] = _at(explained, course.values)
    return Repairs(
        problems=problems,
        repairs=table[table["supported"]].drop(columns="supported").reset_index(drop=True),
        candidates=table,
        fit=original.measurements().assign(
            simulation_before=first.original.best.y, simulation=course.final.best.y
        ),
        by=by,
        steps=facts,
        findings=judge_repairs(table, facts),
    )


def _at(problem: Problem, values: Values) -> Problem:
    return problem.with_nominal({k: v for k, v in values.items() if k in problem.design.parameters})


def _rows(course: Course, number: int) -> list[dict[str, Any]]:
    step, rows = course.steps[number - 1], []
    weighing, stands = step.weighing, step.leader in course.made
    for index, group in enumerate(weighing.groups + weighing.others):
        # A better edit, or a further one, shows that something is left.
        can_mend = index == 0 and stands and step.leader is course.made[-1]
        for trial in group:
            texts = _texts(trial)
            if trial in course.made:  # as they are once all the edits are made
                texts |= {
                    k: course.texts.get(new, texts[k]) for k, new in trial.written_ids.items()
                }
            is_own = trial is not step.leader and trial.review is not None
            is_sound = (trial if is_own else course.final).is_sound
            rows.append(
                _described(step, trial, {name: texts[own] for name, own in trial.ids.items()})
                | {"cv_gain": weighing.gains.get(trial), "group": index + 1, "step": number}
                | {"supported": stands and index < len(weighing.groups)}
                | {"mends": can_mend and is_sound}
            )
    return rows


def _described(step: Step, trial: EditTrial, texts: dict[str, str]) -> dict[str, Any]:
    edit, network, original = trial.edit, step.candidates.network, step.original.best
    reactants, products = edit.sides(network)
    return {
        "edit": edit.kind,
        "reactionId": trial.writer.reaction_id,
        "reactants": reactants,
        "products": products,
        "modifier": getattr(edit, "modifier", ""),
        "rate": trial.writer.rate,
        "chi2": _chi2(step, trial.best),
        "delta_bic": trial.delta_bic(original),
        "constant": next(iter(trial.estimates.values()), np.nan),
        "description": edit.describe(network, texts),
        "target": edit.target,
        "evidence": trial.evidence(original),
        "candidate": str(edit),
        "advice": edit.advise(network, texts),
    }


def _texts(trial: Trial) -> dict[str, str]:
    """Each estimate by its id, with its interval if the fit was reviewed."""
    texts = {p.id: _rounded(p.nominal) for p in trial.simulator.value.space.parameters}
    for name, value in trial.best.values.items():
        texts[name] = _rounded(value)
        if trial.review:
            texts[name] += " ({} to {})".format(*map(_rounded, trial.review.intervals[name]))
    return texts


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"


def _chi2(step: Step, fit: Refit) -> float:
    """Against the sigmas of the fit before the edit."""
    design = step.candidates.problem.design
    return float(np.sum(design.noise.residuals(design.data, fit.y, step.original.best.sigma) ** 2))


def _facts(
    course: Course, step: Step, estimate: Estimate, outside: bool, cut_short: bool
) -> StepFacts:
    leader, original, network = step.leader, step.original, step.candidates.network
    groups, left = step.weighing.groups + step.weighing.others, course.final.review
    claims = [trial.edit.claims(network) for trial in groups[0]] if leader else [[]]
    counts = {own: sum(own in other for other in claims) for own in claims[0]}
    shared = max(counts, key=counts.__getitem__, default="")
    is_dropped = leader is not None and leader not in course.made and not outside
    inputs = [own.state for own in step.free_forms if own.delta_bic > REPAIR_RULES.much_more]
    is_last = step is course.steps[-1]
    return StepFacts(
        chi2=_chi2(step, original.best),
        candidates=len(step.candidates.edits),
        threshold=groups[0][0].price if groups else 0.0,
        cut_short=cut_short or step.cut_short,
        fit_converged=estimate.converged,
        is_sound=original.is_sound,
        estimates=original.best.values,
        at_bound=original.review.at_bound if original.review else [],
        inputs=[] if course.final.is_sound else inputs,
        outside_state=step.free_forms[0].state if outside else None,
        outside_chi2=step.free_forms[0].chi2 if outside else None,
        shared=shared,
        sharing=counts.get(shared, 0),
        elaborations=sum(str(leader.edit) in own.edit.limits(network) for own in groups[0])
        if leader
        else 0,
        dropped=str(leader.edit) if leader and is_dropped else "",
        misfit=_plain(left.worst) if is_last and left and left.worst.failed else None,
    )


def _plain(check: Check) -> dict[str, Any]:
    """JSON has no place for a time that is missing or infinite."""
    return asdict(check) | {"time": str(check.time)}
