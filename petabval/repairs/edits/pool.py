"""A state exchanges with one that the model lacks, such as a peripheral compartment."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.base import EquationEdit, Texts, about_states
from petabval.repairs.network import Network
from petabval.repairs.screen import Screen


@dataclass(frozen=True)
class Pool(EquationEdit):
    kind = "pool"
    is_subtle = True

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        return map(cls, network.states)

    def __str__(self) -> str:
        return f"pool {self.target}"

    def limits(self, network: Network) -> set[str]:
        return {f"{self.target} ->"}

    def guesses(self, screen: Screen) -> list[Guess]:
        return [{"k_out": pace, "k_back": pace} for pace in screen.paces]

    def change(self, draft: Draft) -> None:
        out, back, state = draft.parameter("k_out"), draft.parameter("k_back"), self.target
        pool, volume = draft.state(f"{state}_pool", state, back), draft.volume(state)
        draft.flux(f"{state}_to_pool", {state: -1, pool: 1}, out * draft[state] * volume)
        draft.flux(f"{state}_from_pool", {pool: -1, state: 1}, back * draft[pool] * volume)

    def describe(self, network: Network, values: Texts) -> str:
        return f"{self.target} exchanges with {self._pool(values)}"

    def advise(self, network: Network, values: Texts) -> str:
        return f"Let {self.target} exchange with {self._pool(values)}."

    def _pool(self, values: Texts) -> str:
        return f"a hidden pool, at rates of {values['k_out']} out and {values['k_back']} back"

    def claims(self, network: Network) -> list[str]:
        uses = f"something uses up {self.target}"
        return ["there is a hidden pool", uses, *about_states({self.target: 1})]
