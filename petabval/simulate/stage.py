"""One period of an experiment: one call of the solver."""

from dataclasses import dataclass

import numpy as np

from petabval.formulas import names_in
from petabval.problem.design import Protocol
from petabval.simulate.engine import Accuracy, Run, engine_for
from petabval.simulate.simulator import Simulator
from petabval.simulate.transition import TABLE, Evaluator


@dataclass(frozen=True)
class Course:
    """A solved stage. Derivatives are by the estimated parameters listed in `columns`."""

    start: np.ndarray  # all symbols, the states first
    states: np.ndarray  # time, state
    sizes: tuple[float, float]
    columns: np.ndarray
    d_start: np.ndarray  # symbol, column
    d_states: np.ndarray  # time, state, column


class Stage:
    """Experiments that begin alike share their first stages, such as a pre-equilibration."""

    def __init__(
        self,
        simulator: Simulator,
        protocol: Protocol,
        parent: "Stage | None",
        times: np.ndarray,
        wanted: set[str],
    ) -> None:
        """Later stages start from the last of `times`. `wanted` names the symbols that are read."""
        self.parent, self.times = parent, times
        self.start = protocol[-1].start if np.isfinite(protocol[-1].start) else 0.0
        self._kernel = kernel = simulator.kernel
        self._n = len(simulator.system.states)
        phase, index = simulator.phase(protocol), simulator.space.index
        transition = phase.transition
        used = {name for source in transition.sources.values() for name in names_in(source)}
        ids = sorted(
            n.removeprefix(TABLE) for n in used.union(transition.inputs) if n.startswith(TABLE)
        )
        self._parameters = np.array([index[name] for name in ids], dtype=int)
        self._evaluate = Evaluator(transition, simulator.symbols, ids)
        self.relevant = np.array(
            sorted(index[k] for k in phase.parameters_behind(wanted)), dtype=int
        )
        position = {name: i for i, name in enumerate(simulator.symbols)}
        self._constants = np.array([position[name] for name in kernel.constants], dtype=int)
        acting = phase.influence.upstream(wanted)
        self._acting = np.array(
            [name in acting for name in kernel.constants[: kernel.n_tunable]], dtype=bool
        )
        self._blank = np.zeros(len(position))

    def solve(
        self,
        values: np.ndarray,
        slopes: np.ndarray | None,
        before: Course | None,
        accuracy: Accuracy,
    ) -> Course:
        """`slopes` is d value / d scaled value of each parameter, and 0 where none is wanted."""
        start, columns, d_start = self._begin(values, slopes, before)
        sizes = before.sizes if before else _sizes(start[: self._n])
        if not self._n:
            empty = np.zeros((len(self.times), 0, len(columns)))
            return Course(start, empty.sum(axis=2), sizes, columns, d_start, empty)
        units, shifts, sx0, mixing = self._sensitivity_basis(d_start)
        run = Run(
            np.concatenate([start[self._constants], units]),
            start[: self._n],
            self.start,
            self.times,
            sizes,
        )
        states, sx = engine_for(self._kernel).integrate(run, accuracy, shifts, sx0)
        return Course(start, states, sizes, columns, d_start, sx.transpose(0, 2, 1) @ mixing)

    def pull_back(
        self,
        values: np.ndarray,
        slopes: np.ndarray,
        course: Course,
        accuracy: Accuracy,
        weights: np.ndarray,
    ) -> np.ndarray:
        """The gradient of sum(weights * symbols) over times and symbols, by the adjoint."""
        start, columns, d_start = self._begin(values, slopes, None)
        units, shifts, sx0, mixing = self._sensitivity_basis(d_start)
        gradient = np.zeros(len(values))
        gradient[columns] = weights[:, self._n :].sum(axis=0) @ d_start[self._n :]
        if shifts:
            constants = np.concatenate([start[self._constants], units])
            run = Run(constants, start[: self._n], self.start, self.times, course.sizes)
            read = [self._kernel.system.states.index(name) for name in self._kernel.outputs]
            engine = engine_for(self._kernel)
            pulled = engine.pull_back(
                run, accuracy, shifts, sx0, course.states[:, read], weights[:, read]
            )
            gradient[columns] += pulled @ mixing
        return gradient

    def _begin(
        self, values: np.ndarray, slopes: np.ndarray | None, before: Course | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        old, ended = self._blank, self.start
        if before and self.parent:
            old = np.concatenate([before.states[-1], before.start[self._n :]])
            ended = self.parent.times[-1]
        own = values[self._parameters]
        if slopes is None:
            start, _ = self._evaluate(old, (self.start, ended), own)
            return start, self.relevant[:0], np.zeros((len(start), 0))
        columns = self.relevant[slopes[self.relevant] != 0]
        d_own = (self._parameters[:, None] == columns) * slopes[columns]
        d_old = np.zeros((len(old), len(columns)))
        if before:
            _, mine, theirs = np.intersect1d(columns, before.columns, return_indices=True)
            d_old[:, mine] = np.concatenate([before.d_states[-1], before.d_start[self._n :]])[
                :, theirs
            ]
        start, d_start = self._evaluate(old, (self.start, ended), own, d_old, d_own)
        assert d_start is not None
        return start, columns, d_start

    def _sensitivity_basis(
        self, d_start: np.ndarray
    ) -> tuple[np.ndarray, list[int], np.ndarray, np.ndarray]:
        """The fewest sensitivities that give those by the parameters, and how to mix them.

        There is one for each constant that moves. A parameter's effect on the initial states
        rides on a constant that it alone moves, or else gets a sensitivity of its own.
        """
        n_tunable, d_x0 = len(self._acting), d_start[: self._n]
        if not d_start.shape[1]:
            return np.zeros(n_tunable), [], d_x0, d_start[:0]
        d_constants = d_start[self._constants[:n_tunable]] * self._acting[:, None]
        units = np.abs(d_constants).max(axis=1)
        moving = np.flatnonzero(units)
        mixing = d_constants[moving] / units[moving, None]
        sx0 = np.zeros((len(moving), self._n))
        sole = np.flatnonzero(np.count_nonzero(mixing, axis=1) == 1)
        carried, first = np.unique(np.abs(mixing[sole]).argmax(axis=1), return_index=True)
        sx0[sole[first]] = (d_x0[:, carried] * mixing[sole[first], carried]).T
        alone = np.abs(d_x0).max(axis=0) > 0
        alone[carried] = False
        shifts = moving.tolist() + [n_tunable] * int(alone.sum())
        mixing = np.concatenate([mixing, np.eye(len(alone))[alone]])
        return units, shifts, np.concatenate([sx0, d_x0[:, alone].T]), mixing


def _sizes(x0: np.ndarray) -> tuple[float, float]:
    """A fixed absolute tolerance would be wrong for a model in other units."""
    present = np.abs(x0[x0 != 0])
    if not len(present):
        return 1e-4, 1.0
    largest = float(present.max())
    return max(float(present.min()), 1e-9 * largest), largest
