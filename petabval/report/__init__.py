"""Every sentence, page and figure. `pages` is imported on demand, since matplotlib is slow."""

from petabval.report.page import Page, summary_html, summary_text
from petabval.report.provenance import Provenance, describe_budget, describe_failures
from petabval.report.verdicts.check import check_verdict
from petabval.report.verdicts.fit import fit_verdict
from petabval.report.verdicts.hidden import hidden_verdict, states_table
from petabval.report.verdicts.repair import repair_verdict, repairs_table
from petabval.report.verdicts.splits import describe_split, folds_table
from petabval.report.verdicts.studies import (
    cv_study_verdict,
    hidden_study_table,
    hidden_study_verdict,
    repair_study_verdict,
)
from petabval.report.verdicts.validation import (
    ranking_table,
    validation_verdict,
    with_reasons,
)

__all__ = [
    "Page",
    "Provenance",
    "check_verdict",
    "cv_study_verdict",
    "describe_budget",
    "describe_failures",
    "describe_split",
    "fit_verdict",
    "folds_table",
    "hidden_study_table",
    "hidden_study_verdict",
    "hidden_verdict",
    "pages",
    "ranking_table",
    "repair_study_verdict",
    "repair_verdict",
    "repairs_table",
    "states_table",
    "summary_html",
    "summary_text",
    "validation_verdict",
    "with_reasons",
]
