"""One setting of a condition, such as its dose, was not what the table says."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from petabval.repairs.draft import Writer
from petabval.repairs.edits.base import Edit, Texts
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen
from petabval.simulate import Accuracy, Predictor, SimulationError, Simulator

_MOST_SETTINGS = 12  # each takes a simulation to screen. Those with the most levels go first
_STEP = 0.3


@dataclass(frozen=True)
class Relabel(Edit):
    setting: str
    stated: float
    unit: float  # the stated value, or if that is zero a small one of its column
    experiments: tuple[str, ...]

    kind = "relabel"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        problem, columns = network.problem, defaultdict(list)
        for condition, setting, text, users in problem.format.condition_cells(problem.tables):
            if users and 0 <= (value := float(pd.to_numeric(text, errors="coerce"))) < np.inf:
                columns[setting].append((condition, value, tuple(users)))
        usable = {k: own for k, own in columns.items() if k not in problem.system.compartments}
        levels = {k: {value for _, value, _ in own} for k, own in usable.items()}
        for setting in sorted(usable, key=lambda name: -len(levels[name]))[:_MOST_SETTINGS]:
            if least := min(levels[setting] - {0}, default=0):
                yield from (
                    cls(k, setting, v, v or least, users) for k, v, users in usable[setting]
                )

    def __str__(self) -> str:
        return f"relabel {self.setting} in {self.target}"

    @property
    def stem(self) -> str:
        return self.target

    def ids(self, network: Network) -> set[str]:
        return {self.target, self.setting}

    def screen(self, screen: Screen) -> Promise:
        change = screen.kept((Relabel, self.setting), lambda: self._shifted(screen))
        lowest = -1 / _STEP if self.stated else 0
        gain, steps = screen.explain(change * screen.rows_of(self.experiments), lowest, 30)
        best = max(self.stated + _STEP * steps * self.unit, 0.05 * self.unit)
        return Promise(
            gain, [{self.setting: own} for own in (best, 10 * self.unit, self.unit / 10)]
        )

    def _shifted(self, screen: Screen) -> np.ndarray:
        """The change in the values, were this setting a step higher in every condition."""
        problem = screen.objective.simulator.problem
        tables = problem.tables
        for own in screen.kept(Relabel, lambda: list(self.propose(screen.network))):
            if own.setting == self.setting:
                text = str(own.stated + _STEP * own.unit)
                tables = problem.format.with_cell(tables, own.target, own.setting, text)
        simulator = Simulator(replace(problem, tables=tables))
        predictor = Predictor(simulator, simulator.design.rows)
        try:
            return predictor.predict(screen.point.x, None, Accuracy.SEARCH).y - screen.y
        except SimulationError:
            return np.zeros(len(screen.y))

    def apply(self, writer: Writer) -> None:
        problem, name = writer.problem, writer.table_parameter(self.setting)
        tables = problem.format.with_cell(problem.tables, self.target, self.setting, name)
        writer.problem = replace(problem, tables=tables)

    def describe(self, network: Network, values: Texts) -> str:
        return f"{self.setting} in {self.target} was {values[self.setting]}, not {self.stated:g}"

    def advise(self, network: Network, values: Texts) -> str:
        return (
            f"Check the lab book: was {self.setting} in {self.target} really {self.stated:g}? The"
            f" data say {values[self.setting]}."
        )

    def claims(self, network: Network) -> list[str]:
        return [f"something is odd in {self.target}", f"{self.setting} is mislabelled"]
