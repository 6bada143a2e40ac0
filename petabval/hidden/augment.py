"""A PEtab problem with a spline input on each state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
import sympy as sp

from petabval.errors import InputError, listing
from petabval.hidden.spline import Spline, ramp
from petabval.model import Editor
from petabval.problem import Parameter, Problem

MAX_KNOT_VALUES = 100_000
MAX_JACOBIAN_ENTRIES = 20_000_000
MAX_SENSITIVITIES = 40_000  # inputs times states
_KNOT_BOUND = 1000.0  # in an input's natural size


@dataclass(frozen=True, eq=False)
class Augmented:
    """Knot values are in units of their state's size per duration."""

    original: Problem
    # It has one set of knots, whose values a simulation can change from condition to condition.
    problem: Problem
    spline: Spline
    states: list[str]
    conditions: list[str]
    settings: dict[str, dict[str, str]]  # which switch the inputs on, by condition
    marker: str  # the parameter that each condition sets to its number, from 1
    knot_ids: np.ndarray  # state, knot
    sizes: np.ndarray
    # What an input may be in proportion to, by kind, state, condition and knot. The first is 1.
    envelopes: np.ndarray
    natural: np.ndarray  # the constant input that changes some state by its own size
    # Where steady states are measured, a parameter for each state is 1 if its input goes on.
    lasting: dict[str, float]

    @property
    def scales(self) -> np.ndarray:
        """An input is its scale times its spline, in the units of its state per time."""
        return self.sizes / self.spline.duration

    def written(self) -> Problem:
        """As PEtab, in which each condition's knots are parameters of their own."""
        editor, parameters = Editor(self.problem.sbml, self.original.ids), []
        settings = {condition: dict(own) for condition, own in self.settings.items()}
        for knots, bound in zip(self.knot_ids, (_KNOT_BOUND * self.natural).tolist(), strict=True):
            for condition, knot in product(self.conditions, knots):
                settings[condition][knot] = name = editor.new_id(f"{knot}_{condition}")
                parameters.append(Parameter(name, 0.0, True, -bound, bound, "lin"))
        parameters += [Parameter(k, v, False, 0, 1, "lin") for k, v in self.lasting.items()]
        tables = self.original.format.with_settings(self.original.tables, settings)
        written = replace(self.original, sbml=self.problem.sbml, tables=tables)
        return written.with_parameters(parameters)


def eligible_states(problem: Problem, wanted: Sequence[str] | None = None) -> list[str]:
    """Species that reactions may change, and the targets of rate rules."""
    system = problem.system
    states = [
        s
        for s in system.states
        if s in system.rate_rules or (s in system.species and system.species[s].reacts)
    ]
    if not states:
        raise InputError(
            f"{problem.name} has no state that reactions or rate rules change, so nothing can be"
            " added to it."
        )
    wanted = [wanted] if isinstance(wanted, str) else wanted
    if unfit := [name for name in wanted or () if name not in states]:
        raise InputError(
            f"{listing(unfit)} cannot take an input: it is not in the model, or is a constant, a"
            f" boundary species or set by a rule. Choose from {listing(states, 20)}."
        )
    return [name for name in states if not wanted or name in wanted]


def conditions_of(problem: Problem) -> list[str]:
    return list(dict.fromkeys(e.condition for e in problem.design.experiments.values()))


def require_tractable(problem: Problem, states: Sequence[str], spline: Spline) -> None:
    n_states, n_knots = len(problem.system.states), len(states) * len(spline.knots)
    limits = {
        "inputs times states": (len(states) * n_states, MAX_SENSITIVITIES),
        "knots in all conditions": (n_knots * len(conditions_of(problem)), MAX_KNOT_VALUES),
        "knots times measurements": (n_knots * len(problem.design.rows), MAX_JACOBIAN_ENTRIES),
    }
    for what, (count, limit) in limits.items():
        if count > limit:
            raise InputError(
                f"{problem.name} is too large for hidden inputs on {len(states)} of its {n_states}"
                f" states: that makes {count:,} {what}, and the limit is {limit:,}. Name fewer with"
                " --states, or use fewer --knots."
            )


def augment(
    problem: Problem,
    spline: Spline,
    states: Sequence[str],
    sizes: Mapping[str, float] | None = None,
) -> Augmented:
    """Pre-equilibration has no input.

    The sizes are values in the SBML, so they can change without another compile.
    """
    editor = Editor(problem.sbml, problem.ids)
    ramps = [
        editor.add_rule(f"hidden_ramp{i}", ramp(*ends))
        for i, ends in enumerate(pairwise(spline.knots))
    ]
    basis = [
        editor.add_rule(f"hidden_basis{i}", f) for i, f in enumerate(spline.symbolic_basis(ramps))
    ]
    gate, marker = editor.add_parameter("hidden_on"), editor.add_parameter("hidden_condition").name
    is_settled = np.isinf(problem.design.rows["time"]).any()
    size_of = np.array([sizes[state] if sizes else 1.0 for state in states])
    knot_ids, lasting = np.empty((len(states), len(basis)), dtype=object), {}
    for s, state in enumerate(states):
        scale = editor.add_parameter(f"hidden_{state}_scale", size_of[s] / spline.duration)
        knots = [editor.add_parameter(f"hidden_{state}_knot{k}") for k in range(len(basis))]
        curve = sp.Add(*(knot * function for knot, function in zip(knots, basis, strict=True)))
        if is_settled:  # an input that piles up must end, or there is no steady state to measure
            lasts = editor.add_parameter(f"hidden_{state}_lasts")
            curve *= 1 - (1 - lasts) * ramp(spline.end, spline.end + spline.duration)
            lasting[lasts.name] = 0.0
        rule = editor.add_rule(f"hidden_{state}", gate * scale * curve)
        editor.add_to_derivative(f"hidden_{state}_flux", state, rule)
        knot_ids[s] = [knot.name for knot in knots]
    conditions = conditions_of(problem)
    settings = {name: {gate.name: "1", marker: str(c)} for c, name in enumerate(conditions, 1)}
    tables = problem.format.with_settings(problem.tables, settings)
    parameters = (Parameter(k, 0.0, True, -1e9, 1e9, "lin") for k in [*knot_ids.flat, *lasting])
    return Augmented(
        original=problem,
        problem=replace(problem, sbml=editor.text(), tables=tables).with_parameters(parameters),
        spline=spline,
        states=list(states),
        conditions=conditions,
        settings=settings,
        marker=marker,
        knot_ids=knot_ids,
        sizes=size_of,
        envelopes=np.ones((1, len(states), len(conditions), len(basis))),
        natural=np.ones(len(states)),
        lasting=lasting,
    )
