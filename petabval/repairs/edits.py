"""One change to a network: how it is written, read and applied."""

import re
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp

from petabval.errors import InputError, listing
from petabval.model import symbol
from petabval.problem import Parameter, Problem
from petabval.repairs.network import Network, ProcessEditor

Side = tuple[tuple[str, float], ...]
MAX_ORDER = 3
_SYNTAX = (
    'Write an edit as "A + 2 B -> C", "A -> B by M", "remove R", "remove M from R", "activate R by'
    ' M" or "inhibit R by M".'
)


@dataclass(frozen=True)
class Edit:
    """`remove` takes out a process, or with a modifier only that state's influence on it."""

    kind: str  # add, remove, activate or inhibit
    process: str = ""
    reactants: Side = ()
    products: Side = ()
    modifier: str = ""

    def __str__(self) -> str:
        if self.kind == "add":
            return (
                f"{side_text(self.reactants)} -> {side_text(self.products)}".strip()
                + f" by {self.modifier}" * bool(self.modifier)
            )
        if self.kind == "remove":
            return (
                f"remove {self.modifier} from {self.process}"
                if self.modifier
                else f"remove {self.process}"
            )
        return f"{self.kind} {self.process} by {self.modifier}"

    @property
    def change(self) -> dict[str, float]:
        change = dict(self.products)
        for state, amount in self.reactants:
            change[state] = change.get(state, 0) - amount
        return {state: amount for state, amount in change.items() if amount}

    @property
    def factors(self) -> tuple[str, ...]:
        """The states that an added mass-action rate multiplies, or the state that modifies."""
        taken = [state for state, amount in self.reactants for _ in range(int(amount))]
        return tuple(sorted(taken + [self.modifier] * bool(self.modifier)))

    def has_constant(self, network: Network) -> bool:
        """An activator that is taken out leaves a constant level in its place."""
        return self.kind != "remove" or bool(
            self.modifier and network.needs(network.processes[self.process], self.modifier)
        )

    def volume(self, network: Network) -> str:
        """The compartment, if any, that turns a rate of concentrations into one of amounts."""
        species = network.problem.system.species.get((self.reactants + self.products)[0][0])
        return species.compartment if species and not species.is_amount else ""


def side_text(side: Side) -> str:
    return " + ".join(state if amount == 1 else f"{amount:g} {state}" for state, amount in side)


def parse_edit(text: str, network: Network) -> Edit:
    def known(name: str, among: list[str], what: str) -> str:
        if name not in among:
            raise InputError(
                f"In the edit {text!r}, {name} is none of the model's {what}: {listing(among, 20)}."
            )
        return name

    def side(part: str) -> Side:
        amounts: dict[str, float] = {}
        for term in part.split("+") if part.strip() else ():
            if not (match := re.fullmatch(r"\s*([1-9]\d?)?\s*\*?\s*([A-Za-z_]\w*)\s*", term)):
                raise InputError(f"The edit {text!r} cannot be read. {_SYNTAX}")
            state = known(match[2], network.states, "states")
            amounts[state] = amounts.get(state, 0) + int(match[1] or 1)
        return tuple(sorted(amounts.items()))

    match text.replace("->", " -> ").split():
        case ["remove", process]:
            return Edit("remove", known(process, list(network.processes), "reactions"))
        case ["remove", state, "from", process]:
            found = network.processes[known(process, list(network.processes), "reactions")]
            return Edit(
                "remove",
                process,
                modifier=known(state, network.modifiers(found), f"modifiers of {process}"),
            )
        case ["activate" | "inhibit" as kind, process, "by", state]:
            return Edit(
                kind,
                known(process, list(network.processes), "reactions"),
                modifier=known(state, network.states, "states"),
            )
        case words if words.count("->") == 1:
            modifier = known(words[-1], network.states, "states") if words[-2:-1] == ["by"] else ""
            reactants, products = (
                " ".join(words[: -2 if modifier else None]).removeprefix("add ").split("->")
            )
            edit = Edit("add", "", side(reactants), side(products), modifier)
            if edit.change and len(edit.factors) <= MAX_ORDER:
                return edit
            raise InputError(
                f"The edit {text!r} must change a state, and have at most {MAX_ORDER} factors in"
                " its rate."
            )
    raise InputError(f"The edit {text!r} cannot be read. {_SYNTAX}")


@dataclass(frozen=True)
class Applied:
    problem: Problem
    reaction_id: str
    rate: str


def apply_edit(network: Network, edit: Edit, constant: float = 1.0) -> Applied:
    """The edited problem. A new parameter is estimated, and one without a use is dropped."""
    editor, problem = ProcessEditor(network), network.problem
    process, added = network.processes.get(edit.process), []
    stem = re.sub(r"\W+", "_", str(edit).replace("->", "to")).strip("_")
    if edit.has_constant(network):
        k = editor.add_parameter(f"k_{stem}", constant)
        decade = round(np.log10(constant))
        added = [
            Parameter(
                k.name, constant, True, float(f"1e{decade - 3}"), float(f"1e{decade + 3}"), "log10"
            )
        ]
    else:
        k = sp.S.Zero
    if process is None:
        rate = k * sp.Mul(*map(symbol, filter(None, (*edit.factors, edit.volume(network)))))
        reaction_id = editor.add_flux(f"added_{stem}", edit.change, rate)
    elif edit.kind == "remove" and edit.modifier:
        editor.replace(process, edit.modifier, k)
        reaction_id, rate = process.id, process.rate.xreplace({symbol(edit.modifier): k})
    else:
        effect = 1 + k * symbol(edit.modifier)
        factor = {"remove": sp.S.Zero, "activate": effect, "inhibit": 1 / effect}[edit.kind]
        editor.scale(process, factor)
        reaction_id, rate = process.id, process.rate * (factor or 1)
    edited = replace(problem, sbml=editor.text()).with_parameters(added)
    table = edited.tables["parameter"]
    lost = (
        problem.model_parameters
        - edited.model_parameters
        - problem.design.referenced(np.arange(len(problem.design.rows)))
    )
    edited = edited.with_tables(parameter=table[~table["parameterId"].isin(lost)])
    return Applied(edited, reaction_id, str(rate).replace("**", "^").replace("<time>", "time"))
