"""The verdict of a fit."""

from collections.abc import Sequence

from petabval.errors import listing
from petabval.findings import Reason
from petabval.fitting import AT_BOUND, UNDETERMINED, Estimation
from petabval.report.verdicts.reasons import remedy


def fit_verdict(result: Estimation) -> list[str]:
    (optimum, intervals), (summary,) = result.findings, result.summary.itertuples()
    value = f"a log-likelihood of {summary.loglik:.2f}"
    agreement = f"{summary.searches_at_best} of {summary.searches} independent searches reached it"
    if result.estimates.empty:
        return [f"Nothing is estimated. The model has {value}."]
    if optimum.is_found:
        sentences = [f"The best fit has {value}, and {agreement}."]
    else:
        cause = "The time budget ran out. " if optimum.reason is Reason.CUT_SHORT else ""
        sentences = [
            f"The search has not converged, so a better fit may exist. The best so far has {value},"
            f" and {agreement}.",
            f"{cause}To search further, {remedy(optimum)}. --start goes on from this result.",
        ]
    if loose := result.with_status(UNDETERMINED):
        share = f"{len(loose)} of {len(result.estimates)} parameters"
        sentences.append(f"The data leave {share} undetermined: {listing(loose)}.")
    sentences += describe_bounds(result.with_status(AT_BOUND))
    if intervals.reason is Reason.SKIPPED:
        sentences.append("No profiles were made, so there are no intervals.")
    elif intervals.is_undecided:
        sentences.append(
            f"The profiles of {listing(intervals.subjects)} did not finish, so their intervals"
            f" lack an end. To finish them, {remedy(intervals)}."
        )
    return sentences


def describe_bounds(parameters: Sequence[str], model: str = "") -> list[str]:
    """One sentence, or none."""
    if not parameters:
        return []
    verb = "sits on a bound" if len(parameters) == 1 else "sit on bounds"
    place = f" of {model}" if model else ""
    return [
        f"In the fit{place} to all the data, {listing(parameters)} {verb}. A bound that is no"
        " physical limit may hold the fit back."
    ]
