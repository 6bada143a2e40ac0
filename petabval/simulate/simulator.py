"""A problem made ready to simulate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp

from petabval.model import (
    Influence,
    expand,
    influence,
    names_in,
    number,
    substitute,
    support,
    symbol,
)
from petabval.problem import Period, Problem, Protocol
from petabval.simulate.kernel import Kernel
from petabval.simulate.space import Space
from petabval.simulate.transition import OLD, TABLE, Transition

# Above this many forward sensitivity equations, a gradient is cheaper by the adjoint.
ADJOINT_FROM = 20_000


@dataclass(frozen=True)
class Phase:
    """What is known of the last period of a protocol before any number is."""

    transition: Transition
    influence: Influence
    at_start: dict[str, frozenset[str]]  # symbol -> the estimated parameters that it depends on
    plain: dict[str, sp.Expr]  # the constants that are just a number or a parameter

    def parameters_behind(self, names: set[str]) -> frozenset[str]:
        upstream = self.influence.upstream(names)
        return frozenset().union(*(self.at_start.get(name, ()) for name in upstream))


class Simulator:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.design, self.system = design, system = problem.design, problem.system
        self.space = Space(design.estimated)
        self._aliases = {alias: symbol(name) for alias, name in design.aliases.items()}
        self.table = {
            design.aliases.get(p.id, p.id): (
                symbol(TABLE + p.id) if p.estimate else number(p.nominal)
            )
            for p in design.parameters.values()
        }
        self.protocols = {
            k: tuple(map(self._resolve, e.protocol)) for k, e in design.experiments.items()
        }
        changes = [c for protocol in self.protocols.values() for p in protocol for c in p.changes]
        self.symbols = list(dict.fromkeys([*system.states, *system.initial, *dict(changes)]))
        self._phases: dict[Protocol, Phase] = {}
        self.kernel = Kernel(system, self._tunable(changes), self._adjoint_outputs())

    def _resolve(self, period: Period) -> Period:
        changes = [
            (self.design.aliases.get(k, k), substitute(v, self._aliases)) for k, v in period.changes
        ]
        return Period(period.start, tuple(changes), period.resets_parameters)

    def _tunable(self, changes: list[tuple[str, sp.Expr]]) -> frozenset[str]:
        """All constants, so that a model compiles once whichever of them the tables estimate.

        A compartment's size is in many terms, so it must be within the parameter table's reach.
        """
        system = self.system
        computed = {name for name, value in [*system.initial.items(), *changes] if names_in(value)}
        return frozenset(
            (system.initial.keys() - system.compartments) | self.table.keys() | computed
        )

    def _adjoint_outputs(self) -> tuple[str, ...]:
        system = self.system
        size = len(system.states) * len(self.space.index.keys() & system.dynamic_ids)
        simple = all(len(protocol) == 1 for protocol in self.protocols.values())
        if size < ADJOINT_FROM or not simple or np.isinf(self.design.rows["time"]).any():
            return ()
        read = {name for pair in self.observables.values() for f in pair for name in names_in(f)}
        return tuple(name for name in system.states if name in read)

    @cached_property
    def observables(self) -> dict[str, tuple[sp.Expr, sp.Expr]]:
        """The value and sigma of each, in states, constants, parameters and placeholders."""
        observables = self.design.observables
        definitions = (
            self.system.rules | self._aliases | {k: o.formula for k, o in observables.items()}
        )
        return {
            k: (expand(o.formula, definitions), expand(o.sigma, definitions))
            for k, o in observables.items()
        }

    @cached_property
    def logged(self) -> dict[str, frozenset[str]]:
        """For each observable, the states that it magnifies without limit as they fall to zero."""
        states, found = self.system.rhs.keys(), {}
        for name, (formula, _) in self.observables.items():
            parts = [log.args[0] for log in formula.atoms(sp.log)]
            parts += [p.base for p in formula.atoms(sp.Pow) if p.exp.is_negative]
            if self.design.observables[name].transformation != "lin":
                parts.append(formula)
            vanishing = [part for part in parts if support(part, states) is None]
            found[name] = frozenset().union(*map(names_in, vanishing)).intersection(states)
        return found

    @cached_property
    def duration(self) -> float:
        """Of the experiments: the only time scale that is known before any simulation."""
        times = self.design.rows["time"].to_numpy()
        last = times[np.isfinite(times)].max(initial=self.design.start)
        return float(last - self.design.start) or 1.0

    def phase(self, protocol: Protocol) -> Phase:
        if protocol not in self._phases:
            self._phases[protocol] = self._phase(protocol)
        return self._phases[protocol]

    def _phase(self, protocol: Protocol) -> Phase:
        first = len(protocol) == 1
        transition = Transition(self.system, self.symbols, self.table, protocol[-1], first)
        zeros, at_end, plain = frozenset[str](), {}, {}
        if not first:
            before = self.phase(protocol[:-1])
            zeros = before.influence.zeros
            at_end = before.at_start | {
                s: before.parameters_behind({s}) for s in self.system.states
            }
            plain = {OLD + name: value for name, value in before.plain.items()}
        sources = {
            k: substitute(v, plain)
            for k, v in transition.sources.items()
            if k not in self.system.rhs
        }
        return Phase(
            transition,
            influence(self.system, transition.zeros(zeros)),
            transition.dependencies(at_end, zeros),
            {k: v for k, v in sources.items() if not (v.is_Symbol and v.name.startswith(OLD))},
        )
