"""Turn a path, a bundled name or a petab object into a checked problem."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

import petab_problems
from petabval.errors import InputError, listing
from petabval.problem import archive, cells, censoring
from petabval.problem.checks import check_problem
from petabval.problem.problem import FORMATS, Problem
from petabval.sbml.system import read_system

ProblemLike = Any  # a path, a bundled name, or a petab.v1.Problem or petab.v2.Problem


def load_problem(source: ProblemLike) -> Problem:
    if isinstance(source, Problem):
        return source
    if not isinstance(source, str | os.PathLike):
        return _checked(_from_petab(source), "The problem")
    path = locate(source)
    if path.suffix.lower() in (".omex", ".zip"):
        with archive.unpacked(path) as (root, inner):
            return replace(_checked(read_problem(inner, root), str(path)), name=path.stem)
    return _checked(read_problem(path), str(path))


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


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        config = yaml.safe_load(cells.read_text(path))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid YAML: {' '.join(str(error).split())[:300]}"
        ) from None
    if not isinstance(config, dict):
        raise InputError(f"{path} is not a PEtab YAML file. Give the file that lists the tables.")
    return config


def read_problem(path: Path, confined_to: Path | None = None) -> Problem:
    """Read without checking. Nothing outside `confined_to` is opened."""

    def allowed(file: Path) -> Path:
        if confined_to and not file.resolve().is_relative_to(confined_to):
            raise InputError(f"{path} points to {file}, which is outside its archive.")
        return file

    config = read_yaml(allowed(path))
    version = str(config.get("format_version", "")).split(".")[0]
    if version not in ("1", "2"):
        raise InputError(f"{path}: format_version must be 1 or 2.0.0, as in a PEtab YAML file.")
    form = FORMATS[int(version)]
    try:
        listed = {k: [v] if isinstance(v, str) else v for k, v in form.files(config).items() if v}
        paths = {k: [path.parent / name for name in v] for k, v in listed.items()}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} lacks an entry, or has one of the wrong kind: {error}") from None
    needed = ["model", "measurement", "observable", "parameter"] + ["condition"] * (version == "1")
    if missing := [kind for kind in needed if kind not in paths]:
        raise InputError(f"{path} lists no {listing(missing)} file.")
    model, *others = paths.pop("model")
    if others:
        raise InputError(f"{path} lists several models. Give each a YAML file of its own.")
    tables = {
        kind: (
            pd.concat(
                cells.read_table(
                    allowed(file), form.REQUIRED.get(kind, ()), form.OPTIONAL.get(kind, ())
                )
                for file in files
            )
            .astype(object)
            .fillna("")
        )
        for kind, files in paths.items()
    }
    sbml = cells.read_text(allowed(model)).lstrip()
    _check_model(sbml, str(model))
    return Problem(path.stem, int(version), sbml, tables)


def _check_model(sbml: str, source: str) -> None:
    try:
        read_system(sbml)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _from_petab(source: Any) -> Problem:
    if not hasattr(source, "measurement_df"):
        raise InputError(
            f"A problem is a path, a name or a petab problem, not {type(source).__name__}."
        )
    version = 2 if hasattr(source, "experiment_df") else 1
    if source.model is None or source.model.type_id != "sbml":
        raise InputError("The problem needs an SBML model.")
    form, tables = FORMATS[version], {}
    for kind, required in form.REQUIRED.items():
        frame = getattr(source, f"{kind}_df")
        if frame is not None and len(frame):
            tables[kind] = cells.as_text(frame, f"The {kind} table")
            if missing := [name for name in required if name not in tables[kind]]:
                raise InputError(f"The {kind} table lacks the column {listing(missing)}.")
        elif version == 1 or kind in form.OPTIONAL:
            raise InputError(f"The problem has no {kind} table.")
    sbml = source.model.to_sbml_str()
    _check_model(sbml, "The SBML model")
    return Problem(source.model.model_id or "model", version, sbml, tables)


def _checked(problem: Problem, source: str) -> Problem:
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
