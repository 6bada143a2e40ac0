"""Progress on stderr: a bar on a terminal, and occasional lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from petabval.errors import printable
from petabval.runtime.clock import deadline

_LOG_INTERVAL = 20.0

Update = Callable[[int, int], None]


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def track(label: str) -> Iterator[Update]:
    """Yield a function that takes the tasks done and the tasks expected."""
    console = Console(stderr=True)
    began = logged = time.time()
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[left]}"),
    )
    visible = console.is_terminal or console.is_jupyter
    if not visible:
        say(label)
    with progress.Progress(*columns, console=console, disable=not visible) as bar:
        task = bar.add_task(label, total=None, left="")

        def update(done: int, expected: int) -> None:
            nonlocal logged
            now = time.time()
            seconds = max(
                0, min((now - began) * (expected - done) / max(done, 1), deadline() - now)
            )
            left = (
                f"about {seconds / 60:.0f} min left"
                if seconds > 90
                else f"about {seconds:.0f} s left"
            )
            bar.update(
                task, completed=done, total=expected, left=left if 0 < done < expected else ""
            )
            if not visible and done and now - logged > _LOG_INTERVAL:
                logged = now
                say(f"  {done} of {expected}, {left}")

        yield update
