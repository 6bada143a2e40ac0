"""The result of `fit`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from petabval.fitting import Estimation, Objective, read_starts
from petabval.report import Page, fit_verdict
from petabval.results.records import findings_record, read_findings
from petabval.results.result import Result
from petabval.runtime import Record
from petabval.simulate import Simulator


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Result, Estimation):
    """What `fit` returns.

    Attributes
    ----------
    summary, estimates, profiles, fit, starts
        The tables, with the columns of the saved files.
    findings
        Whether the optimum was found, and whether every interval was.
    """

    COMMAND = "fit"
    METHODS = ("fitting",)

    @property
    def problem(self) -> Any:
        """A petab problem with the estimates as its nominal values."""
        return self.problems["fitted"].to_petab()

    def pypesto_result(self) -> Any:
        """The starts as a `pypesto.Result`, whose `problem` goes on to sampling."""
        from petabval.fitting import pypesto_bridge

        objective = Objective(Simulator(self.problems["fitted"]))
        return pypesto_bridge.pesto_result(objective, read_starts(self.starts))

    def verdict(self) -> list[str]:
        return fit_verdict(self)

    def main_table(self) -> pd.DataFrame:
        return self.estimates

    def own_page(self) -> Page:
        from petabval.report import pages

        return pages.fit_page(self)

    def own_record(self) -> Record:
        return {"findings": findings_record(self.findings)}

    def own_files(self) -> dict[str, bytes]:
        from petabval.fitting import pypesto_bridge

        return {"pypesto.h5": pypesto_bridge.result_bytes(self.pypesto_result())}

    @classmethod
    def read_others(cls, directory: Path, record: Record) -> dict[str, Any]:
        return {"findings": read_findings(record)}
