"""Run an analysis: where its tasks go, and where it is saved and resumed."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from petabval.errors import InputError, SetupError, require_at_least
from petabval.parallel import Runner, one_thread
from petabval.problem import Problem
from petabval.results.result import PathLike, Result
from petabval.store.directory import FORMAT_VERSION, JOURNAL, claim
from petabval.store.journal import Journal

R = TypeVar("R", bound=Result)
_PACKAGES = ("petabval", "amici", "petab", "pypesto", "python-libsbml", "numpy", "scipy")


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
    require_at_least(1, jobs=execution.get("jobs"))
    require_at_least(0, seed=options.get("seed"), time_budget=budget)
    record = _new_record(command, problems, options | {"time_budget": budget})
    out, began = execution.get("out"), time.time()
    directory = None if out is None else Path(out(record["fingerprint"]) if callable(out) else out)
    with ExitStack() as stack:
        if directory and stack.enter_context(
            claim(directory, record, overwrite=execution.get("overwrite", False))
        ):
            return kind.read(directory)
        journal = stack.enter_context(closing(Journal(directory / JOURNAL))) if directory else None
        runner = Runner(
            execution.get("jobs"),
            executor=execution.get("executor")
            or stack.enter_context(_cluster(execution.get("scheduler"))),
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
        record["resumed_tasks"] = journal.reused if journal else 0
        if directory:
            result.write(directory)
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


@contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise SetupError(
            "A scheduler needs Dask. Install petabval with its `cluster` extra."
        ) from None
    try:
        client = Client(address, set_as_default=False, timeout=15)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
