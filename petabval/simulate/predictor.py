"""Predictions, sigmas and their Jacobians for a set of measurement rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import sympy as sp
from scipy import sparse

from petabval.model import TIME, Formulas, numeric, with_safe_powers
from petabval.problem import Protocol
from petabval.simulate.engine import Accuracy, SimulationError
from petabval.simulate.period import Course, PeriodSolver, Slopes
from petabval.simulate.simulator import Simulator
from petabval.simulate.transition import TABLE


@dataclass(frozen=True)
class Prediction:
    y: np.ndarray
    sigma: np.ndarray
    dy: np.ndarray  # row, free parameter (on its scale)
    dsigma: np.ndarray


@dataclass(frozen=True)
class Solution:
    """The model's symbols at every measured time: all that observables need of the ODE."""

    outputs: np.ndarray  # point, output
    d_outputs: np.ndarray | None  # point, output, free parameter
    courses: list[Course]


class Predictor:
    """Observables read their inputs from one pool: outputs, then parameters, then numbers."""

    def __init__(
        self, simulator: Simulator, rows: pd.DataFrame, *, all_states: bool = False
    ) -> None:
        """`rows` has the columns of `Design.rows`. Measured values are not looked at."""
        self.simulator, self.space, self.n_rows = simulator, simulator.space, len(rows)
        self._position = {name: i for i, name in enumerate(simulator.symbols)}
        times = rows["time"].to_numpy(float)
        placed = self._place(rows["experiment"].to_numpy(object), times)
        names = rows["observable"].to_numpy(object)
        states = simulator.system.rhs.keys()
        formulas = {
            name: numeric(tuple(with_safe_powers(f, states) for f in simulator.observables[name]))
            for name in dict.fromkeys(names)
        }
        wanted = {
            protocol: (
                {
                    name
                    for observable in set(names[members])
                    for name in formulas[observable][1]
                    if name in self._position and name not in simulator.phase(protocol).plain
                }.union(simulator.system.states if all_states else ())
            )
            for protocol, members in placed.items()
        }
        self._outputs = np.array(
            sorted({self._position[n] for w in wanted.values() for n in w}), dtype=int
        )
        self._split = int(np.searchsorted(self._outputs, len(simulator.system.states)))
        logged = set().union(*(simulator.logged[name] for name in formulas))
        self._lay_out_periods(placed, wanted, logged, times)
        self._lay_out_observables(rows, placed, formulas)
        self.dynamic = np.zeros(len(self.space), dtype=bool)  # parameters that the ODE needs
        for period in self._measured:
            self.dynamic[self._periods[period].relevant] = True

    def _place(self, experiments: np.ndarray, times: np.ndarray) -> dict[Protocol, np.ndarray]:
        """The rows of each period, keyed by the protocol up to it."""
        placed = defaultdict(list)
        for label, members in (
            pd.Series(experiments).groupby(experiments, sort=False).indices.items()
        ):
            protocol = self.simulator.protocols[label]
            counts = np.searchsorted([p.start for p in protocol], times[members], side="right")
            for count in np.unique(counts):
                placed[protocol[:count]].append(members[counts == count])
        return {protocol: np.concatenate(parts) for protocol, parts in placed.items()}

    def _lay_out_periods(
        self,
        placed: dict[Protocol, np.ndarray],
        wanted: dict[Protocol, set[str]],
        logged: set[str],
        times: np.ndarray,
    ) -> None:
        self.protocols: list[Protocol] = []  # up to each period
        self._periods: list[PeriodSolver] = []
        self._parents: list[int | None] = []
        self._measured: dict[int, slice] = {}  # period -> its points
        self.point = np.zeros(self.n_rows, dtype=int)  # row -> point
        shared: dict[tuple[Protocol, float], int] = {}

        def add(protocol: Protocol, when: np.ndarray, names: set[str] | None) -> int:
            parent = None
            if len(protocol) > 1:
                end = np.inf if np.isinf(protocol[-2].start) else protocol[-1].start
                if (key := (protocol[:-1], end)) not in shared:
                    shared[key] = add(protocol[:-1], np.array([end]), None)
                parent = shared[key]
            self._periods.append(PeriodSolver(self.simulator, protocol, when, names, logged))
            self._parents.append(parent)
            self.protocols.append(protocol)
            return len(self._periods) - 1

        self.n_points = 0
        for protocol, members in placed.items():
            when, point = np.unique(times[members], return_inverse=True)
            self.point[members] = self.n_points + point
            period = add(protocol, when, wanted[protocol])
            self._measured[period] = slice(self.n_points, self.n_points + len(when))
            self.n_points += len(when)

    def _lay_out_observables(
        self,
        rows: pd.DataFrame,
        placed: dict[Protocol, np.ndarray],
        formulas: dict[str, tuple[Formulas, tuple[str, ...]]],
    ) -> None:
        simulator, n_outputs = self.simulator, len(self._outputs)
        self.output_shape = (self.n_points, n_outputs)
        self._first_parameter = self.n_points * n_outputs
        first_number = self._first_parameter + len(self.space)
        numbers: dict[float, int] = {}
        overrides, times = rows["overrides"].to_numpy(object), rows["time"].to_numpy(float)
        names = rows["observable"].to_numpy(object)

        def locate(
            value: float | str | sp.Expr, protocol: Protocol, points: np.ndarray
        ) -> np.ndarray | int:
            if isinstance(value, str):
                name = simulator.design.aliases.get(value, value)
                plain = simulator.phase(protocol).plain
                if name in self._position and name not in plain:
                    return points * n_outputs + np.searchsorted(self._outputs, self._position[name])
                value = plain[name] if name in plain else simulator.table[name]
            if isinstance(value, sp.Symbol):
                return self._first_parameter + self.space.index[value.name.removeprefix(TABLE)]
            return first_number + numbers.setdefault(float(value), len(numbers))

        groups: dict[Formulas, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
        for protocol, members in placed.items():
            for observable in dict.fromkeys(names[members]):
                own = members[names[members] == observable]
                function, inputs = formulas[observable]
                placeholders = simulator.design.observables[observable].placeholders
                index = np.zeros((len(inputs), len(own)), dtype=int)
                for i, name in enumerate(inputs):
                    if name == TIME.name:
                        index[i] = [locate(time, protocol, own) for time in times[own]]
                    elif name in placeholders:
                        values = [row[placeholders.index(name)] for row in overrides[own]]
                        found = {
                            value: locate(value, protocol, own) for value in dict.fromkeys(values)
                        }
                        index[i] = [found[value] for value in values]
                    else:
                        index[i] = locate(name, protocol, self.point[own])
                groups[function].append((own, index))
        self._groups = [
            (
                function,
                np.concatenate([own for own, _ in parts]),
                np.hstack([index for _, index in parts]),
            )
            for function, parts in groups.items()
        ]
        self._numbers = np.array(list(numbers))
        # Where each partial derivative goes in the Jacobian of (y, sigma) by the pool.
        targets = [own + self.n_rows * row for f, own, _ in self._groups for row in f.rows]
        sources = [index[column] for f, _, index in self._groups for column in f.columns]
        self._targets, self._sources = (
            np.concatenate([self.point[:0], *a]) for a in (targets, sources)
        )

    def solve(self, x: np.ndarray, accuracy: Accuracy) -> Solution:
        return self.solve_each([self.space.linear(x)] * len(self._periods), accuracy)

    @np.errstate(all="ignore")
    def solve_each(
        self, values: Sequence[np.ndarray], accuracy: Accuracy, *, tolerant: bool = False
    ) -> Solution:
        """With linear values of its own for each period.

        If `tolerant`, one that fails has outputs of NaN, as have those that follow from it.
        """
        courses: dict[int, Course] = {}
        for index, (period, parent) in enumerate(zip(self._periods, self._parents, strict=True)):
            try:
                if parent is None or parent in courses:
                    before = None if parent is None else courses[parent]
                    courses[index] = period.solve(values[index], before, accuracy)
            except SimulationError:
                if not tolerant:
                    raise
        states, constants = self._outputs[: self._split], self._outputs[self._split :]
        outputs = np.full(self.output_shape, np.nan)
        for index, points in self._measured.items():
            if index in courses:
                outputs[points, : self._split] = courses[index].states[:, states]
                outputs[points, self._split :] = courses[index].start[constants]
        return Solution(outputs, None, list(courses.values()))

    @np.errstate(all="ignore")
    def with_sensitivities(
        self, solution: Solution, x: np.ndarray, free: np.ndarray, accuracy: Accuracy
    ) -> Solution:
        """By the parameters in the mask `free`. The solution's own values stay."""
        slopes, courses = self.space.slope(x) * free, solution.courses
        found: list[Slopes] = []
        for period, parent, course in zip(self._periods, self._parents, courses, strict=True):
            before = None if parent is None else (courses[parent], found[parent])
            found.append(period.differentiate(slopes, course, before, accuracy))
        states, constants = self._outputs[: self._split], self._outputs[self._split :]
        d_outputs = np.zeros((*self.output_shape, int(free.sum())))
        for index, points in self._measured.items():
            columns = np.cumsum(free)[found[index].columns] - 1
            d_outputs[points, : self._split, columns] = found[index].states[:, states]
            d_outputs[points, self._split :, columns] = found[index].start[constants]
        return replace(solution, d_outputs=d_outputs)

    def _pool(self, solution: Solution, x: np.ndarray) -> np.ndarray:
        return np.concatenate([solution.outputs.ravel(), self.space.linear(x), self._numbers])

    @np.errstate(all="ignore")
    def observe(self, solution: Solution, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Values and sigmas. `x` may differ from the solution's where it is not dynamic."""
        pool = self._pool(solution, x)
        y, sigma = np.empty(self.n_rows), np.empty(self.n_rows)
        for function, own, index in self._groups:
            y[own], sigma[own] = function.values(*pool[index])
        return y, sigma

    @np.errstate(all="ignore")
    def _partials(self, solution: Solution, x: np.ndarray) -> np.ndarray:
        pool, partials, at = self._pool(solution, x), np.empty(len(self._targets)), 0
        for function, own, index in self._groups:
            for partial in function.partials(*pool[index]):
                partials[at : at + len(own)] = partial
                at += len(own)
        partials[~np.isfinite(partials)] = 0  # such as 0^h ln 0, whose limit is 0
        return partials

    def differentiate(
        self, solution: Solution, x: np.ndarray, free: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The Jacobians of values and sigmas. Without sensitivities, the outputs are held fixed."""
        partials, n_free = self._partials(solution, x), int(free.sum())
        parameter = self._sources - self._first_parameter
        direct = np.flatnonzero((parameter >= 0) & (parameter < len(x)))
        direct = direct[free[parameter[direct]]]
        cells = self._targets[direct] * n_free + np.cumsum(free)[parameter[direct]] - 1
        weights = partials[direct] * self.space.slope(x)[parameter[direct]]
        jacobian = np.bincount(cells, weights, 2 * self.n_rows * n_free).astype(float, copy=False)
        jacobian = jacobian.reshape(2 * self.n_rows, n_free)
        if solution.d_outputs is not None:
            through = parameter < 0
            entries = (partials[through], (self._targets[through], self._sources[through]))
            chain = sparse.coo_array(entries, shape=(2 * self.n_rows, self._first_parameter))
            jacobian += (chain @ solution.d_outputs.reshape(self._first_parameter, n_free)).reshape(
                jacobian.shape
            )
        return jacobian[: self.n_rows], jacobian[self.n_rows :]

    def by_states(self, solution: Solution, x: np.ndarray) -> np.ndarray:
        """The derivative of each row's value by each state at its time."""
        slopes = np.zeros((self.n_rows, len(self._position)))
        read = (self._targets < self.n_rows) & (self._sources < self._first_parameter)
        symbols = self._outputs[self._sources[read] % max(len(self._outputs), 1)]
        np.add.at(slopes, (self._targets[read], symbols), self._partials(solution, x)[read])
        return slopes[:, : len(self.simulator.system.states)]

    def pull_back(
        self,
        solution: Solution,
        x: np.ndarray,
        free: np.ndarray,
        accuracy: Accuracy,
        weights: np.ndarray,
    ) -> np.ndarray:
        """The gradient of `weights` times (y, sigma), from adjoint sensitivities."""
        size = self._first_parameter + len(x) + len(self._numbers)
        by_pool = np.bincount(
            self._sources, self._partials(solution, x) * weights[self._targets], size
        )
        by_output = by_pool[: self._first_parameter].reshape(solution.outputs.shape)
        slopes = self.space.slope(x) * free
        gradient = by_pool[self._first_parameter :][: len(x)] * slopes
        for index, points in self._measured.items():
            by_symbol = np.zeros((points.stop - points.start, len(self._position)))
            by_symbol[:, self._outputs] = by_output[points]
            gradient += self._periods[index].pull_back(
                slopes, solution.courses[index], accuracy, by_symbol
            )
        return gradient[free]

    def predict(
        self, x: np.ndarray, free: np.ndarray | None = None, accuracy: Accuracy = Accuracy.FINE
    ) -> Prediction:
        solution = self.solve(x, accuracy)
        y, sigma = self.observe(solution, x)
        if free is None:
            return Prediction(y, sigma, np.zeros((len(y), 0)), np.zeros((len(y), 0)))
        solution = self.with_sensitivities(solution, x, free, accuracy)
        return Prediction(y, sigma, *self.differentiate(solution, x, free))

    def states(self, solution: Solution) -> np.ndarray:
        """The states at each row, for a predictor with `all_states`."""
        return solution.outputs[self.point, : len(self.simulator.system.states)]

    def symbols(self, solution: Solution) -> np.ndarray:
        """The states and then the constants at each row."""
        values = np.empty((self.n_points, len(self._position)))
        for index, points in self._measured.items():
            course = solution.courses[index]
            values[points] = course.start
            values[points, : course.states.shape[1]] = course.states
        return values[self.point]
