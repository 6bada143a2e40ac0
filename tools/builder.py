"""Write small SBML models and PEtab problems from equations. Used by the tests too."""

from pathlib import Path

import libsbml
import pandas as pd
import yaml


def sbml(name, *, species=(), parameters=(), rules=(), rates=(), reactions=(), **options):
    """Return SBML text.

    species, parameters: id -> a number, or a formula for the initial value.
    rules, rates: id -> formula, as assignment and rate rules.
    reactions: id -> ("2 A + B -> C", rate as an amount per time).
    options: names (id -> name), volume, amounts, boundary, events, time_unit.
    An event is (trigger, {id: formula}), and perhaps the options of `_add_event`.
    """
    species, parameters, rules, rates = map(dict, (species, parameters, rules, rates))
    events = options.get("events", ())
    varying = {*rules, *rates, *(target for event in events for target in event[1])}
    document = libsbml.SBMLDocument(3, 2)
    model = document.createModel()
    model.setId(name)
    if seconds := options.get("time_unit"):
        definition = model.createUnitDefinition()
        definition.setId("time_unit")
        unit = definition.createUnit()
        unit.initDefaults()
        unit.setKind(libsbml.UNIT_KIND_SECOND)
        unit.setMultiplier(seconds)
        model.setTimeUnits("time_unit")

    def math(formula):
        return libsbml.parseL3FormulaWithModel(str(formula), model)

    def declare(element, key, value, set_value):
        element.setId(key)
        element.setConstant(key not in varying and key not in species)
        if key in options.get("names", {}):
            element.setName(options["names"][key])
        if isinstance(value, str):
            assignment = model.createInitialAssignment()
            assignment.setSymbol(key)
            assignment.setMath(math(value))
        elif value is not None:
            set_value(value)

    cell = model.createCompartment()
    cell.setSpatialDimensions(3)
    declare(cell, "cell", options.get("volume", 1), cell.setSize)
    for key, value in species.items():
        element = model.createSpecies()
        element.setCompartment("cell")
        is_amount = key in options.get("amounts", ())
        element.setHasOnlySubstanceUnits(is_amount)
        element.setBoundaryCondition(key in options.get("boundary", ()))
        set_value = element.setInitialAmount if is_amount else element.setInitialConcentration
        declare(element, key, value, set_value)
    computed = dict.fromkeys(key for key in rules if key not in species and key != "cell")
    for key, value in (parameters | computed).items():
        element = model.createParameter()
        declare(element, key, value, element.setValue)
    for create, formulas in ((model.createAssignmentRule, rules), (model.createRateRule, rates)):
        for key, formula in formulas.items():
            rule = create()
            rule.setVariable(key)
            rule.setMath(math(formula))
    for key, (scheme, rate) in dict(reactions).items():
        _add_reaction(model, key, scheme, math(rate))
    for trigger, changes, *more in events:
        _add_event(model, math, trigger, changes, **dict(*more))
    return libsbml.writeSBMLToString(document)


def _add_event(
    model, math, trigger, changes, priority=None, persistent=True, early=True, true_at_start=False
):
    """With `early`, the values are those at the time of the trigger. A formula may be None."""
    event = model.createEvent()
    event.setUseValuesFromTriggerTime(early)
    event.createTrigger().setMath(math(trigger))
    event.getTrigger().setPersistent(persistent)
    event.getTrigger().setInitialValue(true_at_start)
    if priority is not None:
        event.createPriority().setMath(math(priority))
    for key, formula in changes.items():
        assignment = event.createEventAssignment()
        assignment.setVariable(key)
        if formula is not None:
            assignment.setMath(math(formula))


def _add_reaction(model, key, scheme, rate):
    reaction = model.createReaction()
    reaction.setId(key)
    reaction.setReversible("<->" in scheme)
    sides = scheme.replace("<->", "->").split("->")
    for side, create in zip(sides, (reaction.createReactant, reaction.createProduct), strict=True):
        for term in filter(str.strip, side.split("+")):
            *count, name = term.split()
            reference = create()
            reference.setSpecies(name)
            reference.setStoichiometry(float(count[0]) if count else 1.0)
            reference.setConstant(True)
    reaction.createKineticLaw().setMath(rate)
    nodes = [rate]
    while nodes:
        node = nodes.pop()
        nodes += [node.getChild(i) for i in range(node.getNumChildren())]
        name = node.getName() if node.isName() else ""
        roles = (reaction.getReactant, reaction.getProduct, reaction.getModifier)
        if model.getSpecies(name) and all(role(name) is None for role in roles):
            reaction.createModifier().setSpecies(name)


def parameter(key, value, bounds=None, scale="log10", **columns):
    """A row of the parameter table. It is estimated if it has bounds."""
    lower, upper = bounds or ("", "")
    return {
        "parameterId": key,
        "parameterScale": scale if bounds else "lin",
        "lowerBound": lower,
        "upperBound": upper,
        "nominalValue": value,
        "estimate": int(bool(bounds)),
        **columns,
    }


def write_problem(path, model, *, files=None, **tables):
    """Write a problem of format 1. `files` names the files that several problems share."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    names = {kind: f"{path.stem}_{kind}.tsv" for kind in tables} | {"model": f"{path.stem}.xml"}
    names |= files or {}
    (path.parent / names["model"]).write_text(model, encoding="utf-8")
    for kind, rows in tables.items():
        table = pd.DataFrame(rows, dtype=object)
        table.to_csv(path.parent / names[kind], sep="\t", index=False, lineterminator="\n")
    part = {f"{kind[:-1]}_files": [names[kind]] for kind in tables if kind != "parameters"}
    part["sbml_files"] = [names["model"]]
    config = {"format_version": 1, "parameter_file": names["parameters"], "problems": [part]}
    path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    return path
