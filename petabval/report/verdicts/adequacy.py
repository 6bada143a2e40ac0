"""Whether a model predicts, and where it does not fit."""

from typing import Any

import numpy as np
import pandas as pd

from petabval.errors import listing
from petabval.findings import Question, Reason
from petabval.report.verdicts.reasons import undecided
from petabval.validation import Kind, Validation

_LEFT_OUT = 0.005  # a smaller share would print as 0 %
_PARAMETERS_NAMED = 3
_FAR = 5  # sigmas


def describe_adequacy(result: Validation, model: str) -> str:
    finding = result.finding(Question.MISFIT, model)
    checks = result.adequacy[result.adequacy["model"] == model]
    faults = checks["finding"][checks["failed"]].tolist()
    if finding.is_found:
        others = {1: "", 2: " One more check fails."}.get(
            len(faults), f" {len(faults) - 1} more checks fail."
        )
        return f"{model} is not adequate: {(faults or ['it fails a check'])[0]}.{others}"
    if finding.is_undecided:
        sentences = [undecided(f"{model} is adequate", finding)]
        if faults and finding.reason is not Reason.CUT_SHORT:
            sentences.append(f"As fitted, {faults[0]}.")
        elif finding.reason is Reason.UNDETERMINED:
            sentences.append(_tested(result, model))
        return " ".join(sentences).strip()
    values = checks.groupby("check")["value"].first()
    return (
        f"{model} passes the checks of adequacy: its 95 % intervals cover"
        f" {values[Kind.COVERAGE]:.0%} of its real predictions, and their errors are"
        f" {values[Kind.RMS]:.2g} times the expected size. {_tested(result, model)}"
    ).strip()


def _tested(result: Validation, model: str) -> str:
    if result.facts.is_plug_in:
        return ""
    rows = result.predictions[result.predictions["model"] == model]
    total = len(result.models[model].design.rows)
    sentence = (
        f"{rows['row'][rows['tested']].nunique() / total:.0%} of the data were really tested."
    )
    loose = rows[rows["rests_on"] != ""]
    if (share := loose["row"].nunique() / total) >= _LEFT_OUT:
        names = loose["rests_on"].value_counts().index[:_PARAMETERS_NAMED]
        sentence += (
            f" This design cannot test another {share:.0%}, since the training data do not"
            f" determine {listing(names)}."
        )
        noise = result.models[model].design.noise[loose["row"].to_numpy()]
        columns = (loose[name].to_numpy() for name in ("measurement", "simulation", "sigma"))
        if (miss := np.nan_to_num(np.abs(noise.residuals(*columns))).max()) > _FAR:
            sentence += f" There its predictions are off by up to {miss:.0f} sigma."
    return sentence


def fault(check: Any) -> str:
    """What a row of the adequacy table says, if it has failed."""
    value, root, place = check.value, abs(check.value) ** 0.5, _place(check)
    times = f"{value:.3g} times" if value < 1000 else f"{value:.0f} times"
    departs = f"departs from the fit by {times} the noise"
    return {
        Kind.OUTLIER: f"{place} is an outlier, off by {times} the noise",
        Kind.OFFSET: f"{place} {departs}, as if it had a background",
        Kind.RUNS: f"{place} {departs}, in runs over time",
        Kind.PREDICTION: f"{place} {departs}, with a trend from low values to high",
        Kind.SETTING: f"{place} {departs}, with a trend over the conditions",
        Kind.CONDITION: f"{place} {departs}, unlike the other conditions",
        Kind.LACK_OF_FIT: f"{place} misfits by {root:.3g} times its replicates' scatter",
        Kind.NOISE_TREND: (
            f"the noise model is wrong for {place}: errors at high values are {times} those at low"
            " ones, in sigmas"
        ),
        Kind.SCATTER: f"{place} scatters {times} as much as the other data with its sigma",
        Kind.SIZE: f"the errors of {place} are {times} the stated sigma",
        Kind.GAIN: f"it scores {-value:.1f} below each observable's plain mean",
        Kind.RMS: f"its held-out errors are {times} the expected size",
        Kind.COVERAGE: f"its 95 % intervals cover {value:.0%} of its real predictions",
    }[check.check]


def _place(check: Any) -> str:
    observable, condition = check.observableId, check.simulationConditionId
    if observable and condition:
        place = f"{observable} in {condition}"
    else:
        place = observable or (f"condition {condition}" if condition else "the data")
    if pd.isna(check.time):
        return place
    return f"{place} at {'steady state' if np.isinf(check.time) else f'time {check.time:g}'}"
