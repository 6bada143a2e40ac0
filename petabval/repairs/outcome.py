"""What a repair returns, and the rule that turns its steps into findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from petabval.findings import Finding, Question, Reason
from petabval.problem import Problem
from petabval.repairs.rules import REPAIR_RULES


@dataclass(frozen=True, kw_only=True)
class StepFacts:
    chi2: float  # before the step's edit
    candidates: int
    threshold: float
    cut_short: bool
    # Of the fit before it:
    fit_converged: bool
    estimates: dict[str, float] = field(default_factory=dict)
    at_bound: list[str] = field(default_factory=list)
    inputs: list[str]  # the states on which free-form inputs improve the fit
    inputs_untested: str = ""  # the message of the error that kept them from being tried
    outside_state: str | None = None
    outside_chi2: float | None = None


def judge_repairs(
    candidates: pd.DataFrame, steps: Sequence[StepFacts], n_measurements: int
) -> list[Finding]:
    """One for each step, and one more if the repaired model plainly misfits."""
    findings = [
        _judge_step(candidates[candidates["step"] == number], facts)
        for number, facts in enumerate(steps, 1)
    ]
    applied = candidates[candidates["supported"]].drop_duplicates("step")
    if len(applied) and applied["chi2"].iloc[-1] > REPAIR_RULES.misfit * n_measurements:
        findings.append(Finding.of(Question.MISFIT, found=True))
    return findings


def _judge_step(table: pd.DataFrame, facts: StepFacts) -> Finding:
    doubt = None
    if facts.cut_short:
        doubt = Reason.CUT_SHORT
    elif table.empty:
        doubt = Reason.FAILED
    elif not facts.fit_converged:  # an edit can stand in for a bad fit
        doubt = Reason.UNCONVERGED_FIT
    if facts.outside_state is not None:
        return Finding.of(Question.OUTSIDE, facts.outside_state, found=True, doubt=doubt)
    if not table["supported"].any():
        return Finding.of(Question.EDIT, found=False, doubt=doubt)
    equals = table["description"][table["group"] == table["group"].iloc[0]]
    return Finding.of(Question.EDIT, *equals, found=True, doubt=doubt)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Repairs:
    problems: dict[str, Problem]  # original, and repaired if an edit is supported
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
