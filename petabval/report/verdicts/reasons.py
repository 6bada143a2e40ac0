"""Why a question is open, and what would close it."""

from petabval.findings import Finding, Reason, Remedy

_REASONS = {
    Reason.SKIPPED: "that analysis was skipped",
    Reason.FAILED: "that analysis failed",
    Reason.CUT_SHORT: "the time budget ran out",
    Reason.UNCONVERGED_FIT: "it hinges on a fit that did not converge",
    Reason.UNCONVERGED_SAMPLER: "the sampler did not converge",
    Reason.FAILED_SIMULATION: "it hinges on a simulation that failed",
    Reason.EQUAL_FITS: "it hinges on the choice among fits that are equally good in training",
    Reason.TOO_FEW_DATA: "there are too few held-out data for the test",
    Reason.UNDETERMINED: "this design cannot test it",
    Reason.OVERSTATED_NOISE: "its sigmas exceed all the variation in the data",
    Reason.MISSED_PREDICTIONS: "it fits all the data, but part of them do not predict the rest",
    Reason.WEAK_EVIDENCE: "the evidence is weak either way",
    Reason.NO_TEST: "the penalised fit selects no state, but has no test",
}
_REMEDIES = {
    Remedy.MORE_TIME: "run it with a larger --time-budget",
    Remedy.MORE_STARTS: "give it a long --time-budget, or more --starts",
    Remedy.FEWER_INPUTS: "look at fewer --states, or use fewer --knots",
    Remedy.CHECK_MODEL: "check the model's bounds and formulas",
    Remedy.RUN_ALONE: "remove the cause of the skip",
    Remedy.MORE_DATA: "add experiments",
    Remedy.ESTIMATE_NOISE: "estimate the sigmas, or state the real ones",
    Remedy.SAMPLE: "test it with --method bden",
}


def reason(finding: Finding) -> str:
    """Empty unless it is undecided."""
    return _REASONS[finding.reason] if finding.is_undecided else ""


def remedy(finding: Finding) -> str:
    return _REMEDIES[finding.remedy] if finding.remedy else ""


def undecided(question: str, finding: Finding) -> str:
    """`question` follows the word "whether"."""
    return f"Whether {question} is undecided: {reason(finding)}. To decide it, {remedy(finding)}."
