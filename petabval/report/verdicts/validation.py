"""The verdict of a cross-validation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from petabval.errors import listing
from petabval.findings import Question
from petabval.report.verdicts.fit import describe_bounds
from petabval.report.verdicts.reasons import reason, undecided
from petabval.validation import COVERAGE, GAIN, LACK_OF_FIT, RMS, RUNS, ModelSpace, Validation

_LEFT_OUT = 0.005  # a smaller share would print as 0 %


def validation_verdict(result: Validation) -> list[str]:
    best, *rivals = result.ranking.itertuples()
    findings = {r.model: result.finding(Question.WORSE, r.model) for r in rivals}
    sentences = []
    if worse := [r for r in rivals if findings[r.model].is_found]:
        losses = listing(f"{r.model} (by {-r.difference:.1f}, p = {r.p:.2g})" for r in worse)
        sentences.append(f"{best.model} predicts the held-out data better than {losses}.")
    if tied := [name for name, finding in findings.items() if finding.is_ruled_out]:
        sentences.append(
            f"{best.model} has the top score, but the held-out data cannot tell it from"
            f" {listing(tied)}."
        )
    open_ones = [finding for finding in findings.values() if finding.is_undecided]
    for cause in dict.fromkeys(finding.reason for finding in open_ones):
        alike = [finding for finding in open_ones if finding.reason is cause]
        names = listing(finding.subjects[0] for finding in alike)
        sentences.append(undecided(f"{best.model} predicts better than {names}", alike[0]))
    if len(worse) < len(rivals):
        failed = result.scores["failed_rows"][result.scores["model"] != best.model].any()
        among = ", of those whose simulations held" if failed else ""
        sentences.append(
            f"{result.recommended} is the simplest model that is not shown to be worse{among}."
        )
    sentences.append(describe_adequacy(result, result.recommended))
    sentences += describe_bounds(result.estimate(result.recommended).at_bound, result.recommended)
    if result.facts.approximate:
        sentences[0] = f"Approximate: {sentences[0]}"
    return sentences


def describe_adequacy(result: Validation, model: str) -> str:
    finding = result.finding(Question.MISFIT, model)
    checks = result.adequacy[result.adequacy["model"] == model].set_index("check")
    if finding.is_undecided:
        return undecided(f"{model} is adequate", finding)
    if finding.is_found:
        faults = (_fault(*check) for check in checks["value"][checks["failed"]].items())
        return f"{model} is not adequate: {'; '.join(faults)}."
    sentence = (
        f"{model} passes the checks of adequacy: its 95 % intervals cover"
        f" {checks['value'][COVERAGE]:.0%} of the held-out data, and its errors are"
        f" {checks['value'][RMS]:.2g} times the expected size."
    )
    loose = result.predictions["undetermined"][result.predictions["model"] == model].mean()
    if loose >= _LEFT_OUT:
        sentence += (
            f" That leaves out the {loose:.0%} of its predictions that rest on undetermined"
            " parameters."
        )
    return sentence


def _fault(check: str, value: float) -> str:
    return {
        GAIN: f"it scores {-value:.1f} below each observable's plain mean",
        RMS: f"its errors are {value:.3g} times the expected size",
        COVERAGE: f"its 95 % intervals cover {value:.0%} of the held-out data",
        LACK_OF_FIT: f"its misfit is {np.sqrt(abs(value)):.3g} times the scatter of replicates",
        RUNS: f"its residuals run in time (neighbours correlate by {value:.2f})",
    }[check]


def with_reasons(result: Validation) -> Validation:
    """With the columns of its tables that hold words."""
    _, *rivals = result.ranking["model"]
    reasons = ["", *(reason(result.finding(Question.WORSE, name)) for name in rivals)]
    faults = [_fault(c.check, c.value) if c.failed else "" for c in result.adequacy.itertuples()]
    return replace(
        result,
        ranking=result.ranking.assign(reason=reasons),
        adequacy=result.adequacy.assign(finding=faults),
    )


def ranking_table(result: Validation) -> pd.DataFrame:
    return result.ranking.drop(columns=["parameters", "reason"])


def describe_search(space: ModelSpace) -> str:
    return (
        f"The rivals come from a stepwise search of {space.size:,} models by {space.criterion}. "
        "It saw all the data, so the scores of the later steps are optimistic."
    )
