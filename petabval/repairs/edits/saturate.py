"""A rate follows Michaelis-Menten kinetics in a state or a stimulus."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.base import ProcessEdit, Texts
from petabval.repairs.edits.regulation import about_regulation
from petabval.repairs.network import Network
from petabval.repairs.screen import Screen


@dataclass(frozen=True)
class Saturate(ProcessEdit):
    modifier: str

    kind = "saturate"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        for name, process in network.processes.items():
            yield from (cls(name, driver) for driver in network.drivers(process))

    def __str__(self) -> str:
        return f"saturate {self.target} in {self.modifier}"

    def guesses(self, screen: Screen) -> list[Guess]:
        return [{"Km": share * screen.size(self.modifier)} for share in (1, 0.15, 0.02)]

    def change(self, draft: Draft) -> None:
        """At low levels the rate stays as it was."""
        km, level = draft.parameter("Km"), draft[self.modifier]
        draft.replace(
            draft.network.processes[self.target], self.modifier, km * level / (km + level)
        )

    def describe(self, network: Network, values: Texts) -> str:
        return f"{self.target} saturates in {self.modifier}, Km = {values['Km']}"

    def advise(self, network: Network, values: Texts) -> str:
        return f"Let {self.named(network)} saturate in {self.modifier}, with Km = {values['Km']}."

    def claims(self, network: Network) -> list[str]:
        slows = about_regulation(network, self.modifier, self.target, slows=True)
        return [f"{self.target} saturates", *slows, *super().claims(network)]
