"""A model as processes that edits can act on: its reactions, and the terms of its rate rules."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp
from scipy.linalg import null_space

from petabval.hidden import eligible_states
from petabval.model import Editor, names_in, substitute, symbol
from petabval.problem import Problem


@dataclass(frozen=True)
class Process:
    id: str
    change: dict[str, float]
    rate: sp.Expr
    is_term: bool


@dataclass(frozen=True, eq=False)
class Network:
    problem: Problem

    @cached_property
    def states(self) -> list[str]:
        return eligible_states(self.problem)

    @cached_property
    def processes(self) -> dict[str, Process]:
        system, found = self.problem.system, {}
        for reaction in system.reactions:
            change = {
                k: float(v) if v.is_number else 1.0
                for k, v in reaction.change.items()
                if k in self.states
            }
            if change:
                found[reaction.id] = Process(reaction.id, change, system.rules[reaction.id], False)
        # A term that stands in several rate rules, as an infection does, is one process.
        terms: dict[sp.Expr, dict[str, float]] = defaultdict(dict)
        for state in (s for s in self.states if s in system.rate_rules):
            for term in sp.Add.make_args(system.rhs[state]):
                coefficient, rest = term.as_coeff_Mul()
                if coefficient != 0:
                    terms[rest][state] = float(coefficient)
        for number, (rest, change) in enumerate(terms.items(), 1):
            name, size = f"{next(iter(change))}_term{number}", min(map(abs, change.values()))
            found[name] = Process(
                name, {k: v / size for k, v in change.items()}, sp.nsimplify(size) * rest, True
            )
        return found

    @cached_property
    def _laws(self) -> dict[str, np.ndarray]:
        """What each state holds of the totals that are conserved, synthesis and decay aside."""
        inner = [
            p.change
            for p in self.processes.values()
            if min(p.change.values()) < 0 < max(p.change.values())
        ]
        matrix = np.array(
            [[change.get(state, 0.0) for state in self.states] for change in inner]
            or [[0.0] * len(self.states)]
        )
        return dict(zip(self.states, null_space(matrix), strict=True))

    def conserves(self, change: Mapping[str, float]) -> bool:
        return bool(
            np.abs(sum(amount * self._laws[state] for state, amount in change.items())).max(
                initial=0
            )
            < 1e-9
        )

    def modifiers(self, process: Process) -> list[str]:
        """The states in its rate that it does not change."""
        return [s for s in self.states if s in names_in(process.rate) and s not in process.change]

    def needs(self, process: Process, modifier: str) -> bool:
        """Whether the process stops, or is undefined, without this state."""
        without = substitute(process.rate, {modifier: sp.S.Zero})
        exponents = {
            e: sp.Integer(2) for p in process.rate.atoms(sp.Pow) for e in p.exp.free_symbols
        }
        without = without.xreplace(exponents)  # Hill coefficients are positive
        return bool(without == 0 or without.has(sp.zoo, sp.nan))


class ProcessEditor(Editor):
    """Changes a process in the same way whether it is a reaction or a term."""

    def __init__(self, network: Network) -> None:
        super().__init__(network.problem.sbml, network.problem.ids)
        self._network = network
        self._rates = {name: p.rate for name, p in network.processes.items() if p.is_term}

    def scale(self, process: Process, factor: sp.Expr) -> None:
        if process.is_term:
            self._set_term(process, self._rates[process.id] * factor)
        elif factor == 0:
            self.remove_reaction(process.id)
        else:
            self.scale_reaction(process.id, factor)

    def replace(self, process: Process, state: str, formula: sp.Expr) -> None:
        if process.is_term:
            self._set_term(process, self._rates[process.id].xreplace({symbol(state): formula}))
        else:
            self.replace_in_reaction(process.id, state, formula)

    def _set_term(self, process: Process, rate: sp.Expr) -> None:
        """Call this before any flux is added to the same rate rules, which it rewrites."""
        self._rates[process.id], processes = rate, self._network.processes
        for state in process.change:
            terms = [
                sp.nsimplify(processes[k].change.get(state, 0)) * v for k, v in self._rates.items()
            ]
            self.set_rate_rule(state, sp.Add(*terms))
