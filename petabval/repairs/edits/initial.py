"""A state starts at another value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from petabval.model import expand, names_in
from petabval.repairs.draft import Writer
from petabval.repairs.edits.base import Edit, Texts, about_states
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen


@dataclass(frozen=True)
class Initial(Edit):
    kind = "initial"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        """Where neither the conditions nor an estimated parameter set it."""
        design, system = network.problem.design, network.problem.system
        taken = {*network.targets, *(design.aliases.get(p.id, p.id) for p in design.estimated)}
        formulas = {k: v for k, v in system.initial.items() if names_in(v) and k not in taken}
        for state in network.states:
            if taken.isdisjoint(
                {state, *names_in(expand(system.initial[state], system.rules | formulas))}
            ):
                yield cls(state)

    def __str__(self) -> str:
        return f"initial {self.target}"

    def screen(self, screen: Screen) -> Promise:
        solution, size = screen.point.solution, screen.size(self.target)
        assert solution is not None
        value = float(
            solution.courses[0].start[screen.objective.simulator.symbols.index(self.target)]
        )
        gain, shift = screen.explain(
            screen.responses.initial_response(self.target), -value, 30 * size
        )
        return Promise(gain, [{"initial": max(value + shift, 0.01 * size)}, {"initial": 3 * size}])

    def apply(self, writer: Writer) -> None:
        writer.editor.set_initial(self.target, writer.parameter("initial"))

    def describe(self, network: Network, values: Texts) -> str:
        return f"{self.target} starts at {values['initial']}"

    def advise(self, network: Network, values: Texts) -> str:
        return f"Let {self.target} start at {values['initial']}."

    def claims(self, network: Network) -> list[str]:
        return ["an initial value is wrong", *about_states({self.target: 1})]
