"""An edit as an input: what it would add to each derivative, along the fitted trajectory."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from petabval.model import symbol
from petabval.repairs.draft import Draft, Guess
from petabval.repairs.network import Network, Process
from petabval.simulate import Responses


class Forcing(Draft):
    def __init__(self, network: Network, guess: Guess, responses: Responses) -> None:
        super().__init__(network, guess)
        self._responses = responses
        self._added: dict[str, np.ndarray | float] = defaultdict(float)
        self._new: dict[str, tuple[str, float]] = {}  # what each state is like, and its turnover
        self._courses: dict[str, np.ndarray] = {}
        self.rates: dict[str, np.ndarray] = {}  # of the processes that it changes

    @property
    def inputs(self) -> dict[str, np.ndarray]:
        nodes = np.zeros(len(self._responses.is_measured))
        return {k: nodes + added for k, added in self._added.items() if k not in self._new}

    def __getitem__(self, name: str) -> np.ndarray:
        if name in self._new and name not in self._courses:
            source = np.asarray(self._added[name])
            self._courses[name] = self._responses.accumulated(source, self._new[name][1])
        return self._courses[name] if name in self._new else self._responses[name]

    def volume(self, state: str) -> np.ndarray | float:
        species = self.network.problem.system.species.get(self._new.get(state, (state,))[0])
        return self._responses.kept(species.per_extent) ** -1 if species else 1.0

    def parameter(self, name: str, bounds: tuple[float, float] | None = None) -> float:
        return self.guess[name]

    def state(self, name: str, like: str, turnover: float) -> str:
        self._new[f"new {name}"] = (like, turnover)
        return f"new {name}"

    def flux(self, name: str, change: Mapping[str, float], rate: np.ndarray) -> None:
        for state, amount in change.items():
            self._added[state] = self._added[state] + amount * rate / self.volume(state)

    def scale(self, process: Process, factor: np.ndarray) -> None:
        self._set_rate(process, factor * self._rate(process))

    def replace(self, process: Process, name: str, value: np.ndarray) -> None:
        self._set_rate(process, self._responses.evaluate(process.rate, {name: value}))

    def _set_rate(self, process: Process, rate: np.ndarray) -> None:
        self.rates[process.id] = rate
        self._push(process, process.change, rate - self._rate(process))

    def redirect(self, process: Process, into: str) -> None:
        change = {state: -amount for state, amount in process.products.items()} | {into: 1.0}
        self._push(process, change, self._rate(process))

    def _rate(self, process: Process) -> np.ndarray:
        return self._responses.kept(process.rate if process.is_term else symbol(process.id))

    def _push(self, process: Process, change: Mapping[str, float], rate: np.ndarray) -> None:
        for state, amount in change.items():
            self.flux("", {state: amount}, rate * self.volume(state) if process.is_term else rate)
