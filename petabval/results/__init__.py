"""The public result classes, their files, and the migration of older ones."""

from petabval.results.diagnoses import Check, HiddenInputs, Repair
from petabval.results.fit import Fit
from petabval.results.result import PathLike, Result, finished_record
from petabval.results.split import CrossValidation, Split
from petabval.results.studies import CvStudy, HiddenStudy, RepairStudy, Study

__all__ = [
    "Check",
    "CrossValidation",
    "CvStudy",
    "Fit",
    "HiddenInputs",
    "HiddenStudy",
    "PathLike",
    "Repair",
    "RepairStudy",
    "Result",
    "Split",
    "Study",
    "finished_record",
]
