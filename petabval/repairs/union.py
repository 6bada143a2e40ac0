"""One model that holds many edits, each behind a gate of 0 or 1, so that they share a compile."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from petabval.model import symbol
from petabval.problem import Parameter, Problem
from petabval.repairs.draft import Guess, Writer
from petabval.repairs.edits import Edit
from petabval.repairs.network import Network, Process, ProcessEditor

Parameters = dict[str, Parameter]  # by their short names


class Union:
    def __init__(self, network: Network, guesses: Mapping[Edit, Guess]) -> None:
        changes = _Changes(ProcessEditor(network))
        self._edits: dict[Edit, tuple[str, Parameters]] = {}
        fixed = []
        for number, (edit, guess) in enumerate(guesses.items()):
            gated = _Gated(network, guess, f"edit{number}", changes)
            edit.apply(gated)
            self._edits[edit] = (gated.gate.name, gated.parameters)
            fixed.append(Parameter(gated.gate.name, 0.0, False, 0, 1, "lin"))
            fixed += [replace(own, estimate=False) for own in gated.parameters.values()]
        self.problem = replace(network.problem, sbml=changes.text(network)).with_parameters(fixed)

    def with_edits(self, *edits: Edit) -> Problem:
        """It simulates as the written problem does. Only one of them may have new states."""
        opened = []
        for gate, own in map(self._edits.__getitem__, edits):
            opened += [Parameter(gate, 1.0, False, 0, 1, "lin"), *own.values()]
        return self.problem.with_parameters(opened)

    def parameters(self, edit: Edit) -> Parameters:
        return self._edits[edit][1]


class _Changes:
    """Those of all the edits, summed, so that none is nested in another."""

    def __init__(self, editor: ProcessEditor) -> None:
        self.editor = editor
        self.states: list[str] = []  # which the edits share
        self.terms: dict[str, list[sp.Expr]] = defaultdict(list)
        self.factors: dict[str, list[sp.Expr]] = defaultdict(list)
        self.shifts: dict[str, dict[str, list[sp.Expr]]] = defaultdict(lambda: defaultdict(list))

    def text(self, network: Network) -> str:
        editor = self.editor
        for process, shifts in self.shifts.items():
            for name, own in shifts.items():
                editor.replace(network.processes[process], name, symbol(name) + sp.Add(*own))
        for process, own in self.factors.items():
            editor.scale(network.processes[process], 1 + sp.Add(*own))
        for state, own in self.terms.items():
            editor.add_to_derivative("edit_flux", state, sp.Add(*own))
        return editor.text()


class _Gated(Writer):
    def __init__(self, network: Network, guess: Guess, stem: str, changes: _Changes) -> None:
        super().__init__(network, guess, stem)
        self.editor, self._changes = changes.editor, changes
        self.gate = self.editor.add_parameter(f"gate_{stem}")
        self._likes: dict[str, str] = {}

    def volume(self, state: str) -> sp.Expr:
        return super().volume(self._likes.get(state, state))

    def state(self, name: str, like: str, turnover: sp.Expr) -> str:
        shared = self._changes.states
        if len(shared) == len(self._likes):
            shared.append(self.editor.add_rate_rule("edit_state"))
        self._likes[own := shared[len(self._likes)]] = self._likes.get(like, like)
        return own

    def flux(self, name: str, change: Mapping[str, float], rate: sp.Expr) -> None:
        for state, amount in change.items():
            self._changes.terms[state].append(self.gate * amount * rate / self.volume(state))

    def scale(self, process: Process, factor: sp.Expr) -> None:
        self._changes.factors[process.id].append(self.gate * (factor - 1))

    def replace(self, process: Process, name: str, value: sp.Expr) -> None:
        self._changes.shifts[process.id][name].append(self.gate * (value - symbol(name)))

    def redirect(self, process: Process, into: str) -> None:
        change = {state: -amount for state, amount in process.products.items()} | {into: 1.0}
        for state, amount in change.items():
            rate = process.rate * self.volume(state) if process.is_term else symbol(process.id)
            self.flux("", {state: amount}, rate)
