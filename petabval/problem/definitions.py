"""Refuse ids that the model and the tables define twice, ambiguously, or by each other."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

import sympy as sp

from petabval.errors import InputError
from petabval.model import TIME, names_in
from petabval.problem import cells, grammar
from petabval.problem.design import Period
from petabval.problem.problem import Problem

Graph = Mapping[str, frozenset[str]]  # an id -> those that its definition uses


def check_definitions(problem: Problem) -> None:
    _check_aliases(problem)
    _check_time(problem)
    _check_observables(problem)
    _check_targets(problem)
    _check_periods(problem)


def _places(problem: Problem, kind: str, column: str) -> dict[str, str]:
    table = problem.tables.get(kind)
    return {} if table is None else dict(zip(table[column], table.index, strict=True))


def _formulas(problem: Problem) -> Iterator[tuple[str, str]]:
    """The place and the text of each."""
    for kind, columns in problem.format.FORMULAS.items():
        for column in columns if kind in problem.tables else ():
            for place, text in problem.tables[kind][column].drop_duplicates().items():
                yield f"{place}, column {column}", text


def _cycle(graph: Graph) -> list[str]:
    try:
        TopologicalSorter({k: sorted(used & graph.keys()) for k, used in graph.items()}).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _describe(cycle: list[str]) -> str:
    if len(cycle) == 2:
        return f"{cycle[0]} is defined by itself"
    return f"{cycle[0]} is defined by {', which is defined by '.join(cycle[1:])}"


def _check_aliases(problem: Problem) -> None:
    if "mapping" in problem.tables:
        cells.unique_ids(problem.tables["mapping"], "petabEntityId")
    aliases, places = problem.design.aliases, _places(problem, "mapping", "petabEntityId")
    for alias, name in aliases.items():
        if alias in problem.system.ids:
            raise InputError(f"{places[alias]}: {alias} is already an id of the model.")
        if name in aliases or name in problem.design.observables:
            raise InputError(
                f"{places[alias]}: {alias} stands for {name}, which is not an id of the model."
            )


def _check_time(problem: Problem) -> None:
    design, system = problem.design, problem.system
    ids = {*system.ids, *design.parameters, *design.observables, *design.aliases}
    if "time" not in ids or system.rules.get("time") == TIME:
        return
    for place, text in _formulas(problem):
        if TIME.name in names_in(grammar.to_formula(text)):
            raise InputError(
                f"{place}: 'time' is ambiguous, since it is PEtab's word for the clock and also an"
                " id of this problem. Rename that id."
            )


def _check_observables(problem: Problem) -> None:
    design, places = problem.design, _places(problem, "observable", "observableId")
    for name in design.observables:
        if name in problem.system.ids or name in design.aliases:
            raise InputError(
                f"{places[name]}: {name} is an id of the model, so it cannot name an observable."
            )
    if cycle := _cycle({k: names_in(o.formula) for k, o in design.observables.items()}):
        raise InputError(f"{places[cycle[0]]}: {_describe(cycle)}.")


def _check_targets(problem: Problem) -> None:
    design, rules = problem.design, problem.system.rules
    fixed = {p.id: p.nominal for p in design.parameters.values() if not p.estimate}
    entered = [(place, k, "") for k, place in _places(problem, "parameter", "parameterId").items()]
    for place, target, text in [*entered, *problem.format.settings(problem.tables)]:
        if design.aliases.get(target, target) in rules:
            raise InputError(
                f"{place}: {target} cannot be set, since the model computes it at all times, by an"
                " assignment rule or as a reaction's rate."
            )
        try:
            used = names_in(grammar.parse(text, fixed)) if text else frozenset()
        except ValueError as error:
            raise InputError(f"{place}: the value '{text[:80]}' of {target} {error}.") from None
        for name in sorted(used & design.observables.keys()):
            raise InputError(f"{place}: {target} cannot be set from the observable {name}.")


def _check_periods(problem: Problem) -> None:
    """A period that starts afresh computes its changes and the initial values all together."""
    design, system, checked = problem.design, problem.system, set()
    known = {design.aliases.get(name, name) for name in design.parameters}

    def uses(value: sp.Expr) -> frozenset[str]:
        return frozenset(design.aliases.get(name, name) for name in names_in(value))

    def graph(period: Period, first: bool) -> Graph:
        carried = () if first else {*system.rhs, *system.species, *system.compartments}
        own = {k: v for k, v in system.initial.items() if k not in known and k not in carried}
        changes = {design.aliases.get(k, k): uses(v) - known for k, v in period.changes}
        return {k: names_in(v) for k, v in (own | system.rules).items()} | changes

    for experiment in design.experiments.values():
        for index, period in enumerate(experiment.protocol):
            shape = tuple((k, uses(v) - known) for k, v in period.changes)
            first = index == 0
            if (first, shape) in checked or not any(used for _, used in shape):
                continue
            checked.add((first, shape))
            if (first or period.resets_parameters) and (cycle := _cycle(graph(period, first))):
                # The cell that holds one of this period's own changes.
                _, place = min(
                    ((target, grammar.to_formula(text)) not in period.changes, place)
                    for place, target, text in problem.format.settings(problem.tables)
                    if design.aliases.get(target, target) in cycle
                )
                raise InputError(
                    f"{place}: at the start of {experiment.condition}, {_describe(cycle)}. Give a"
                    " number, or an id from the parameter table."
                )
