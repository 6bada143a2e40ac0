"""What a repair returns, and the rule that turns its steps into findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from petabval.findings import Finding, Question, Reason
from petabval.problem import Problem
from petabval.repairs.edits import KINDS


@dataclass(frozen=True, kw_only=True)
class StepFacts:
    chi2: float  # before the step's edit
    candidates: int
    threshold: float  # the fall in BIC that its first edit needed
    cut_short: bool
    # Of the fit before it:
    fit_converged: bool
    is_sound: bool = False  # it passes the checks of adequacy
    estimates: dict[str, float] = field(default_factory=dict)
    at_bound: list[str] = field(default_factory=list)
    inputs: list[str]  # the states on which free-form inputs improve the fit
    inputs_untested: str = ""  # up to format 2: the error that kept them from being tried
    outside_state: str | None = None
    outside_chi2: float | None = None
    shared: str = ""  # what the edits of its first group have in common,
    sharing: int = 0  # and how many of them do
    elaborations: int = 0  # how many of them only elaborate the first
    dropped: str = ""  # its edit, if a later one has made that needless
    misfit: dict[str, Any] | None = None  # of the last step: the worst check, if one is left


def judge_repairs(candidates: pd.DataFrame, steps: Sequence[StepFacts]) -> list[Finding]:
    """One for each step that stands, and one more if a misfit is left."""
    findings = [
        _judge_step(candidates[candidates["step"] == number], facts)
        for number, facts in enumerate(steps, 1)
        if not facts.dropped
    ]
    if steps[-1].misfit is not None:
        findings.append(Finding.of(Question.MISFIT, found=True, doubt=_doubt(steps[-1])))
    return findings


def _doubt(facts: StepFacts) -> Reason | None:
    if facts.cut_short:
        return Reason.CUT_SHORT
    return None if facts.fit_converged else Reason.UNCONVERGED_FIT  # an edit can stand in for a fit


def _judge_step(table: pd.DataFrame, facts: StepFacts) -> Finding:
    doubt = Reason.FAILED if table.empty and not facts.cut_short else _doubt(facts)
    if facts.outside_state is not None:
        return Finding.of(Question.OUTSIDE, facts.outside_state, found=True, doubt=doubt)
    if not table["supported"].any():
        # A fit that leaves nothing but noise needs no edit, whether or not it is the best.
        is_needless = facts.is_sound and doubt is Reason.UNCONVERGED_FIT
        return Finding.of(Question.EDIT, found=False, doubt=None if is_needless else doubt)
    equals = table["description"][table["group"] == table["group"].iloc[0]]
    return Finding.of(Question.EDIT, *equals, found=True, doubt=doubt)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Repairs:
    # The original, and repaired if an edit is supported. If only some of the edits are dull, also
    # explained, which has those alone.
    problems: dict[str, Problem]
    repairs: pd.DataFrame  # the supported edits of each step, best first
    candidates: pd.DataFrame  # every edit that was refitted
    fit: pd.DataFrame  # each measurement, simulated before and after
    by: str  # what the confirming folds hold out
    steps: list[StepFacts]
    findings: list[Finding]

    @property
    def applied(self) -> pd.DataFrame:
        """The edit that each step made."""
        return self.repairs.drop_duplicates("step")

    @property
    def dull_edits(self) -> list[str]:
        """Those that were made and leave the equations as they are, in words."""
        return [r.description for r in self.applied.itertuples() if KINDS[r.edit].is_dull]
