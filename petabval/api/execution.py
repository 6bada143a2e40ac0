"""Run an analysis: where its tasks go, and where it is saved and resumed."""

import hashlib
import json
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from petabval.api.starts import read_start
from petabval.errors import InputError, SetupError
from petabval.problem import Problem
from petabval.report import describe_budget, describe_failures, describe_split
from petabval.results import PathLike, Result, finished_record
from petabval.runtime import (
    FORMAT_VERSION,
    Claim,
    Cluster,
    Context,
    Journal,
    Record,
    claim,
    listed_files,
    one_thread,
    say,
    until,
)
from petabval.splits import Layout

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


class Run:
    """An analysis under way: the context of its methods, and the record that it will have."""

    def __init__(
        self, identity: Record, context: Context, journal: Journal | None, claimed: Claim | None
    ) -> None:
        self.context, self._identity = context, identity
        self._journal, self._claimed, self._began = journal, claimed, time.time()
        self._reported: Counter[str] = Counter()  # the failures of the stages that have ended
        self._saved: dict[str, bytes] = {}

    def record(self, layout: Layout | None) -> Record:
        context = self.context
        if context.was_cut_short:
            context.warn(describe_budget(self._identity["options"]["time_budget"]))
        record = self._identity | {
            "warnings": list(context.warnings),
            "failures": dict(context.failures),
            "optimizers": sorted(context.optimizers),
            "timings": context.timings | {"total": round(time.time() - self._began, 3)},
            "resumed_tasks": 0 if self._journal is None else self._journal.reused,
        }
        if layout is not None:
            record["split"] = {"by": layout.by, "notes": describe_split(layout)}
        return record

    def end_stage(self, kind: type[R], outcome: Any, layout: Layout | None = None) -> R:
        """The result of an analysis within this one, which is shown and saved at once."""
        record, failures = self.record(layout), self.context.failures
        record |= {
            "command": kind.COMMAND,
            "fingerprint": f"{record['fingerprint']}/{kind.COMMAND}",
            "failures": dict(failures - self._reported),
        }
        result, self._reported = kind.of(outcome, record), failures.copy()
        self.context.say(f"\n{result!r}\n")
        if self._claimed is not None:
            files = result.files_with_record()
            self._saved |= {f"{kind.COMMAND}/{name}": content for name, content in files.items()}
            folder = self._claimed.show(self._identity, self._saved) / kind.COMMAND
            self.context.say(f"Report of this stage: {folder / 'report.html'}")
        return result


def execute(
    kind: type[R],
    problems: Sequence[Problem],
    options: dict[str, Any],
    execution: Execution,
    compute: Callable[[Run], Any],
    *,
    layout: Layout | None = None,
    optimizer: Any = None,
    engine: Any = None,
    start: Any = None,
) -> R:
    """`compute` returns a method's outcome, of which a result of this `kind` is made."""
    if unknown := execution.keys() - Execution.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if engine is not None:
        from petabval.fitting import pypesto_bridge  # pyPESTO is slow to import

        execution["executor"] = pypesto_bridge.EngineExecutor(engine)
    given, warnings = read_start(start, problems)
    options = options | ({"start": given} if given else {})
    budget = execution.get("time_budget")
    identity = _new_record(kind.COMMAND, problems, options | {"time_budget": budget})

    def perform(journal: Journal | None, claimed: Claim | None) -> R:
        with _context(options, optimizer, execution, journal) as context:
            for warning in [w for problem in problems for w in problem.warnings] + warnings:
                context.warn(warning)
            for note in describe_split(layout) if layout and kind.HAS_REPORT else ():
                context.say(note)
            run = Run(identity, context, journal, claimed)
            result = kind.of(compute(run), run.record(layout))
            for sentence in describe_failures(context.failures):
                context.say(sentence)
            return result

    if (out := execution.get("out")) is None:
        return perform(None, None)
    with claim(
        Path(out(identity["fingerprint"]) if callable(out) else out),
        identity,
        say,
        overwrite=execution.get("overwrite", False),
        inputs=[path for problem in problems for path in problem.sources],
    ) as claimed:
        if claimed.is_finished:
            return _reload(kind, claimed)
        journal = Journal(claimed.journal(identity["fingerprint"]))
        try:
            with closing(journal):
                result = perform(journal, claimed)
            claimed.commit(result.files_with_record())
        except (KeyboardInterrupt, OSError, SetupError) as error:  # a second try may go better
            if len(journal):
                error.add_note(_RESUMES if budget is None else _RESUMES_WITH_BUDGET)
            raise
        return result


@contextmanager
def _context(
    options: dict[str, Any], optimizer: Any, execution: Execution, journal: Journal | None
) -> Iterator[Context]:
    budget = execution.get("time_budget")
    with ExitStack() as stack:
        executor, address = execution.get("executor"), execution.get("scheduler")
        if executor is None and address is not None:
            executor = stack.enter_context(Cluster(address))
        stack.enter_context(until(math.inf if budget is None else time.time() + budget))
        stack.enter_context(one_thread())
        yield Context(
            options["seed"],
            options.get("starts"),
            optimizer,
            given=options.get("start", ()),
            budget=budget or 0.0,
            jobs=execution.get("jobs"),
            executor=executor,
            journal=journal,
            show_progress=execution.get("progress", False),
        )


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
        claimed.restore(result.files)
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
