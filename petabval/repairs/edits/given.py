"""The user's own reactions, with their rate formulas and any new species."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import sympy as sp

from petabval.model import TIME, names_in, substitute
from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.base import EquationEdit, Texts, about_flux, about_states
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen

_BOUNDS = (1e-8, 1e8)
_GUESSES = 10


@dataclass(frozen=True)
class GivenReaction:
    change: tuple[tuple[str, float], ...]
    rate: sp.Expr
    replaces: str = ""  # the process whose rate this is


@dataclass(frozen=True)
class Given(EquationEdit):
    text: str
    reactions: tuple[GivenReaction, ...]
    species: tuple[tuple[str, str], ...]  # each new one, and the state whose compartment it has

    kind = "add"
    can_idle = True

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        return iter(())

    def __str__(self) -> str:
        return self.text

    @property
    def stem(self) -> str:
        return ""

    def ids(self, network: Network) -> set[str]:
        changed = {state for own in self.reactions for state, _ in own.change}
        return changed.union(*({own.replaces, *names_in(own.rate)} for own in self.reactions))

    def guesses(self, screen: Screen) -> list[Guess]:
        """Nothing says what its parameters mean, so they are drawn from the model's own scales."""
        known = {*screen.network.problem.system.ids, *dict(self.species), TIME.name}
        new = sorted(frozenset().union(*(names_in(own.rate) for own in self.reactions)) - known)
        size, rng = screen.size(self.target), np.random.default_rng(0)
        scales = [
            1.0,
            size,
            *(pace * size**power for pace in screen.paces for power in (0, 0, 1, -1)),
        ]
        draws = np.clip(rng.choice(scales, (_GUESSES, len(new))), *_BOUNDS).tolist()
        return [dict.fromkeys(new, 1.0), *(dict(zip(new, own, strict=True)) for own in draws)]

    def screen(self, screen: Screen) -> Promise:
        return Promise(0.0, self.guesses(screen))

    def change(self, draft: Draft) -> None:
        ids = {name: draft.state(name, like, None) for name, like in self.species}
        values = {name: draft[new] for name, new in ids.items()}
        values |= {name: draft.parameter(name, _BOUNDS) for name in draft.guess}
        for own in self.reactions:
            if own.replaces:
                draft.scale(draft.network.processes[own.replaces], 0)
        for own in self.reactions:
            change = {ids.get(state, state): amount for state, amount in own.change}
            name = f"{own.replaces}_new" if own.replaces else "added_" + "_".join(dict(own.change))
            draft.flux(name, change, substitute(own.rate, values))

    def advise(self, network: Network, values: Texts) -> str:
        estimates = "".join(f", {name} = {value}" for name, value in values.items())
        return f"Make your edit {self.text}{estimates}."

    def claims(self, network: Network) -> list[str]:
        change = {k: v for k, v in self.reactions[0].change if k in network.states}
        return about_flux(change) + about_states(change)
