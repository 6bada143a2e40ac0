"""Run independent tasks on local processes or any executor, and remember their results."""

import hashlib
import os
import pickle
import signal
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import loky
from threadpoolctl import ThreadpoolController

from petabval import progress
from petabval.store.journal import Journal

T = TypeVar("T")
Task = Callable[[], Any]
# A plan yields batches of tasks and receives their results, so that it can decide what to
# do next from results alone. The outcome then depends neither on timing nor on the workers.
Plan = Generator[Sequence[Task], list[Any], T]
_ATTEMPTS = 2
_IDLE_SECONDS = 60  # after which a worker ends, as it must if its parent was killed
# loky restarts a worker that has grown by 300 MB, which our imports and one model can do.
_WORKER_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}


class Shared(Generic[T]):
    """A value that many tasks need: pickled once, and rebuilt once in each worker."""

    def __init__(self, build: Callable[..., T], *arguments: Any) -> None:
        self._recipe = (build, arguments)
        self._pickled: bytes | None = None
        self._value: T | None = None

    @property
    def value(self) -> T:
        if self._value is None:
            build, arguments = self._recipe
            self._value = build(*arguments)
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        self._pickled = self._pickled or pickle.dumps(self._recipe)
        return _restore, (self._pickled,)


@lru_cache(maxsize=24)
def _restore(pickled: bytes) -> Shared[Any]:
    build, arguments = pickle.loads(pickled)
    return Shared(build, *arguments)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 - its BLAS must be loaded to be found

    return ThreadpoolController()


def one_thread() -> Any:
    """Threaded BLAS fights the workers for cores, and changes the last digits."""
    return _thread_pools().limit(limits=1)


def _run(task: Task) -> Any:
    with one_thread():
        return task()


class _Workers(Executor):
    """One process per executor, so that a crash loses only the task that caused it."""

    def __init__(self, count: int) -> None:
        self._pools: list[Any] = [None] * count
        self._running: list[Future[Any] | None] = [None] * count

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        slot = next(i for i, f in enumerate(self._running) if f is None or f.done())
        try:
            future = self._pool(slot).submit(fn, *args, **kwargs)
        except BrokenExecutor:
            self._pools[slot] = None
            future = self._pool(slot).submit(fn, *args, **kwargs)
        self._running[slot] = future
        return future

    def _pool(self, slot: int) -> Any:
        if self._pools[slot] is None:
            self._pools[slot] = loky.ProcessPoolExecutor(
                1, timeout=_IDLE_SECONDS, initializer=_start_worker, env=_WORKER_ENVIRONMENT
            )
        # loky does not watch a worker that it restarts until the next submission. Were that
        # worker to die in its first task, we would wait for ever.
        self._pools[slot].submit(int)
        return self._pools[slot]

    def warm_up(self, task: Task) -> None:
        for slot in range(len(self._pools)):
            if self._pools[slot] is None:
                self._pool(slot).submit(task)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for pool in filter(None, self._pools):
            pool.shutdown(wait=wait, kill_workers=True)
        self._pools, self._running = [None] * len(self._pools), [None] * len(self._pools)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops us


@lru_cache(maxsize=1)
def _local_workers(count: int, *environment: object) -> _Workers:
    """Kept between calls, since starting a worker takes longer than a small analysis."""
    return _Workers(count)


@dataclass
class _Batch:
    plan: int
    tasks: Sequence[Task]
    results: dict[int, Any] = field(default_factory=dict)


class Runner:
    """A task whose worker dies twice has the result None. Any other error ends the run."""

    def __init__(
        self,
        jobs: int | None = 1,
        *,
        executor: Executor | None = None,
        journal: Journal | None = None,
        show_progress: bool = False,
        deadline: float = float("inf"),
    ) -> None:
        self.jobs = jobs or (10_000 if executor else loky.cpu_count())
        self.is_local = executor is None
        if executor is None and self.jobs > 1:
            executor = _local_workers(self.jobs, os.environ.get("PETABVAL_CACHE"), Path.cwd())
        self._executor, self._journal, self._show = executor, journal, show_progress
        self.deadline = deadline
        self._was_cut_short = False
        self.warnings: list[str] = []
        self.timings: dict[str, float] = {}
        self._stages: Counter[str] = Counter()

    @property
    def out_of_time(self) -> bool:
        return time.time() > self.deadline

    @property
    def was_cut_short(self) -> bool:
        self._was_cut_short |= self.out_of_time
        return self._was_cut_short

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Let a stage have only this much of the time that is left, so that later ones get some."""
        left = max(self.deadline - time.time(), 0)
        reserved = (1 - fraction) * left if left < float("inf") else 0
        self.deadline -= reserved
        try:
            yield
        finally:
            self._was_cut_short |= self.out_of_time
            self.deadline += reserved

    def warm_up(self, task: Task) -> None:
        """Start the local workers, and have each run `task` while we do something else."""
        if isinstance(self._executor, _Workers):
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
        self._stages[label] += 1
        began = time.time()
        try:
            with (
                progress.track(label, self.deadline) if self._show else nullcontext(None)
            ) as update:
                return self._drive(f"{label}/{self._stages[label]}", plans, expected, update)
        except BaseException:
            if isinstance(self._executor, _Workers):
                self._executor.shutdown()
            raise
        finally:
            self.timings[label] = round(self.timings.get(label, 0) + time.time() - began, 3)

    def _drive(
        self, stage: str, plans: Sequence[Plan[T]], expected: int, update: progress.Update | None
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
            queue.extend(
                (batch, i, f"{stage}/{plan}/{rounds[plan]}/{i}") for i in range(len(tasks))
            )

        for plan in range(len(plans)):
            advance(plan, None)
        for done, (batch, index, result) in enumerate(self._results(queue), 1):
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
                if (journal := self._usable_journal()) and (kept := journal.get(key)) is not None:
                    yield batch, index, kept
                elif self._executor is None:
                    yield batch, index, self._record(key, _run(batch.tasks[index]))
                else:
                    running[self._executor.submit(_run, batch.tasks[index])] = item
            getattr(self._executor, "flush", tuple)()  # for executors that take tasks in batches
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                batch, index, key = item = running.pop(future)
                if not _worker_died(future.exception()):
                    yield batch, index, self._record(key, future.result())
                    continue
                crashes[key] = crashes.get(key, 0) + 1
                if crashes[key] < _ATTEMPTS:
                    self.warn("A worker died, and its task was run again.")
                    queue.append(item)
                else:
                    self.warn("A task killed its worker twice, and was given up.")
                    yield batch, index, None

    def _usable_journal(self) -> Journal | None:
        """Past the deadline, plans take other turns than the journal's keys stand for."""
        return None if self.was_cut_short else self._journal

    def _record(self, key: str, result: Any) -> Any:
        if journal := self._usable_journal():
            journal[key] = result
        return result


def _worker_died(error: BaseException | None) -> bool:
    # Dask's error is named here, since importing it would make the extra a requirement.
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"


def together(plans: Sequence[Plan[T]]) -> Plan[list[T]]:
    """One plan that runs several in step."""
    outcomes: dict[int, T] = {}
    inbox: dict[int, list[Any] | None] = dict.fromkeys(range(len(plans)))
    while inbox:
        batches = {}
        for index, results in inbox.items():
            try:
                batches[index] = (
                    next(plans[index]) if results is None else plans[index].send(results)
                )
            except StopIteration as stop:
                outcomes[index] = stop.value
        flat = iter((yield [task for batch in batches.values() for task in batch]))
        inbox = {index: [next(flat) for _ in batch] for index, batch in batches.items()}
    return [outcomes[index] for index in range(len(plans))]


def seed_for(*parts: object) -> int:
    """A seed for one piece of work, the same wherever and whenever it runs."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8], "big")
