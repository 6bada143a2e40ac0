"""The verdict on hidden inputs."""

from collections.abc import Iterable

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
    sentences = [_headline(result)]
    if finding.is_found:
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
    if len(unseen := states["stateId"][~states["visible"]]):
        sentences.append(f"The data cannot see {state_labels(result, unseen)}.")
    return sentences + describe_bounds(result.facts.at_bound)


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
    if finding.reason is Reason.SELECTED:
        return (
            f"The penalised fit puts an input on {state_labels(result, finding.subjects)}. It can"
            f" do that in a correct model, so {remedy(finding)}."
        )
    if finding.reason is Reason.UNLOCATED:
        return (
            "Something that the model lacks acts on it, but the data do not say where. The"
            f" likeliest are {state_labels(result, states['stateId'][:3])}."
        )
    named = [
        f"{state_labels(result, [row.stateId])}, with probability {row.probability:.2f}"
        for row in result.found.itertuples()
    ]
    others = "; and on others" if len(named) > _NAMED else ""
    return f"Something that the model lacks acts on {'; on '.join(named[:_NAMED])}{others}."


def states_table(result: Inputs) -> pd.DataFrame:
    return result.states.iloc[:, :5].dropna(axis=1, how="all")
