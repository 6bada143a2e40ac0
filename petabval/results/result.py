"""A result is tables, problems and a record of the run. It saves and loads whole."""

import json
import os
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from petabval.errors import InputError
from petabval.problem import Problem, read_problem
from petabval.report import Page, Provenance, summary_html, summary_text
from petabval.results.migrations import migrate
from petabval.results.records import rules_record
from petabval.runtime import (
    FILE_KEYS,
    FORMAT_VERSION,
    RECORD,
    Record,
    check_names,
    claim,
    column_types,
    newest_result,
    read_record,
    read_saved_table,
    record_bytes,
    say,
    table_bytes,
    write_bytes,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A subclass also inherits a method's outcome. Its DataFrames are saved under their names."""

    run: Record  # the content of run.json

    COMMAND: ClassVar[str]
    METHODS: ClassVar[tuple[str, ...]] = ()  # whose rules decide its verdict
    HAS_REPORT: ClassVar[bool] = True
    PROBLEM_FOLDER: ClassVar[str] = ""

    @classmethod
    def of(cls, outcome: Any, run: Record) -> Self:
        """`run` is the record of the run, to which the outcome's own facts are added."""
        return cls._with_record(vars(outcome), run | {"rules": rules_record(cls.METHODS)})

    @classmethod
    def _with_record(cls, values: dict[str, Any], run: Record) -> Self:
        result = cls(run=run, **values)
        run |= json.loads(json.dumps(result.own_record()))
        return result

    def verdict(self) -> list[str]:
        """What was found, in plain sentences. The first is the headline."""
        raise NotImplementedError

    def main_table(self) -> pd.DataFrame:
        raise NotImplementedError

    def own_page(self) -> Page:
        raise NotImplementedError

    def own_record(self) -> Record:
        """Its fields that are not tables, for run.json."""
        return {}

    def own_files(self) -> dict[str, bytes]:
        """Beside its tables, problems and report."""
        return {}

    def page(self) -> Page:
        entries = {field.name: self.run[field.name] for field in fields(Provenance)}
        return Provenance(**entries).added_to(self.own_page())

    def plot(self) -> list["Figure"]:
        """The report's figures. `figure.get_label()` names each."""
        return [plot.figure() for plot in self.page().plots]

    def export_figures(self, directory: PathLike, file_format: str = "pdf") -> list[Path]:
        """Write the report's figures, in place of any earlier export of them."""
        paths = {Path(directory, f"{plot.name}.{file_format}"): plot for plot in self.page().plots}
        for path, plot in paths.items():
            write_bytes(path, plot.render(file_format))
        return list(paths)

    def __repr__(self) -> str:
        return summary_text(self.verdict(), self.main_table())

    def _repr_html_(self) -> str:
        return summary_html(self.verdict(), self.main_table())

    def save(self, directory: PathLike, *, overwrite: bool = False) -> None:
        """With `overwrite`, another result there is replaced once this one is whole."""
        with claim(Path(directory), self.run, say, overwrite=overwrite) as claimed:
            if overwrite or not claimed.is_finished:
                claimed.commit(self.files_with_record())
            elif finished_record(Path(directory)).get("timings") == self.run["timings"]:
                claimed.restore(self.files)
            else:  # under a time budget, two runs of one analysis differ
                raise InputError(
                    f"{directory} holds another run of this analysis. Choose another directory,"
                    " or pass overwrite=True to replace it."
                )

    def files_with_record(self) -> dict[str, bytes]:
        files = self.files
        run = self.run | {
            "tables": {name: column_types(table) for name, table in self._tables().items()},
            "problems": {folder: problem.name for folder, problem in self._problems().items()},
        }
        return files | {RECORD: record_bytes(run, files, finished=True)}

    def parts(self) -> dict[str, "Result"]:
        """The results within this one, by their folders."""
        return {}

    def _tables(self) -> dict[str, pd.DataFrame]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pd.DataFrame)}

    def _problems(self) -> dict[str, Problem]:
        return {self.PROBLEM_FOLDER + k: v for k, v in getattr(self, "problems", {}).items()}

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Kept, since a stage of a check is saved once by itself and once with the rest."""
        files = {f"{name}.tsv": table_bytes(table) for name, table in self._tables().items()}
        for folder, problem in self._problems().items():
            files |= problem_files(folder, problem)
        files |= self.own_files()
        drawn: dict[str, bytes] = {}
        for folder, part in self.parts().items():
            own = part.files_with_record()
            files |= {f"{folder}/{name}": content for name, content in own.items()}
            drawn |= own
        if self.HAS_REPORT:
            page = self.page()
            drawings = {
                plot.name: drawn.get(f"figures/{plot.name}.svg") or plot.render("svg")
                for plot in page.plots
            }
            files |= {f"figures/{name}.svg": svg for name, svg in drawings.items()}
            files["report.html"] = page.html(drawings).encode()
        return files

    @classmethod
    def read(cls, directory: Path) -> Self:
        record, directory = finished_record(directory), newest_result(directory)
        try:
            check_names([*record["tables"], *record["problems"]])
            tables = {
                k: read_saved_table(directory / f"{k}.tsv", v) for k, v in record["tables"].items()
            }
            migrate(record, tables)
            others = cls.read_others(directory, record)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{directory} is damaged: {error}") from None
        for folder, name in record["problems"].items():
            problem = replace(read_problem(directory / folder / "problem.yaml"), name=name)
            others.setdefault("problems", {})[folder.removeprefix(cls.PROBLEM_FOLDER)] = problem
        run = {k: v for k, v in record.items() if k not in (*FILE_KEYS, "tables", "problems")}
        return cls._with_record(tables | others, run)

    @classmethod
    def read_others(cls, directory: Path, record: Record) -> dict[str, Any]:
        """The fields that are not tables."""
        return {}


def problem_files(folder: str, problem: Problem) -> dict[str, bytes]:
    return {f"{folder}/{name}": text.encode() for name, text in problem.files.items()}


def finished_record(directory: Path) -> Record:
    record = read_record(newest_result(directory))
    if record is None:
        raise InputError(f"{directory} holds no petabval result: it has no readable {RECORD}.")
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{directory} is in format {record['format_version']}. Upgrade petabval to read it."
        )
    if not record["finished"]:
        raise InputError(
            f"The run in {directory} has not finished. Repeat its command to finish it."
        )
    return record
