"""The equations that are compiled: a model stripped of its ids, values, switches and events."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import libsbml
import sympy as sp

from petabval.model import TIME, Max, Min, System, names_in, substitute, symbol, to_mathml, tree
from petabval.simulate.branches import ONE, smooth_equations
from petabval.simulate.switches import SwitchedSystem, switched

FAR = 1e100  # the bound of a switch on a side where it has none
RUNNING, CLOCK = symbol("running"), symbol("clock")


@dataclass(frozen=True)
class Kernel:
    """Constants are set for each run, so rivals that differ in values alone share a kernel.

    A constant that parameters may act on is compiled as `value + unit * shift`, and
    sensitivities are taken by the shift. That gives them the size of the states, whatever
    the constant's own, so that one tolerance suits them all.

    AMICI cannot return where a switch changes. So once the argument of a watched switch leaves
    its bounds, `running` falls to 0, which freezes the states and the `clock`.
    """

    system: System
    tunable: frozenset[str]
    outputs: tuple[str, ...] = ()  # states that an adjoint gradient reads

    @cached_property
    def switched(self) -> SwitchedSystem:
        return switched(self.system)

    @cached_property
    def constants(self) -> list[str]:
        """Those that the dynamics use, the tunable ones first."""
        system = self.system
        used = [k for k in system.initial if k in system.dynamic_ids and k not in system.rhs]
        return sorted(used, key=lambda name: name not in self.tunable)

    @cached_property
    def n_tunable(self) -> int:
        return len(self.tunable.intersection(self.constants))

    @cached_property
    def pool(self) -> list[str]:
        """All that the model's formulas read at one moment, in the order of an array of them."""
        flags = [switch.flag.name for switch in self.switched.switches]
        return [*self.system.states, *self.constants, *flags, TIME.name]

    @cached_property
    def compiled_inputs(self) -> frozenset[str]:
        """The names in the pool that the compiled equations read."""
        rules, rhs, _ = smooth_equations(self.switched)
        return frozenset().union(*map(names_in, [*rules.values(), *rhs.values()]))

    @property
    def n_carried(self) -> int:
        """The weights of an output that hands an adjoint from one segment to the one before."""
        is_cut = self.switched.switches or self.switched.events or self.switched.landmarks
        return len(self.system.states) if self.outputs and is_cut else 0

    @property
    def fixed_ids(self) -> list[str]:
        counts = {
            "value": len(self.pool) - len(self.system.states) - 1,
            "unit": self.n_tunable,
            "lower": len(self.switched.watched),
            "upper": len(self.switched.watched),
            "carried": self.n_carried,
        }
        return [f"{kind}_{i}" for kind, count in counts.items() for i in range(count)] + ["one"]

    @property
    def free_ids(self) -> list[str]:
        """The last acts on nothing: it carries sensitivities that start from initial values."""
        return [f"shift_{i}" for i in range(self.n_tunable + 1)]

    @property
    def state_ids(self) -> list[str]:
        own = [f"state_{i}" for i in range(len(self.system.states))]
        return own + ([RUNNING.name, CLOCK.name] if self.switched.watched else [])

    @property
    def output_formulas(self) -> list[str]:
        carried = " + ".join(f"carried_{i} * state_{i}" for i in range(self.n_carried))
        return [self.names[name].name for name in self.outputs] + ([carried] if carried else [])

    @cached_property
    def digest(self) -> str:
        content = (smooth_equations(self.switched), self.pool, self.fixed_ids, self.outputs)
        return hashlib.sha256(sp.srepr(content, order="none").encode()).hexdigest()

    @cached_property
    def names(self) -> dict[str, sp.Expr]:
        """Plain ids, since the model's own may be reserved in AMICI or in C++."""
        states, rules = self.system.states, smooth_equations(self.switched)[0]
        names = {name: symbol(f"state_{i}") for i, name in enumerate(states)}
        names |= {name: symbol(f"rule_{i}") for i, name in enumerate(rules)}
        for i, name in enumerate(self.pool[len(states) : -1]):
            shift = symbol(f"unit_{i}") * symbol(f"shift_{i}") if i < self.n_tunable else 0
            names[name] = symbol(f"value_{i}") + shift
        return names | {ONE.name: symbol("one")}

    def document(self) -> libsbml.SBMLDocument:
        document = libsbml.SBMLDocument(3, 2)
        model, names = document.createModel(), self.names
        rules, rhs, watched = smooth_equations(self.switched)

        def declare(name: str, *, constant: bool) -> None:
            parameter = model.createParameter()
            parameter.setId(name)
            parameter.setValue(0.0)
            parameter.setConstant(constant)

        def define(rule: libsbml.Rule, target: sp.Expr, formula: sp.Expr) -> None:
            declare(target.name, constant=False)
            rule.setVariable(target.name)
            rule.setMath(to_mathml(formula))

        for name in self.fixed_ids + self.free_ids:
            declare(name, constant=True)
        for name, rule in rules.items():
            define(model.createAssignmentRule(), names[name], substitute(rule, names))
        speed = RUNNING if watched else 1
        for name, rate in rhs.items():
            define(model.createRateRule(), names[name], speed * substitute(rate, names))
        if watched:
            define(model.createRateRule(), RUNNING, sp.S.Zero)
            define(model.createRateRule(), CLOCK, RUNNING)
        for i, argument in enumerate(watched):
            # As a rule, it is out of the sight of AMICI's attempt to solve each trigger for t.
            target, formula = (
                symbol(f"watched_{i}"),
                substitute(argument, names | {TIME.name: CLOCK}),
            )
            define(model.createAssignmentRule(), target, formula)
            _add_stop(model, i, target)
        return document


def _add_stop(model: libsbml.Model, index: int, argument: sp.Expr) -> None:
    inside = (argument - symbol(f"lower_{index}")) * (symbol(f"upper_{index}") - argument)
    # An argument may be NaN or infinite in a branch that is not taken, and AMICI would give up.
    finite = Max(-(FAR**2.5), Min(FAR**2.5, inside))
    event = model.createEvent()
    event.setUseValuesFromTriggerTime(False)
    trigger = event.createTrigger()
    trigger.setMath(tree(libsbml.AST_RELATIONAL_LT, to_mathml(finite), to_mathml(sp.S.Zero)))
    trigger.setPersistent(True)
    trigger.setInitialValue(True)
    assignment = event.createEventAssignment()
    assignment.setVariable(RUNNING.name)
    assignment.setMath(to_mathml(sp.S.Zero))
