"""What an edit does to a model, in steps that serve for writing it and for screening it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from petabval.model import symbol
from petabval.problem import Parameter, Problem
from petabval.repairs.network import Network, Process, ProcessEditor

Value = Any  # a formula, or its numbers along the fitted trajectory
Guess = dict[str, float]  # the values of an edit's parameters, by their short names
_DECADES = 3.5  # that a new parameter may lie from its guess


class Draft(ABC):
    """A model to which one edit is being made. Rates of fluxes are amounts per time."""

    def __init__(self, network: Network, guess: Guess) -> None:
        self.network, self.guess = network, guess

    @abstractmethod
    def __getitem__(self, name: str) -> Value:
        """A state, a constant or a rule."""

    @abstractmethod
    def volume(self, state: str) -> Value:
        """The amount that changes this state by one."""

    @abstractmethod
    def parameter(self, name: str, bounds: tuple[float, float] | None = None) -> Value:
        """A new estimated one. Without bounds it is positive, and may move by decades."""

    @abstractmethod
    def state(self, name: str, like: str, turnover: Value) -> str:
        """A new one. Add all its sources before you use it, and a loss at this rate after."""

    @abstractmethod
    def flux(self, name: str, change: Mapping[str, float], rate: Value) -> None: ...

    @abstractmethod
    def scale(self, process: Process, factor: Value) -> None: ...

    @abstractmethod
    def replace(self, process: Process, name: str, value: Value) -> None:
        """In its rate."""

    @abstractmethod
    def redirect(self, process: Process, into: str) -> None:
        """Let it make one of this new state in place of its products."""


class Writer(Draft):
    """Writes the edit as a modeller would, into a copy of the SBML and the tables."""

    def __init__(self, network: Network, guess: Guess, stem: str) -> None:
        """`stem` goes into the ids of the new parameters."""
        super().__init__(network, guess)
        self.problem, self._stem = network.problem, re.sub(r"\W+", "_", stem).strip("_")
        self.parameters: dict[str, Parameter] = {}
        self.reaction_id, self.rate = "", ""  # of the last process that was added or changed

    @cached_property
    def editor(self) -> ProcessEditor:
        return ProcessEditor(self.network)

    def __getitem__(self, name: str) -> sp.Expr:
        return symbol(name)

    def volume(self, state: str) -> sp.Expr:
        return 1 / self.editor.per_extent(state)

    def parameter(self, name: str, bounds: tuple[float, float] | None = None) -> sp.Expr:
        made = self.editor.add_parameter(self._id(name), self.guess[name])
        return symbol(self.estimate(name, made.name, bounds))

    def table_parameter(self, name: str, bounds: tuple[float, float] | None = None) -> str:
        """A new estimated one that the model itself does not hold."""
        new, taken = self._id(name), self.problem.ids | self.problem.system.ids
        while new in taken:
            new += "_"
        return self.estimate(name, new, bounds)

    def estimate(self, name: str, parameter: str, bounds: tuple[float, float] | None = None) -> str:
        value = self.guess[name]
        lower, upper = bounds or (
            float(f"1e{round(np.log10(value) + side * _DECADES)}") for side in (-1, 1)
        )
        scale = "log10" if lower > 0 and upper >= 10 * lower else "lin"
        self.parameters[name] = Parameter(parameter, value, True, lower, upper, scale)
        return parameter

    def _id(self, name: str) -> str:
        return f"{name}_{self._stem}" if self._stem else name

    def state(self, name: str, like: str, turnover: Value) -> str:
        return self.editor.add_state(name, like)

    def flux(self, name: str, change: Mapping[str, float], rate: sp.Expr) -> None:
        self._note(self.editor.add_flux(re.sub(r"\W+", "_", name).strip("_"), change, rate), rate)

    def scale(self, process: Process, factor: sp.Expr) -> None:
        self.editor.scale(process, sp.sympify(factor, strict=True))
        self._note(process.id, process.rate * (factor or 1))

    def replace(self, process: Process, name: str, value: sp.Expr) -> None:
        self.editor.replace(process, name, sp.sympify(value, strict=True))
        self._note(process.id, process.rate.xreplace({symbol(name): value}))

    def redirect(self, process: Process, into: str) -> None:
        self.editor.redirect(process, into)

    def _note(self, reaction_id: str, rate: sp.Expr) -> None:
        self.reaction_id = reaction_id
        self.rate = str(rate).replace("**", "^").replace("<time>", "time")

    def finish(self) -> Problem:
        """A parameter that has lost its use is dropped."""
        problem = self.problem
        if "editor" in vars(self):
            problem = replace(problem, sbml=self.editor.text())
        problem = problem.with_parameters(self.parameters.values())
        lost = self.network.problem.used_parameters - problem.used_parameters
        return problem.without_parameters(lost) if lost else problem
