"""A rate follows Michaelis-Menten kinetics in a state or a stimulus."""

from dataclasses import dataclass

from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.base import Texts
from petabval.repairs.edits.rate_law import RateLaw
from petabval.repairs.edits.regulation import about_regulation
from petabval.repairs.network import Network
from petabval.repairs.screen import Screen


@dataclass(frozen=True)
class Saturate(RateLaw):
    kind = "saturate"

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
        saturates, *others = super().claims(network)
        return [saturates, *slows, *others]
