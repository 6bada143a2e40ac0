"""A state or a stimulus slows a reaction down."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from petabval.model import names_in, symbol
from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.regulation import Regulation, about_regulation
from petabval.repairs.network import Network
from petabval.repairs.screen import Screen


@dataclass(frozen=True)
class Inhibit(Regulation):
    kind = "inhibit"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        """Without those that are saturation under another name."""
        for edit in super().propose(network):
            rate = network.processes[edit.target].rate
            used = edit.modifier in names_in(rate)
            if not used or edit.modifier in names_in(rate / symbol(edit.modifier)):
                yield edit

    def guesses(self, screen: Screen) -> list[Guess]:
        return [{"k": strength / screen.size(self.modifier)} for strength in (1, 15)]

    def change(self, draft: Draft) -> None:
        factor = 1 / (1 + draft.parameter("k") * draft[self.modifier])
        draft.scale(draft.network.processes[self.target], factor)

    def claims(self, network: Network) -> list[str]:
        own = about_regulation(network, self.modifier, self.target, slows=True)
        return own + super().claims(network)
