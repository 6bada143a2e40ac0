"""The verdict of a cross-validation."""

from dataclasses import replace

import pandas as pd

from petabval.errors import listing
from petabval.findings import Question
from petabval.report.verdicts.adequacy import describe_adequacy, fault
from petabval.report.verdicts.fit import describe_bounds
from petabval.report.verdicts.reasons import reason, undecided
from petabval.validation import Validation


def validation_verdict(result: Validation) -> list[str]:
    adequacy, name = result.ranking["adequacy"], result.leading
    sentences = [*_comparison(result), *_recommendation(result), describe_adequacy(result, name)]
    if len(adequacy) > 1 and (adequacy == "poor").all():
        sentences.insert(0, f"None of the {len(adequacy)} models is adequate.")
    elif len(adequacy) > 1 and not (adequacy == "predicts").any():
        sentences.insert(0, f"None of the {len(adequacy)} models is shown to be adequate.")
    sentences += describe_bounds(result.estimate(name).at_bound, name)
    if result.facts.approximate:
        sentences[0] = f"Approximate: {sentences[0]}"
    return sentences


def _comparison(result: Validation) -> list[str]:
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
        names = {finding.subjects[0] for finding in alike}
        losses = listing(f"{r.model} (by {-r.difference:.1f})" for r in rivals if r.model in names)
        sentences.append(undecided(f"{best.model} predicts better than {losses}", alike[0]))
    return sentences


def _recommendation(result: Validation) -> list[str]:
    """Nothing, where the top model has beaten all the others."""
    ranking, name = result.ranking.set_index("model"), result.recommended
    if name is None:
        return ["No model is recommended, since each has a simulation that failed."][
            : len(ranking) - 1
        ]
    if name == ranking.index[0] and (ranking["verdict"].iloc[1:] == "worse").all():
        return []
    but = []
    if (ranking["adequacy"] == "poor").any() and ranking["adequacy"][name] != "poor":
        but.append("are not poor")
    if result.scores["failed_rows"].any():
        but.append("could be simulated")
    among = f" of those that {' and '.join(but)}" if but else ""
    return [f"{name} is recommended, as the simplest model that is close to the best{among}."]


def with_reasons(result: Validation) -> Validation:
    """With the columns of its tables that hold words."""
    _, *rivals = result.ranking["model"]
    reasons = ["", *(reason(result.finding(Question.WORSE, name)) for name in rivals)]
    faults = [fault(c) if c.failed else "" for c in result.adequacy.itertuples()]
    return replace(
        result,
        ranking=result.ranking.assign(reason=reasons),
        adequacy=result.adequacy.assign(finding=faults),
    )


def ranking_table(result: Validation) -> pd.DataFrame:
    table = result.ranking.drop(columns=["parameters", "reason", "tested"])
    return table if table["search_charge"].any() else table.drop(columns="search_charge")
