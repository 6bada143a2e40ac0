"""All that a method needs beside its problem: a seed, an effort, a deadline and workers."""

from collections import Counter
from typing import Any

from petabval.runtime.plans import seed_for
from petabval.runtime.runner import Runner


class Context(Runner):
    def __init__(
        self, seed: int = 0, starts: int | None = None, optimizer: Any = None, **running: Any
    ) -> None:
        """Without `starts`, a fit takes as many as it needs. `optimizer` is one of pyPESTO's."""
        super().__init__(**running)
        self.seed, self.starts, self.optimizer = seed, starts, optimizer
        self.failures: Counter[str] = Counter()  # the starts of fits that failed, by cause

    def seed_for(self, *parts: object) -> int:
        return seed_for(self.seed, *parts)
