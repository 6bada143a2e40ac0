"""The results of `split` and `cross_validate`."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from petabval.fitting import ALL_DATA, Objective
from petabval.report import Page, folds_table, ranking_table, validation_verdict
from petabval.results.records import findings_record, read_findings
from petabval.results.result import Result, problem_files
from petabval.runtime import Record
from petabval.simulate import Simulator
from petabval.splits import Folds
from petabval.validation import Validation, ValidationFacts, ValidationRules


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Split(Result, Folds):
    COMMAND = "split"
    HAS_REPORT = False
    PROBLEM_FOLDER = "models/"

    def verdict(self) -> list[str]:
        return list(self.run["split"]["notes"])

    def main_table(self) -> pd.DataFrame:
        return folds_table(self)

    def own_files(self) -> dict[str, bytes]:
        files: dict[str, bytes] = {}
        for name, problem in self.models.items():
            for fold in self.folds(name):
                for part, rows in (("train", fold.train_rows), ("test", fold.test_rows)):
                    files |= problem_files(f"folds/{name}/{fold.name}/{part}", problem.subset(rows))
        return files


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrossValidation(Split, Validation):
    """What `cross_validate` returns.

    Attributes
    ----------
    ranking, scores, predictions, separation, estimates, adequacy, starts
        The tables, with the columns of the saved files.
    summary, full_estimates, fit
        Those of each model's fit to all the data.
    findings
        Each model's misfit, and its comparison with the top one.
    recommended
        The name of the simplest model that is close to the best, and is not poor unless all are.
        It is None if every model has a simulation that failed.
    """

    COMMAND = "cv"
    HAS_REPORT = True
    METHODS = ("fitting", "validation")

    def verdict(self) -> list[str]:
        return validation_verdict(self)

    def main_table(self) -> pd.DataFrame:
        return ranking_table(self)

    def own_page(self) -> Page:
        from petabval.report import pages

        return pages.validation_page(self, self.run["split"]["notes"])

    def own_record(self) -> Record:
        return {"cv": asdict(self.facts), "findings": findings_record(self.findings)}

    @classmethod
    def read_others(cls, directory: Path, record: Record) -> dict[str, Any]:
        saved, known = record["rules"]["validation"], {f.name for f in fields(ValidationRules)}
        return {
            "facts": ValidationFacts(**record["cv"]),
            "rules": ValidationRules(**{name: saved[name] for name in known & saved.keys()}),
            "findings": read_findings(record),
        }

    def pypesto_result(self, model: str, fold: str = ALL_DATA) -> Any:
        """A fold's fit as a `pypesto.Result`, whose `problem` goes on to profiles and sampling."""
        from petabval.fitting import pypesto_bridge

        starts = self.fitted_starts(model, fold)
        rows = {f.name: f.train_rows for f in self.folds(model)}.get(fold)
        return pypesto_bridge.pesto_result(Objective(Simulator(self.models[model]), rows), starts)
