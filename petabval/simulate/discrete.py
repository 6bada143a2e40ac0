"""A model's switches, events and landmarks as functions of a moment."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from petabval.model import TIME, Event, names_in, numeric
from petabval.simulate.kernel import Kernel
from petabval.simulate.switches import Switch


class Function:
    """Formulas of a moment, which is an array in the order of `Kernel.pool`."""

    def __init__(self, formulas: Sequence[sp.Expr], position: Mapping[str, int]) -> None:
        self._formulas, names = numeric(tuple(formulas))
        self.inputs = np.array([position[name] for name in names], dtype=int)
        self.reads = frozenset(self.inputs.tolist())

    def __call__(self, moment: np.ndarray) -> list[Any]:
        return self._formulas.values(*moment[self.inputs])

    def change(self, moment: np.ndarray, tangent: np.ndarray) -> np.ndarray:
        """The derivatives of the formulas, from those of the moment."""
        return self._formulas.jacobian(moment[self.inputs]) @ tangent[self.inputs]


class CompiledSwitch:
    """Its *level* is 0 or a whole number on a boundary, and halfway to the next beside one."""

    def __init__(self, switch: Switch, position: Mapping[str, int]) -> None:
        self.written, self.is_comparison = switch.written, switch.is_comparison
        self.at = position[switch.flag.name]
        self.is_watched, self.is_still = switch.slope is None, switch.slope == 0
        self.reads_time = TIME.name in names_in(switch.argument)
        self.argument = Function([switch.argument], position)
        self.measure = Function([switch.argument, switch.size, switch.slope or sp.S.Zero], position)

    def flag(self, level: float) -> float:
        compute = type(self.written).compute
        return float(compute(level, 0) if self.is_comparison else compute(level))

    def level(self, argument: float, rounding: float) -> float:
        nearest = 0.0 if self.is_comparison else float(np.round(argument))
        if not np.isfinite(argument):
            return float(0.5 * np.sign(argument) if self.is_comparison else argument)
        if abs(argument - nearest) <= rounding:
            return nearest
        return nearest + (0.5 if argument > nearest else -0.5)

    def bounds(self, level: float) -> tuple[float, float]:
        """Of the argument, for as long as the level stays."""
        if level % 1 == 0:
            return level, level
        if self.is_comparison and level == level:
            return (0.0, np.inf) if level > 0 else (-np.inf, 0.0)
        return level - 0.5, level + 0.5


class CompiledEvent:
    def __init__(self, event: Event, position: Mapping[str, int]) -> None:
        self.stated = event
        self.trigger = Function([event.trigger], position)
        self.targets = np.array([position[name] for name in event.assignments], dtype=int)
        self.values = Function(list(event.assignments.values()), position)
        self.priority = None if event.priority is None else Function([event.priority], position)


class Discrete:
    def __init__(self, kernel: Kernel) -> None:
        system, position = kernel.switched, {name: i for i, name in enumerate(kernel.pool)}
        self.n_states = len(system.rhs)
        self.switches = [CompiledSwitch(switch, position) for switch in system.switches]
        self.events = [CompiledEvent(event, position) for event in system.events]
        self.diluted = np.array([position[name] for name in system.sizes], dtype=int)
        self.sizes = Function(list(system.sizes.values()), position)
        marks = system.landmarks
        self.landmarks = Function([m.argument for m in marks] + [m.slope for m in marks], position)
        self.periodic = tuple(mark.periodic for mark in marks)

    @property
    def is_empty(self) -> bool:
        return not (self.switches or self.events)


discrete_of = lru_cache(maxsize=64)(Discrete)
