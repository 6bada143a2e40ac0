"""A model as smooth equations, and the switches that choose among them.

Each comparison or rounding in the dynamics is a switch. Its value becomes a *flag*, which is
constant while the solver runs. The solver stops wherever a switch changes.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import sympy as sp

from petabval.model import (
    COMPARISONS,
    TIME,
    Abs,
    Choice,
    Event,
    Floor,
    Kink,
    Less,
    Step,
    System,
    derivative,
    expand,
    names_in,
    symbol,
)


@dataclass(frozen=True)
class Switch:
    """A comparison changes where its `argument` passes 0, and a rounding at each whole number."""

    written: sp.Expr  # as the model has it
    flag: sp.Symbol
    argument: sp.Expr  # in states, constants, the time and earlier flags
    size: sp.Expr  # of the argument's terms, which sets its rounding error
    # The argument's rate of change, if that is constant between stops. The time of the next
    # change is then known beforehand. Otherwise the solver must watch for it.
    slope: sp.Expr | None

    @property
    def is_comparison(self) -> bool:
        return isinstance(self.written, COMPARISONS)


@dataclass(frozen=True)
class Landmark:
    """A time that the solver must visit, lest it step over a narrow pulse while the model rests.

    It is where the argument of a nonlinear function is 0, or any whole number if `periodic`.
    """

    argument: sp.Expr
    slope: sp.Expr
    periodic: bool


class SwitchedSystem:
    """`rules`, `rhs`, `events` and `sizes` hold flags in place of the switches."""

    def __init__(self, system: System) -> None:
        self._found: dict[sp.Expr, Switch] = {}
        self._states = system.rhs.keys()
        self.rules: dict[str, sp.Expr] = {}
        self._moving = {TIME.name} | {name for name, rate in system.rhs.items() if rate != 0}
        for name, rule in system.rules.items():
            if name in system.dynamic_ids:
                self.rules[name] = self._flagged(rule)
        self.rhs = {name: self._flagged(rate) for name, rate in system.rhs.items()}
        self.sizes = {k: expand(symbol(v), self.rules) for k, v in system.diluted.items()}
        triggers = [expand(self._flagged(e.trigger), self.rules) for e in system.events]
        self.events = list(map(self._event, system.events, triggers))
        self._varying = set(self._moving)  # and the rules that read those
        for name, rule in self.rules.items():
            if names_in(rule) & self._varying:
                self._varying.add(name)
        self.switches: list[Switch] = []
        while len(self.switches) < len(self._found):  # one can bring others
            self.switches.append(self._timed(list(self._found.values())[len(self.switches)]))
        self.watched = [switch for switch in self.switches if switch.slope is None]
        formulas = [*self.rules.values(), *self.rhs.values(), *(s.argument for s in self.watched)]
        self.landmarks = self._landmarks(formulas)

    def _flagged(self, formula: sp.Expr) -> sp.Expr:
        if not formula.has(Step):
            return formula
        inner = formula.func(*map(self._flagged, formula.args))
        if not isinstance(inner, Step):
            return inner
        if formula not in self._found:
            sides = [expand(side, self.rules) for side in inner.args]
            size = sp.Add(*(Abs(term) for side in sides for term in sp.Add.make_args(side)))
            flag = symbol(f"<flag {len(self._found)}>")
            self._found[formula] = Switch(formula, flag, sides[0] - sum(sides[1:]), size, None)
        return self._found[formula].flag

    def _event(self, event: Event, trigger: sp.Expr) -> Event:
        """A step that only assignments use is evaluated when the event fires."""
        flags = {written: switch.flag for written, switch in self._found.items()}

        def written_out(formula: sp.Expr) -> sp.Expr:
            return expand(formula.xreplace(flags), self.rules)

        return replace(
            event,
            trigger=trigger,
            assignments={k: written_out(v) for k, v in event.assignments.items()},
            priority=event.priority and written_out(event.priority),
        )

    def _rate(self, formula: sp.Expr) -> sp.Expr | None:
        """Its derivative in time, if it reads no state but clocks, whose rates are constant."""
        rates = {n: self.rhs.get(n, sp.S.One) for n in sorted(names_in(formula) & self._moving)}
        if any(names_in(rate) & self._varying for rate in rates.values()):
            return None
        terms = (derivative(formula, symbol(n)) * expand(r, self.rules) for n, r in rates.items())
        return sp.Add(*terms)

    def _slope(self, formula: sp.Expr) -> sp.Expr | None:
        rate = self._rate(formula)
        return None if rate is None or names_in(rate) & self._moving else rate

    def _timed(self, switch: Switch) -> Switch:
        """The solver sees a change only if it lasts, so it is stopped before any return."""
        argument, slope = switch.argument, self._slope(switch.argument)
        if slope is None:
            for wave in sorted(argument.atoms(sp.sin, sp.cos), key=sp.default_sort_key):
                if self._slope(wave.args[0]) is None:
                    self._flagged(Floor(_quarters(wave)))
            moving = [symbol(name) for name in names_in(argument) & self._moving]
            if argument.is_polynomial(*moving) and (rate := self._rate(argument)) is not None:
                self._flagged(Less(rate, 0))
        return replace(switch, slope=slope)

    def _landmarks(self, formulas: list[sp.Expr]) -> list[Landmark]:
        arguments: dict[tuple[sp.Expr, bool], None] = {}
        for node in (n for formula in formulas for n in sp.preorder_traversal(formula)):
            if isinstance(node, sp.sin | sp.cos):
                arguments[_quarters(node), True] = None
            elif isinstance(node, Kink):
                arguments[node.args[0] - sum(node.args[1:]), False] = None
            elif (node.is_Function and not isinstance(node, Choice)) or node.is_Pow:
                arguments[node.args[0], False] = None
        found = []
        for written, periodic in arguments:
            if names_in(written) & self._varying and not self._reads_states(written):
                argument = expand(written, self.rules)
                at_zero = not periodic and argument.xreplace({TIME: sp.S.Zero}) == 0
                if not at_zero and (slope := self._slope(argument)):
                    found.append(Landmark(argument, slope, periodic))
        return list(dict.fromkeys(found))

    def _reads_states(self, formula: sp.Expr) -> bool:
        """Other than clocks. This spares most formulas the cost of being written out."""
        names = set(names_in(formula))
        for name in reversed(self.rules) if names & self.rules.keys() else ():
            if name in names:
                names |= names_in(self.rules[name])
        return any(names_in(self.rhs[name]) & self._varying for name in names & self._states)


def _quarters(wave: sp.Expr) -> sp.Expr:
    """A sine or cosine is monotonic between whole numbers of this."""
    return wave.args[0] * (2 / np.pi)


switched = lru_cache(maxsize=64)(SwitchedSystem)
