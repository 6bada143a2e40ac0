"""What the edits share that let a state or a stimulus act on a reaction."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from petabval.repairs.edits.base import ProcessEdit, Texts
from petabval.repairs.network import Network


@dataclass(frozen=True)
class Regulation(ProcessEdit):
    modifier: str

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        for name in network.processes:
            yield from (cls(name, modifier) for modifier in network.states + network.stimuli)

    def __str__(self) -> str:
        return f"{self.kind} {self.target} by {self.modifier}"

    @property
    def stem(self) -> str:
        return str(self)

    def advise(self, network: Network, values: Texts) -> str:
        return f"Let {self.modifier} {self.kind} {self.named(network)}, with k = {values['k']}."


def about_regulation(network: Network, modifier: str, process: str, *, slows: bool) -> list[str]:
    verb, change = "slows down" if slows else "speeds up", network.processes[process].change
    # Slowing a reaction down looks much like speeding its reverse up.
    observed = network.observed
    effects = sorted(change, key=lambda state: state not in observed)
    net = [f"{modifier} {'lowers' if (change[k] > 0) == slows else 'raises'} {k}" for k in effects]
    return [f"{modifier} {verb} {process}", f"something {verb} {process}", *net]
