"""A state or a stimulus speeds a reaction up."""

from dataclasses import dataclass

from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.base import about_flux
from petabval.repairs.edits.regulation import Regulation, about_regulation
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen


@dataclass(frozen=True)
class Activate(Regulation):
    kind = "activate"

    def guesses(self, screen: Screen) -> list[Guess]:
        return [{"k": 1 / screen.size(self.modifier)}]

    def screen(self, screen: Screen) -> Promise:
        return self.screen_strength(screen)

    def change(self, draft: Draft) -> None:
        factor = 1 + draft.parameter("k") * draft[self.modifier]
        draft.scale(draft.network.processes[self.target], factor)

    def claims(self, network: Network) -> list[str]:
        rate, *states = super().claims(network)
        flux = about_flux(network.processes[self.target].change)
        own = about_regulation(network, self.modifier, self.target, slows=False)
        return [*own, rate, *flux, *states]
