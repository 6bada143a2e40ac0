"""A Dask cluster as an executor, which tells when it cannot do the work."""

import logging
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from typing import Any, TypeVar

from petabval.errors import InputError, SetupError
from petabval.runtime.progress import say

T = TypeVar("T")
_TIMEOUT_SECONDS = 15
# They log several tracebacks on losing the scheduler, of which our one message says enough.
_CLIENT_LOGGERS = ("distributed.client", "distributed.batched")


class Cluster(Executor):
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise SetupError(
                "A scheduler needs Dask. Install petabval with its `cluster` extra."
            ) from None
        try:
            self._client = Client(address, set_as_default=False, timeout=_TIMEOUT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        self._address = address
        self._had_workers = True
        for name in _CLIENT_LOGGERS:
            logging.getLogger(name).addFilter(self._has_no_traceback)

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()

        def pass_on(remote: Any) -> None:
            is_own_error = remote.status == "error"  # of the task or its worker
            try:
                future.set_result(remote.result())
            except BaseException as error:
                future.set_exception(error if is_own_error else self._lost())

        self._require_connection()
        self._client.submit(fn, *args, pure=False, **kwargs).add_done_callback(pass_on)
        return future

    def watch(self) -> None:
        """Workers may be waiting in a batch queue, so their absence is no error."""
        self._require_connection()
        try:
            has_workers = bool(self._client.nthreads())
        except (OSError, RuntimeError, CancelledError):
            raise self._lost() from None
        if self._had_workers and not has_workers:
            say(f"The Dask scheduler at {self._address} has no workers. Waiting for one.")
        self._had_workers = has_workers

    def _require_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> SetupError:
        return SetupError(
            f"The Dask scheduler at {self._address} was lost. Start it again, or run without it."
        )

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._client.close()
        for name in _CLIENT_LOGGERS:
            logging.getLogger(name).removeFilter(self._has_no_traceback)

    def _has_no_traceback(self, record: logging.LogRecord) -> bool:
        return record.exc_info is None
