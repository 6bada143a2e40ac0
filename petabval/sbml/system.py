"""An SBML model as a system of ordinary differential equations."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter

import libsbml
import sympy as sp

from petabval.errors import InputError, listing
from petabval.formulas import TIME, expand, names_in, number, symbol
from petabval.sbml.mathml import as_number, from_mathml

MAX_STATES = 5_000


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
    trigger: sp.Basic
    assignments: dict[str, sp.Expr]
    true_at_start: bool
    values_from_trigger_time: bool
    priority: sp.Expr | None


@dataclass(frozen=True, eq=False)
class System:
    """Every id has the meaning that it has in the SBML's own formulas."""

    sbml: str
    rhs: dict[str, sp.Expr]  # state -> its time derivative
    initial: dict[str, sp.Expr]  # state or constant -> its value at the start
    rules: dict[str, sp.Expr]  # each rule after those that it uses
    events: tuple[Event, ...]
    reactions: tuple[Reaction, ...]
    rate_rules: frozenset[str]
    species: dict[str, Species]
    compartments: frozenset[str]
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
        formulas = list(self.rhs.values())
        for event in self.events:
            formulas += [event.trigger, *event.assignments.values(), event.priority or sp.S.Zero]
        used = set().union(*map(names_in, formulas))
        for name in reversed(self.rules):
            if name in used:
                used |= names_in(self.rules[name])
        return frozenset(used)


def parse_sbml(text: str) -> libsbml.SBMLDocument:
    document = libsbml.readSBMLFromString(text)
    for index in range(document.getNumErrors()):
        error = document.getError(index)
        if error.isError() or error.isFatal():
            raise InputError(f"line {error.getLine()}: {' '.join(error.getMessage().split())}")
    if document.getModel() is None:
        raise InputError("there is no SBML model in it.")
    return document


@lru_cache(maxsize=64)
def read_system(text: str) -> System:
    document = _flatten(parse_sbml(text))
    model = document.getModel()
    _check_support(model)
    species = {s.getId(): _species(s, model) for s in model.getListOfSpecies()}
    rules = {r.getVariable(): _math(r) for r in model.getListOfRules() if r.isAssignment()}
    rates = {r.getVariable(): _math(r) for r in model.getListOfRules() if r.isRate()}
    reactions = tuple(_reaction(r) for r in model.getListOfReactions())
    rules |= {r.getId(): _math(r.getKineticLaw()) for r in model.getListOfReactions()}
    _in_order(rules)  # refuse cycles before anything is expanded
    events = tuple(_event(e, species, rules) for e in model.getListOfEvents() if e.isSetTrigger())
    initial = {k: v for k, v in _initial_values(model, species).items() if k not in rules}
    _in_order(initial | rules)
    rhs = _right_hand_side(species, reactions, rates, rules, events)

    def resolve(expression: sp.Expr) -> sp.Expr:
        return _resolve_functions(expression, rhs)

    elements = [*model.getListOfSpecies(), *model.getListOfParameters()]
    elements += [*model.getListOfCompartments(), *model.getListOfReactions()]
    return System(
        sbml=text,
        rhs={name: resolve(rhs[name]) for name in initial if name in rhs},
        initial={name: resolve(value) for name, value in initial.items()},
        rules=_in_order({name: resolve(value) for name, value in rules.items()}),
        events=events,
        reactions=reactions,
        rate_rules=frozenset(rates),
        species=species,
        compartments=frozenset(c.getId() for c in model.getListOfCompartments()),
        names={e.getId(): e.getName() or e.getId() for e in elements},
        units=_declared_units(model),
    )


def _flatten(document: libsbml.SBMLDocument) -> libsbml.SBMLDocument:
    steps = ["flatten comp"] if document.isPackageEnabled("comp") else []
    if document.getModel().getNumFunctionDefinitions():
        steps.append("expandFunctionDefinitions")
    for step in [*steps, "promoteLocalParameters"]:
        options = libsbml.ConversionProperties()
        options.addOption(step, True)
        if document.convert(options) != libsbml.LIBSBML_OPERATION_SUCCESS:
            raise InputError(f"libSBML's step '{step}' failed. Check it in an SBML validator.")
    return document


def _check_support(model: libsbml.Model) -> None:
    unsupported = {
        "algebraic rules": any(rule.isAlgebraic() for rule in model.getListOfRules()),
        "fast reactions": any(r.isSetFast() and r.getFast() for r in model.getListOfReactions()),
        "events with a delay": any(
            e.isSetDelay() and _math(e.getDelay()) != 0 for e in model.getListOfEvents()
        ),
    }
    for feature, used in unsupported.items():
        if used:
            raise InputError(f"{feature} are not supported. Restate the model as plain ODEs.")
    if (size := max(model.getNumSpecies(), model.getNumRules() // 4)) > MAX_STATES:
        raise InputError(f"it has {size:,} states or more, and the limit is {MAX_STATES:,}.")


def _math(element: libsbml.SBase | None) -> sp.Expr:
    if element is None or not element.isSetMath():
        return sp.S.Zero
    return as_number(from_mathml(element.getMath()))


def _species(species: libsbml.Species, model: libsbml.Model) -> Species:
    factor = species.getConversionFactor() or model.getConversionFactor()
    compartment = model.getCompartment(species.getCompartment())
    if compartment is None:
        raise InputError(f"the compartment of species {species.getId()} does not exist.")
    is_point = compartment.getSpatialDimensionsAsDouble() == 0
    fixed = species.getConstant() or species.getBoundaryCondition()
    return Species(
        compartment=compartment.getId(),
        is_amount=species.getHasOnlySubstanceUnits() or is_point,
        reacts=not fixed and model.getRule(species.getId()) is None,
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


def _event(event: libsbml.Event, species: dict[str, Species], rules: dict[str, sp.Expr]) -> Event:
    assignments = {a.getVariable(): _math(a) for a in event.getListOfEventAssignments()}
    # A concentration follows a jump in its compartment's size, since the amount stays.
    jumps = {symbol(name): value for name, value in assignments.items()}
    for name, s in species.items():
        size = expand(symbol(s.compartment), rules)
        if not s.is_amount and name not in rules and size.free_symbols & jumps.keys():
            assignments[name] = assignments.get(name, symbol(name)) * size / size.xreplace(jumps)
    return Event(
        trigger=from_mathml(event.getTrigger().getMath()),
        assignments=assignments,
        true_at_start=event.getTrigger().getInitialValue(),
        values_from_trigger_time=event.getUseValuesFromTriggerTime(),
        priority=_math(event.getPriority()) if event.isSetPriority() else None,
    )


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
    events: tuple[Event, ...],
) -> dict[str, sp.Expr]:
    fluxes: dict[str, list[sp.Expr]] = {name: [] for name, s in species.items() if s.reacts}
    for reaction in reactions:
        for name, amount in reaction.change.items():
            if name in fluxes:
                fluxes[name].append(amount * symbol(reaction.id))
    rhs = {name: sp.S.Zero for event in events for name in event.assignments}
    rhs |= {name: species[name].per_extent * sp.Add(*terms) for name, terms in fluxes.items()}
    rhs |= rates
    undiluted = dict(rhs)
    for name, s in species.items():
        if s.is_amount or name in rates or name in rules:
            continue
        size = expand(symbol(s.compartment), rules)
        moving = sorted(names_in(size) & undiluted.keys())
        growth = size.diff(TIME) + sp.Add(*(size.diff(symbol(n)) * undiluted[n] for n in moving))
        if growth != 0:
            dilution = symbol(name) * growth / symbol(s.compartment)
            rhs[name] = undiluted.get(name, sp.S.Zero) - dilution
    return rhs


def _resolve_functions(expression: sp.Expr, rhs: dict[str, sp.Expr]) -> sp.Expr:
    for call in expression.atoms(sp.core.function.AppliedUndef):
        if not getattr(call, "definition_url", "").endswith("rateOf"):
            raise InputError(f"{call} is not supported. Restate the model as plain ODEs.")
        rate = _resolve_functions(rhs.get(call.args[0].name, sp.S.Zero), rhs)
        expression = expression.xreplace({call: rate})
    return expression


def _in_order(definitions: dict[str, sp.Expr]) -> dict[str, sp.Expr]:
    graph = {k: sorted(names_in(v) & definitions.keys()) for k, v in definitions.items()}
    try:
        return {name: definitions[name] for name in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        raise InputError(f"{listing(error.args[1])} are defined by each other.") from None


def _declared_units(model: libsbml.Model) -> dict[str, str]:
    def spell(unit: str) -> str:
        definition = model.getUnitDefinition(unit)
        if definition is None:
            # Level 2's defaults are rarely what the modeller meant.
            return "" if unit in ("time", "substance", "volume", "dimensionless") else unit
        parts = list(definition.getListOfUnits())
        if len(parts) == 1 and parts[0].getExponent() == 1:
            factor = parts[0].getMultiplier() * 10.0 ** parts[0].getScale()
            kind = libsbml.UnitKind_toString(parts[0].getKind())
            seconds = {1: "s", 60: "min", 3600: "h", 86400: "d"}
            if kind == "second" and factor in seconds:
                return seconds[factor]
            return kind if factor == 1 else f"{factor:g} {kind}"
        return str(definition.getName() or unit)

    units = {TIME.name: spell(model.getTimeUnits() or "time")}
    for s in model.getListOfSpecies():
        amount = spell(s.getSubstanceUnits() or model.getSubstanceUnits() or "substance")
        compartment = model.getCompartment(s.getCompartment())
        volume = spell(compartment.getUnits() or model.getVolumeUnits() or "volume")
        if s.getHasOnlySubstanceUnits():
            units[s.getId()] = amount
        elif amount and volume:
            units[s.getId()] = f"{amount} / {volume}"
    units |= {p.getId(): spell(p.getUnits()) for p in model.getListOfParameters() if p.isSetUnits()}
    return {name: unit for name, unit in units.items() if unit}
