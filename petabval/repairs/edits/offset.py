"""An observable has a background."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from petabval.problem import Design
from petabval.repairs.draft import Writer
from petabval.repairs.edits.base import Edit, Texts
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen


@dataclass(frozen=True)
class Offset(Edit):
    kind = "offset"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        return map(cls, network.problem.design.rows["observable"].unique())

    def __str__(self) -> str:
        return f"offset {self.target}"

    def _own(self, design: Design) -> tuple[np.ndarray, np.ndarray, bool]:
        """Its rows, the sizes of its data, and whether it is on a log scale."""
        rows = (design.rows["observable"] == self.target).to_numpy()
        return rows, np.abs(design.reported[rows]), bool(design.noise.logarithmic[rows].any())

    @np.errstate(all="ignore")
    def screen(self, screen: Screen) -> Promise:
        rows, sizes, is_logarithmic = self._own(screen.design)
        if not is_logarithmic:
            gain, level = screen.explain(1.0 * rows, -sizes.max(), sizes.max())
            return Promise(gain, [{"offset": level}])
        return screen.best_of(
            ({"offset": level}, np.where(rows, screen.y * np.log1p(level / screen.y), 0))
            for level in (0.5 * np.quantile(sizes, [0, 0.1, 0.5])).tolist()
        )

    def apply(self, writer: Writer) -> None:
        problem = writer.problem
        _, sizes, is_logarithmic = self._own(problem.design)
        most = float(10 ** np.ceil(np.log10(sizes.max() or 1)))
        name = writer.table_parameter("offset", None if is_logarithmic else (-most, most))
        formula = f"({problem.observable_cell(self.target, 'observableFormula')}) + {name}"
        writer.problem = problem.with_observable(self.target, observableFormula=formula)

    def describe(self, network: Network, values: Texts) -> str:
        return f"{self.target} has a background of {values['offset']}"

    def advise(self, network: Network, values: Texts) -> str:
        question = f"does {self.target} have a background?"
        return f"Check the lab book: {question} The data say {values['offset']}."

    def claims(self, network: Network) -> list[str]:
        return [f"the mistake is in how {self.target} is measured"]
