"""What each report holds."""

from petabval.report.pages.check import check_page
from petabval.report.pages.fit import fit_page
from petabval.report.pages.hidden import hidden_page
from petabval.report.pages.repair import repair_page
from petabval.report.pages.studies import cv_study_page, hidden_study_page, repair_study_page
from petabval.report.pages.validation import validation_page

__all__ = [
    "check_page",
    "cv_study_page",
    "fit_page",
    "hidden_page",
    "hidden_study_page",
    "repair_page",
    "repair_study_page",
    "validation_page",
]
