"""A reaction that does not happen, or a modifier that has no effect on one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.base import ProcessEdit, Texts, about_flux
from petabval.repairs.network import Network
from petabval.repairs.screen import Screen


@dataclass(frozen=True)
class Remove(ProcessEdit):
    modifier: str = ""

    kind = "remove"
    can_idle = is_subtle = True

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        for name, process in network.processes.items():
            yield from (cls(name, state) for state in ("", *network.modifiers(process)))

    def __str__(self) -> str:
        return (
            f"remove {self.modifier} from {self.target}"
            if self.modifier
            else f"remove {self.target}"
        )

    def leaves_a_level(self, network: Network) -> bool:
        """An activator that is taken out leaves a constant in its place."""
        return bool(self.modifier) and network.needs(network.processes[self.target], self.modifier)

    def guesses(self, screen: Screen) -> list[Guess]:
        if not screen.kept(self, lambda: self.leaves_a_level(screen.network)):
            return [{}]
        return [{"level": share * screen.size(self.modifier)} for share in (0.5, 0.05, 5)]

    def change(self, draft: Draft) -> None:
        process = draft.network.processes[self.target]
        if self.modifier:
            draft.replace(process, self.modifier, draft.parameter("level") if draft.guess else 0.0)
        else:
            draft.scale(process, 0)

    def advise(self, network: Network, values: Texts) -> str:
        influence = f"the influence of {self.modifier} on " if self.modifier else ""
        return f"Remove {influence}{self.named(network)}."

    def claims(self, network: Network) -> list[str]:
        undone = {k: -amount for k, amount in network.processes[self.target].change.items()}
        rate, *states = super().claims(network)
        return [rate, *(() if self.modifier else about_flux(undone)), *states]
