"""Refuse a bad problem before anything is compiled."""

import re

import numpy as np
import sympy as sp

from petabval.errors import InputError, listing
from petabval.model import TIME, names_in
from petabval.problem import cells, v2
from petabval.problem.definitions import check_definitions
from petabval.problem.noise.model import FAMILIES
from petabval.problem.problem import Problem


def check_problem(problem: Problem, source: str) -> None:
    """Own checks come first, because they can name the line."""
    if problem.tables["measurement"].empty:
        raise InputError(f"{source} has no measurements.")
    _check_foreign_columns(problem)
    _check_measurements(problem)
    _check_parameters(problem)
    if problem.version == 2:
        v2.check_set_once(problem.tables)
    check_definitions(problem)
    if errors := problem.format.lint(problem.sbml, _lint_tables(problem)):
        raise InputError(
            f"{source} is not valid PEtab: {' '.join(' '.join(errors).split())[:1500]}"
        )
    _check_values_exist(problem, source)


def _check_foreign_columns(problem: Problem) -> None:
    """Those of the other format are left over from a conversion, which may have missed them."""
    plain_noise = cells.MISSING | {"lin", *FAMILIES}
    for kind, columns in problem.format.FOREIGN.items():
        table, unset = problem.tables[kind], plain_noise if kind == "observable" else cells.MISSING
        for foreign, own in columns.items():
            values = zip(*(cells.column(table, name, str) for name in (foreign, own)), strict=True)
            for place, (cell, replacement) in zip(table.index, values, strict=True):
                if cell not in unset and cell != "parameterScaleUniform" and replacement in unset:
                    raise InputError(
                        f"{place}: the column {foreign} would be ignored, since format"
                        f" {problem.version} does not have it. Use {own}."
                    )


def _check_measurements(problem: Problem) -> None:
    design, places = problem.design, problem.tables["measurement"].index
    rows = design.rows
    start = {label: e.start for label, e in design.experiments.items()}
    wanted = rows["observable"].map({k: len(o.placeholders) for k, o in design.observables.items()})
    faults = {
        "the measurement is infinite": ~np.isfinite(design.reported),
        "the measurement must be positive, since its observable is on a log scale": (
            design.noise.logarithmic & (design.data <= 0)
        ),
        "the censoring bound must be positive, since its observable is on a log scale": (
            design.noise.logarithmic & ((design.reported <= 0) | (design.noise.upper <= 0))
        ),
        "the time is before the start of its experiment": (
            rows["time"] < rows["experiment"].map(start)
        ),
        "observableParameters and noiseParameters do not fill the observable's placeholders": (
            rows["overrides"].map(len) != wanted
        ),
    }
    for fault, where in faults.items():
        if where.any():
            raise InputError(f"{places[np.flatnonzero(where)[0]]}: {fault}.")
    for row, (name, values) in enumerate(
        zip(rows["observable"].tolist(), rows["overrides"], strict=True)
    ):
        observable = design.observables[name]
        if np.inf in values or -np.inf in values:
            raise InputError(f"{places[row]}: an observable or noise parameter is infinite.")
        given = dict(zip(observable.placeholders, values, strict=True))
        sigma = given.get(observable.sigma.name) if observable.sigma.is_Symbol else observable.sigma
        if isinstance(sigma, float | sp.Number) and not 0 < sigma < np.inf:
            raise InputError(f"{places[row]}: the noise is {sigma}, but must be positive.")


def _check_parameters(problem: Problem) -> None:
    places = problem.tables["parameter"].index
    for place, p in zip(places, problem.design.parameters.values(), strict=True):
        if p.estimate and not p.lower <= p.upper:
            raise InputError(f"{place}: {p.id} is estimated, so it needs lowerBound <= upperBound.")
        if p.estimate and p.scale != "lin" and (p.lower < 0 or p.upper <= 0):
            raise InputError(f"{place}: {p.id} is on a log scale, so its bounds must be positive.")
        if not p.estimate and not np.isfinite(p.nominal):
            raise InputError(
                f"{place}: {p.id} is not estimated, so it needs a finite nominalValue."
            )
        if p.estimate and p.prior and p.lower < p.upper:
            lower, upper = p.support
            if not lower < upper:
                raise InputError(f"{place}: the prior of {p.id} is zero everywhere in its bounds.")


def _lint_tables(problem: Problem) -> dict[str, object]:
    """The linter loops over rows in Python, so give it one measurement of each kind."""
    table = problem.tables["measurement"]
    kinds = table.drop(columns=["time", "measurement"]).filter(
        regex="(?<!dataset|plicate)Id$|Parameters$"
    )
    kinds = kinds.replace(re.compile(r"(?<![\w.])[-+.\d][-+.\deE]*"), "1", regex=True)
    tables = {k: v for k, v in problem.tables.items() if k != "visualization"}
    return tables | {"measurement": table[~kinds.duplicated().to_numpy()]}


def _check_values_exist(problem: Problem, source: str) -> None:
    design, system = problem.design, problem.system
    rules = {name: rule for name, rule in system.rules.items() if name in system.dynamic_ids}
    for name, formula in (rules | system.rhs).items():
        if formula is sp.nan or (name in system.rhs and formula.is_infinite):
            raise InputError(f"{source}: the model's formula for {name} is not a number.")
    given = {*design.parameters, *design.aliases, *design.aliases.values()}
    given |= {k for e in design.experiments.values() for p in e.protocol for k, _ in p.changes}
    used = problem.model_parameters | design.referenced(np.arange(len(design.rows)))
    placeholders = {name for o in design.observables.values() for name in o.placeholders}
    valued = {name for name, value in system.initial.items() if value is not sp.nan}
    known = given | valued | system.rules.keys() | design.observables.keys() | placeholders
    if missing := sorted(used - known - names_in(TIME)):
        raise InputError(
            f"{source}: {listing(missing)} has no value. Add it to the parameter table."
        )
