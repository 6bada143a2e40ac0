"""Experiments on simulated data, where the answer is known."""

from petabval.studies.common import Study
from petabval.studies.cv import CvStudy, study_cv

__all__ = ["CvStudy", "Study", "study_cv"]
