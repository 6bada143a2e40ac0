"""What acts on what in a model, given which of its values are exactly zero.

A knock-out or a missing ligand switches off whole branches. Their parameters then need
no sensitivities, and an input there cannot be seen.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from petabval.model.functions import Choice, Kink
from petabval.model.symbols import names_in, substitute, symbol
from petabval.model.system import System


def support(expression: sp.Basic, zeros: Set[str]) -> frozenset[str] | None:
    """The names that the value depends on, or None if it is zero whatever they are."""
    names = names_in(expression)
    if expression is sp.S.Zero or (expression.is_Symbol and expression.name in zeros):
        return None
    if names.isdisjoint(zeros):
        return names
    parts = [support(argument, zeros) for argument in expression.args]
    if expression.is_Mul:
        vanishes = None in parts
    elif expression.is_Pow:
        vanishes = parts[0] is None and bool(expression.exp.is_positive)
    elif isinstance(expression, Choice):
        vanishes = parts[1] is None and parts[2] is None
    else:
        keeps_zero = isinstance(expression, sp.Add | Kink)
        vanishes = keeps_zero and all(part is None for part in parts)
    return None if vanishes else frozenset().union(*(part for part in parts if part))


@dataclass(frozen=True)
class Influence:
    zeros: frozenset[str]  # states and constants that stay at zero
    causes: dict[str, frozenset[str]]  # state or rule -> the states and constants that act on it

    def upstream(self, names: Iterable[str]) -> set[str]:
        """The names, and all that acts on them through any chain."""
        found = set(names)
        frontier = list(found)
        while frontier:
            new = self.causes.get(frontier.pop(), frozenset()) - found
            found |= new
            frontier += new
        return found


@lru_cache(maxsize=1024)
def influence(system: System, zero_at_start: frozenset[str] = frozenset()) -> Influence:
    assigned = {name for event in system.events for name in event.assignments}
    zeros = set(zero_at_start) - assigned
    while True:
        causes, vanishing = _causes(system, zeros)
        woken = (zeros & system.rhs.keys()) - vanishing
        if not woken:
            return Influence(frozenset(zeros), causes)
        zeros -= woken


def _causes(system: System, zeros: set[str]) -> tuple[dict[str, frozenset[str]], set[str]]:
    zeros = set(zeros)
    causes: dict[str, frozenset[str]] = {}

    def through_rules(names: Iterable[str]) -> frozenset[str]:
        return frozenset().union(*(causes[n] if n in system.rules else {n} for n in names))

    for name, rule in system.rules.items():
        names = support(rule, zeros)
        causes[name] = through_rules(names or ())
        if names is None:
            zeros.add(name)
    vanishing = set()
    for state, rate in system.rhs.items():
        names = support(rate, zeros)
        causes[state] = through_rules(names or ())
        if names is None:
            vanishing.add(state)
    as_zero = dict.fromkeys(zeros, sp.S.Zero)
    for event in system.events:
        timing = names_in(event.trigger) | names_in(event.priority or sp.S.Zero)
        for state, value in event.assignments.items():
            if substitute(value, as_zero) != symbol(state):  # a dose of zero does nothing
                causes[state] |= through_rules(timing | names_in(value))
    for state, compartment in system.diluted.items():
        causes[state] |= through_rules({compartment})
    return causes, vanishing
