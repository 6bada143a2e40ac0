"""What happens where the solver stops: switches change, and events fire.

An instant has two halves. In the first, an argument is on its boundary, so `time >= 3` has
turned true but `time > 3` has not. Measurements at that time see this half. In the second the
argument has passed, and `time == 3` is false again.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from petabval.simulate.discrete import Discrete
from petabval.simulate.engine import SimulationError
from petabval.simulate.kernel import FAR

ROUNDING = 1e-12  # values this close, for their size, are equal
_MAX_MOVES = 20_000

Crossings = dict[int, int]  # switch -> the direction in which its argument passes a boundary
Cause = tuple[int, int]  # the switch that sets the time of a move, and a serial number
_Limit = tuple[int, float, float]  # a switch, and a range of its argument


@dataclass(frozen=True)
class Move:
    """One switch has changed, or one event has fired, with all the flags that follow from it."""

    cause: Cause | None  # None at the start of a period
    before: np.ndarray
    assigned: np.ndarray  # before concentrations have followed their compartments
    after: np.ndarray
    event: int | None = None
    read_at: int = 0  # the event's values are those after this many moves


@dataclass(frozen=True)
class Instant:
    moves: list[Move]
    first_half: int  # how many of them
    seen: np.ndarray  # the moment that a measurement sees


@dataclass(frozen=True)
class _Pending:
    event: int
    cause: Cause | None
    read_at: int
    moment: np.ndarray


class Switchboard:
    """The levels of the switches and the values of the triggers, over one period."""

    def __init__(
        self, discrete: Discrete, moment: np.ndarray, triggers: list[bool] | None = None
    ) -> None:
        """`triggers` are their values at the end of the period before, if there was one."""
        self._discrete, self._switches = discrete, discrete.switches
        self.moment = moment.copy()
        self.triggers = [e.stated.true_at_start for e in discrete.events]
        self.triggers = self.triggers if triggers is None else list(triggers)
        self.ignores_time = False
        self._levels = [0.0] * len(self._switches)
        for index in range(len(self._switches)):
            self._locate(index, self.moment)
        self._serial = count()
        self._limits: list[_Limit] = []
        self._arrivals: list[_Limit] = []
        self._moves: list[Move] = []
        self._causes: dict[int, Cause] = {}  # of the crossings under way
        self._blame: dict[int, Cause | None] = {}  # for each flag that has changed
        self._passing: Crossings = {}

    def _locate(self, index: int, moment: np.ndarray) -> None:
        switch = self._switches[index]
        argument, size, _ = switch.measure(moment)
        self._levels[index] = switch.level(argument, 0 if switch.is_still else ROUNDING * size)
        moment[switch.at] = switch.flag(self._levels[index])

    def are_true(self) -> list[bool]:
        return [bool(event.trigger(self.moment)[0]) for event in self._discrete.events]

    def next_crossings(self) -> tuple[float, Crossings]:
        """The next time at which switches that are known beforehand change."""
        now, times = float(self.moment[-1]), {}
        for index, switch in enumerate(self._switches):
            if not (switch.is_watched or switch.is_still or self._is_ignored(index)):
                argument, _, slope = switch.measure(self.moment)
                if slope:
                    wait = (switch.bounds(self._levels[index])[int(slope > 0)] - argument) / slope
                    if np.isfinite(wait):
                        times[index, 1 if slope > 0 else -1] = now + max(float(wait), 0)
        first = min(times.values(), default=np.inf)
        last = first + ROUNDING * abs(first)
        # Rounding must not turn a dose at 120 into one just before, which floor() would see.
        return max(now, float(f"{first:.14g}")), dict(k for k, t in times.items() if t <= last)

    def _is_ignored(self, index: int) -> bool:
        return self.ignores_time and self._switches[index].reads_time

    def watch(self) -> list[float]:
        """The bounds at which the solver must stop, a little beyond the true ones."""
        lower, upper, self._limits, self._arrivals = [], [], [], []
        for index, switch in enumerate(self._switches):
            if not switch.is_watched:
                continue
            low, high = switch.bounds(self._levels[index])
            argument, size, _ = switch.measure(self.moment)
            margin = ROUNDING * size + 1 / FAR if np.isfinite(size) else 0.0
            if self._is_ignored(index):
                low, high = -FAR, FAR
            elif np.isfinite(argument):
                if low + 2 * margin < argument < high - 2 * margin:
                    self._arrivals.append((index, low + margin, high - margin))
                low, high = min(low, argument) - margin, max(high, argument) + margin
                self._limits.append((index, low, high))
            else:  # there is nothing to cross, so look again once it has a value
                low = high = FAR
                self._limits.append((index, np.nan, np.nan))
            lower.append(max(low - margin, -FAR))
            upper.append(min(high + margin, FAR))
        return lower + upper

    def crossed(self, due: Crossings) -> Crossings:
        """Those that are due, and the watched switches that have left their bounds.

        Any that has just reached a bound goes with them, so that events at one time are
        simultaneous, however their triggers are written.
        """
        found = due | self._outside(self._limits)
        return self._outside(self._arrivals) | found if found else found

    def _outside(self, limits: list[_Limit]) -> Crossings:
        found = {}
        for index, low, high in limits:
            (argument,) = self._switches[index].argument(self.moment)
            if np.isfinite(argument) and not low <= argument <= high:
                found[index] = 1 if argument > high else -1 if argument < low else 0
        return found

    def begin(self) -> Instant:
        """The start of a period. A switch that starts on its boundary has just reached it."""
        self._reset({})
        for index, direction in self._leaving().items():
            switch, before = self._switches[index], self.moment.copy()
            before[switch.at] = switch.flag(self._levels[index] - direction / 2)
            if before[switch.at] != self.moment[switch.at]:
                cause = self._blame[switch.at] = self._cause(index)
                self._moves.append(Move(cause, before, self.moment, self.moment))
        return self._complete()

    def cross(self, crossings: Crossings) -> Instant:
        self._reset(crossings)
        for index in sorted(crossings):
            if index in self._passing and self._levels[index] % 1 != 0:
                self._shift(index, crossings[index])
        return self._complete()

    def _reset(self, crossings: Crossings) -> None:
        self._moves, self._causes, self._blame = [], {}, {}
        self._passing = dict(crossings)

    def _complete(self) -> Instant:
        self._fire_events()
        first_half, seen = len(self._moves), self.moment
        done: set[Cause] = set()
        while leaving := {k: v for k, v in self._leaving().items() if self._cause(k) not in done}:
            for index, direction in sorted(leaving.items()):
                if self._levels[index] % 1 == 0:
                    done.add(self._cause(index))
                    self._shift(index, direction)
            self._fire_events()
        return Instant(self._moves, first_half, seen)

    def _leaving(self) -> Crossings:
        found = {}
        for index, switch in enumerate(self._switches):
            if self._levels[index] % 1 == 0 and not switch.is_still:
                slope = self._passing.get(index) if switch.is_watched else None
                slope = slope if switch.is_watched else switch.measure(self.moment)[2]
                if slope and slope == slope:
                    found[index] = 1 if slope > 0 else -1
        return found

    def _cause(self, index: int) -> Cause:
        if index not in self._causes:
            self._causes[index] = (index, next(self._serial))
        return self._causes[index]

    def _shift(self, index: int, direction: int) -> None:
        """Half a step. Without a direction, the argument has just come to have a value."""
        switch, after = self._switches[index], self.moment.copy()
        if direction:
            self._levels[index] += direction / 2
            after[switch.at] = switch.flag(self._levels[index])
        else:
            self._locate(index, after)
        if after[switch.at] != self.moment[switch.at]:
            self._move(self._cause(index) if direction else None, after)

    def _move(
        self, cause: Cause | None, assigned: np.ndarray, event: int | None = None, read_at: int = 0
    ) -> None:
        discrete, before = self._discrete, self.moment
        self._follow(before, assigned, cause)
        after = assigned
        if len(discrete.diluted):
            after = assigned.copy()
            after[discrete.diluted] *= np.divide(discrete.sizes(before), discrete.sizes(assigned))
            self._follow(assigned, after, cause)
        self._moves.append(Move(cause, before, assigned, after, event, read_at))
        self.moment = after
        if len(self._moves) > _MAX_MOVES:
            name = "switches" if event is None else f"event {discrete.events[event].stated.name}"
            raise SimulationError(f"the model's {name} will not stop firing at time {after[-1]:g}")

    def _follow(self, before: np.ndarray, after: np.ndarray, cause: Cause | None) -> None:
        """Set the flags of the switches whose arguments have jumped."""
        changed = set(np.flatnonzero(before != after).tolist())
        for index, switch in enumerate(self._switches):
            reads_changed = not changed.isdisjoint(switch.argument.reads)
            if reads_changed and switch.argument(before) != switch.argument(after):
                self._locate(index, after)
                self._passing.pop(index, None)
                self._causes.pop(index, None)
            if after[switch.at] != before[switch.at]:
                changed.add(switch.at)
                self._blame.pop(switch.at, None)  # so that the latest stands last
                self._blame[switch.at] = cause

    def _fire_events(self) -> None:
        events, pending = self._discrete.events, list[_Pending]()
        while events:
            now = self.are_true()
            pending = [p for p in pending if now[p.event] or events[p.event].stated.persistent]
            for index, event in enumerate(events):
                if now[index] and not self.triggers[index]:
                    blamed = [c for at, c in self._blame.items() if at in event.trigger.reads]
                    cause = blamed[-1] if blamed else None
                    pending.append(_Pending(index, cause, len(self._moves), self.moment))
            self.triggers = now
            if not pending:
                return
            chosen = pending.pop(self._most_urgent(pending))
            event, assigned = events[chosen.event], self.moment.copy()
            if not event.stated.values_from_trigger_time:
                chosen = _Pending(chosen.event, chosen.cause, len(self._moves), self.moment)
            assigned[event.targets] = event.values(chosen.moment)
            self._move(chosen.cause, assigned, chosen.event, chosen.read_at)

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def _most_urgent(self, pending: list[_Pending]) -> int:
        """SBML wants a random choice among equal priorities. It is the same in every run."""
        functions = [self._discrete.events[p.event].priority for p in pending]
        priorities = {i: f(self.moment)[0] for i, f in enumerate(functions) if f is not None}
        top = max(priorities.values(), default=None)
        best = [i for i, priority in priorities.items() if priority == top] or [0]
        if len(best) == 1:
            return best[0]
        return best[self._rng.integers(len(best))]
