"""All that a method needs beside its problem: a seed, an effort, a deadline and workers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from petabval.runtime.plans import seed_for
from petabval.runtime.runner import Runner, Share


class Context(Runner):
    def __init__(
        self,
        seed: int = 0,
        starts: int | None = None,
        optimizer: Any = None,
        *,
        given: Sequence[dict[str, float]] = (),
        budget: float = 0.0,
        **running: Any,
    ) -> None:
        """Without `starts`, a fit takes as many as it needs. `optimizer` is one of pyPESTO's.

        `given` are the user's own fits. `budget` is the time budget in seconds, if there is one.
        """
        super().__init__(**running)
        self.seed, self.starts, self.optimizer = seed, starts, optimizer
        self.given, self.budget = given, budget
        self.failures: Counter[str] = Counter()  # the starts of fits that failed, by cause
        self.optimizers: set[str] = set()  # the local searches that they have run

    def seed_for(self, *parts: object) -> int:
        return seed_for(self.seed, *parts)

    @contextmanager
    def share(self, fraction: float = 1.0) -> Iterator[Share]:
        """`budget` shrinks too. Unlike the time left, it is the same in every run."""
        whole, self.budget = self.budget, fraction * self.budget
        try:
            with super().share(fraction) as share:
                yield share
        finally:
            self.budget = whole
