"""PEtab format 2: its files, and the meaning of its tables."""

from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp

from petabval.errors import InputError
from petabval.model import TIME, symbol
from petabval.problem import cells, censoring, noise
from petabval.problem.cells import Tables, column
from petabval.problem.design import Experiment, Observable, Parameter, Period
from petabval.problem.grammar import formula_text, to_formula
from petabval.problem.priors import FAMILIES

CONDITION = "experimentId"
REQUIRED = {
    "measurement": ["observableId", "time", "measurement"],
    "condition": ["conditionId", "targetId", "targetValue"],
    "experiment": [CONDITION, "time", "conditionId"],
    "observable": ["observableId", "observableFormula", "noiseFormula"],
    "parameter": ["parameterId", "estimate"],
    "mapping": ["petabEntityId"],
}
OPTIONAL = {
    "measurement": [CONDITION, "observableParameters", "noiseParameters", *censoring.COLUMNS],
    "observable": ["noiseDistribution", "observablePlaceholders", "noisePlaceholders"],
    "parameter": [
        "lowerBound",
        "upperBound",
        "nominalValue",
        "priorDistribution",
        "priorParameters",
    ],
    "mapping": ["modelEntityId"],
}
# Columns of the other format, and this format's own for the same purpose.
FOREIGN = {
    "measurement": dict.fromkeys(
        ["simulationConditionId", "preequilibrationConditionId"], CONDITION
    ),
    "observable": {"observableTransformation": "noiseDistribution"},
    "parameter": {"objectivePriorType": "priorDistribution"},
}
FORMULAS = {"observable": ["observableFormula", "noiseFormula"], "condition": ["targetValue"]}
KEYS = ["format_version", "model_files", *(f"{kind}_files" for kind in REQUIRED), "extensions"]
NOISE_COLUMNS = ("noiseFormula", "noisePlaceholders")
UNNAMED = "default"  # the label of measurements that name no experiment


def files(config: Mapping[str, Any]) -> dict[str, Any]:
    """The YAML's entry for each kind of file."""
    models = list(config["model_files"].values())
    if any(model["language"] != "sbml" for model in models):
        raise InputError("only SBML models are supported. Export the model as SBML.")
    listed = {kind: config.get(f"{kind}_files") for kind in REQUIRED}
    return listed | {"model": [model["location"] for model in models]}


def config(names: Mapping[str, str]) -> dict[str, Any]:
    listed = {f"{kind}_files": [name] for kind, name in names.items() if kind != "model"}
    models = {"model": {"language": "sbml", "location": names["model"]}}
    return {"format_version": "2.0.0", "model_files": models, **listed}


def _table(tables: Tables, kind: str) -> pd.DataFrame:
    return tables.get(kind, pd.DataFrame(columns=REQUIRED[kind], dtype=object))


def aliases(tables: Tables) -> dict[str, str]:
    table = _table(tables, "mapping")
    pairs = zip(table["petabEntityId"], column(table, "modelEntityId", str), strict=True)
    return {alias: name for alias, name in pairs if name and name != alias}


def settings(tables: Tables) -> Iterator[tuple[str, str, str]]:
    """The place, the target and the text of each distinct value in the condition table."""
    table = _table(tables, "condition")[["targetId", "targetValue"]].drop_duplicates()
    return zip(table.index, table["targetId"], table["targetValue"], strict=True)


def check_set_once(tables: Tables) -> None:
    changes, periods = _table(tables, "condition"), _table(tables, "experiment")
    names = aliases(tables)
    changes = changes[["conditionId"]].assign(
        target=[names.get(name, name) for name in changes["targetId"]], place=changes.index
    )
    for row in changes[changes.duplicated(["conditionId", "target"])].itertuples():
        raise InputError(f"{row.place}: the condition {row.conditionId} sets {row.target} twice.")
    periods = periods[REQUIRED["experiment"]].assign(
        time=column(periods, "time", cells.to_number), place=periods.index
    )
    both = periods.merge(changes.drop(columns="place"), on="conditionId")
    key = [CONDITION, "time", "target"]
    for (name, time, target), rows in both[both.duplicated(key, keep=False)].groupby(key):
        raise InputError(
            f"{rows['place'].iloc[-1]}: {name} sets {target} twice at time {time:g}, by the"
            f" conditions {' and '.join(rows['conditionId'])}."
        )


def experiments(tables: Tables) -> tuple[dict[str, Experiment], list[str]]:
    """The measured experiments, and the label of each measurement's own."""
    table = _table(tables, "condition")
    changes: dict[str, dict[str, sp.Expr]] = {"": {}}
    for name, target, value in zip(
        column(table, "conditionId", cells.to_id),
        column(table, "targetId", cells.to_id),
        column(table, "targetValue", to_formula),
        strict=True,
    ):
        changes.setdefault(name, {})[target] = value
    table = _table(tables, "experiment")
    periods: dict[str, dict[float, list[str]]] = {"": {0.0: []}}
    for name, start, condition in zip(
        column(table, CONDITION, cells.to_id),
        column(table, "time", cells.to_number),
        column(table, "conditionId", cells.known_id(changes, "condition")),
        strict=True,
    ):
        periods.setdefault(name, {}).setdefault(start, []).append(condition)
    measured = column(tables["measurement"], CONDITION, cells.known_id(periods, "experiment"))
    unnamed = _unused(UNNAMED, set(periods))
    found = {
        name or unnamed: _experiment(name or unnamed, periods[name], changes)
        for name in dict.fromkeys(measured)
    }
    return found, [name or unnamed for name in measured]


def _unused(name: str, taken: set[str]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def _experiment(
    name: str, periods: dict[float, list[str]], changes: dict[str, dict[str, sp.Expr]]
) -> Experiment:
    if max(periods) == -np.inf:
        periods = {**periods, 0.0: []}
    main = min(start for start in periods if start > -np.inf)
    protocol = []
    settings: dict[str, float | str] = {CONDITION: name, "conditionId": ";".join(periods[main])}
    for start in sorted(periods):
        merged = {k: v for condition in periods[start] for k, v in changes[condition].items()}
        protocol.append(Period(start, tuple(sorted(merged.items()))))
        prefix = "" if start == main else f"period{sum(main <= t <= start for t in periods)}."
        prefix = "preequilibration." if start < main else prefix
        settings |= {prefix + k: float(v) if v.is_number else str(v) for k, v in merged.items()}
        if start > main:
            settings[f"{prefix}time"] = start
    return Experiment(name, name, tuple(protocol), settings)


def observables(tables: Tables) -> dict[str, Observable]:
    table = tables["observable"]
    kinds = [scale + kind for scale in ("", "log-", "log10-") for kind in noise.FAMILIES]
    found = {}
    for name, title, formula, sigma, distribution, first, second in zip(
        cells.unique_ids(table, "observableId"),
        column(table, "observableName", str),
        column(table, "observableFormula", to_formula),
        column(table, "noiseFormula", to_formula),
        column(table, "noiseDistribution", cells.one_of(*kinds)),
        column(table, "observablePlaceholders", cells.list_of(cells.to_id)),
        column(table, "noisePlaceholders", cells.list_of(cells.to_id)),
        strict=True,
    ):
        scale, _, kind = distribution.rpartition("-")
        found[name] = Observable(
            title or name, formula, sigma, scale or "lin", kind, first + second
        )
    return found


def parameters(tables: Tables) -> list[Parameter]:
    table = tables["parameter"]
    found = []
    for place, name, nominal, estimate, lower, upper, family, arguments in zip(
        table.index,
        cells.unique_ids(table, "parameterId"),
        column(table, "nominalValue", cells.to_optional_number),
        column(table, "estimate", cells.to_flag),
        column(table, "lowerBound", cells.to_optional_number),
        column(table, "upperBound", cells.to_optional_number),
        column(table, "priorDistribution", cells.one_of("", *FAMILIES)),
        column(table, "priorParameters", cells.list_of(cells.to_number)),
        strict=True,
    ):
        # Format 2 has no scales, but wide positive bounds are only searched well in decades.
        scale = "log10" if lower > 0 and upper >= 10 * lower else "lin"
        prior = cells.make_prior(place, family, arguments, False) if family else None
        found.append(Parameter(name, nominal, estimate, lower, upper, scale, prior))
    return found


def parameter_row(parameter: Parameter) -> dict[str, Any]:
    return {"estimate": str(parameter.estimate).lower()}


def used_conditions(tables: Tables, needed: set[str]) -> dict[str, pd.DataFrame]:
    """Drop the experiments that no measurement uses, and the targets outside `needed`."""
    periods, changes = _table(tables, "experiment"), _table(tables, "condition")
    periods = periods[periods[CONDITION].isin(column(tables["measurement"], CONDITION, str))]
    changes = changes[changes["conditionId"].isin(periods["conditionId"])]
    changes = changes[changes["targetId"].isin(needed)]
    left = periods["conditionId"].where(periods["conditionId"].isin(changes["conditionId"]), "")
    return {"experiment": periods.assign(conditionId=left), "condition": changes}


def with_settings(tables: Tables, settings: Mapping[str, Mapping[str, str]]) -> Tables:
    """Set model parameters, otherwise zero, in each experiment after its pre-equilibration."""
    found, labels = experiments(tables)
    periods, changes = _table(tables, "experiment"), _table(tables, "condition")
    new_periods, new_changes = [], []
    for name, values in settings.items():
        condition = _unused(f"{name}_inputs", set(changes["conditionId"]))
        new_periods.append({CONDITION: name, "time": found[name].start, "conditionId": condition})
        new_changes += [
            {"conditionId": condition, "targetId": k, "targetValue": v} for k, v in values.items()
        ]
    return {
        **tables,
        "experiment": cells.append_rows(periods, new_periods),
        "condition": cells.append_rows(changes, new_changes),
        "measurement": tables["measurement"].assign(experimentId=labels),
    }


def condition_cells(tables: Tables) -> Iterator[tuple[str, str, str, list[str]]]:
    """The condition, target and text of each, and the experiments that it is a part of."""
    periods, found = _table(tables, "experiment"), experiments(tables)[0]
    for row in _table(tables, "condition").itertuples():
        users = periods[CONDITION][periods["conditionId"] == row.conditionId]
        yield row.conditionId, row.targetId, row.targetValue, [k for k in users if k in found]


def with_cell(tables: Tables, condition: str, target: str, text: str) -> Tables:
    table = tables["condition"].copy()
    at = (table["conditionId"] == condition) & (table["targetId"] == target)
    table.loc[at.to_numpy(), "targetValue"] = text
    return {**tables, "condition": table}


def with_target(tables: Tables, target: str, chosen: Set[str], texts: tuple[str, str]) -> Tables:
    """Set a target throughout every experiment: to the second text in the chosen ones."""
    found, labels = experiments(tables)
    periods, changes = _table(tables, "experiment"), _table(tables, "condition")
    names = [_unused(f"set_{text}", set(changes["conditionId"])) for text in texts]
    new_changes = [
        {"conditionId": name, "targetId": target, "targetValue": text}
        for name, text in zip(names, texts, strict=True)
    ]
    new_periods = [
        {CONDITION: label, "time": own.protocol[0].start, "conditionId": names[label in chosen]}
        for label, own in found.items()
    ]
    return {
        **tables,
        "experiment": cells.append_rows(periods, new_periods),
        "condition": cells.append_rows(changes, new_changes),
        "measurement": tables["measurement"].assign(experimentId=labels),
    }


def noise_cells(transformation: str) -> dict[str, str]:
    """Those of an observable with normal noise on this scale, and no placeholder."""
    distribution = "normal" if transformation == "lin" else f"{transformation}-normal"
    return {"noiseDistribution": distribution, "noisePlaceholders": ""}


def placeholder_cells(placeholders: list[str]) -> dict[str, str]:
    return {"noisePlaceholders": ";".join(placeholders)}


def from_petab(problem: Any) -> dict[str, pd.DataFrame | None]:
    """petab's own tables misprint some formulas."""
    frames = {kind: getattr(problem, f"{kind}_df") for kind in REQUIRED}
    formulas = {
        ("observable", "observableFormula"): [o.formula for o in problem.observables],
        ("observable", "noiseFormula"): [o.noise_formula for o in problem.observables],
        ("condition", "targetValue"): [
            c.target_value for k in problem.conditions for c in k.changes
        ],
    }
    for (kind, name), values in formulas.items():
        if values:
            texts = ["" if value is None else formula_text(value) for value in values]
            frames[kind] = frames[kind].assign(**{name: texts})
    return frames


def to_petab(sbml: str, tables: Tables) -> Any:
    from petab import v2
    from petab.v1.models.sbml_model import SbmlModel

    numeric = {"time", "measurement", "lowerBound", "upperBound", "nominalValue"}
    kinds = {
        "condition": v2.ConditionTable,
        "experiment": v2.ExperimentTable,
        "observable": v2.ObservableTable,
        "measurement": v2.MeasurementTable,
        "parameter": v2.ParameterTable,
        "mapping": v2.MappingTable,
    }
    frames = {kind: cells.typed(table, numeric) for kind, table in tables.items() if len(table)}
    for kind in FORMULAS.keys() & frames.keys():  # petab's parser cannot read every formula
        for name in FORMULAS[kind]:
            formulas = column(tables[kind], name, to_formula)
            frames[kind][name] = [f.xreplace({TIME: symbol("time")}) for f in formulas]
    built = {f"{kind}_tables": [kinds[kind].from_df(frame)] for kind, frame in frames.items()}
    return v2.Problem(models=[SbmlModel.from_string(sbml, model_id="model")], **built)


def lint(sbml: str, tables: Tables) -> list[str]:
    """What petab's linter objects to."""
    from petab.v2.lint import ValidationIssueSeverity

    try:
        issues = to_petab(sbml, tables).validate()
    except (ValueError, KeyError, AssertionError) as error:
        return [str(error)]
    return [issue.message for issue in issues if issue.level >= ValidationIssueSeverity.ERROR]
