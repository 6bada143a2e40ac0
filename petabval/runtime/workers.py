"""Local processes, each with one thread of linear algebra."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from typing import Any, TypeVar

import loky
from threadpoolctl import ThreadpoolController

from petabval.runtime.clock import until
from petabval.runtime.plans import Task

T = TypeVar("T")
_IDLE_SECONDS = 60  # after which a worker ends, as it must if its parent was killed
# loky restarts a worker that has grown by 300 MB, which our imports and one model can do.
_WORKER_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}
_LIMITING = threading.Lock()
_limits: list[Any] = []


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 - its BLAS must be loaded to be found

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Threaded BLAS fights the workers for cores, and changes the last digits.

    The limit holds for the whole process, so only the last thread to leave may lift it.
    """
    with _LIMITING:
        _limits.append(_thread_pools().limit(limits=1))
    try:
        yield
    finally:
        with _LIMITING:
            _limits.pop().restore_original_limits()  # to 1, unless it is the first that was set


def run_task(task: Task, deadline: float) -> Any:
    with one_thread(), until(deadline):
        return task()


class Workers(Executor):
    """One process per executor, so that a crash loses only the task that caused it."""

    def __init__(self, count: int) -> None:
        self._pools: list[Any] = [None] * count
        self._running: list[Future[Any] | None] = [None] * count

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        slot = next(i for i, f in enumerate(self._running) if f is None or f.done())
        try:
            future = self._submit(slot, partial(fn, *args, **kwargs))
        except BrokenExecutor:
            self._pools[slot] = None
            future = self._submit(slot, partial(fn, *args, **kwargs))
        self._running[slot] = future
        return future

    def _submit(self, slot: int, task: Callable[[], T]) -> Future[T]:
        if self._pools[slot] is None:
            self._pools[slot] = loky.ProcessPoolExecutor(
                1, timeout=_IDLE_SECONDS, initializer=_start_worker, env=_WORKER_ENVIRONMENT
            )
        # loky does not watch a worker that it restarts until the next submission. Were that
        # worker to die in its first task, we would wait for ever.
        self._pools[slot].submit(int)
        return self._pools[slot].submit(task)

    def warm_up(self, task: Task) -> None:
        for slot in range(len(self._pools)):
            if self._pools[slot] is None:
                self._submit(slot, task)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for pool in filter(None, self._pools):
            pool.shutdown(wait=wait, kill_workers=True)
        self._pools, self._running = [None] * len(self._pools), [None] * len(self._pools)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops us


@lru_cache(maxsize=1)
def local_workers(count: int, *environment: object) -> Workers:
    """Kept between calls, since starting a worker takes longer than a small analysis."""
    return Workers(count)
