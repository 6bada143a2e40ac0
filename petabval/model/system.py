"""An SBML model as a system of ordinary differential equations."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter

import libsbml
import sympy as sp

from petabval.errors import InputError, listing
from petabval.model.document import check_support, parse_sbml, promote_local_parameters
from petabval.model.functions import Step, is_true
from petabval.model.mathml import RateOf, from_mathml
from petabval.model.numeric import derivative
from petabval.model.symbols import TIME, expand, names_in, number, symbol
from petabval.model.units import declared_units


@dataclass(frozen=True)
class Species:
    compartment: str
    is_amount: bool  # whether its id stands for an amount or a concentration
    reacts: bool  # whether reactions change it
    conversion: sp.Expr

    @property
    def per_extent(self) -> sp.Expr:
        """How much its value changes when one unit of a reaction makes it."""
        return self.conversion if self.is_amount else self.conversion / symbol(self.compartment)


@dataclass(frozen=True)
class Reaction:
    """Its rate, an amount per time, is the rule of the same id."""

    id: str
    reactants: dict[str, sp.Expr]
    products: dict[str, sp.Expr]

    @property
    def change(self) -> dict[str, sp.Expr]:
        names = dict.fromkeys([*self.reactants, *self.products])
        net = {n: self.products.get(n, 0) - self.reactants.get(n, 0) for n in names}
        return {name: value for name, value in net.items() if value != 0}


@dataclass(frozen=True)
class Event:
    name: str
    trigger: sp.Expr  # 1 or 0
    assignments: dict[str, sp.Expr]
    priority: sp.Expr | None
    true_at_start: bool
    persistent: bool
    values_from_trigger_time: bool

    @property
    def formulas(self) -> list[sp.Expr]:
        return [self.trigger, *self.assignments.values(), self.priority or sp.S.Zero]


@dataclass(frozen=True, eq=False)
class System:
    """Every id has the meaning that it has in the SBML's own formulas."""

    sbml: str
    rhs: dict[str, sp.Expr]  # state -> its time derivative
    initial: dict[str, sp.Expr]  # state or constant -> its value at the start
    rules: dict[str, sp.Expr]  # each rule after those that it uses
    events: tuple[Event, ...]
    # Concentration -> its compartment, where that can jump in size. The amount then stays.
    diluted: dict[str, str]
    reactions: tuple[Reaction, ...]
    rate_rules: frozenset[str]
    species: dict[str, Species]
    compartments: frozenset[str]
    parameters: frozenset[str]  # the global ones, which the tables can name
    names: dict[str, str]
    units: dict[str, str]  # those that the SBML declares; the key of time is TIME.name

    def __hash__(self) -> int:
        return hash(self.sbml)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, System) and self.sbml == other.sbml

    @cached_property
    def states(self) -> list[str]:
        return list(self.rhs)

    @cached_property
    def ids(self) -> frozenset[str]:
        return frozenset(self.initial.keys() | self.rules.keys())

    @cached_property
    def dynamic_ids(self) -> frozenset[str]:
        """The ids that the right-hand side and the events use, directly or through rules."""
        formulas = [*self.rhs.values(), *(f for event in self.events for f in event.formulas)]
        used = set(self.diluted.values()).union(*map(names_in, formulas))
        for name in reversed(self.rules):
            if name in used:
                used |= names_in(self.rules[name])
        return frozenset(used)


@lru_cache(maxsize=64)
def read_system(text: str) -> System:
    document = parse_sbml(text)
    check_support(document)
    parameters = frozenset(p.getId() for p in document.getModel().getListOfParameters())
    promote_local_parameters(document)
    model = document.getModel()
    stated = [rule for rule in model.getListOfRules() if rule.isSetMath()]
    rules = {r.getVariable(): _math(r) for r in stated if r.isAssignment()}
    rates = {r.getVariable(): _math(r) for r in stated if r.isRate()}
    ruled = rules.keys() | rates.keys()
    species = {s.getId(): _species(s, model, ruled) for s in model.getListOfSpecies()}
    reactions = tuple(_reaction(r) for r in model.getListOfReactions())
    rules |= {r.getId(): _math(r.getKineticLaw()) for r in model.getListOfReactions()}
    _in_order(rules)  # refuse cycles before anything is expanded
    events = [_event(e, n) for n, e in enumerate(model.getListOfEvents(), 1) if _can_fire(e)]
    initial = {k: v for k, v in _initial_values(model, species).items() if k not in rules}
    assigned = {name for event in events for name in event.assignments}
    if unfit := sorted((assigned | rates.keys()) - initial.keys()):
        raise InputError(
            f"an event or a rate rule changes {listing(unfit)}, which is set by an assignment "
            "rule, or is not in the model."
        )
    diluted = _diluted(species, rules, assigned)
    rhs = _right_hand_side(species, reactions, rates, rules, assigned | diluted.keys())

    def resolve(expression: sp.Expr) -> sp.Expr:
        return _resolve_rates(expression, rhs, rules)

    initial, rules = ({k: resolve(v) for k, v in part.items()} for part in (initial, rules))
    _in_order(initial | rules)
    elements = [*model.getListOfSpecies(), *model.getListOfParameters()]
    elements += [*model.getListOfCompartments(), *model.getListOfReactions()]
    return System(
        sbml=text,
        rhs={name: resolve(rhs[name]) for name in initial if name in rhs},
        initial=initial,
        rules=_in_order(rules),
        events=tuple(
            replace(
                event,
                trigger=resolve(event.trigger),
                assignments={k: resolve(v) for k, v in event.assignments.items()},
                priority=event.priority and resolve(event.priority),
            )
            for event in events
        ),
        diluted=diluted,
        reactions=reactions,
        rate_rules=frozenset(rates),
        species=species,
        compartments=frozenset(c.getId() for c in model.getListOfCompartments()),
        parameters=parameters,
        names={e.getId(): e.getName() or e.getId() for e in elements},
        units=declared_units(model),
    )


def _math(element: libsbml.SBase | None) -> sp.Expr:
    if element is None or not element.isSetMath():
        return sp.S.Zero
    try:
        return from_mathml(element.getMath(), element.getModel())
    except InputError as error:
        owner = element
        while owner.getParentSBMLObject() is not None and not owner.getId():
            owner = owner.getParentSBMLObject()
        place = f"the {element.getElementName()} of {owner.getId()}"
        raise InputError(f"line {element.getLine()}, {place}: {error}.") from None


def _species(species: libsbml.Species, model: libsbml.Model, ruled: set[str]) -> Species:
    factor = species.getConversionFactor() or model.getConversionFactor()
    compartment = model.getCompartment(species.getCompartment())
    if compartment is None:
        raise InputError(f"the compartment of species {species.getId()} does not exist.")
    is_point = compartment.getSpatialDimensionsAsDouble() == 0
    fixed = species.getConstant() or species.getBoundaryCondition()
    return Species(
        compartment=compartment.getId(),
        is_amount=species.getHasOnlySubstanceUnits() or is_point,
        reacts=not fixed and species.getId() not in ruled,
        conversion=symbol(factor) if factor else sp.S.One,
    )


def _reaction(reaction: libsbml.Reaction) -> Reaction:
    def side(references: libsbml.ListOf) -> dict[str, sp.Expr]:
        totals: dict[str, sp.Expr] = {}
        for reference in references:
            if reference.isSetStoichiometryMath():
                amount = _math(reference.getStoichiometryMath())
            elif _is_computed(reference):
                amount = symbol(reference.getId())
            else:
                amount = _stoichiometry(reference)
            totals[reference.getSpecies()] = totals.get(reference.getSpecies(), 0) + amount
        return totals

    return Reaction(
        reaction.getId(), side(reaction.getListOfReactants()), side(reaction.getListOfProducts())
    )


def _is_computed(reference: libsbml.SpeciesReference) -> bool:
    model, name = reference.getModel(), reference.getId()
    variable = reference.getLevel() > 2 and not reference.getConstant()
    return bool(name) and (variable or model.getInitialAssignment(name) is not None)


def _stoichiometry(reference: libsbml.SpeciesReference) -> sp.Expr:
    return number(reference.getStoichiometry() if reference.isSetStoichiometry() else 1)


def _can_fire(event: libsbml.Event) -> bool:
    return bool(event.isSetTrigger() and event.getTrigger().isSetMath())


def _event(event: libsbml.Event, position: int) -> Event:
    trigger, assignments = event.getTrigger(), event.getListOfEventAssignments()
    has_priority = event.isSetPriority() and event.getPriority().isSetMath()
    return Event(
        name=event.getId() or f"number {position}",
        trigger=is_true(_math(trigger)),
        assignments={a.getVariable(): _math(a) for a in assignments if a.isSetMath()},
        priority=_math(event.getPriority()) if has_priority else None,
        true_at_start=trigger.getInitialValue(),
        persistent=trigger.getPersistent(),
        values_from_trigger_time=event.getUseValuesFromTriggerTime(),
    )


def _diluted(
    species: dict[str, Species], rules: dict[str, sp.Expr], assigned: set[str]
) -> dict[str, str]:
    def can_jump(compartment: str) -> bool:
        size = expand(symbol(compartment), rules)
        return bool(names_in(size) & assigned or size.has(Step))

    jumping = set(filter(can_jump, {s.compartment for s in species.values()}))
    return {
        name: s.compartment
        for name, s in species.items()
        if s.compartment in jumping and not s.is_amount and name not in rules
    }


def _initial_values(model: libsbml.Model, species: dict[str, Species]) -> dict[str, sp.Expr]:
    values = {}
    for s in model.getListOfSpecies():
        size, is_amount = symbol(s.getCompartment()), species[s.getId()].is_amount
        if s.isSetInitialAmount():
            values[s.getId()] = number(s.getInitialAmount()) / (1 if is_amount else size)
        elif s.isSetInitialConcentration():
            values[s.getId()] = number(s.getInitialConcentration()) * (size if is_amount else 1)
        else:
            values[s.getId()] = sp.S.Zero
    for c in model.getListOfCompartments():
        values[c.getId()] = number(c.getSize() if c.isSetSize() else 1)
    for p in model.getListOfParameters():
        values[p.getId()] = number(p.getValue()) if p.isSetValue() else sp.nan
    for r in model.getListOfReactions():
        for reference in [*r.getListOfReactants(), *r.getListOfProducts()]:
            if reference.getId():
                values[reference.getId()] = _stoichiometry(reference)
    assigned = model.getListOfInitialAssignments()
    return values | {a.getSymbol(): _math(a) for a in assigned if a.isSetMath()}


def _right_hand_side(
    species: dict[str, Species],
    reactions: tuple[Reaction, ...],
    rates: dict[str, sp.Expr],
    rules: dict[str, sp.Expr],
    jumping: set[str],
) -> dict[str, sp.Expr]:
    fluxes: dict[str, list[sp.Expr]] = {name: [] for name, s in species.items() if s.reacts}
    for reaction in reactions:
        for name, amount in reaction.change.items():
            if name in fluxes:
                fluxes[name].append(amount * symbol(reaction.id))
    rhs = dict.fromkeys(jumping, sp.S.Zero)
    rhs |= {name: species[name].per_extent * sp.Add(*terms) for name, terms in fluxes.items()}
    rhs |= rates
    undiluted = dict(rhs)
    for name, s in species.items():
        if s.is_amount or name in rates or name in rules:
            continue
        size = expand(symbol(s.compartment), rules)
        moving = sorted(names_in(size) & undiluted.keys())
        growth = derivative(size, TIME)
        growth += sp.Add(*(derivative(size, symbol(n)) * undiluted[n] for n in moving))
        if growth != 0:
            dilution = symbol(name) * growth / symbol(s.compartment)
            rhs[name] = undiluted.get(name, sp.S.Zero) - dilution
    return rhs


def _resolve_rates(
    expression: sp.Expr,
    rhs: dict[str, sp.Expr],
    rules: dict[str, sp.Expr],
    within: tuple[str, ...] = (),
) -> sp.Expr:
    """Write out each `rateOf`."""
    for call in expression.atoms(RateOf):
        (target,) = call.args
        if not target.is_Symbol or target.name in rules or target.name in within:
            raise InputError(f"{call} is not allowed: it needs a state whose rate is stated.")
        rate = _resolve_rates(rhs.get(target.name, sp.S.Zero), rhs, rules, (*within, target.name))
        expression = expression.xreplace({call: rate})
    return expression


def _in_order(definitions: dict[str, sp.Expr]) -> dict[str, sp.Expr]:
    graph = {k: sorted(names_in(v) & definitions.keys()) for k, v in definitions.items()}
    try:
        return {name: definitions[name] for name in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        raise InputError(f"{listing(error.args[1])} are defined by each other.") from None
