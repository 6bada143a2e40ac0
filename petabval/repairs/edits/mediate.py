"""A state makes one that the model lacks, which inhibits or activates a reaction."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.base import ProcessEdit, Texts
from petabval.repairs.edits.regulation import about_regulation
from petabval.repairs.network import Network
from petabval.repairs.screen import Screen


@dataclass(frozen=True)
class Mediate(ProcessEdit):
    modifier: str
    inhibits: bool

    kind = "mediate"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        for name in network.processes:
            yield from (cls(name, state, own) for state in network.states for own in (True, False))

    def __str__(self) -> str:
        return (
            f"mediate {'inhibit' if self.inhibits else 'activate'} {self.target} by {self.modifier}"
        )

    def limits(self, network: Network) -> set[str]:
        saturated = {f"saturate {self.target} in {self.modifier}"} if self.inhibits else set()
        return {str(self).removeprefix("mediate "), *saturated}

    @property
    def _role(self) -> str:
        return "inhibitor" if self.inhibits else "activator"

    def guesses(self, screen: Screen) -> list[Guess]:
        strength = 4 / screen.size(self.modifier)
        return [{"k": strength, "turnover": pace} for pace in screen.paces[1:]]

    def change(self, draft: Draft) -> None:
        """The new state follows its source with a lag, in the same units."""
        pace, source = draft.parameter("turnover"), self.modifier
        new, volume = draft.state(f"{self.target}_{self._role}", source, pace), draft.volume(source)
        draft.flux(f"make_{self.target}_{self._role}", {new: 1}, pace * draft[source] * volume)
        effect = 1 + draft.parameter("k") * draft[new]
        draft.flux(f"lose_{self.target}_{self._role}", {new: -1}, pace * draft[new] * volume)
        draft.scale(draft.network.processes[self.target], 1 / effect if self.inhibits else effect)

    def describe(self, network: Network, values: Texts) -> str:
        return f"{self.modifier} makes an {self._role} of {self.target}, {self._lasts(values)}"

    def advise(self, network: Network, values: Texts) -> str:
        made = f"an {self._role} of {self.named(network)}"
        return f"Let {self.modifier} make {made}, {self._lasts(values)}."

    def _lasts(self, values: Texts) -> str:
        return f"which turns over at a rate of {values['turnover']}"

    def claims(self, network: Network) -> list[str]:
        own = about_regulation(network, self.modifier, self.target, slows=self.inhibits)
        return own + super().claims(network)
