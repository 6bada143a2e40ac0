"""How the measured values would respond to any small input on any state.

This is the model linearised along its trajectory, so it needs no compile. It is good to a few
parts in a thousand, and leaves out the jumps of events: enough to rank, not to fit.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp
from scipy import linalg, sparse

from petabval.model import TIME, derivative, expand, names_in, numeric, substitute, symbol
from petabval.problem import Protocol
from petabval.simulate.engine import Accuracy
from petabval.simulate.integration import Segment
from petabval.simulate.period import Course, PeriodSolver
from petabval.simulate.predictor import Predictor, Solution

# Radau IIA with two stages, which stays exact for states that are far faster than its steps.
_STAGES = np.array([1 / 3, 1.0])
_BUTCHER = np.array([[5 / 12, -1 / 12], [3 / 4, 1 / 4]])
_MOST_TIMES = 60  # of the measured ones in a period, and of the switches


@dataclass(frozen=True)
class _Period:
    ends: np.ndarray  # of its steps
    steps: np.ndarray
    values: np.ndarray  # stage, symbol
    is_measured: bool  # it is no pre-equilibration


class Responses:
    """An input has a value at each node. The nodes of one experiment follow each other in time."""

    def __init__(self, predictor: Predictor, solution: Solution, x: np.ndarray) -> None:
        """`predictor` is that of all the rows."""
        self._simulator = simulator = predictor.simulator
        self._parameters = simulator.space.linear(x)
        legs = [leg for course in solution.courses for leg, _ in course.legs]
        self._switches = _thinned([leg.moment[-1] for leg in legs if isinstance(leg, Segment)])
        self._solved: dict[tuple[Protocol, bytes], tuple[_Period, Course]] = {}
        self._formulas: dict[sp.Expr, np.ndarray] = {}
        design, times = simulator.design, simulator.design.rows["time"].to_numpy()
        self._rows = list(design.rows.groupby(design.conditions).indices.values())
        self._protocols = [
            simulator.protocols[design.rows["experiment"].iloc[r[0]]] for r in self._rows
        ]
        self._chains = [
            self._follow(protocol, times[rows])
            for protocol, rows in zip(self._protocols, self._rows, strict=True)
        ]
        periods = [period for chain in self._chains for period in chain]
        self._steps = np.concatenate([period.steps for period in periods])
        self._first = np.cumsum([0, *(sum(len(p.steps) for p in chain) for chain in self._chains)])
        ends = np.concatenate([period.ends for period in periods])
        # Just short of each end, where a switch may already have changed.
        when = ends[:, None] - self._steps[:, None] * (1 - _STAGES + 1e-9)
        values = np.vstack([period.values for period in periods]).T
        # The solver's error takes a state a little below zero, where its powers have no value.
        values[(values < 0) & (-values < 1e-8 * values.max(axis=1, keepdims=True))] = 0
        self._values = dict(zip(simulator.symbols, values, strict=True)) | {TIME.name: when.ravel()}
        self.is_measured = np.concatenate([[p.is_measured] * len(p.values) for p in periods])
        self._by_states, self._times = predictor.by_states(solution, x), times

    def _follow(self, protocol: Protocol, times: np.ndarray) -> list[_Period]:
        chain, course = [], None
        for count, period in enumerate(protocol, 1):
            start = period.start if np.isfinite(period.start) else 0.0
            later = protocol[count].start if count < len(protocol) else times.max()
            end = max(later, start) if np.isfinite(period.start) else np.inf
            ends = self._grid(start, end, times if np.isfinite(period.start) else times[:0])
            if (key := (protocol[:count], ends.tobytes())) not in self._solved:
                steps = np.diff(ends, prepend=start)
                stages = (ends[:, None] - steps[:, None] * (1 - _STAGES)).ravel()
                outputs = np.append(stages, np.inf) if np.isinf(end) else stages
                solver = PeriodSolver(self._simulator, protocol[:count], outputs, None)
                own = solver.solve(self._parameters, course, Accuracy.FINE)
                values = np.tile(own.start, (len(stages), 1))
                values[:, : own.states.shape[1]] = own.states[: len(stages)]
                self._solved[key] = _Period(ends, steps, values, np.isfinite(period.start)), own
            chain.append(self._solved[key][0])
            course = self._solved[key][1]
        return chain

    def _grid(self, start: float, end: float, times: np.ndarray) -> np.ndarray:
        """The ends of the steps: close after the start, and at least two between measurements."""
        measured = _thinned([start, *times[(start < times) & (times < end)]])
        if np.isinf(end):
            duration = self._simulator.duration
            others, end = start + duration * np.geomspace(1e-4, 1e4, 33), start + 1e4 * duration
        else:
            end = max(end, start + 1e-6 * self._simulator.duration)
            shares = np.concatenate([np.geomspace(1e-4, 0.03, 8), np.linspace(0, 1, 25)[1:-1]])
            others = start + (end - start) * shares
        known = np.append(measured, end)
        every = np.concatenate([known, (known[1:] + known[:-1]) / 2, others, self._switches])
        every = np.unique(every[(start < every) & (every <= end)])
        return every[np.append(np.diff(every) > 1e-9 * np.abs(every[1:]), True)]

    def __getitem__(self, name: str) -> np.ndarray:
        """A state, constant or rule at each node."""
        if name not in self._values:
            self._values[name] = self.evaluate(self._simulator.system.rules[name])
        return self._values[name]

    def kept(self, formula: sp.Expr) -> np.ndarray:
        """Its value at each node, for a formula that is asked for again and again."""
        if formula not in self._formulas:
            self._formulas[formula] = self.evaluate(formula)
        return self._formulas[formula]

    @np.errstate(all="ignore")
    def evaluate(
        self, formula: sp.Expr, others: Mapping[str, np.ndarray] | None = None
    ) -> np.ndarray:
        """At each node, with `others` in place of some names."""
        if formula.is_Number:
            return np.full(2 * len(self._steps), float(formula))
        function, names = numeric((formula,))
        (value,) = function.values(
            *(others[k] if others and k in others else self[k] for k in names)
        )
        return value + np.zeros(2 * len(self._steps))

    def total(self, values: np.ndarray) -> float:
        """The integral of their size over the experiments."""
        return float(
            np.abs(values) @ (np.outer(self._steps, _BUTCHER[-1]).ravel() * self.is_measured)
        )

    def response(self, inputs: Mapping[str, np.ndarray]) -> np.ndarray:
        """Of each row's value, to these additions to the states' derivatives."""
        greens = self._greens[0]
        return sum((greens[k] @ own for k, own in inputs.items()), np.zeros(len(self._times)))

    def initial_response(self, state: str) -> np.ndarray:
        return self._greens[1][:, self._simulator.system.states.index(state)]

    def accumulated(self, source: np.ndarray, turnover: float) -> np.ndarray:
        """A state that starts empty, gains this source, and decays at this rate."""
        weights = self._steps[:, None, None] * _BUTCHER
        inverse = np.linalg.inv(np.eye(2) + turnover * weights)
        gained, kept = (inverse @ weights @ source.reshape(-1, 2, 1))[:, :, 0], inverse.sum(axis=2)
        kept[self._first[:-1]] = 0
        bands = np.array([np.ones(len(kept)), np.append(-kept[1:, 1], 0)])
        ends = linalg.solve_banded((1, 0), bands, gained[:, 1], check_finite=False)
        return (gained + kept * np.append(0, ends[:-1])[:, None]).ravel()

    def _jacobians(self) -> np.ndarray:
        """Step, stage, rate, state."""
        system, table = self._simulator.system, self._simulator.table
        zeros = {name: value for name, value in table.items() if value == 0}
        rules = {name: substitute(rule, zeros) for name, rule in system.rules.items()}
        jacobians = np.zeros((2 * len(self._steps), len(system.states), len(system.states)))
        for i, rate in enumerate(system.rhs.values()):
            rate = expand(substitute(rate, zeros), rules)
            for j, state in enumerate(system.states):
                if state in names_in(rate):
                    jacobians[:, i, j] = self.evaluate(derivative(rate, symbol(state)))
        finite = np.nan_to_num(jacobians, posinf=0, neginf=0)
        return finite.reshape(len(self._steps), 2, *finite.shape[1:])

    @cached_property
    def _greens(self) -> tuple[dict[str, sparse.csr_array], np.ndarray]:
        """For each state, the response of each row to an input at each node. And to its start."""
        states, jacobians = self._simulator.system.states, self._jacobians()
        blocks, initial = [], np.zeros(self._by_states.shape)
        for number, rows in enumerate(self._rows):
            own = slice(*self._first[number : number + 2])
            block, initial[rows] = self._backwards(number, jacobians[own], self._steps[own])
            blocks.append(block)
        order = np.argsort(np.concatenate(self._rows))
        return {
            state: sparse.block_diag([sparse.csr_array(b[:, :, i]) for b in blocks], "csr")[order]
            for i, state in enumerate(states)
        }, initial

    def _backwards(
        self, number: int, jacobians: np.ndarray, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """One experiment's adjoint: by row, node and state, and at its start."""
        states, rows, n = self._simulator.system.states, self._rows[number], jacobians.shape[-1]
        weights = steps[:, None, None] * _BUTCHER
        coupled = np.einsum("tij,tjab->tiajb", weights, jacobians).reshape(len(steps), 2 * n, 2 * n)
        # How a step's last stage follows from what is added to each of its stages.
        passed = np.linalg.inv(np.eye(2 * n) - coupled)[:, n:].reshape(len(steps), n, 2, n)
        chain, protocol = self._chains[number], self._protocols[number]
        firsts = np.cumsum([0, *(len(period.steps) for period in chain)])
        reset = {
            first: [i for i, state in enumerate(states) if state in dict(period.changes)]
            for first, period in zip(firsts, protocol, strict=False)
        }
        times, read_after = self._times[rows], np.zeros(len(rows), dtype=int)  # this many steps
        for first, period, own in zip(firsts, protocol, chain, strict=False):
            if own.is_measured:
                middles = own.ends - own.steps / 2
                later = times >= period.start
                read_after[later] = first + np.searchsorted(middles, times[later])
        adjoint, green = np.zeros((len(rows), n)), np.zeros((len(rows), len(steps), 2, n))
        for step in range(len(steps), -1, -1):
            adjoint[read_after == step] = self._by_states[rows[read_after == step]]
            adjoint[:, reset.get(step, [])] = 0
            if step:
                by_stage = np.tensordot(adjoint, passed[step - 1], 1)
                green[:, step - 1], adjoint = weights[step - 1].T @ by_stage, by_stage.sum(axis=1)
        return green.reshape(len(rows), -1, n), adjoint


def _thinned(times: list[float]) -> np.ndarray:
    distinct = np.unique(times)
    return distinct[:: max(1, -(-len(distinct) // _MOST_TIMES))]
