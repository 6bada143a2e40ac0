"""Follow a model through one period: smooth segments, with instants between them."""

from dataclasses import dataclass

import numpy as np

from petabval.simulate.discrete import discrete_of
from petabval.simulate.engine import (
    SimulationError,
    SolverError,
    Tolerance,
    engine_for,
    steps_taken,
)
from petabval.simulate.instants import ROUNDING, Crossings, Instant, Switchboard
from petabval.simulate.kernel import Kernel
from petabval.simulate.landmarks import segment_times

NO_TIME = 1e-9  # as a share of the time so far
_MAX_STOPS_IN_PLACE = 100
_MAX_STRIDES = 200  # each has the solver's step limit anew
_NEARLY = 0.99


@dataclass(frozen=True)
class Segment:
    moment: np.ndarray  # at its start
    tolerance: Tolerance
    times: np.ndarray
    states: np.ndarray
    measured: np.ndarray  # which of the times are outputs

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.moment[-1])


Leg = tuple[Segment | Instant, int]  # and how many outputs it gives


class Integration:
    def __init__(
        self, kernel: Kernel, tolerance: Tolerance, moment: np.ndarray, triggers: list[bool] | None
    ) -> None:
        """`moment` is the start, with any flags. `triggers` are those of the period before."""
        self.kernel, self.tolerance, self.moment = kernel, tolerance, moment
        self.engine, self._discrete = engine_for(kernel), discrete_of(kernel)
        self._n, self._has_landmarks = self._discrete.n_states, bool(self._discrete.periodic)
        self.max_stops = tolerance.accuracy.max_steps  # from one output to the next
        self.is_patient = tolerance.accuracy.refines
        self.legs: list[Leg] = []
        self._board = None
        if not self._discrete.is_empty:
            self._board = Switchboard(self._discrete, moment, triggers)
            self.moment = self._board.moment
        self._has_begun = self._board is None
        self._crossings: Crossings = {}
        self._stops = self._stops_in_place = 0
        self._stride, self._gave_up_at = np.inf, -np.inf

    def ignore_time(self) -> None:
        """For a period in which nothing that depends on the time acts on any state."""
        self._has_landmarks = False
        if self._board:
            self._board.ignores_time = True

    def triggers(self, *, for_ever: bool = False) -> list[bool] | None:
        """Those of the events now, or at the end of time if the states stay as they are."""
        if not (self._board and self._discrete.events):
            return None
        if for_ever:
            return Switchboard(self._discrete, np.append(self.moment[:-1], np.inf)).are_true()
        return self._board.triggers

    def advance(self, times: np.ndarray, *, closed: bool = True) -> np.ndarray:
        """The states at these outputs, as (time, state).

        Unless `closed`, what is due at the last time is left to the next period.
        """
        parts, done = [], 0
        while done < len(times):
            is_due = self._crossings or not self._has_begun
            if is_due and (closed or self.moment[-1] < times[-1]):
                parts.append(self._instant(int(times[done] <= self.moment[-1])))
            else:
                parts.append(self._segment(times[done:], closed))
            done += len(parts[-1])
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _instant(self, count: int) -> np.ndarray:
        assert self._board is not None
        instant = self._board.cross(self._crossings) if self._has_begun else self._board.begin()
        self.moment, self._crossings, self._has_begun = self._board.moment, {}, True
        self.legs.append((instant, count))
        if count:
            self._stops = 0
        return instant.seen[None, : self._n][:count]

    def _segment(self, wanted: np.ndarray, closed: bool) -> np.ndarray:
        """Up to the last of these times, or to the first change of a switch."""
        board, start = self._board, self.moment
        end, crossings = board.next_crossings() if board else (np.inf, {})
        if end <= wanted[-1] + ROUNDING * abs(wanted[-1]):
            nearest = wanted[np.abs(wanted - end).argmin()]
            end = nearest if abs(nearest - end) <= ROUNDING * abs(end) else end
        times, measured, x, stop = self._solve(wanted, end)
        if stop < times[-1] - ROUNDING * abs(stop):
            kept = int(np.searchsorted(times, stop))
            times = np.append(times[:kept], max(stop, start[-1]))
            x, measured = np.concatenate([x[:kept], x[-1:]]), np.append(measured[:kept], False)
        self.moment = np.concatenate([x[-1], start[self._n : -1], times[-1:]])
        if board:
            board.moment = self.moment
            self._crossings = board.crossed(crossings if times[-1] == end else {})
            if self._crossings and measured[-1] and (closed or times[-1] < wanted[-1]):
                measured = np.append(measured[:-1], False)  # the instant that follows gives it
        count = int(np.count_nonzero(measured))
        self.legs.append((Segment(start, self.tolerance, times, x, measured), count))
        self._count_stops(start[-1], len(times), count)
        return x if count == len(times) else x[measured]

    def _solve(
        self, wanted: np.ndarray, end: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The segment's times, which are outputs, the states, and when a watched switch changed."""
        start, now = self.moment, self.moment[-1]
        marks = self._discrete.landmarks(start) if self._has_landmarks else []
        landmarks = tuple(
            zip(marks, marks[len(marks) // 2 :], self._discrete.periodic, strict=False)
        )
        times, measured = segment_times(
            wanted.tobytes(), now, min(end, now + self._stride), landmarks
        )
        bounds = self._board.watch() if self._board else None
        try:
            return times, measured, *self.engine.states(start, times, self.tolerance, bounds)
        except SolverError as error:
            if reached := error.corner(now, times):
                return self._solve(wanted, times[reached - 1])
            # A run that was making headway, and is not stuck at one time, goes on in strides.
            stride = (error.last - now) / 2
            is_new = error.last > self._gave_up_at + stride / 4
            is_short = wanted[-1] - now < _MAX_STRIDES * stride
            if error.at_limit and self.is_patient and is_new and is_short:
                self._gave_up_at, steps = error.last, steps_taken()
                solved = self._solve(wanted, min(end, now + _NEARLY * (error.last - now)))
                # One that blows up spends its steps at the very end, and would do so again.
                if steps_taken() - steps > self.tolerance.accuracy.max_steps / 4:
                    self._stride = stride
                    return solved
            raise

    def _count_stops(self, start: float, stops: int, outputs: int) -> None:
        if outputs:
            self._stops = self._stops_in_place = 0
            return
        now = self.moment[-1]
        self._stops += stops
        self._stops_in_place = self._stops_in_place + 1 if now - start <= NO_TIME * abs(now) else 0
        if self._stops > self.max_stops or self._stops_in_place > _MAX_STOPS_IN_PLACE:
            switches = [str(self._discrete.switches[i].written) for i in self._crossings]
            raise SimulationError(
                f"{switches[0] if switches else 'a periodic input'} changes again and again "
                f"near time {now:.3g}"
            )
