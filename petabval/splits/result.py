"""Folds as files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from petabval.errors import InputError
from petabval.parallel import Runner
from petabval.problem import Problem, ProblemLike, load_rivals
from petabval.results import Execution, Result, checks_options, execute
from petabval.results.result import problem_files
from petabval.splits.base import Fold, Layout, Splitter
from petabval.splits.conditions import StratifiedSplit


@dataclass(frozen=True, eq=False, repr=False)
class Split(Result):
    layout: pd.DataFrame  # fold, repeat, and each held-out row of the saved measurement tables

    HAS_REPORT = False

    @property
    def models(self) -> dict[str, Problem]:
        return {problem.name: problem for problem in self.problems.values()}

    def folds(self, model: str | None = None) -> list[Fold]:
        """The folds of a model, by default the first."""
        problem = self.models[model or next(iter(self.models))]
        everything = np.arange(len(problem.tables["measurement"]))
        return [
            Fold(
                name,
                np.setdiff1d(everything, part["row"]),
                part["row"].to_numpy(),
                problem,
                int(repeat),
            )
            for (name, repeat), part in self.layout.groupby(["fold", "repeat"], sort=False)
        ]

    def verdict(self) -> list[str]:
        return list(self.run["split"]["notes"])

    def main_table(self) -> pd.DataFrame:
        folds = self.folds()
        labels = folds[0].problem.design.rows["experiment"]
        rows = [
            (f.name, len(f.train_rows), len(f.test_rows), labels.iloc[f.test_rows].nunique())
            for f in folds
        ]
        return pd.DataFrame(rows, columns=["fold", "train_rows", "test_rows", "test_conditions"])

    def files(self) -> dict[str, bytes]:
        files = super().files()
        for name, problem in self.models.items():
            for fold in self.folds(name):
                for part, rows in (("train", fold.train_rows), ("test", fold.test_rows)):
                    files |= problem_files(f"folds/{name}/{fold.name}/{part}", problem.subset(rows))
        return files


def split_fields(
    problems: Sequence[Problem], layout: Layout, record: dict[str, Any]
) -> dict[str, Any]:
    """The fields of a `Split`."""
    record["split"] = {"by": layout.by, "notes": layout.notes}
    rows = [
        pd.DataFrame({"fold": f.name, "repeat": f.repeat, "row": f.test_rows}) for f in layout.folds
    ]
    saved = {f"models/{problem.name}": problem for problem in problems}
    return {"run": record, "problems": saved, "layout": pd.concat(rows, ignore_index=True)}


@checks_options
def split(
    problem: ProblemLike,
    splitter: Splitter | None = None,
    *,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> Split:
    """Make the folds that `cross_validate` would use, without compiling anything."""
    problems = align(load_rivals(problem))
    chosen = splitter or StratifiedSplit(seed=seed)
    layout = chosen.layout(problems[0])

    def compute(_: Runner, record: dict[str, Any]) -> Split:
        return Split(**split_fields(problems, layout, record))

    return execute(Split, "split", problems, {"splitter": chosen, "seed": seed}, execution, compute)


def align(problems: Sequence[Problem]) -> list[Problem]:
    """Put the rivals' measurements in the order of the first's. They must be the same."""
    columns = ["observable", "experiment", "time", "lower", "upper"]
    first, *others = problems
    reference = first.design.rows[columns].sort_values(columns, kind="stable")
    aligned = [first]
    for other in others:
        rows = other.design.rows[columns].sort_values(columns, kind="stable")
        advice = "Rivals must have the same measurements."
        if len(rows) != len(reference):
            raise InputError(
                f"{first.name} has {len(reference)} measurements and {other.name} has {len(rows)}."
                f" {advice}"
            )
        same = (rows[columns[:2]].to_numpy() == reference[columns[:2]].to_numpy()).all(axis=1)
        same &= np.isclose(rows[columns[2:]], reference[columns[2:]], rtol=1e-12, atol=0).all(
            axis=1
        )
        if not same.all():
            at = np.flatnonzero(~same)[0]
            here, there = (
                p.tables["measurement"].index[t.index[at]]
                for p, t in ((first, reference), (other, rows))
            )
            raise InputError(
                f"{first.name} and {other.name} differ in their data: compare {here} with {there}."
                f" {advice}"
            )
        table = other.tables["measurement"].iloc[rows.index[np.argsort(reference.index)]]
        aligned.append(replace(other, tables={**other.tables, "measurement": table}))
    return aligned
