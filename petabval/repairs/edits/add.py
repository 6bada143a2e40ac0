"""A reaction that the model lacks, with mass-action kinetics."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Self

from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.base import EquationEdit, Texts, about_flux, about_states, sides
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen

Side = tuple[tuple[str, float], ...]
# In a larger model, reactions among three states are tried only where they conserve its totals.
_EVERY_TRIPLE_UP_TO = 15
_RATIOS = ((1, 1), (1, 2), (2, 1), (1, 3), (1, 4))


@dataclass(frozen=True)
class Add(EquationEdit):
    reactants: Side
    products: Side
    modifier: str = ""

    kind = "add"

    @classmethod
    def of(cls, reactants: dict[str, float], products: dict[str, float], by: str = "") -> Self:
        first, second = (tuple(sorted(side.items())) for side in (reactants, products))
        return cls((second or first or (("", 0),))[0][0], first, second, by)

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        """Without those that the model has already."""
        present = network.mass_actions
        for edit in cls._every(network):
            if (frozenset(edit.net.items()), tuple(sorted(edit.factors))) not in present:
                yield edit

    @classmethod
    def _every(cls, network: Network) -> Iterator[Self]:
        states, is_small = network.states, len(network.states) <= _EVERY_TRIPLE_UP_TO
        for a in states:
            for by in ("", a, *network.stimuli, *(states if is_small else ())):
                yield cls.of({a: 1}, {}, by)
            yield from (cls.of({}, {a: 1}, by) for by in ("", *network.stimuli, *states))
        for a, b in permutations(states, 2):
            # Stoichiometry follows the conservation laws: a dimer gives two monomers.
            n, m = next((r for r in _RATIOS if network.conserves({a: -r[0], b: r[1]})), (1, 1))
            yield cls.of({a: n}, {b: m})
            yield cls.of({a: 1}, {b: 1})
            if is_small or network.conserves({a: -1, b: m}):
                catalysts = network.stimuli + states * is_small
                yield from (cls.of({a: 1}, {b: m}, c) for c in catalysts if c != a)
        for a, b in combinations(states, 2):
            for c in (c for c in states if c not in (a, b)):
                if is_small or network.conserves({a: -1, b: -1, c: 1}):
                    yield cls.of({a: 1, b: 1}, {c: 1})
                    yield cls.of({c: 1}, {a: 1, b: 1})

    @property
    def net(self) -> dict[str, float]:
        net = {state: -amount for state, amount in self.reactants}
        for state, amount in self.products:
            net[state] = net.get(state, 0) + amount
        return {state: amount for state, amount in net.items() if amount}

    @property
    def factors(self) -> list[str]:
        taken = [state for state, amount in self.reactants for _ in range(int(amount))]
        return [*taken, self.modifier] if self.modifier else taken

    @property
    def _sides(self) -> tuple[str, str]:
        return sides(dict(self.reactants))[1], sides(dict(self.products))[1]

    def sides(self, network: Network) -> tuple[str, str]:
        return self._sides

    @property
    def stem(self) -> str:
        return str(self).replace("->", "to")

    def __str__(self) -> str:
        scheme = " -> ".join(self._sides).strip()
        return f"{scheme} by {self.modifier}" if self.modifier else scheme

    def family(self, network: Network) -> str:
        if not (self.reactants and self.products):
            return "driven source or loss" if self.modifier else "source or loss"
        size = (
            "among three" if len({*self.net, *self.factors}) > 2 or self.modifier else "conversion"
        )
        return size if self.is_plausible(network) else f"{size}, against the totals"

    def is_plausible(self, network: Network) -> bool:
        if not (self.reactants and self.products):
            return True
        return network.conserves(self.net) and network.is_local(self.net)

    def ids(self, network: Network) -> set[str]:
        return {*self.net, *self.factors}

    def guesses(self, screen: Screen) -> list[Guess]:
        """It would move a whole pool in the course of an experiment."""
        pool = min(screen.size(state) / amount for state, amount in self.reactants or self.products)
        return [{"k": pool * screen.paces[-1] / math.prod(map(screen.size, self.factors))}]

    def screen(self, screen: Screen) -> Promise:
        return self.screen_strength(screen)

    def change(self, draft: Draft) -> None:
        volume = draft.volume((self.reactants + self.products)[0][0])
        rate = draft.parameter("k") * math.prod(draft[name] for name in self.factors) * volume
        draft.flux(f"added_{self.stem}", self.net, rate)

    def advise(self, network: Network, values: Texts) -> str:
        driver = f", driven by {self.modifier}" if self.modifier else ""
        return (
            f"Add the reaction {' -> '.join(self._sides).strip()}{driver}, with k = {values['k']}."
        )

    def claims(self, network: Network) -> list[str]:
        return about_flux(self.net) + about_states(self.net)
