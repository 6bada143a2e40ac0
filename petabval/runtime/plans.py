"""Work as tasks and plans, which know nothing of where they run."""

import hashlib
import pickle
from collections.abc import Callable, Generator, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Task = Callable[[], Any]
# A plan yields batches of tasks and receives their results, so that it can decide what to
# do next from results alone. The outcome then depends neither on timing nor on the workers.
Plan = Generator[Sequence[Task], list[Any], T]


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
