"""What to do next, and what each stage of a check has shown."""

from petabval.checking import Action, Checked, Diagnosis
from petabval.findings import Question
from petabval.report.verdicts.hidden import hidden_verdict, only_condition, state_labels
from petabval.report.verdicts.reasons import reason, remedy
from petabval.report.verdicts.repair import describe_steps
from petabval.report.verdicts.validation import validation_verdict

_QUESTIONS = {
    Question.MISFIT: "whether it predicts",
    Question.EDIT: "whether an edit mends it",
    Question.OUTSIDE: "whether an edit mends it",
    Question.INPUT: "whether it lacks an input",
}


def check_verdict(result: Checked) -> list[str]:
    action = result.diagnosis.action
    sentences = [_next_step(result)]
    repair = describe_steps(result.repair) if result.repair else []
    if action is Action.EDIT:
        sentences += repair[1:]
        sentences.append(
            "The edited problem is in repair/repaired. Ask whether the edit is plausible, and test"
            " it on a new experiment."
        )
    sentences += validation_verdict(result.cv)
    if action is not Action.EDIT:
        sentences += repair[:2]
    if result.hidden:
        sentences.append(hidden_verdict(result.hidden)[0])
    for name, finding in result.skipped.items():
        sentences.append(f"There is no result of {name}: {finding.error}")
    return sentences


def _next_step(result: Checked) -> str:
    name, diagnosis = result.cv.leading, result.diagnosis
    match diagnosis.action:
        case Action.EDIT:
            assert result.repair is not None
            edit = describe_steps(result.repair)[0]
            return f"Next, in {name}: {edit[0].lower()}{edit[1:]}"
        case Action.LOOK_OUTSIDE:
            return (
                f"Next, look for an influence on {diagnosis.repair.subjects[0]} from outside"
                f" {name}. It explains much more of the misfit than any edit that was refitted."
            )
        case Action.LOOK_AT_STATE:
            return _look_at_state(result)
        case Action.FINISH:
            gaps = "; ".join(
                f"{_QUESTIONS[finding.question]}, as {reason(finding)}"
                for finding in diagnosis.unfinished
            )
            return (
                f"The check of {name} leaves open {gaps}. Next, {remedy(diagnosis.unfinished[0])}."
            )
        case Action.CHECK_DATA:
            step = f"check the noise model and the data of {name}. It predicts poorly"
        case Action.ADD_DATA:
            step = f"add experiments: these data leave open whether {name} predicts"
        case Action.USE:
            step = f"use {name} as it is: it predicts held-out data"
    return f"Next, {step}. {_flaws(diagnosis)}"


def _flaws(diagnosis: Diagnosis) -> str:
    """Where both diagnoses ran to their end, and neither found anything."""
    if diagnosis.hidden.is_ruled_out:
        return "No edit is supported, and no hidden input shows."
    return "No edit is supported, and a hidden input is neither likely nor ruled out."


def _look_at_state(result: Checked) -> str:
    hidden, diagnosis = result.hidden, result.diagnosis
    assert hidden is not None
    place = state_labels(hidden, diagnosis.hidden.subjects[:1]) or " or ".join(
        state_labels(hidden, [state]) for state in hidden.states["stateId"][:2]
    )
    measure = state_labels(hidden, hidden.suggestions["stateId"][:1])
    if diagnosis.repair.is_ruled_out:
        edits = "No single edit that was tried mends it"
    else:
        edits = f"Whether an edit mends it is undecided, as {reason(diagnosis.repair)}"
    if condition := only_condition(hidden):
        alone = f"something acts on {place} there alone"
        return f"Next, check the lab book for {condition}: {alone}. {edits}."
    return (
        f"Next, look at what acts on {place} in {result.cv.leading}. {edits}. A time course of"
        f" {measure} would say most."
    )
