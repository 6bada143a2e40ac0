"""A reaction's products appear only after a chain of transit states."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.base import ProcessEdit, Texts
from petabval.repairs.network import Network
from petabval.repairs.screen import Screen

_LENGTHS = (1, 2, 3, 5)


@dataclass(frozen=True)
class Delay(ProcessEdit):
    length: int

    kind = "delay"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        reactions = {reaction.id: reaction for reaction in network.problem.system.reactions}
        for name, process in network.processes.items():
            amounts = () if process.is_term else reactions[name].change.values()
            if process.products and all(amount.is_number for amount in amounts):
                yield from (cls(name, length) for length in _LENGTHS)

    def __str__(self) -> str:
        return f"delay {self.target} by {self.length}"

    @property
    def site(self) -> object:
        return self.kind, self.target

    def guesses(self, screen: Screen) -> list[Guess]:
        return [{"delay": 1 / pace} for pace in screen.paces]

    def change(self, draft: Draft) -> None:
        process, pace = draft.network.processes[self.target], self.length / draft.parameter("delay")
        like = next(iter(process.products))
        chain = [
            draft.state(f"{self.target}_transit{i + 1}", like, pace) for i in range(self.length)
        ]
        draft.redirect(process, chain[0])
        onward = [*({state: 1.0} for state in chain[1:]), process.products]
        for number, (state, made) in enumerate(zip(chain, onward, strict=True), 1):
            rate = pace * draft[state] * draft.volume(state)
            draft.flux(f"{self.target}_step{number}", {state: -1, **made}, rate)

    def describe(self, network: Network, values: Texts) -> str:
        return f"{self.target} is delayed {self._by(values)}"

    def advise(self, network: Network, values: Texts) -> str:
        return f"Delay {self.named(network)} {self._by(values)}."

    def _by(self, values: Texts) -> str:
        states = "1 transit state" if self.length == 1 else f"{self.length} transit states"
        return f"by {values['delay']} on average, through {states}"

    def claims(self, network: Network) -> list[str]:
        late = [f"{state} appears late" for state in network.processes[self.target].products]
        return [*late, "a step is delayed", *super().claims(network)]
