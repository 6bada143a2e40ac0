"""The verdict of a repair."""

import pandas as pd

from petabval.errors import listing
from petabval.findings import Finding, Question
from petabval.repairs import Repairs, StepFacts
from petabval.report.verdicts.fit import describe_bounds
from petabval.report.verdicts.reasons import undecided


def repair_verdict(result: Repairs) -> list[str]:
    return describe_steps(result) + describe_bounds(result.steps[0].at_bound)


def describe_steps(result: Repairs) -> list[str]:
    sentences = []
    for number, (facts, finding) in enumerate(zip(result.steps, result.findings, strict=False), 1):
        table = result.candidates[result.candidates["step"] == number]
        edit = "further edit" if number > 1 else "edit"
        if finding.is_undecided:
            sentences += _open(finding, table, edit)
        elif finding.question is Question.OUTSIDE:
            sentences += _outside(facts, table, edit)
        elif finding.is_found:
            sentences += _mended(finding, facts, table, len(result.fit))
        else:
            sentences += _unmended(facts, table, edit)
    if result.findings[-1].question is Question.MISFIT:
        errors = (result.applied["chi2"].iloc[-1] / len(result.fit)) ** 0.5
        sentences.append(
            f"The edited model still misfits: its errors are {errors:.2g} times the noise."
        )
    return sentences


def _open(finding: Finding, table: pd.DataFrame, edit: str) -> list[str]:
    sentences = [undecided(f"any {edit} mends the model", finding)]
    if table.empty:
        return [*sentences, "No edit was refitted."]
    if finding.question is Question.OUTSIDE:
        lead = f"an outside influence on {finding.subjects[0]}"
    elif finding.subjects:
        lead = f"the edit {finding.subjects[0]}, which the repaired problem has"
    else:
        return [*sentences, f"Of the {len(table)} that were refitted, none is supported."]
    return [*sentences, f"What was run points to {lead}. That is a lead, not a finding."]


def _action(edit: pd.Series) -> str:
    scheme, modifier = f"{edit['reactants']} -> {edit['products']}".strip(), edit["modifier"]
    if edit["edit"] == "add":
        driver = f", driven by {modifier}" if modifier else ""
        return f"Add the reaction {scheme}{driver}, at the rate {edit['rate']}."
    if edit["edit"] == "remove":
        influence = f"the influence of {modifier} on " if modifier else ""
        return f"Remove {influence}{edit['reactionId']} ({scheme})."
    return f"Let {modifier} {edit['edit']} {edit['reactionId']} ({scheme})."


def _mended(finding: Finding, facts: StepFacts, table: pd.DataFrame, n_rows: int) -> list[str]:
    best = table.iloc[0]
    sentences = [
        _action(best),
        (
            f"That takes chi-square from {facts.chi2:.1f} to {best['chi2']:.1f} on {n_rows}"
            f" measurements, and gains {best['cv_gain']:.1f} in held-out log-likelihood."
        ),
    ]
    if same := finding.subjects[1:]:
        sentences.append(f"The data cannot tell it from: {listing(same, 5)}.")
    refuted = (table["cv_gain"] <= 0) & (table["delta_bic"] > best["delta_bic"])
    if refuted.any():
        names = listing(table["description"][refuted], 5)
        sentences.append(f"These fit better still, but fail on held-out data: {names}.")
    return sentences


def _outside(facts: StepFacts, table: pd.DataFrame, edit: str) -> list[str]:
    return [
        (
            f"The misfit looks like an outside influence on {facts.outside_state},"
            f" so no {edit} is made."
        ),
        (
            f"A free-form input there takes chi-square from {facts.chi2:.1f} to"
            f" {facts.outside_chi2:.1f}, and the best edit only to {table['chi2'].min():.1f}."
            " Run `petabval hidden` for its time course."
        ),
    ]


def _unmended(facts: StepFacts, table: pd.DataFrame, edit: str) -> list[str]:
    sentences = [
        f"No {edit} is supported: of {facts.candidates} candidates the {len(table)} most promising"
        " were refitted, and none both fits and predicts better."
    ]
    if len(refuted := table["description"][table["cv_gain"].notna()]):
        sentences.append(
            f"These fit better, but do not predict held-out data better: {listing(refuted, 5)}."
        )
    if facts.inputs:
        sentences.append(
            f"Yet free-form inputs on {listing(facts.inputs)} improve the fit. Run `petabval"
            " hidden` to see them."
        )
    return sentences


def repairs_table(result: Repairs) -> pd.DataFrame:
    columns = ["description", "chi2", "delta_bic", "cv_gain", "constant", "group", "step"]
    return result.repairs[columns]
