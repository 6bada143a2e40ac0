"""What the edits share that change how a rate depends on a state or a stimulus."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from petabval.repairs.edits.base import ProcessEdit
from petabval.repairs.network import Network


@dataclass(frozen=True)
class RateLaw(ProcessEdit):
    modifier: str

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        for name, process in network.processes.items():
            yield from (cls(name, driver) for driver in network.drivers(process))

    def __str__(self) -> str:
        return f"{self.kind} {self.target} in {self.modifier}"

    def claims(self, network: Network) -> list[str]:
        return [f"{self.target} saturates", *super().claims(network)]
