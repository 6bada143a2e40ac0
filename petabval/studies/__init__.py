"""Experiments on simulated data, where the answer is known."""

from petabval.studies.common import Study
from petabval.studies.cv import CvStudy, study_cv
from petabval.studies.hidden import HiddenStudy, study_hidden
from petabval.studies.repair import RepairStudy, study_repair

__all__ = [
    "CvStudy",
    "HiddenStudy",
    "RepairStudy",
    "Study",
    "study_cv",
    "study_hidden",
    "study_repair",
]
