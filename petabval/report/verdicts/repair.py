"""The verdict of a repair."""

from dataclasses import replace

import pandas as pd

from petabval.errors import listing
from petabval.findings import Finding, Question
from petabval.repairs import Repairs, StepFacts
from petabval.report.verdicts.adequacy import fault
from petabval.report.verdicts.fit import describe_bounds
from petabval.report.verdicts.reasons import undecided
from petabval.validation import Check

_NAMED = 5  # edits in a list


def repair_verdict(result: Repairs) -> list[str]:
    return describe_steps(result) + describe_bounds(result.steps[0].at_bound)


def describe_steps(result: Repairs) -> list[str]:
    standing = [(number, own) for number, own in enumerate(result.steps, 1) if not own.dropped]
    sentences: list[str] = []
    for (number, facts), finding in zip(standing, result.findings, strict=False):
        table = result.candidates[result.candidates["step"] == number]
        edit = "further edit" if sentences else "edit"
        if finding.is_undecided:
            sentences += _open(finding, table, edit)
        elif finding.question is Question.OUTSIDE:
            sentences += _outside(facts, table, edit)
        elif finding.is_found:
            sentences += _found(facts, table, len(result.fit))
        elif not sentences or result.findings[-1].question is Question.MISFIT:
            sentences += _unmended(facts, table, edit)
    if dropped := [facts.dropped for facts in result.steps if facts.dropped]:
        sentences.append(f"An earlier edit was then no longer needed: {listing(dropped)}.")
    return _with_what_is_left(result, sentences)


def _with_what_is_left(result: Repairs, sentences: list[str]) -> list[str]:
    """The headline of an edit that does not mend the model says so itself."""
    first, last, misfit = result.findings[0], result.findings[-1], result.steps[-1].misfit
    made = "The first of them" if len(first.subjects) > 1 + result.steps[0].elaborations else "That"
    if len(result.applied) > 1:
        made = f"With the edits that follow, {made.lower()}"
    is_edited = first.is_found and first.question is Question.EDIT
    if is_edited and result.applied["mends"].iloc[-1]:
        sentences[0] += f" {made} mends the model: no misfit is left."
    if last.question is Question.MISFIT and last.is_found and first.question is Question.EDIT:
        place = f": {fault(replace(Check(**misfit), time=float(misfit['time'])))}" if misfit else ""
        helps = (
            f"{made} helps, and something is still wrong" if is_edited else "Yet something is wrong"
        )
        sentences[0] += f" {helps}{place}."
    return sentences


def _open(finding: Finding, table: pd.DataFrame, edit: str) -> list[str]:
    sentences = [undecided(f"any {edit} mends the model", finding)]
    if table.empty:
        return [*sentences, "No edit was refitted."]
    if finding.question is Question.OUTSIDE:
        lead = f"an outside influence on {finding.subjects[0]}"
    elif finding.subjects:
        lead = f"this, which the repaired problem has: {finding.subjects[0]}"
    else:
        return [*sentences, f"Of the {len(table)} that were refitted, none is supported."]
    return [*sentences, f"What was run points to {lead}. That is a lead, not a finding."]


def _found(facts: StepFacts, table: pd.DataFrame, n_rows: int) -> list[str]:
    best, equals = table.iloc[0], table["description"][table["group"] == table["group"].iloc[0]]
    sentences = [best["advice"]]
    if 1 < len(equals) == 1 + facts.elaborations:
        sentences.append(
            f"The data cannot tell it from a more elaborate form: {_semicolons(equals[1:])}."
        )
    elif len(equals) > 1:
        tie = f"{len(equals)} explanations that the data cannot tell apart"
        most = f". In {facts.sharing} of them, {facts.shared}" if facts.sharing > 1 else ""
        is_common = facts.sharing == len(equals)
        sentences = [
            f"It seems that {facts.shared}, in one of {tie}."
            if is_common
            else f"There are {tie}{most}.",
            f"They are: {_semicolons(equals)}. The repaired problem has the first.",
        ]
    fall = (
        f"takes chi-square from {facts.chi2:.1f} to {best['chi2']:.1f} on {n_rows} measurements, "
    )
    sentences.append(
        f"The edit {fall if best['edit'] not in ('noise', 'outlier') else ''}gains"
        f" {best['delta_bic']:.1f} in BIC, and changes the held-out score by"
        f" {best['cv_gain']:+.1f}."
    )
    refuted = (
        table["cv_gain"].notna() & ~table["supported"] & (table["delta_bic"] > best["delta_bic"])
    )
    if refuted.any():
        names = _semicolons(table["description"][refuted])
        sentences.append(f"These fit better still, but fail on held-out data: {names}.")
    return sentences


def _semicolons(descriptions: pd.Series) -> str:
    rest = [f"and {len(descriptions) - _NAMED} more"] if len(descriptions) > _NAMED else []
    return "; ".join([*descriptions[:_NAMED], *rest])


def _outside(facts: StepFacts, table: pd.DataFrame, edit: str) -> list[str]:
    return [
        (
            f"The misfit looks like an outside influence on {facts.outside_state},"
            f" so no {edit} is made."
        ),
        (
            f"A free-form input there would take chi-square from {facts.chi2:.1f} to about"
            f" {facts.outside_chi2:.0f}, and the best edit only to {table['chi2'].min():.1f}."
            " Run `petabval hidden` for its time course."
        ),
    ]


def _unmended(facts: StepFacts, table: pd.DataFrame, edit: str) -> list[str]:
    sentences = [
        f"No {edit} is supported: {facts.candidates} candidates were screened, and none of the"
        f" {len(table)} that were refitted both fits and predicts better."
    ]
    if len(refuted := table["description"][table["cv_gain"].notna()]):
        sentences.append(
            f"These fit better, but do not predict held-out data better: {_semicolons(refuted)}."
        )
    if facts.inputs:
        sentences.append(
            f"Free-form inputs on {listing(facts.inputs)} would improve the fit. Run `petabval"
            " hidden` to see them."
        )
    return sentences


def repairs_table(result: Repairs) -> pd.DataFrame:
    """The first group of each step."""
    table = result.repairs
    leading = table["group"] == table.groupby("step")["group"].transform("first")
    return table[leading][["description", "chi2", "delta_bic", "cv_gain", "mends", "step"]]
