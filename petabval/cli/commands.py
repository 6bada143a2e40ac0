"""From parsed arguments to calls of the Python interface."""

import os
import shutil
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import petab_problems
from petabval.errors import InputError, listing

if TYPE_CHECKING:
    from petabval.splits import Splitter


def run(arguments: Namespace) -> None:
    utilities = {"problems": _problems, "archive": _archive, "figures": _figures}
    utilities.get(arguments.command, _analyse)(arguments)


def _analyse(arguments: Namespace) -> None:
    from petabval import api

    name = f"study_{arguments.study}" if arguments.command == "study" else arguments.command

    def directory(fingerprint: str) -> Path:
        return Path(arguments.out or f"petabval-{name.replace('_', '-')}-{fingerprint[:6]}")

    renamed = {"candidate": "candidates", "holdout": "holdouts"}
    split_options = ("folds", "by", "stratify", "repeats", "holdout", "leave_out", "always_train")
    options = {
        k: v for k, v in vars(arguments).items() if k not in ("command", "study", "problems")
    }
    if "folds" in options:
        options["splitter"] = _splitter({key: options.pop(key) for key in split_options}, arguments)
    if len(options.get("knots") or ()) == 1:
        options["knots"] = options["knots"][0]
    # An option that was not given takes the function's default.
    options = {renamed.get(k, k): value for k, value in options.items() if value is not None}
    options |= {"out": directory, "progress": True}
    sources = arguments.problems
    if name == "study_cv":
        result = api.study_cv(*sources, **options)
    else:
        function = {"cv": "cross_validate", "hidden": "find_hidden_inputs"}.get(name, name)
        result = getattr(api, function)(sources[0] if len(sources) == 1 else sources, **options)
    written = directory(result.run["fingerprint"])
    print(result)
    print(
        f"\nReport: {written / 'report.html'}"
        if result.HAS_REPORT
        else f"\nFolds: {written / 'folds'}"
    )


def _splitter(given: dict[str, Any], arguments: Namespace) -> "Splitter":
    from petabval import splits

    def allow(choice: str, *compatible: str) -> None:
        used = {key for key, value in given.items() if value is not None} - {
            "always_train",
            *compatible,
        }
        if clash := sorted(used - ({"by"} if given["by"] == "condition" else set())):
            raise InputError(f"{choice} cannot be combined with --{clash[0].replace('_', '-')}.")

    common = {"always_train": given["always_train"]}
    if given["holdout"] is not None:
        allow("--holdout", "holdout")
        return splits.HoldoutSplit(given["holdout"], **common)
    unspecified = given["by"] in (None, "condition") and all(
        given[k] is None for k in ("folds", "stratify", "repeats")
    )
    if given["leave_out"] is not None or (getattr(arguments, "approximate", False) and unspecified):
        allow("--leave-out", "leave_out")
        return (
            splits.LeaveOneLevelOut(given["leave_out"], **common)
            if given["leave_out"]
            else splits.LeaveOneConditionOut(**common)
        )
    if given["by"] in ("time", "observable"):
        allow(f"--by {given['by']}", "by", "folds")
        if given["by"] == "time":
            return splits.TimeSplit(given["folds"], **common)
        return splits.ObservableSplit(given["folds"], seed=arguments.seed, **common)
    repeats = 1 if given["repeats"] is None else given["repeats"]
    return splits.StratifiedSplit(
        given["folds"],
        stratify=given["stratify"],
        repeats=repeats,
        seed=arguments.seed,
        fall_back=given["by"] is None,
        **common,
    )


def _problems(arguments: Namespace) -> None:
    names, sources = list(petab_problems.problems()), petab_problems.SOURCES
    if arguments.name not in (None, *sources, *names):
        raise InputError(
            f"There is no bundled problem {arguments.name}. The systems are {listing(sources)}."
        )
    systems = [arguments.name.split("/")[0]] if arguments.name else list(sources)
    if arguments.out is None:
        for system in systems:
            print(
                f"{system}: {sources[system]}",
                *(n for n in names if n.startswith(f"{system}/")),
                sep="\n  ",
            )
        return
    if arguments.name is None:
        raise InputError(f"Say which system to copy: {listing(sources)}.")
    out, files = Path(arguments.out), sorted((petab_problems.ROOT / systems[0]).iterdir())
    for target, file in ((out / file.name, file) for file in files):
        if out.is_file() or (os.path.lexists(target) and not _is_copy(target, file)):
            raise InputError(
                f"{out if out.is_file() else target} exists and would be overwritten. Choose"
                " another directory."
            )
    out.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file, out / file.name)
    print(*(out / file.name for file in files if file.suffix == ".yaml"), sep="\n")


def _is_copy(target: Path, file: Path) -> bool:
    return target.is_file() and target.read_bytes() == file.read_bytes()


def _archive(arguments: Namespace) -> None:
    from petabval import api

    print(api.write_archive(arguments.problem, arguments.out))


def _figures(arguments: Namespace) -> None:
    from petabval import api

    result = api.load(arguments.result)
    if not result.HAS_REPORT:
        raise InputError(f"{arguments.result} holds folds, which have no figures.")
    out = Path(arguments.out or Path(arguments.result, "figures"))
    if arguments.out is None and out.is_symlink():
        raise InputError(f"{out} is a symbolic link. Say with --out where the figures should go.")
    print(*result.export_figures(out, arguments.format), sep="\n")
