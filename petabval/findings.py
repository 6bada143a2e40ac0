"""What a method concludes. Every verdict is put into words from these, and from nothing else."""

from dataclasses import dataclass
from enum import StrEnum


class Question(StrEnum):
    OPTIMUM = "optimum"  # has the search found the best fit?
    INTERVALS = "intervals"  # has every profile found the ends of its interval?
    WORSE = "worse"  # does this model predict worse than the top one?
    MISFIT = "misfit"  # does this model fail a check of adequacy?
    INPUT = "input"  # does something that the model lacks act on a state?
    EDIT = "edit"  # does an edit mend the model?
    OUTSIDE = "outside"  # does a free-form input explain much more than any edit?


class Status(StrEnum):
    FOUND = "found"
    RULED_OUT = "ruled_out"
    UNDECIDED = "undecided"


class Reason(StrEnum):
    # The method has decided.
    TESTED = "tested"
    UNLOCATED = "unlocated"  # there is an input, but no state is likely by itself
    SELECTED = "selected"  # by a penalised fit, which has no test
    # The method did not finish.
    SKIPPED = "skipped"
    FAILED = "failed"
    CUT_SHORT = "cut_short"
    UNCONVERGED_FIT = "unconverged_fit"
    UNCONVERGED_SAMPLER = "unconverged_sampler"
    FAILED_SIMULATION = "failed_simulation"
    # It finished, and the data leave the question open.
    EQUAL_FITS = "equal_fits"
    TOO_FEW_DATA = "too_few_data"
    UNDETERMINED = "undetermined"
    OVERSTATED_NOISE = "overstated_noise"
    MISSED_PREDICTIONS = "missed_predictions"
    WEAK_EVIDENCE = "weak_evidence"
    NO_TEST = "no_test"


class Remedy(StrEnum):
    MORE_TIME = "more_time"
    MORE_STARTS = "more_starts"
    FEWER_INPUTS = "fewer_inputs"
    CHECK_MODEL = "check_model"
    RUN_ALONE = "run_alone"
    MORE_DATA = "more_data"
    ESTIMATE_NOISE = "estimate_noise"
    SAMPLE = "sample"


_REMEDIES = {
    Reason.SELECTED: Remedy.SAMPLE,
    Reason.UNLOCATED: Remedy.MORE_DATA,
    Reason.SKIPPED: Remedy.RUN_ALONE,
    Reason.FAILED: Remedy.CHECK_MODEL,
    Reason.CUT_SHORT: Remedy.MORE_TIME,
    Reason.UNCONVERGED_FIT: Remedy.MORE_STARTS,
    Reason.UNCONVERGED_SAMPLER: Remedy.FEWER_INPUTS,
    Reason.FAILED_SIMULATION: Remedy.CHECK_MODEL,
    Reason.EQUAL_FITS: Remedy.MORE_DATA,
    Reason.TOO_FEW_DATA: Remedy.MORE_DATA,
    Reason.UNDETERMINED: Remedy.MORE_DATA,
    Reason.OVERSTATED_NOISE: Remedy.ESTIMATE_NOISE,
    Reason.MISSED_PREDICTIONS: Remedy.MORE_DATA,
    Reason.WEAK_EVIDENCE: Remedy.MORE_DATA,
    Reason.NO_TEST: Remedy.SAMPLE,
}


@dataclass(frozen=True)
class Finding:
    question: Question
    status: Status
    reason: Reason
    # The model, states or edits that it is about. Where it is undecided, states and edits are
    # only leads.
    subjects: tuple[str, ...] = ()
    error: str = ""  # the message of one that stopped the method

    @classmethod
    def of(
        cls, question: Question, *subjects: str, found: bool, doubt: Reason | None = None
    ) -> "Finding":
        """Any doubt leaves it undecided, whatever was found."""
        if doubt is not None:
            return cls(question, Status.UNDECIDED, doubt, subjects)
        return cls(question, Status.FOUND if found else Status.RULED_OUT, Reason.TESTED, subjects)

    @property
    def is_found(self) -> bool:
        return self.status is Status.FOUND

    @property
    def is_ruled_out(self) -> bool:
        return self.status is Status.RULED_OUT

    @property
    def is_undecided(self) -> bool:
        return self.status is Status.UNDECIDED

    @property
    def remedy(self) -> Remedy | None:
        return _REMEDIES.get(self.reason)
