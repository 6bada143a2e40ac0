"""The results of `find_hidden_inputs`, `repair` and `check`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from petabval.checking import Checked
from petabval.findings import Question
from petabval.hidden import InputFacts, Inputs
from petabval.repairs import Repairs, StepFacts
from petabval.report import (
    Page,
    check_verdict,
    hidden_verdict,
    repair_verdict,
    repairs_table,
    states_table,
)
from petabval.results.records import findings_record, read_findings
from petabval.results.result import Result
from petabval.results.split import CrossValidation
from petabval.runtime import Record


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HiddenInputs(Result, Inputs):
    """What `find_hidden_inputs` returns.

    Attributes
    ----------
    states, inputs, interactions, fit, trajectories, suggestions
        The tables, with the columns of the saved files.
    posterior
        The draws, as an xarray dataset that ArviZ takes.
    findings
        One, on whether the model lacks an input.
    """

    COMMAND = "hidden"
    METHODS = ("fitting", "hidden")

    @property
    def augmented(self) -> Any:
        """A petab problem with the inputs as estimated parameters, which are nominally zero."""
        return self.problems["augmented"].to_petab()

    def verdict(self) -> list[str]:
        return hidden_verdict(self)

    def main_table(self) -> pd.DataFrame:
        return states_table(self)

    def own_page(self) -> Page:
        from petabval.report import pages

        return pages.hidden_page(self)

    def own_record(self) -> Record:
        return {"hidden": asdict(self.facts), "findings": findings_record(self.findings)}

    def own_files(self) -> dict[str, bytes]:
        packed = {name: {"zlib": True, "complevel": 1} for name in self.posterior.data_vars}
        content = self.posterior.to_netcdf(engine="h5netcdf", group="posterior", encoding=packed)
        return {"posterior.nc": bytes(content)}

    @classmethod
    def read_others(cls, directory: Path, record: Record) -> dict[str, Any]:
        path = directory / "posterior.nc"
        return {
            "posterior": xr.load_dataset(path, engine="h5netcdf", group="posterior"),
            "facts": InputFacts(**record["hidden"]),
            "findings": read_findings(record),
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Repair(Result, Repairs):
    """What `repair` returns.

    Attributes
    ----------
    repairs, candidates, applied, fit
        The supported edits, all that were refitted, those that were made, and the fit.
    findings
        One for each step, and one more if the edited model still misfits.
    """

    COMMAND = "repair"
    METHODS = ("fitting", "validation", "repair")

    @property
    def problem(self) -> Any:
        """The repaired problem as a petab problem, or None if no edit is supported."""
        return self.problems["repaired"].to_petab() if "repaired" in self.problems else None

    def verdict(self) -> list[str]:
        return repair_verdict(self)

    def main_table(self) -> pd.DataFrame:
        return repairs_table(self)

    def own_page(self) -> Page:
        from petabval.report import pages

        return pages.repair_page(self, self.run["split"]["notes"])

    def own_record(self) -> Record:
        steps = list(map(asdict, self.steps))
        return {"repair": {"steps": steps}, "findings": findings_record(self.findings)}

    @classmethod
    def read_others(cls, directory: Path, record: Record) -> dict[str, Any]:
        return {
            "by": record["split"]["by"],
            "steps": [StepFacts(**step) for step in record["repair"]["steps"]],
            "findings": read_findings(record),
        }


STAGES: dict[str, type[Result]] = {"cv": CrossValidation, "hidden": HiddenInputs, "repair": Repair}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Check(Result, Checked):
    """What `check` returns.

    Attributes
    ----------
    cv, hidden, repair
        The results of its stages. The last two are for the recommended model, and are None if
        they were skipped or failed.
    findings
        That model's misfit, its repair and its hidden inputs.
    """

    cv: CrossValidation
    hidden: HiddenInputs | None
    repair: Repair | None

    COMMAND = "check"
    METHODS = ("fitting", "validation", "hidden", "repair")

    def parts(self) -> dict[str, Result]:
        return {name: getattr(self, name) for name in STAGES if name not in self.skipped}

    def verdict(self) -> list[str]:
        return check_verdict(self)

    def main_table(self) -> pd.DataFrame:
        return self.cv.main_table()

    def own_page(self) -> Page:
        from petabval.report import pages

        return pages.check_page(self, {k: part.own_page() for k, part in self.parts().items()})

    def own_record(self) -> Record:
        skipped = {name: finding.error for name, finding in self.skipped.items()}
        return {"skipped": skipped, "findings": findings_record(self.findings)}

    @classmethod
    def read_others(cls, directory: Path, record: Record) -> dict[str, Any]:
        findings = {finding.question: finding for finding in read_findings(record)}
        questions = {"hidden": Question.INPUT, "repair": Question.EDIT}
        skipped = {name: findings[questions[name]] for name in record["skipped"]}
        parts = {k: None if k in skipped else v.read(directory / k) for k, v in STAGES.items()}
        return parts | {"skipped": skipped}
