"""PEtab format 1: its files, and the meaning of its tables."""

import logging
import re
from collections.abc import Iterator, Mapping, Set
from logging.handlers import BufferingHandler
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp

from petabval.errors import InputError
from petabval.model import TIME, names_in, number, symbol
from petabval.problem import cells, censoring, noise
from petabval.problem.cells import Tables, column
from petabval.problem.design import Experiment, Observable, Parameter, Period
from petabval.problem.grammar import to_formula
from petabval.problem.priors import Prior

CONDITION = "simulationConditionId"
PREEQUILIBRATION = "preequilibrationConditionId"
REQUIRED = {
    "measurement": ["observableId", CONDITION, "time", "measurement"],
    "condition": ["conditionId"],
    "observable": ["observableId", "observableFormula", "noiseFormula"],
    "parameter": ["parameterId", "parameterScale", "lowerBound", "upperBound", "estimate"],
}
OPTIONAL = {
    "measurement": [
        PREEQUILIBRATION,
        "observableParameters",
        "noiseParameters",
        *censoring.COLUMNS,
    ],
    "observable": ["observableTransformation", "noiseDistribution"],
    "parameter": [
        "nominalValue",
        "objectivePriorType",
        "objectivePriorParameters",
        "initializationPriorType",
        "initializationPriorParameters",
    ],
}
# Columns of the other format, and this format's own for the same purpose.
FOREIGN = {"parameter": {"priorDistribution": "objectivePriorType"}}
FORMULAS = {"observable": ["observableFormula", "noiseFormula"]}
KEYS = ["format_version", "parameter_file", "problems", "extensions"]
PROBLEM_KEYS = ["sbml_files", "condition_files", "measurement_files", "observable_files"]
NOISE_COLUMNS = ("noiseFormula",)
_PRIORS = {
    "uniform": ("uniform", False),
    "normal": ("normal", False),
    "laplace": ("laplace", False),
    "logNormal": ("log-normal", False),
    "logLaplace": ("log-laplace", False),
    "parameterScaleUniform": ("uniform", True),
    "parameterScaleNormal": ("normal", True),
    "parameterScaleLaplace": ("laplace", True),
}


def files(config: Mapping[str, Any]) -> dict[str, Any]:
    """The YAML's entry for each kind of file."""
    if len(config["problems"]) != 1:
        raise InputError("it lists several problems. Give each a YAML file of its own.")
    part = config["problems"][0]
    listed = {kind: part.get(f"{kind}_files") for kind in [*REQUIRED, "visualization"]}
    return listed | {"parameter": config["parameter_file"], "model": part["sbml_files"]}


def config(names: Mapping[str, str]) -> dict[str, Any]:
    part = {f"{k}_files": [v] for k, v in names.items() if k not in ("parameter", "model")}
    part["sbml_files"] = [names["model"]]
    return {"format_version": 1, "parameter_file": names["parameter"], "problems": [part]}


def aliases(tables: Tables) -> dict[str, str]:
    return {}


def _targets(conditions: pd.DataFrame) -> list[str]:
    return [name for name in conditions if name not in ("conditionId", "conditionName")]


def settings(tables: Tables) -> Iterator[tuple[str, str, str]]:
    """The place, the target and the text of each distinct value in the condition table."""
    table = tables["condition"]
    unset = cells.MISSING - set(tables["parameter"]["parameterId"])
    for target in _targets(table):
        for place, text in table[target].drop_duplicates().items():
            if text not in unset:
                yield f"{place}, column {target}", target, text


def experiments(tables: Tables) -> tuple[dict[str, Experiment], list[str]]:
    """The measured experiments, and the label of each measurement's own."""
    table, measurements = tables["condition"], tables["measurement"]
    ids = cells.unique_ids(table, "conditionId")
    names = dict(zip(ids, column(table, "conditionName", str), strict=True))
    unset = cells.MISSING - set(tables["parameter"]["parameterId"])
    settings: dict[str, dict[str, float | str]] = {name: {} for name in ids}
    for target in _targets(table):
        values = column(table, target, lambda c: None if c in unset else cells.to_value(c))
        for name, value in zip(ids, values, strict=True):
            if value is not None:
                settings[name][target] = value

    def period(start: float, name: str) -> Period:
        changes = [
            (k, symbol(v) if isinstance(v, str) else number(v)) for k, v in settings[name].items()
        ]
        return Period(start, tuple(sorted(changes)), resets_parameters=True)

    condition = cells.known_id(ids, "condition")
    absent = cells.MISSING - set(ids)
    before = column(measurements, PREEQUILIBRATION, lambda c: "" if c in absent else condition(c))
    pairs = list(zip(before, column(measurements, CONDITION, condition), strict=True))
    distinct = dict.fromkeys(pairs)
    simulated = [name for _, name in distinct]
    found, labels = {}, {}
    for first, name in distinct:
        label = f"{first}:{name}" if first and simulated.count(name) > 1 else name
        labels[first, name] = label
        protocol = (period(-np.inf, first),) if first else ()
        cell = {"conditionId": name, CONDITION: name, PREEQUILIBRATION: first, **settings[name]}
        cell |= {f"preequilibration.{k}": v for k, v in settings.get(first, {}).items()}
        cell["conditionName"] = names[name]
        found[label] = Experiment(name, names[name] or name, (*protocol, period(0, name)), cell)
    return found, [labels[pair] for pair in pairs]


def observables(tables: Tables) -> dict[str, Observable]:
    table = tables["observable"]
    found = {}
    for name, title, formula, sigma, transformation, distribution in zip(
        cells.unique_ids(table, "observableId"),
        column(table, "observableName", str),
        column(table, "observableFormula", to_formula),
        column(table, "noiseFormula", to_formula),
        column(table, "observableTransformation", cells.one_of("lin", "log", "log10")),
        column(table, "noiseDistribution", cells.one_of(*noise.FAMILIES)),
        strict=True,
    ):
        placeholders = _placeholders("observable", name, formula, sigma)
        placeholders += _placeholders("noise", name, sigma)
        found[name] = Observable(
            title or name, formula, sigma, transformation, distribution, placeholders
        )
    return found


def _placeholders(kind: str, observable: str, *formulas: sp.Expr) -> tuple[str, ...]:
    pattern = re.compile(rf"{kind}Parameter(\d+)_{observable}")
    names = frozenset().union(*map(names_in, formulas))
    count = sum(bool(pattern.fullmatch(name)) for name in names)
    return tuple(f"{kind}Parameter{i + 1}_{observable}" for i in range(count))


def parameters(tables: Tables) -> list[Parameter]:
    table = tables["parameter"]
    return list(
        map(
            Parameter,
            cells.unique_ids(table, "parameterId"),
            column(table, "nominalValue", cells.to_optional_number),
            column(table, "estimate", cells.to_flag),
            column(table, "lowerBound", cells.to_optional_number),
            column(table, "upperBound", cells.to_optional_number),
            column(table, "parameterScale", cells.one_of("lin", "log", "log10")),
            _priors(table, "objective"),
            _priors(table, "initialization"),
        )
    )


def _priors(table: pd.DataFrame, purpose: str) -> list[Prior | None]:
    kinds = column(table, f"{purpose}PriorType", cells.one_of("", *_PRIORS))
    arguments = column(table, f"{purpose}PriorParameters", cells.list_of(cells.to_number))
    found: list[Prior | None] = []
    for place, kind, numbers in zip(table.index, kinds, arguments, strict=True):
        family, on_scale = _PRIORS[kind or "parameterScaleUniform"]
        flat = family == "uniform" and not numbers
        found.append(None if flat else cells.make_prior(place, family, numbers, on_scale))
    return found


def parameter_row(parameter: Parameter) -> dict[str, Any]:
    return {"parameterScale": parameter.scale, "estimate": int(parameter.estimate)}


def used_conditions(tables: Tables, needed: set[str]) -> dict[str, pd.DataFrame]:
    """Drop the conditions that no measurement uses, and the targets outside `needed`."""
    table, measurements = tables["condition"], tables["measurement"]
    used = {*measurements[CONDITION], *column(measurements, PREEQUILIBRATION, str)}
    unused = [name for name in _targets(table) if name not in needed]
    return {"condition": table[table["conditionId"].isin(used)].drop(columns=unused)}


def with_settings(tables: Tables, settings: Mapping[str, Mapping[str, str]]) -> Tables:
    """Set model parameters, otherwise zero, in each condition but not in pre-equilibration."""
    table, measurements = tables["condition"], tables["measurement"].copy()
    both = sorted(settings.keys() & set(column(measurements, PREEQUILIBRATION, str)))
    for name in both:
        copy = f"{name}_preequilibration"
        while copy in set(table["conditionId"]):
            copy += "_"
        table = pd.concat([table, table[table["conditionId"] == name].assign(conditionId=copy)])
        measurements[PREEQUILIBRATION] = measurements[PREEQUILIBRATION].replace(name, copy)
    added = pd.DataFrame([settings.get(name, {}) for name in table["conditionId"]], dtype=object)
    table = pd.concat([table.reset_index(drop=True), added.fillna("0")], axis=1).set_axis(
        table.index
    )
    return {**tables, "condition": table, "measurement": measurements}


def condition_cells(tables: Tables) -> Iterator[tuple[str, str, str, list[str]]]:
    """The condition, target and text of each, and the experiments that it is a part of."""
    table, found = tables["condition"], experiments(tables)[0]
    for row in table.to_dict("records"):
        users = [label for label, own in found.items() if own.condition == row["conditionId"]]
        yield from ((row["conditionId"], name, row[name], users) for name in _targets(table))


def with_cell(tables: Tables, condition: str, target: str, text: str) -> Tables:
    table = tables["condition"].copy()
    table.loc[(table["conditionId"] == condition).to_numpy(), target] = text
    return {**tables, "condition": table}


def with_target(tables: Tables, target: str, chosen: Set[str], texts: tuple[str, str]) -> Tables:
    """Set a target throughout every experiment: to the second text in the chosen ones."""
    others = {
        own.settings[name]
        for label, own in experiments(tables)[0].items()
        for name in (CONDITION, PREEQUILIBRATION)
        if label not in chosen
    }
    table = tables["condition"]
    cells = [texts[name not in others] for name in table["conditionId"]]
    return {**tables, "condition": table.assign(**{target: cells})}


def noise_cells(transformation: str) -> dict[str, str]:
    """Those of an observable with normal noise on this scale, and no placeholder."""
    return {"observableTransformation": transformation, "noiseDistribution": "normal"}


def placeholder_cells(placeholders: list[str]) -> dict[str, str]:
    return {}


def from_petab(problem: Any) -> dict[str, pd.DataFrame | None]:
    return {kind: getattr(problem, f"{kind}_df") for kind in REQUIRED}


def to_petab(sbml: str, tables: Tables) -> Any:
    from petab import v1
    from petab.v1.models.sbml_model import SbmlModel

    numeric = {"time", "measurement", "observableParameters", "noiseParameters", "noiseFormula"}
    numeric |= {"lowerBound", "upperBound", "nominalValue"}
    frames = {kind: cells.typed(table, numeric) for kind, table in tables.items()}
    frames["parameter"]["estimate"] = np.array(
        column(tables["parameter"], "estimate", cells.to_flag), int
    )
    unset = dict.fromkeys(cells.MISSING - set(tables["parameter"]["parameterId"]), "")
    targets = _targets(tables["condition"])
    conditions = tables["condition"].replace(dict.fromkeys(targets, unset))
    return v1.Problem(
        model=SbmlModel.from_string(sbml),
        condition_df=cells.typed(conditions, targets).set_index("conditionId"),
        measurement_df=frames["measurement"],
        observable_df=frames["observable"].set_index("observableId"),
        parameter_df=frames["parameter"].set_index("parameterId"),
    )


def _sum(names: list[str]) -> str:
    """In halves, since petab's parser recurses on each term."""
    half = len(names) // 2
    return f"({_sum(names[:half])} + {_sum(names[half:])})" if half else "".join(names) or "1"


def lint(sbml: str, tables: Tables) -> list[str]:
    """What petab's linter objects to. It reports through its logger."""
    from petab.v1 import lint_problem

    logger, handler = logging.getLogger("petab"), BufferingHandler(10_000)
    logger.addHandler(handler)
    propagate, logger.propagate = logger.propagate, False
    # Its parser cannot read every formula, and it needs only their names.
    observables = tables["observable"].copy()
    for name in FORMULAS["observable"]:
        used = (names_in(to_formula(text)) - names_in(TIME) for text in observables[name])
        observables[name] = [_sum(sorted(names)) for names in used]
    try:
        failed = lint_problem(to_petab(sbml, {**tables, "observable": observables}))
    except (ValueError, KeyError, AssertionError) as error:
        return [str(error)]
    finally:
        logger.removeHandler(handler)
        logger.propagate = propagate
    errors = [r.getMessage() for r in handler.buffer if r.levelno >= logging.ERROR]
    return (errors[:-1] or ["The SBML model is not valid."]) if failed else []
