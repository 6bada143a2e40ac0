"""A parameter differs in one group of experiments, such as those on a mutant."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from petabval.repairs.draft import Writer
from petabval.repairs.edits.base import Edit, Texts
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen


@dataclass(frozen=True)
class Vary(Edit):
    group: str

    kind = "vary"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        """For those that are the model's own, which conditions can set."""
        problem = network.problem
        named = {v for row in problem.design.rows["overrides"] for v in row}
        named |= {
            str(s) for own in network.targets.values() for v in own if v for s in v.free_symbols
        }
        for name in (p.id for p in problem.design.estimated):
            if name in (problem.system.parameters & problem.used_parameters) - named:
                yield from (cls(name, group) for group in network.groups)

    def __str__(self) -> str:
        return f"vary {self.target} in {self.group}"

    def family(self, network: Network) -> str:
        return self.kind if len(network.groups[self.group]) > 1 else "vary in one condition"

    def screen(self, screen: Screen) -> Promise:
        if (slope := screen.per_decade(self.target)) is None:
            return Promise(0.0, [])
        rows = screen.kept(
            (Vary, self.group), lambda: screen.rows_of(screen.network.groups[self.group])
        )
        gain, decades = screen.explain(slope * rows, -2, 2)
        space, x = screen.objective.space, screen.point.x
        here, there = (
            space.values(x + own * space.decade(x))[self.target] for own in (0, decades / 2)
        )
        return Promise(gain, [{"elsewhere": here, "there": there}])

    def apply(self, writer: Writer) -> None:
        problem, own = writer.problem, writer.problem.design.parameters[self.target]
        ids = [
            writer.table_parameter(name, (own.lower, own.upper)) for name in ("elsewhere", "there")
        ]
        for name, new in zip(("elsewhere", "there"), ids, strict=True):
            writer.parameters[name] = replace(own, id=new, nominal=writer.guess[name])
        group = writer.network.groups[self.group]
        tables = problem.format.with_target(problem.tables, self.target, group, (ids[0], ids[1]))
        writer.problem = replace(problem, tables=tables).without_parameters([self.target])

    def describe(self, network: Network, values: Texts) -> str:
        there, elsewhere = values["there"], values["elsewhere"]
        return f"{self.target} is {there} in {self.group}, and {elsewhere} elsewhere"

    def advise(self, network: Network, values: Texts) -> str:
        return f"Let a parameter differ between conditions: {self.describe(network, values)}."

    def claims(self, network: Network) -> list[str]:
        experiments = network.problem.design.experiments
        own = {experiments[label].condition for label in network.groups[self.group]}
        odd = f"something is odd in {own.pop() if len(own) == 1 else self.group}"
        return [
            f"a parameter differs in {self.group}",
            odd,
            f"{self.target} differs between conditions",
        ]
