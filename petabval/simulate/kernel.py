"""The equations that are compiled: a model stripped of its ids and values."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import libsbml
import sympy as sp

from petabval.formulas import names_in, substitute, symbol
from petabval.sbml.mathml import to_mathml
from petabval.sbml.system import System

_MAX_OPERATIONS = 300


@dataclass(frozen=True)
class Kernel:
    """Constants are set for each run, so rivals that differ in values alone share a kernel.

    A constant that parameters may act on is compiled as `value + unit * shift`, and
    sensitivities are taken by the shift. That gives them the size of the states, whatever
    the constant's own, so that one tolerance suits them all.
    """

    system: System
    tunable: frozenset[str]
    outputs: tuple[str, ...] = ()  # states that an adjoint gradient reads

    @cached_property
    def constants(self) -> list[str]:
        """Those that the equations use, the tunable ones first."""
        system = self.system
        used = [k for k in system.initial if k in system.dynamic_ids and k not in system.rhs]
        return sorted(used, key=lambda name: name not in self.tunable)

    @cached_property
    def n_tunable(self) -> int:
        return len(self.tunable.intersection(self.constants))

    @property
    def fixed_ids(self) -> list[str]:
        values = [f"value_{i}" for i in range(len(self.constants))]
        return values + [f"unit_{i}" for i in range(self.n_tunable)]

    @property
    def free_ids(self) -> list[str]:
        """The last acts on nothing: it carries sensitivities that start from initial values."""
        return [f"shift_{i}" for i in range(self.n_tunable + 1)]

    @cached_property
    def _rules(self) -> dict[str, sp.Expr]:
        """Rules of constants are written out in full. AMICI evaluates them only once, but
        pays for each level of nesting at every step of the sensitivities."""
        system, static = self.system, dict[str, sp.Expr]()
        rules = {name: rule for name, rule in system.rules.items() if name in system.dynamic_ids}
        for name, rule in rules.items():
            if names_in(rule) <= static.keys() | set(self.constants):
                flat = substitute(rule, static)
                static[name] = flat if sp.count_ops(flat) < _MAX_OPERATIONS else symbol(name)
                rules[name] = flat
        return rules

    @cached_property
    def digest(self) -> str:
        system = self.system
        content = (
            self._rules, system.rhs, system.events, self.constants, self.n_tunable, self.outputs,
        )  # fmt: skip
        return hashlib.sha256(sp.srepr(content, order="none").encode()).hexdigest()

    @cached_property
    def names(self) -> dict[str, sp.Expr]:
        """Plain ids, since the model's own may be reserved in AMICI or in C++."""
        names = {name: symbol(f"state_{i}") for i, name in enumerate(self.system.states)}
        names |= {name: symbol(f"rule_{i}") for i, name in enumerate(self._rules)}
        for i, name in enumerate(self.constants):
            shift = symbol(f"unit_{i}") * symbol(f"shift_{i}") if i < self.n_tunable else 0
            names[name] = symbol(f"value_{i}") + shift
        return names

    def document(self) -> libsbml.SBMLDocument:
        document = libsbml.SBMLDocument(3, 2)
        model = document.createModel()
        system, names = self.system, self.names

        def declare(name: str, *, constant: bool) -> None:
            parameter = model.createParameter()
            parameter.setId(name)
            parameter.setValue(0.0)
            parameter.setConstant(constant)

        def assign(element: libsbml.SBase, name: str, formula: sp.Basic) -> None:
            element.setVariable(names[name].name)
            element.setMath(to_mathml(substitute(formula, names)))

        for name in self.fixed_ids + self.free_ids:
            declare(name, constant=True)
        for name, rule in self._rules.items():
            declare(names[name].name, constant=False)
            assign(model.createAssignmentRule(), name, rule)
        for name, rate in system.rhs.items():
            declare(names[name].name, constant=False)
            assign(model.createRateRule(), name, rate)
        for event in system.events:
            written = model.createEvent()
            written.setUseValuesFromTriggerTime(event.values_from_trigger_time)
            trigger = written.createTrigger()
            trigger.setMath(to_mathml(substitute(event.trigger, names)))
            trigger.setPersistent(True)
            trigger.setInitialValue(True)  # events at the start of a period are applied by us
            if event.priority is not None:
                written.createPriority().setMath(to_mathml(substitute(event.priority, names)))
            for name, value in event.assignments.items():
                assign(written.createEventAssignment(), name, value)
        return document
