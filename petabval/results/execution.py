"""Run an analysis: where its tasks go, and where it is saved and resumed."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from petabval.errors import InputError, SetupError
from petabval.parallel import Cluster, Runner, one_thread
from petabval.problem import Problem
from petabval.progress import say
from petabval.results.result import PathLike, Result, finished_record
from petabval.store.directory import Claim, claim
from petabval.store.journal import Journal
from petabval.store.record import FORMAT_VERSION, listed_files

R = TypeVar("R", bound=Result)
_PACKAGES = ("petabval", "amici", "petab", "pypesto", "python-libsbml", "numpy", "scipy")
_RESUMES = "Finished work is kept: the same command resumes."
_RESUMES_WITH_BUDGET = (
    "Work is kept up to the first search that the time budget cut short. The same command goes on"
    " from there, with a new budget."
)


class Execution(TypedDict, total=False):
    """Options of every analysis. Apart from the time budget, none changes a result."""

    out: PathLike | Callable[[str], PathLike] | None  # or a function of the run's fingerprint
    overwrite: bool
    jobs: int | None
    executor: Executor | None
    scheduler: str | None
    time_budget: float | None  # seconds
    progress: bool


def execute(
    kind: type[R],
    command: str,
    problems: Sequence[Problem],
    options: dict[str, Any],
    execution: Execution,
    compute: Callable[[Runner, dict[str, Any]], R],
) -> R:
    """`compute` gets a runner, and the record to which it adds its facts."""
    if unknown := execution.keys() - Execution.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    budget = execution.get("time_budget")
    record = _new_record(command, problems, options | {"time_budget": budget})
    if (out := execution.get("out")) is None:
        return _run(problems, record, execution, compute, None)
    with claim(
        Path(out(record["fingerprint"]) if callable(out) else out),
        record,
        say,
        overwrite=execution.get("overwrite", False),
        inputs=[path for problem in problems for path in problem.sources],
    ) as claimed:
        if claimed.is_finished:
            return _reload(kind, claimed)
        journal = Journal(claimed.journal(record["fingerprint"]))
        try:
            with closing(journal):
                result = _run(problems, record, execution, compute, journal)
            claimed.commit(result.files_with_record())
        except (KeyboardInterrupt, OSError, SetupError) as error:  # a second try may go better
            if len(journal):
                error.add_note(_RESUMES if budget is None else _RESUMES_WITH_BUDGET)
            raise
        return result


def _run(
    problems: Sequence[Problem],
    record: dict[str, Any],
    execution: Execution,
    compute: Callable[[Runner, dict[str, Any]], R],
    journal: Journal | None,
) -> R:
    budget, began = execution.get("time_budget"), time.time()
    with ExitStack() as stack:
        executor, address = execution.get("executor"), execution.get("scheduler")
        if executor is None and address is not None:
            executor = stack.enter_context(Cluster(address))
        runner = Runner(
            execution.get("jobs"),
            executor=executor,
            journal=journal,
            show_progress=execution.get("progress", False),
            deadline=math.inf if budget is None else began + budget,
        )
        for warning in (warning for problem in problems for warning in problem.warnings):
            runner.warn(warning)
        record |= {"warnings": runner.warnings, "timings": runner.timings}
        with one_thread():
            result = compute(runner, record)
    if runner.was_cut_short:
        runner.warn(f"The time budget of {budget:g} s ran out, so the searches were cut short.")
    runner.timings["total"] = round(time.time() - began, 3)
    record["resumed_tasks"] = 0 if journal is None else journal.reused
    return result


def _reload(kind: type[R], claimed: Claim) -> R:
    """The report, figures and folds follow from the tables, so a deleted one is made again."""
    directory = claimed.directory
    try:
        result = kind.read(directory)
    except InputError as error:
        raise InputError(
            f"{str(error).rstrip('.')}. Pass --overwrite to run the analysis again."
        ) from None
    if not all((directory / name).is_file() for name in listed_files(finished_record(directory))):
        claimed.restore(result.files())
    return result


def _new_record(
    command: str, problems: Sequence[Problem], options: dict[str, Any]
) -> dict[str, Any]:
    identity = {
        "command": command,
        "inputs": {problem.name: problem.digest for problem in problems},
        "options": json.loads(json.dumps(options, default=str)),
        "versions": {name: version(name) for name in _PACKAGES},
    }
    fingerprint = hashlib.sha256(json.dumps(identity).encode()).hexdigest()
    return {
        "format_version": FORMAT_VERSION,
        **identity,
        "seed": options.get("seed"),
        "fingerprint": fingerprint,
    }


def part_record(record: dict[str, Any], command: str) -> dict[str, Any]:
    """The record of an analysis within another. They share their warnings and timings."""
    return record | {"command": command, "fingerprint": f"{record['fingerprint']}/{command}"}
