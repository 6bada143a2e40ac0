"""One period of an experiment: from the parameters to the states and their derivatives."""

from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from petabval.model import TIME, names_in
from petabval.problem import Protocol
from petabval.simulate import refinement, sensitivities
from petabval.simulate.engine import Accuracy, Shifts, SimulationError, Tolerance, steps_taken
from petabval.simulate.integration import Integration, Leg
from petabval.simulate.simulator import Simulator
from petabval.simulate.steady import settle
from petabval.simulate.transition import TABLE, Evaluator


@dataclass(frozen=True)
class Course:
    """A solved period."""

    values: np.ndarray  # of the estimated parameters
    start: np.ndarray  # all symbols, the states first
    states: np.ndarray  # time, state
    sizes: tuple[float, float]
    triggers: list[bool] | None  # of the events, at the end
    legs: list[Leg]

    @property
    def end(self) -> np.ndarray:
        return np.concatenate([self.states[-1], self.start[self.states.shape[1] :]])


@dataclass(frozen=True)
class Slopes:
    """The derivatives of a course, by the estimated parameters listed in `columns`."""

    columns: np.ndarray
    start: np.ndarray  # symbol, column
    states: np.ndarray  # time, state, column


class PeriodSolver:
    """Experiments that begin alike share their first periods, such as a pre-equilibration."""

    def __init__(
        self,
        simulator: Simulator,
        protocol: Protocol,
        times: np.ndarray,
        wanted: set[str] | None,
        logged: Set[str] = frozenset(),
    ) -> None:
        """`wanted` names the symbols that are read, and `logged` those whose logarithms are.

        Without `wanted`, the period is there for later ones, which start from its one time.
        """
        self.times, self._is_measured = times, wanted is not None
        wanted = set(simulator.symbols) if wanted is None else wanted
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
        states = simulator.system.states
        self._matters = np.array([name in acting for name in states], dtype=bool)
        self._logged = np.array([name in logged for name in states], dtype=bool)
        self._in_pool = np.concatenate([np.arange(self._n), self._constants])
        self._flags_and_time = np.append(np.zeros(len(kernel.switched.switches)), self.start)
        self._settles = bool(np.isinf(times[-1]))
        self._duration = simulator.duration
        self._is_autonomous = TIME.name not in phase.influence.upstream(states)

    def solve(self, values: np.ndarray, before: Course | None, accuracy: Accuracy) -> Course:
        old = before.end if before else self._blank
        start, _ = self._evaluate(old, self.start, values[self._parameters])
        x0 = start[: self._n]
        scale = before.sizes if before else refinement.guess_sizes(x0)
        if not self._n:
            return Course(values, start, np.zeros((len(self.times), 0)), scale, None, [])
        steps, tolerance = steps_taken(), Tolerance(accuracy, scale)
        course = self._integrate(values, start, tolerance, before)
        steps = steps_taken() - steps
        for _ in range(refinement.MAX_REFINEMENTS if accuracy.refines else 0):
            visited = np.vstack([x0, course.states])[:, self._matters]
            finer = refinement.finer(tolerance, visited, self._logged[self._matters], steps)
            if finer == tolerance:
                break
            try:
                course, tolerance = self._integrate(values, start, finer, before), finer
            except SimulationError:  # what looked like a small state is rounding error
                break
        return course

    def _integrate(
        self, values: np.ndarray, start: np.ndarray, tolerance: Tolerance, before: Course | None
    ) -> Course:
        moment = np.concatenate([start[self._in_pool], self._flags_and_time])
        run = Integration(self._kernel, tolerance, moment, before.triggers if before else None)
        if not self._settles:
            states = run.advance(self.times, closed=self._is_measured)
        else:
            early = [run.advance(self.times[:-1])] if len(self.times) > 1 else []
            if self._is_autonomous:
                run.ignore_time()
            states = np.vstack([*early, settle(run, self._duration, self._matters)])
        triggers = run.triggers(for_ever=self._settles)
        return Course(values, start, states, tolerance.sizes, triggers, run.legs)

    def differentiate(
        self,
        slopes: np.ndarray,
        course: Course,
        before: tuple[Course, Slopes] | None,
        accuracy: Accuracy,
    ) -> Slopes:
        """`slopes` is d value / d scaled value of each parameter, and 0 where none is wanted."""
        columns, d_start = self._start_slopes(course.values, slopes, before)
        shifts, sx0, mixing = self._sensitivity_basis(d_start)
        if not shifts.indices:
            return Slopes(columns, d_start, np.zeros((len(self.times), self._n, len(columns))))
        sx = sensitivities.push_forward(self._kernel, course.legs, accuracy, shifts, sx0)
        if self._settles:  # without the outputs on the way there
            sx = np.concatenate([sx[: len(self.times) - 1], sx[-1:]])
        return Slopes(columns, d_start, sx.transpose(0, 2, 1) @ mixing)

    def pull_back(
        self,
        slopes: np.ndarray,
        course: Course,
        accuracy: Accuracy,
        weights: np.ndarray,
    ) -> np.ndarray:
        """The gradient of sum(weights * symbols) over times and symbols, by the adjoint."""
        columns, d_start = self._start_slopes(course.values, slopes, None)
        shifts, sx0, mixing = self._sensitivity_basis(d_start)
        gradient = np.zeros(len(slopes))
        gradient[columns] = weights[:, self._n :].sum(axis=0) @ d_start[self._n :]
        if shifts.indices:
            pulled = sensitivities.pull_back(
                self._kernel, course.legs, accuracy, shifts, sx0, weights[:, : self._n]
            )
            gradient[columns] += pulled @ mixing
        return gradient

    def _start_slopes(
        self, values: np.ndarray, slopes: np.ndarray, before: tuple[Course, Slopes] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        columns = self.relevant[slopes[self.relevant] != 0]
        d_own = (self._parameters[:, None] == columns) * slopes[columns]
        old, d_old = self._blank, np.zeros((len(self._blank), len(columns)))
        if before:
            course, earlier = before
            _, mine, theirs = np.intersect1d(columns, earlier.columns, return_indices=True)
            d_end = np.concatenate([earlier.states[-1], earlier.start[self._n :]])
            old, d_old[:, mine] = course.end, d_end[:, theirs]
        _, d_start = self._evaluate(old, self.start, values[self._parameters], d_old, d_own)
        assert d_start is not None
        return columns, d_start

    def _sensitivity_basis(self, d_start: np.ndarray) -> tuple[Shifts, np.ndarray, np.ndarray]:
        """The fewest sensitivities that give those by the parameters, and how to mix them.

        There is one for each constant that moves. A parameter's effect on the initial states
        rides on a constant that it alone moves, or else gets a sensitivity of its own.
        """
        n_tunable, d_x0 = len(self._acting), d_start[: self._n]
        if not d_x0.size:
            return Shifts(np.zeros(n_tunable), []), d_x0, d_start[:0]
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
        return Shifts(units, shifts), np.concatenate([sx0, d_x0[:, alone].T]), mixing
