"""A PEtab problem with a spline input on each state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import sympy as sp

from petabval.errors import InputError, listing
from petabval.hidden.spline import Spline, ramp
from petabval.model import Editor
from petabval.problem import Parameter, Problem

KNOT_BOUND = 1000.0  # knot values are in units of the state's size per duration
MAX_KNOT_VALUES = 10_000
MAX_JACOBIAN_ENTRIES = 5_000_000


@dataclass(frozen=True, eq=False)
class Augmented:
    problem: Problem
    spline: Spline
    states: list[str]
    conditions: list[str]
    sizes: np.ndarray
    knot_ids: np.ndarray  # state, condition, knot

    @property
    def scales(self) -> np.ndarray:
        """An input is its scale times its spline, in the units of its state per time."""
        return self.sizes / self.spline.duration

    def without_inputs(self) -> Problem:
        """The original problem on the augmented model, which needs no compile of its own."""
        return self.problem.with_fixed(dict.fromkeys(self.knot_ids.ravel(), 0.0))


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
    n_conditions, n_rows = len(conditions_of(problem)), len(problem.design.rows)
    values = len(states) * n_conditions * len(spline.knots)
    limit = min(MAX_KNOT_VALUES, MAX_JACOBIAN_ENTRIES // n_rows)
    if values > limit or len(states) * len(problem.system.states) > 40_000:
        raise InputError(
            f"{problem.name} is too large for hidden inputs on {len(states)} of its"
            f" {len(problem.system.states)} states: with {n_conditions} conditions and"
            f" {len(spline.knots)} knots that makes {values:,} unknowns. The limits are {limit:,}"
            " unknowns, and 40,000 for inputs times states. Name fewer with --states, or use fewer"
            " --knots."
        )


def augment(
    problem: Problem,
    spline: Spline,
    states: Sequence[str],
    sizes: Mapping[str, float] | None = None,
) -> Augmented:
    """Each condition has its own knot values, and pre-equilibration has none.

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
    # An input that went on for ever would leave no steady state to measure.
    fade = (
        1 - ramp(spline.end, spline.end + spline.duration)
        if np.isinf(problem.design.rows["time"]).any()
        else 1
    )
    size_of = np.array([sizes[state] if sizes else 1.0 for state in states])
    conditions = conditions_of(problem)
    settings: dict[str, dict[str, str]] = {condition: {} for condition in conditions}
    knot_ids = np.empty((len(states), len(conditions), len(basis)), dtype=object)
    for s, state in enumerate(states):
        scale = editor.add_parameter(f"hidden_{state}_scale", size_of[s] / spline.duration)
        knots = [editor.add_parameter(f"hidden_{state}_knot{k}") for k in range(len(basis))]
        curve = sp.Add(*(knot * function for knot, function in zip(knots, basis, strict=True)))
        editor.add_to_derivative(
            f"hidden_{state}_flux", state, editor.add_rule(f"hidden_{state}", fade * scale * curve)
        )
        for c, condition in enumerate(conditions):
            knot_ids[s, c] = [editor.new_id(f"{knot.name}_{condition}") for knot in knots]
            settings[condition] |= dict(
                zip((knot.name for knot in knots), knot_ids[s, c], strict=True)
            )
    tables = problem.format.with_settings(problem.tables, settings)
    parameters = (
        Parameter(name, 0.0, True, -KNOT_BOUND, KNOT_BOUND, "lin") for name in knot_ids.ravel()
    )
    augmented = replace(problem, sbml=editor.text(), tables=tables).with_parameters(parameters)
    return Augmented(augmented, spline, list(states), conditions, size_of, knot_ids)
