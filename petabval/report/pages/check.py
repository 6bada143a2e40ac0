"""The report of a check: those of its stages, under what to do next."""

from collections.abc import Mapping

from petabval.checking import Checked
from petabval.report.page import Page, Section
from petabval.report.verdicts.check import check_verdict

_TITLES = {"cv": "Does it predict?", "hidden": "Where is it wrong?", "repair": "What mends it?"}


def check_page(result: Checked, stages: Mapping[str, Page]) -> Page:
    sections = []
    for name, page in stages.items():
        sections += [Section(_TITLES[name], page.verdict, major=True), *page.sections]
    return Page(
        f"Check of {result.cv.leading}",
        check_verdict(result),
        list(dict.fromkeys(sentence for page in stages.values() for sentence in page.trust)),
        sections,
        " ".join(page.methods for page in stages.values()),
    )
