"""What edits can act on: a model's processes and stimuli, and the groups of its experiments."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp
from scipy.linalg import null_space

from petabval.hidden import eligible_states
from petabval.model import TIME, Editor, expand, names_in, substitute, symbol
from petabval.problem import Problem
from petabval.splits import condition_settings, find_factors

_MOST_LEVELS = 4  # of a factor such as a cell type
_MOST_GROUPS = 24


@dataclass(frozen=True)
class Process:
    """A reaction, or a term of the rate rules."""

    id: str
    change: dict[str, float]
    rate: sp.Expr
    is_term: bool

    @property
    def products(self) -> dict[str, float]:
        return {state: amount for state, amount in self.change.items() if amount > 0}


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
    def ids(self) -> set[str]:
        conditions = {own.condition for own in self.problem.design.experiments.values()}
        return {*self.processes, *self.problem.system.ids, *self.problem.ids, *conditions}

    @cached_property
    def observed(self) -> frozenset[str]:
        """What the observables name."""
        observables = self.problem.design.observables.values()
        return frozenset().union(*(names_in(own.formula) for own in observables))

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

    @cached_property
    def _neighbours(self) -> set[frozenset[str]]:
        return {self._compartments(process.change) for process in self.processes.values()}

    def _compartments(self, change: Mapping[str, float]) -> frozenset[str]:
        species = self.problem.system.species
        return frozenset(species[state].compartment for state in change if state in species)

    def is_local(self, change: Mapping[str, float]) -> bool:
        """Whether it stays in one compartment, or joins two that the model joins already."""
        places = self._compartments(change)
        return len(places) <= 1 or places in self._neighbours

    @cached_property
    def targets(self) -> dict[str, set[sp.Expr | None]]:
        """What the conditions set, each with its values. None is for leaving it unset."""
        design = self.problem.design
        periods = [dict(p.changes) for own in design.experiments.values() for p in own.protocol]
        return {
            design.aliases.get(name, name): {period.get(name) for period in periods}
            for name in sorted(set().union(*periods))
        }

    @cached_property
    def stimuli(self) -> list[str]:
        """The constants that the conditions set to different numbers, and functions of time."""
        system = self.problem.system
        doses = [
            name
            for name, values in self.targets.items()
            if name in system.initial.keys() - system.rhs.keys() - system.compartments
            and len(values) > 1
            and all(value is None or (value.is_number and value >= 0) for value in values)
        ]
        direct = frozenset().union(*(names_in(p.rate) for p in self.processes.values()))
        rules = {
            k: names_in(expand(system.rules[k], system.rules)) for k in direct & system.rules.keys()
        }
        return doses + [
            name
            for name, used in sorted(rules.items())
            if used.isdisjoint(system.states) and not used.isdisjoint([TIME.name, *doses])
        ]

    def drivers(self, process: Process) -> list[str]:
        """The states and stimuli in its rate."""
        return [name for name in self.states + self.stimuli if name in names_in(process.rate)]

    @cached_property
    def mass_actions(self) -> set[tuple[frozenset[tuple[str, float]], tuple[str, ...]]]:
        """The change and the factors of each process at mass action that is not switched off."""
        parameters, found = self.problem.design.parameters.values(), set()
        zeros = {p.id: sp.S.Zero for p in parameters if not p.estimate and p.nominal == 0}
        for process in self.processes.values():
            drivers = self.drivers(process)
            rest, product = substitute(process.rate, zeros).as_independent(
                *map(symbol, drivers), as_Add=False
            )
            powers = {str(k): n for k, n in product.as_powers_dict().items() if k != 1}
            if rest != 0 and all(k in drivers and n in (1, 2, 3) for k, n in powers.items()):
                factors = sorted(k for k, n in powers.items() for _ in range(int(n)))
                found.add((frozenset(process.change.items()), tuple(factors)))
        return found

    def rate_constant(self, process: Process) -> str | None:
        """An estimated parameter that is a factor of its rate, and is in no other's."""
        elsewhere = [names_in(own.rate) for own in self.processes.values() if own is not process]
        free = {p.id for p in self.problem.design.estimated}.difference(*elsewhere)
        factors = (own.name for own in sp.Mul.make_args(process.rate) if own.is_Symbol)
        return next((name for name in factors if name in free), None)

    def has_free_rate(self, process: Process) -> bool:
        """Whether an estimated parameter can make up for a factor on its rate."""
        problem = self.problem
        free = {problem.design.aliases.get(p.id, p.id) for p in problem.design.estimated}
        free |= {
            k for k, values in self.targets.items() if any(v and not v.is_number for v in values)
        }
        return not free.isdisjoint(names_in(expand(process.rate, problem.system.rules)))

    @cached_property
    def groups(self) -> dict[str, frozenset[str]]:
        """Experiments that may be a strain of their own, by a setting or a word in their ids."""
        design, found = self.problem.design, defaultdict[str, set[str]](set)
        labels = design.rows["experiment"]
        for factor in find_factors(condition_settings(design, np.unique(design.conditions)), None):
            for code, level in enumerate(
                factor.levels if len(factor.levels) <= _MOST_LEVELS else ()
            ):
                found[f"{factor.name} = {level}"] |= set(
                    labels[factor.codes[design.conditions] == code]
                )
        for label, own in design.experiments.items():
            found[own.condition].add(label)
        for label, own in design.experiments.items():
            for word in re.split(r"[\W_]+", f"{own.condition} {own.name}"):
                found[word].add(label)
        every, groups = frozenset(design.experiments), {}
        seen = {every}
        # The largest first, since a mutant has many conditions.
        for name, members in sorted(found.items(), key=lambda item: -min(len(item[1]), 2)):
            if name and (group := frozenset(members)) not in seen:
                groups[name] = group
                seen |= {group, every - group}
        return dict(list(groups.items())[:_MOST_GROUPS])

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

    def redirect(self, process: Process, into: str) -> None:
        """Let it make one of this new state in place of its products."""
        if not process.is_term:
            self.divert(process.id, process.products, into)
            return
        for state, amount in process.products.items():
            self.set_rate_rule(state, self.system.rhs[state] - sp.nsimplify(amount) * process.rate)
        self.set_rate_rule(into, process.rate)

    def _set_term(self, process: Process, rate: sp.Expr) -> None:
        """Call this before any flux is added to the same rate rules, which it rewrites."""
        self._rates[process.id], processes = rate, self._network.processes
        for state in process.change:
            terms = [
                sp.nsimplify(processes[k].change.get(state, 0)) * v for k, v in self._rates.items()
            ]
            self.set_rate_rule(state, sp.Add(*terms))
