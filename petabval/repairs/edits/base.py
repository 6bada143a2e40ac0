"""What every kind of edit provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from petabval.repairs.draft import Draft, Guess, Writer
from petabval.repairs.forcing import Forcing
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen

Texts = Mapping[str, str]  # each parameter's estimate, with its interval


@dataclass(frozen=True)
class Edit(ABC):
    """One explanation of a misfit. Its `str` is how a user names it."""

    target: str  # the id of what it acts on

    kind: ClassVar[str]
    is_dull: ClassVar[bool] = True  # it leaves the equations as they are
    can_idle: ClassVar[bool] = False  # it may leave parameters of the equations without a use
    # The other parameters can mimic its first effects, so that a screening may see nothing in it.
    is_subtle: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        """Every candidate of this kind, whatever the measured values."""

    @abstractmethod
    def screen(self, screen: Screen) -> Promise: ...

    @abstractmethod
    def apply(self, writer: Writer) -> None: ...

    @abstractmethod
    def advise(self, network: Network, values: Texts) -> str:
        """What to do, as a sentence."""

    def describe(self, network: Network, values: Texts) -> str:
        """What is wrong, in a modeller's words."""
        return str(self)

    @abstractmethod
    def claims(self, network: Network) -> list[str]:
        """What it would mean, from the most particular on. Tied edits are told by a shared one."""

    @property
    def stem(self) -> str:
        """For the ids of its parameters."""
        return self.target

    @property
    def site(self) -> object:
        """Of the edits with one site, only the best is reported."""
        return self

    @property
    def picks(self) -> int:
        """How many members of its family it combines."""
        return 1

    @property
    def choices(self) -> int:
        """The values that it takes from the data without adding a parameter."""
        return 0

    def limits(self, network: Network) -> set[str]:
        """The simpler edits that it becomes at extreme values."""
        return set()

    def sides(self, network: Network) -> tuple[str, str]:
        """The reactants and products of the reaction that it is about."""
        return "", ""

    def ids(self, network: Network) -> set[str]:
        """Those that it involves. A user who forbids one of them forbids it."""
        return {self.target}

    def family(self, network: Network) -> str:
        """The best of a large family gains much by chance, so its size counts against it."""
        return self.kind

    def is_plausible(self, network: Network) -> bool:
        return True

    def compensation(self, screen: Screen, guess: Guess) -> dict[str, float]:
        """Factors on the model's own parameters that make this guess a better start."""
        return {}

    @classmethod
    def joined(cls, ranked: Sequence[tuple[Self, Promise]]) -> Iterator[tuple[Self, Promise]]:
        """Further candidates, from the promising ones of this kind."""
        return iter(())

    def written(self, network: Network, guess: Guess) -> Writer:
        writer = Writer(network, guess, self.stem)
        self.apply(writer)
        return writer


@dataclass(frozen=True)
class EquationEdit(Edit):
    """It is written once, as steps on a draft. That both screens it and writes it."""

    is_dull = False

    @abstractmethod
    def change(self, draft: Draft) -> None: ...

    @abstractmethod
    def guesses(self, screen: Screen) -> list[Guess]:
        """Values that give it each of the shapes that it can have."""

    def apply(self, writer: Writer) -> None:
        self.change(writer)

    @np.errstate(all="ignore")
    def response(self, screen: Screen, guess: Guess) -> np.ndarray:
        forcing = Forcing(screen.network, guess, screen.responses)
        self.change(forcing)
        return screen.responses.response(forcing.inputs)

    def screen(self, screen: Screen) -> Promise:
        return screen.best_of((own, self.response(screen, own)) for own in self.guesses(screen))

    def screen_strength(self, screen: Screen) -> Promise:
        """For an edit whose effect on the derivatives is proportional to its one parameter."""
        (guess,) = self.guesses(screen)
        gain, multiple = screen.explain(self.response(screen, guess), 1e-3, 1e3)
        multiples = (multiple, min(30 * multiple, 1e3), 1.0)
        return Promise(gain, [{k: m * value for k, value in guess.items()} for m in multiples])


@dataclass(frozen=True)
class ProcessEdit(EquationEdit):
    """Its target is a reaction, or a term of the rate rules."""

    def ids(self, network: Network) -> set[str]:
        own = {value for value in vars(self).values() if isinstance(value, str)}
        return own | network.processes[self.target].change.keys()

    @np.errstate(all="ignore")
    def compensation(self, screen: Screen, guess: Guess) -> dict[str, float]:
        """The fit has already set the average rate, so its constant keeps that."""
        process, responses = screen.network.processes[self.target], screen.responses
        self.change(forcing := Forcing(screen.network, guess, responses))
        constant, rate = screen.network.rate_constant(process), forcing.rates.get(self.target)
        if constant is None or rate is None:
            return {}
        factor = np.divide(responses.total(responses.kept(process.rate)), responses.total(rate))
        return {constant: float(factor)} if 0 < factor < np.inf else {}

    def claims(self, network: Network) -> list[str]:
        change = network.processes[self.target].change
        return [f"the rate of {self.target} is wrong", *about_states(change)]

    def sides(self, network: Network) -> tuple[str, str]:
        return sides(network.processes[self.target].change)

    def named(self, network: Network) -> str:
        return f"{self.target} ({scheme(network.processes[self.target].change)})"


def sides(change: Mapping[str, float]) -> tuple[str, str]:
    reactants, products = (
        " + ".join(
            state if sign * amount == 1 else f"{sign * amount:g} {state}"
            for state, amount in change.items()
            if sign * amount > 0
        )
        for sign in (-1, 1)
    )
    return reactants, products


def scheme(change: Mapping[str, float]) -> str:
    return " -> ".join(sides(change)).strip()


def about_states(states: Mapping[str, float]) -> list[str]:
    return [f"the mistake is in what acts on {state}" for state in states]


def about_flux(change: Mapping[str, float]) -> list[str]:
    """The claims of an edit that adds this flux, or speeds one up."""
    used, made = ([k for k, amount in change.items() if sign * amount > 0] for sign in (-1, 1))
    return [
        *(f"something makes {product} from {source}" for product in made for source in used),
        *(f"something makes {product}" for product in made),
        *(f"something uses up {source}" for source in used),
    ]
