"""The verdict on hidden inputs."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from petabval.errors import listing
from petabval.findings import Reason
from petabval.hidden import Inputs
from petabval.report.verdicts.fit import describe_bounds
from petabval.report.verdicts.reasons import remedy, undecided

_NAMED = 5


def state_labels(result: Inputs, states: Iterable[str]) -> str:
    names = result.problems["original"].system.names
    return listing(s if names.get(s, s) == s else f"{names[s]} ({s})" for s in states)


def hidden_verdict(result: Inputs) -> list[str]:
    (finding,), states = result.findings, result.states
    sentences = [_after_edits(result, _headline(result))]
    if finding.is_found:
        sentences += _conditions(result)
        sentences.append(
            f"Inputs take chi-square from {result.chi2(before=True):.1f} to"
            f" {result.chi2(before=False):.1f}, on {len(result.fit)} measurements."
        )
        sentences += [
            f"Inputs on {state_labels(result, group)} can mimic each other."
            for group in result.mimics
        ]
    elif finding.subjects:
        sentences.append(
            f"What was run points to {state_labels(result, finding.subjects)}. That is a lead,"
            " not a finding."
        )
    if len(absent := states[states["status"] == "absent"]):
        sentences.append(_ruled_out(result, absent))
    if result.facts.is_full:
        sentences.append("As many inputs are on as may be at once, so others may be missing.")
    if len(unseen := states["stateId"][~states["visible"]]):
        sentences.append(f"The data cannot see {state_labels(result, unseen)}.")
    return sentences + describe_bounds(result.facts.at_bound)


def _after_edits(result: Inputs, headline: str) -> str:
    if not (edits := result.facts.edits):
        return headline
    return f"Given that {' and '.join(edits)}, {headline[0].lower()}{headline[1:]}"


def _conditions(result: Inputs) -> list[str]:
    """Where each input that was found acts, if there are several conditions."""
    count, sentences = result.inputs["simulationConditionId"].nunique(), []
    for row in result.found.head(_NAMED).itertuples():
        if count == 1 or only_condition(result) or not (names := _acts_in(row)):
            continue
        where = f"all {count} conditions" if len(names) == count else listing(names)
        sentences.append(f"The input on {state_labels(result, [row.stateId])} shows in {where}.")
    return sentences


def _acts_in(row: Any) -> list[str]:
    return [name for name in getattr(row, "conditions", "").split("; ") if name]


def only_condition(result: Inputs) -> str | None:
    """The one of several conditions in which all the inputs that were found act."""
    places = {tuple(_acts_in(row)) for row in result.found.itertuples()}
    if result.inputs["simulationConditionId"].nunique() == 1 or list(map(len, places)) != [1]:
        return None
    return places.pop()[0]


def _ruled_out(result: Inputs, absent: pd.DataFrame) -> str:
    limits = [
        f"{float(f'{row.ruled_out:.2g}'):g} on {state_labels(result, [row.stateId])}"
        for row in absent.sort_values("ruled_out").itertuples()
    ]
    is_one = result.inputs["simulationConditionId"].nunique() == 1
    inputs = "Inputs" if is_one else "Inputs that are alike in all conditions"
    return (
        f"{inputs} are ruled out above an area, in the state's size, of {listing(limits, _NAMED)}."
    )


def _headline(result: Inputs) -> str:
    (finding,), states, any_input = result.findings, result.states, result.facts.any_input
    if finding.reason is Reason.WEAK_EVIDENCE:
        return (
            "No state is likely to have a hidden input, but inputs are not ruled out: the"
            f" probability of any is {any_input:.2f}."
        )
    if finding.is_undecided:
        return undecided("the model lacks an input", finding)
    if finding.is_ruled_out:
        visible = state_labels(result, states["stateId"][states["visible"]])
        return f"No hidden input shows on {visible}: the probability of any is {any_input:.2f}."
    if condition := only_condition(result):
        return (
            f"Something acts on {state_labels(result, finding.subjects)} in {condition}, and shows"
            " in no other condition. Check the lab book for that experiment before you take it for"
            " biology."
        )
    if finding.reason is Reason.SELECTED:
        return (
            f"The penalised fit puts an input on {state_labels(result, finding.subjects)}. It can"
            f" do that in a correct model, so {remedy(finding)}."
        )
    if finding.reason is Reason.UNLOCATED:
        likeliest = [
            f"{state_labels(result, [row.stateId])} with {row.probability:.2f}"
            for row in states.dropna(subset="probability").head(3).itertuples()
        ]
        return (
            "Something that the model lacks acts on it, but the data do not say where. The"
            f" likeliest are {listing(likeliest)}."
        )
    named = [
        f"{state_labels(result, [row.stateId])}, with probability {row.probability:.2f}"
        for row in result.found.itertuples()
    ]
    others = "; and on others" if len(named) > _NAMED else ""
    return f"Something that the model lacks acts on {'; on '.join(named[:_NAMED])}{others}."


def states_table(result: Inputs) -> pd.DataFrame:
    return result.states[["stateId", "status", "probability", "area", "group"]].dropna(
        axis=1, how="all"
    )
