"""Turn a path, a bundled name or a petab object into a checked problem."""

import contextlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import petab_problems
from petabval.errors import InputError, listing
from petabval.model import flatten, read_system
from petabval.problem import archive, cells, censoring, config
from petabval.problem.checks import check_problem
from petabval.problem.problem import FORMATS, Problem

ProblemLike = Any  # a path, a bundled name, or a petab.v1.Problem or petab.v2.Problem
# Optional columns that name an id, which may be NA, and the table that would declare it.
_DECLARED_IN = {
    "preequilibrationConditionId": "condition",
    "conditionId": "condition",
    "experimentId": "experiment",
    "observableParameters": "parameter",
    "noiseParameters": "parameter",
}


def load_problem(source: ProblemLike) -> Problem:
    if isinstance(source, Problem):
        return source
    if not isinstance(source, str | os.PathLike):
        return _checked(_from_petab(source), "The problem")
    path = locate(source)
    if path.suffix.lower() in (".omex", ".zip"):
        with archive.unpacked(path) as (root, inner):
            return replace(_checked(_from_files(inner, root), str(path)), name=path.stem)
    return _checked(_from_files(path), str(path))


def load_rivals(
    sources: ProblemLike | Sequence[ProblemLike] | Mapping[str, ProblemLike],
) -> list[Problem]:
    """Load and name each. A YAML's stem names it, after its folder where stems clash."""
    if isinstance(sources, Mapping):
        names, sources = [str(name) for name in sources], list(sources.values())
        problems = [load_problem(source) for source in sources]
    else:
        sources = list(sources) if isinstance(sources, list | tuple) else [sources]
        problems = [load_problem(source) for source in sources]
        counts = Counter(problem.name for problem in problems)
        names = [
            (
                f"{locate(source).absolute().parent.name}_{problem.name}"
                if counts[problem.name] > 1 and isinstance(source, str | os.PathLike)
                else problem.name
            )
            for source, problem in zip(sources, problems, strict=True)
        ]
    if not problems:
        raise InputError("No problem was given.")
    if twice := [name for name, n in Counter(map(str.casefold, names)).items() if n > 1]:
        raise InputError(f"Two models are named {twice[0]}. Rename one, or give each only once.")
    for name in names:
        if name.strip(".") == "" or any(c in name for c in "/\\\t\n\0"):
            raise InputError(f"The model name {name!r} cannot name a folder. Choose another.")
    return [replace(problem, name=name) for problem, name in zip(problems, names, strict=True)]


def locate(source: str | os.PathLike[str]) -> Path:
    path = Path(source)
    if path.is_file():
        return path
    if (path / "problem.yaml").is_file():
        return path / "problem.yaml"
    bundled = petab_problems.problems()
    if str(source) in bundled:
        return bundled[str(source)]
    near = [name for name in bundled if name.split("/")[0] == str(source).split("/")[0]]
    hint = f"one of {listing(near)}" if near else "a name from `petabval problems`"
    raise InputError(f"{source}: there is no such file. Give a PEtab YAML file or {hint}.")


def read_problem(path: Path) -> Problem:
    """A problem of a saved result. It was analysed as it is, so it is not checked again."""
    listed = config.read_yaml(path)
    version, (model, paths) = config.format_version(path, listed), config.listed_files(path, listed)

    def read(file: Path) -> str:
        return cells.read_text(_confined(file, path.parent, "result"))

    required = FORMATS[version].REQUIRED
    tables = {
        kind: _joined(cells.parse_table(read(f), f, required.get(kind, ())) for f in files)
        for kind, files in paths.items()
    }
    sbml = read(model)
    with contextlib.suppress(InputError):  # the result's tables do not need the model's parts
        sbml = flatten(sbml, model, read)
    return Problem(path.stem, version, sbml, tables, sources=(path, model, *chain(*paths.values())))


def _from_files(path: Path, archive_root: Path | None = None) -> Problem:
    sources = []

    def opened(file: Path) -> Path:
        sources.append(file)
        return _confined(file, archive_root, "archive") if archive_root else file

    listed = config.read_yaml(opened(path))
    config.check_config(path, listed)
    version, (model, paths) = config.format_version(path, listed), config.listed_files(path, listed)
    required, optional = FORMATS[version].REQUIRED, FORMATS[version].OPTIONAL
    tables = {
        kind: _joined(
            cells.read_table(opened(file), required.get(kind, ()), optional.get(kind, ()))
            for file in files
        )
        for kind, files in paths.items()
    }

    def read(file: Path) -> str:
        return cells.read_text(opened(file)).lstrip()

    sbml = _plain_model(read(model), model, read, str(model))
    return Problem(path.stem, version, sbml, tables, sources=tuple(sources))


def _confined(file: Path, root: Path, kind: str) -> Path:
    if not file.resolve().is_relative_to(root.resolve()):
        raise InputError(f"{root} points to {file}, which is outside its {kind}.")
    return file


def _joined(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables).astype(object).fillna("")


def _plain_model(sbml: str, path: Path, read: Callable[[Path], str], source: str) -> str:
    try:
        sbml = flatten(sbml, path, read)
        read_system(sbml)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return sbml


def _from_petab(source: Any) -> Problem:
    if not hasattr(source, "measurement_df"):
        raise InputError(
            f"A problem is a path, a name or a petab problem, not {type(source).__name__}."
        )
    version, model = 2 if hasattr(source, "experiment_df") else 1, source.model
    if model is None or model.type_id != "sbml":
        raise InputError("The problem needs an SBML model.")
    extensions = (
        source.extensions_config if version == 1 else source.config and source.config.extensions
    )
    config.check_extensions(extensions, "The problem")
    form, tables = FORMATS[version], {}
    for kind, frame in form.from_petab(source).items():
        if frame is not None and len(frame):
            tables[kind] = table = cells.as_text(frame, f"The {kind} table")
            if missing := [name for name in form.REQUIRED[kind] if name not in table]:
                raise InputError(f"The {kind} table lacks the column {listing(missing)}.")
            known = [*form.REQUIRED[kind], *form.OPTIONAL.get(kind, ())]
            cells.check_columns(table, known, f"The {kind} table")
        elif version == 1 or kind in ("measurement", "observable", "parameter"):
            raise InputError(f"The problem has no {kind} table.")

    def read(file: Path) -> str:
        if not model.rel_path:
            raise InputError(
                f"it has no file, beside which to find {file.name}. Give the YAML file."
            )
        return cells.read_text(file).lstrip()

    path = Path(str(model.base_path or ""), str(model.rel_path or "model.xml"))
    sbml = _plain_model(model.to_sbml_str(), path, read, "The SBML model")
    return Problem(model.model_id or "model", version, sbml, tables)


def _without_na(problem: Problem) -> Problem:
    """R writes NA into the cells that may be empty."""
    tables = dict(problem.tables)
    ids = {k: set(tables[k][f"{k}Id"]) for k in set(_DECLARED_IN.values()) & tables.keys()}
    also = {
        "parameter": ["parameterScale", "lowerBound", "upperBound"],
        "experiment": ["conditionId"],
    }
    for kind, table in problem.tables.items():
        optional = [*problem.format.OPTIONAL.get(kind, ()), *also.get(kind, ())]
        for name in table.columns.intersection(optional):
            declared = ids.get(_DECLARED_IN.get(name, ""), set())
            unset = cells.MISSING - (problem.system.ids if kind == "mapping" else declared)
            tables[kind] = tables[kind].assign(
                **{name: table[name].mask(table[name].isin(unset), "")}
            )
    return replace(problem, tables=tables)


def _checked(problem: Problem, source: str) -> Problem:
    problem = _without_na(problem)
    table = problem.tables["measurement"]
    if "modelId" in table:  # there is one model, and it is written under a fixed id
        table = table.drop(columns="modelId")
    censoring.check(table)
    table = censoring.without_placeholders(table)
    missing = table["measurement"].isin(cells.MISSING).to_numpy()
    problem = problem.with_tables(measurement=table)
    if missing.all():
        raise InputError(f"{source} has no measurements.")
    if missing.any():
        note = f"{problem.name}: {missing.sum()} measurements have no value and are left out."
        problem = replace(_without_rows(problem, missing), warnings=(note,))
    check_problem(problem, source)
    return problem


def _without_rows(problem: Problem, missing: np.ndarray) -> Problem:
    """Parameters that only the missing measurements named go with them."""
    table = problem.tables["measurement"]

    def named(rows: pd.DataFrame) -> set[str]:
        overrides = rows.filter(items=["observableParameters", "noiseParameters"])
        return {part.strip() for cell in overrides.to_numpy().ravel() for part in cell.split(";")}

    kept = problem.with_tables(measurement=table[~missing])
    used = kept.design.referenced(np.arange(len(kept.design.rows))) | kept.model_parameters
    parameters = problem.tables["parameter"]
    return kept.with_tables(
        parameter=parameters[~parameters["parameterId"].isin(named(table[missing]) - used)]
    )
