"""Repair a model, one edit at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from petabval.errors import InputError, ModelError
from petabval.fitting import Estimate
from petabval.hidden import InputSearch
from petabval.problem import Problem
from petabval.repairs.candidates import choose
from petabval.repairs.edits import Edit
from petabval.repairs.network import Network
from petabval.repairs.outcome import Repairs, judge_repairs
from petabval.repairs.step import repair_step
from petabval.runtime import Context, out_of_time
from petabval.simulate import SimulationError
from petabval.splits import Layout, Splitter, StratifiedSplit, TimeSplit

MAX_STATES = 100


@dataclass(frozen=True)
class EditOptions:
    candidates: Sequence[str] = ()
    forbid: Sequence[str] = ()
    only_candidates: bool = False
    max_edits: int = 1

    def __post_init__(self) -> None:
        if isinstance(self.candidates, str) or isinstance(self.forbid, str):
            raise InputError("Give candidates and forbidden edits as lists of texts.")

    def edits(self, problem: Problem) -> tuple[dict[Edit, int], list[Edit]]:
        """Refuses, before any compile, what cannot be repaired."""
        if (size := len(problem.system.states)) > MAX_STATES:
            raise InputError(
                f"{problem.name} has {size} states, and the limit for repair is {MAX_STATES}."
                " Repair a submodel."
            )
        levels, given = choose(
            Network(problem), self.candidates, self.forbid, only_given=self.only_candidates
        )
        if not levels:
            raise InputError("No candidate edit is left to try. Give some, or forbid fewer.")
        return levels, given

    def after(self, removed: str) -> "EditOptions":
        """Without the entries that name a reaction which is gone."""
        candidates, forbid = (
            [text for text in texts if removed not in text.split()]
            for texts in (self.candidates, self.forbid)
        )
        return EditOptions(candidates, forbid, self.only_candidates, self.max_edits)


def confirmation_layout(splitter: Splitter, problem: Problem) -> Layout:
    """Without conditions to hold out, time points take turns.

    A whole block of time often holds all that determines some rate. Its score then says how
    the fit happened to extrapolate, and can refute the right edit by thousands.
    """
    layout = splitter.layout(problem)
    if isinstance(splitter, StratifiedSplit) and layout.by == "time":
        return TimeSplit(always_train=splitter.always_train, interleaved=True).layout(problem)
    return layout


def mend(
    problem: Problem,
    options: EditOptions,
    layout: Layout,
    context: Context,
    estimate: Estimate | None = None,
    inputs: InputSearch | str | None = None,
) -> Repairs:
    """`estimate` and `inputs` spare the first step work that is done, as in `repair_step`."""
    steps, current = [], problem
    for _ in range(options.max_edits):
        try:
            step = repair_step(current, *options.edits(current), layout, context, estimate, inputs)
        except SimulationError as error:
            raise ModelError(
                f"{problem.name} is too unstable near its best fit to be repaired: {error}."
            ) from None
        steps.append(step)
        if step.repaired is None:
            break
        current, best, estimate, inputs = step.repaired, step.table.iloc[0], None, None
        options = options.after(best["reactionId"]) if best["edit"] == "remove" else options
        if out_of_time() or (options.only_candidates and not options.candidates):
            break
    tables = [step.table.assign(step=number) for number, step in enumerate(steps, 1)]
    table, facts = pd.concat(tables, ignore_index=True), [step.facts for step in steps]
    measurements = problem.measurements()
    return Repairs(
        problems={"original": problem} | ({} if current is problem else {"repaired": current}),
        repairs=table[table["supported"]].drop(columns="supported").reset_index(drop=True),
        candidates=table,
        fit=measurements.assign(simulation_before=steps[0].before, simulation=steps[-1].after),
        by=layout.by,
        steps=facts,
        findings=judge_repairs(table, facts, len(measurements)),
    )
