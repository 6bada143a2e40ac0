"""The folds of rival problems, as a table that can be saved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from petabval.problem import Problem
from petabval.splits.base import Fold, Layout


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Folds:
    problems: dict[str, Problem]  # by name
    layout: pd.DataFrame  # fold, repeat, and each held-out row of the measurement tables

    @classmethod
    def from_layout(cls, problems: Sequence[Problem], layout: Layout) -> "Folds":
        rows = [
            pd.DataFrame({"fold": fold.name, "repeat": fold.repeat, "row": fold.test_rows})
            for fold in layout.folds
        ]
        return Folds(
            problems={problem.name: problem for problem in problems},
            layout=pd.concat(rows, ignore_index=True),
        )

    @property
    def models(self) -> dict[str, Problem]:
        return self.problems

    def folds(self, model: str | None = None) -> list[Fold]:
        """The folds of a model, by default the first. Each has `train` and `test` problems."""
        problem = self.problems[model or next(iter(self.problems))]
        everything, folds = np.arange(len(problem.tables["measurement"])), []
        for (name, repeat), part in self.layout.groupby(["fold", "repeat"], sort=False):
            test = part["row"].to_numpy()
            folds.append(Fold(name, np.setdiff1d(everything, test), test, problem, int(repeat)))
        return folds
