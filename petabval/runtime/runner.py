"""Run plans on local processes or any executor, and remember their results."""

import math
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import loky

from petabval.runtime import clock, progress
from petabval.runtime.cluster import Cluster
from petabval.runtime.journal import Journal
from petabval.runtime.plans import Plan, Task
from petabval.runtime.workers import Workers, local_workers, run_task

T = TypeVar("T")
_ATTEMPTS = 2
_WATCH_SECONDS = 2.0
_MISSING = object()
_GIVEN_UP = "(given up)"  # recorded like a result, since the tasks that follow depend on it


@dataclass
class _Batch:
    plan: int
    tasks: Sequence[Task]
    results: dict[int, Any] = field(default_factory=dict)


@dataclass
class Share:
    was_cut_short: bool = False  # it is known once the work has ended


class Runner:
    """A task whose worker dies twice has the result None. Any other error ends the run."""

    def __init__(
        self,
        jobs: int | None = 1,
        *,
        executor: Executor | None = None,
        journal: Journal | None = None,
        show_progress: bool = False,
    ) -> None:
        self.jobs = jobs or (10_000 if executor else loky.cpu_count())
        if executor is None and self.jobs > 1:
            self.jobs = min(self.jobs, loky.cpu_count())  # more would only fill the memory
            # Each thread has its own, since a run fills them all, and kills them if it fails.
            executor = local_workers(
                self.jobs, threading.get_ident(), os.environ.get("PETABVAL_CACHE"), Path.cwd()
            )
        self._executor, self._journal, self._show = executor, journal, show_progress
        self._cuts = 0  # how many shares of the time have run out
        self.warnings: list[str] = []
        self.timings: dict[str, float] = {}
        self._drives: Counter[str] = Counter()

    @property
    def was_cut_short(self) -> bool:
        return self._cuts > 0 or clock.out_of_time()

    @contextmanager
    def share(self, fraction: float = 1.0) -> Iterator[Share]:
        """Give some work only this much of the time that is left, so that later work gets some."""
        left, cuts, share = max(clock.deadline() - time.time(), 0), self._cuts, Share()
        reserved = (1 - fraction) * left if math.isfinite(left) else 0
        clock.postpone(-reserved)
        try:
            yield share
        finally:
            self._cuts += clock.out_of_time()
            share.was_cut_short = self._cuts > cuts
            clock.postpone(reserved)

    def warm_up(self, task: Task) -> None:
        """Start the local workers, and have each run `task` while we do something else."""
        if isinstance(self._executor, Workers):
            self._executor.warm_up(task)

    def say(self, message: str) -> None:
        if self._show:
            progress.say(message)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self.say(f"Warning: {message}")

    def map(self, label: str, tasks: Sequence[Task]) -> list[Any]:
        def plan() -> Plan[list[Any]]:
            return (yield tasks)

        return self.run(label, plan())

    def run(self, label: str, plan: Plan[T], expected: int = 0) -> T:
        return self.drive(label, [plan], expected)[0]

    def drive(self, label: str, plans: Sequence[Plan[T]], expected: int = 0) -> list[T]:
        """Run plans side by side. `expected` is a guess at their tasks, for the time left."""
        self._drives[label] += 1
        began = time.time()
        try:
            with progress.track(label) if self._show else nullcontext(None) as update:
                return self._drive(f"{label}/{self._drives[label]}", plans, expected, update)
        except BaseException:
            if isinstance(self._executor, Workers):
                self._executor.shutdown()
            raise
        finally:
            self.timings[label] = round(self.timings.get(label, 0) + time.time() - began, 3)

    def _drive(
        self, name: str, plans: Sequence[Plan[T]], expected: int, update: progress.Update | None
    ) -> list[T]:
        queue: deque[tuple[_Batch, int, str]] = deque()
        outcomes: dict[int, T] = {}
        rounds = [0] * len(plans)
        issued = 0

        def advance(plan: int, results: list[Any] | None) -> None:
            nonlocal issued
            try:
                tasks = next(plans[plan]) if results is None else plans[plan].send(results)
                while not tasks:
                    tasks = plans[plan].send([])
            except StopIteration as stop:
                outcomes[plan] = stop.value
                return
            rounds[plan] += 1
            issued += len(tasks)
            batch = _Batch(plan, tasks)
            queue.extend((batch, i, f"{name}/{plan}/{rounds[plan]}/{i}") for i in range(len(tasks)))

        for plan in range(len(plans)):
            advance(plan, None)
        for done, (batch, index, result) in enumerate(self._results(queue), 1):
            if isinstance(result, str) and result == _GIVEN_UP:
                self.warn("A task killed its worker twice, and was given up.")
                result = None
            batch.results[index] = result
            if len(batch.results) == len(batch.tasks):
                advance(batch.plan, [batch.results[i] for i in range(len(batch.tasks))])
            if update:
                update(done, done if len(outcomes) == len(plans) else max(expected, issued))
        return [outcomes[plan] for plan in range(len(plans))]

    def _results(self, queue: deque[tuple[_Batch, int, str]]) -> Iterator[tuple[_Batch, int, Any]]:
        """Results as they come. The caller may add to the queue after each."""
        running: dict[Future[Any], tuple[_Batch, int, str]] = {}
        crashes: dict[str, int] = {}
        while queue or running:
            while queue and len(running) < self.jobs:
                batch, index, key = item = queue.popleft()
                if (kept := self._recall(key)) is not _MISSING:
                    yield batch, index, kept
                elif self._executor is None:
                    yield (
                        batch,
                        index,
                        self._record(key, run_task(batch.tasks[index], clock.deadline())),
                    )
                else:
                    running[
                        self._executor.submit(run_task, batch.tasks[index], clock.deadline())
                    ] = item
            getattr(self._executor, "flush", tuple)()  # for executors that take tasks in batches
            for future in self._wait(running):
                batch, index, key = item = running.pop(future)
                if not _worker_died(future.exception()):
                    yield batch, index, self._record(key, future.result())
                    continue
                crashes[key] = crashes.get(key, 0) + 1
                if crashes[key] < _ATTEMPTS:
                    self.warn("A worker died, and its task was run again.")
                    queue.append(item)
                else:
                    yield batch, index, self._record(key, _GIVEN_UP)

    def _wait(self, running: Collection[Future[Any]]) -> set[Future[Any]]:
        done = wait(running, _WATCH_SECONDS, FIRST_COMPLETED).done
        if isinstance(self._executor, Cluster) and running and not done:
            self._executor.watch()
        return done

    def _usable_journal(self) -> Journal | None:
        """Past the deadline, plans take other turns than the journal's keys stand for."""
        return None if self.was_cut_short else self._journal

    def _recall(self, key: str) -> Any:
        journal = self._usable_journal()
        try:
            return _MISSING if journal is None else journal[key]
        except KeyError:
            return _MISSING

    def _record(self, key: str, result: Any) -> Any:
        if (journal := self._usable_journal()) is not None:
            journal[key] = result
        return result


def _worker_died(error: BaseException | None) -> bool:
    # Dask's error is named here, since importing it would make the extra a requirement.
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"
