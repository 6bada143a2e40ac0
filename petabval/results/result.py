"""A result is tables, problems and a record of the run. It saves and loads whole."""

import os
import textwrap
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from petabval.errors import InputError, printable
from petabval.problem import Problem
from petabval.problem.load import read_problem
from petabval.progress import say
from petabval.report.page import Page, format_cell, summary_html
from petabval.store.directory import claim, newest_result
from petabval.store.files import write_bytes
from petabval.store.record import FILE_KEYS, FORMAT_VERSION, RECORD, read_record, record_bytes
from petabval.store.tables import column_types, read_saved_table, table_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PathLike = str | os.PathLike[str]
_PRINTED_ROWS = 15


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Every DataFrame field of a subclass is saved as a table of the same name."""

    run: dict[str, Any]  # options, seed, versions, input hashes, timings, warnings and facts
    problems: dict[str, Problem]  # by the folder in which each is saved

    HAS_REPORT: ClassVar[bool] = True

    def verdict(self) -> list[str]:
        """What was found, in plain sentences."""
        raise NotImplementedError

    def main_table(self) -> pd.DataFrame:
        raise NotImplementedError

    def page(self) -> Page:
        raise NotImplementedError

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
        table = self.main_table()
        parts = [
            textwrap.fill(sentence, 100, break_on_hyphens=False) for sentence in self.verdict()
        ]
        if len(table):
            parts += ["", table.head(_PRINTED_ROWS).map(format_cell).to_string(index=False)]
        if len(table) > _PRINTED_ROWS:
            parts.append(f"... and {len(table) - _PRINTED_ROWS} more rows")
        return printable("\n".join(parts))

    def _repr_html_(self) -> str:
        return summary_html(self.verdict(), self.main_table())

    def save(self, directory: PathLike, *, overwrite: bool = False) -> None:
        """With `overwrite`, another result there is replaced once this one is whole."""
        with claim(Path(directory), self.run, say, overwrite=overwrite) as claimed:
            if overwrite or not claimed.is_finished:
                claimed.commit(self.files_with_record())
            elif finished_record(Path(directory)).get("timings") == self.run["timings"]:
                claimed.restore(self.files())
            else:  # under a time budget, two runs of one analysis differ
                raise InputError(
                    f"{directory} holds another run of this analysis. Choose another directory,"
                    " or pass overwrite=True to replace it."
                )

    def files_with_record(self) -> dict[str, bytes]:
        files = self.files()
        run = self.run | {
            "tables": {name: column_types(table) for name, table in self._tables().items()},
            "problems": {folder: problem.name for folder, problem in self.problems.items()},
        }
        return files | {RECORD: record_bytes(run, files, finished=True)}

    def parts(self) -> dict[str, "Result"]:
        """The results within this one, by their folders."""
        return {}

    def _tables(self) -> dict[str, pd.DataFrame]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pd.DataFrame)}

    def files(self) -> dict[str, bytes]:
        files = {f"{name}.tsv": table_bytes(table) for name, table in self._tables().items()}
        for folder, problem in self.problems.items():
            files |= problem_files(folder, problem)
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
            versions = ", ".join(
                f"{name} {number}" for name, number in self.run["versions"].items()
            )
            files["report.html"] = page.html(drawings, f"Made with {versions}.").encode()
        return files

    @classmethod
    def read(cls, directory: Path) -> Self:
        record, directory = finished_record(directory), newest_result(directory)
        try:
            tables = {
                k: read_saved_table(directory / f"{k}.tsv", v) for k, v in record["tables"].items()
            }
            others = cls.read_others(directory, record)
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{directory} is damaged: {error}") from None
        problems = {
            folder: replace(read_problem(directory / folder / "problem.yaml"), name=name)
            for folder, name in record["problems"].items()
        }
        run = {k: v for k, v in record.items() if k not in (*FILE_KEYS, "tables", "problems")}
        return cls(run, problems, **tables, **others)

    @classmethod
    def read_others(cls, directory: Path, record: dict[str, Any]) -> dict[str, Any]:
        """The fields that are not tables."""
        return {}

    def software(self) -> str:
        """The methods paragraph's sentence on tools."""
        versions = self.run["versions"]
        return (
            f"The analysis used petabval {versions['petabval']} with seed {self.run['seed']}, on"
            " problems in PEtab format (Schmiester et al. 2021), simulated with AMICI"
            f" {versions['amici']} (Fröhlich et al. 2021) and fitted through pyPESTO"
            f" {versions['pypesto']} (Schälte et al. 2023)."
        )


def problem_files(folder: str, problem: Problem) -> dict[str, bytes]:
    return {f"{folder}/{name}": text.encode() for name, text in problem.files.items()}


def finished_record(directory: Path) -> dict[str, Any]:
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
