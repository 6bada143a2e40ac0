"""The YAML file of a problem, which lists its other files."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import yaml

from petabval.errors import InputError, listing
from petabval.problem import cells
from petabval.problem.problem import FORMATS
from petabval.problem.spelling import likely_name


class _Loader(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, and gives no place for a bad date or number."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            if isinstance(node, yaml.MappingNode):
                keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
                if len(set(keys)) < len(keys):
                    raise ValueError(f"the key {max(keys, key=keys.count)} appears twice")
            return super().construct_object(node, deep)
        except (ValueError, KeyError, AttributeError) as error:
            raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from None


def read_yaml(path: Path) -> dict[str, Any]:
    text = cells.read_text(path)
    try:
        config = yaml.load(text, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        reason = " ".join(str(error).replace(' in "<unicode string>",', " at").split())
        raise InputError(f"{path} is not valid YAML: {reason[:300]}") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} is not a PEtab YAML file. Give the file that lists the tables.")
    return config


def format_version(path: Path, config: Mapping[str, Any]) -> int:
    version = str(config.get("format_version", "")).split(".")[0]
    if version not in ("1", "2"):
        raise InputError(f"{path}: format_version must be 1 or 2.0.0, as in a PEtab YAML file.")
    return int(version)


def listed_files(path: Path, config: Mapping[str, Any]) -> tuple[Path, dict[str, list[Path]]]:
    """The model, and the files of each table."""
    version = format_version(path, config)
    try:
        listed = FORMATS[version].files(config)
        paths = {
            kind: [path.parent / name for name in ([names] if isinstance(names, str) else names)]
            for kind, names in listed.items()
            if names
        }
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} lacks an entry, or has one of the wrong kind: {error}") from None
    needed = ["model", "measurement", "observable", "parameter"] + ["condition"] * (version == 1)
    if missing := [kind for kind in needed if kind not in paths]:
        raise InputError(f"{path} lists no {listing(missing)} file.")
    model, *others = paths.pop("model")
    if others:
        raise InputError(f"{path} lists several models. Give each a YAML file of its own.")
    for files in paths.values():
        for first, second in combinations(filter(Path.is_file, files), 2):
            if first.samefile(second):
                raise InputError(f"{path} lists {second.name} twice, which would double its rows.")
    return model, paths


def check_config(path: Path, config: Mapping[str, Any]) -> None:
    """Refuse what would change the meaning, but is not read."""
    version = format_version(path, config)
    form, problems = FORMATS[version], config.get("problems")
    _check_keys(path, config, form.KEYS, version)
    for part in problems if version == 1 and isinstance(problems, list) else ():
        if isinstance(part, dict):
            _check_keys(path, part, form.PROBLEM_KEYS, version)
    check_extensions(config.get("extensions"), str(path))


def _check_keys(path: Path, entries: Mapping[str, Any], known: Iterable[str], version: int) -> None:
    every = {*FORMATS[1].KEYS, *FORMATS[1].PROBLEM_KEYS, *FORMATS[2].KEYS}
    for key in (str(key) for key, value in entries.items() if value and key not in known):
        # A second list of files is lost even where the first is there.
        wanted = [k for k in known if not entries.get(k) or "file" in key.lower()]
        if right := likely_name(key, wanted):
            raise InputError(f"{path}: the key '{key}' would be ignored. Did you mean '{right}'?")
        if key in every:
            raise InputError(
                f"{path}: the key '{key}' would be ignored, since format {version} does not have it"
                f" in this place. It has {listing(known, 20)}."
            )


def check_extensions(extensions: Any, source: str) -> None:
    if not isinstance(extensions or {}, dict):
        raise InputError(f"{source}: no PEtab extension is supported.")
    for name, entry in (extensions or {}).items():
        if not isinstance(entry, dict) or entry.get("required", True):
            raise InputError(
                f"{source}: it requires the PEtab extension {name}, and none is supported."
            )
