"""The results of the studies."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from petabval.report import (
    Page,
    cv_study_verdict,
    hidden_study_table,
    hidden_study_verdict,
    repair_study_verdict,
)
from petabval.results.result import Result
from petabval.runtime import Record
from petabval.studies import Cases, PlantedCases, Planting, SchemeCases


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study(Result, Cases):
    """What `study_cv`, `study_hidden` and `study_repair` return.

    Attributes
    ----------
    cases, summary
        The tables, with the columns of the saved files.
    """

    def main_table(self) -> pd.DataFrame:
        return self.summary


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CvStudy(Study, SchemeCases):
    COMMAND = "study cv"
    METHODS = ("fitting", "validation")

    def verdict(self) -> list[str]:
        return cv_study_verdict(self)

    def own_page(self) -> Page:
        from petabval.report import pages

        return pages.cv_study_page(self)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _PlantedStudy(Study, PlantedCases):
    @classmethod
    def read_others(cls, directory: Path, record: Record) -> dict[str, Any]:
        options = {field.name: record["options"][field.name] for field in fields(Planting)}
        return {"planting": Planting(**options)}


class HiddenStudy(_PlantedStudy):
    COMMAND = "study hidden"
    METHODS = ("fitting", "hidden")

    def verdict(self) -> list[str]:
        return hidden_study_verdict(self)

    def main_table(self) -> pd.DataFrame:
        return hidden_study_table(self)

    def own_page(self) -> Page:
        from petabval.report import pages

        return pages.hidden_study_page(self)


class RepairStudy(_PlantedStudy):
    COMMAND = "study repair"
    METHODS = ("fitting", "validation", "hidden", "repair")

    def verdict(self) -> list[str]:
        return repair_study_verdict(self)

    def own_page(self) -> Page:
        from petabval.report import pages

        return pages.repair_study_page(self)
