"""Repair a model, one edit at a time."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Unpack

import pandas as pd

from petabval.errors import InputError, require_at_least
from petabval.fitting import Search
from petabval.parallel import Runner
from petabval.problem import Problem, ProblemLike, load_problem
from petabval.repairs.candidates import choose
from petabval.repairs.edits import Edit
from petabval.repairs.network import Network
from petabval.repairs.result import Repair
from petabval.repairs.step import repair_step
from petabval.results import Execution, checks_options, execute
from petabval.simulate import SimulationError
from petabval.splits import Layout, Splitter, StratifiedSplit, TimeSplit

MAX_STATES = 100


@dataclass(frozen=True)
class Wishes:
    candidates: Sequence[str] = ()
    forbid: Sequence[str] = ()
    only_candidates: bool = False
    max_edits: int = 1

    def __post_init__(self) -> None:
        require_at_least(1, max_edits=self.max_edits)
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

    def after(self, removed: str) -> "Wishes":
        """Without the entries that name a reaction which is gone."""
        candidates, forbid = (
            [text for text in texts if removed not in text.split()]
            for texts in (self.candidates, self.forbid)
        )
        return Wishes(candidates, forbid, self.only_candidates, self.max_edits)


@checks_options
def repair(
    problem: ProblemLike,
    splitter: Splitter | None = None,
    *,
    candidates: Sequence[str] = (),
    forbid: Sequence[str] = (),
    only_candidates: bool = False,
    max_edits: int = 1,
    starts: int | None = None,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> Repair:
    """Rank the edits that would mend a misfit, confirm them on held-out data, and apply the best.

    Edits read like "A + B -> C", "A -> B by M", "remove R" or "inhibit R by M". `forbid` also
    takes a kind of edit, or the id of a state or reaction.
    """
    require_at_least(1, starts=starts)
    loaded, wishes = load_problem(problem), Wishes(candidates, forbid, only_candidates, max_edits)
    wishes.edits(loaded)
    chosen = splitter or StratifiedSplit(seed=seed)
    layout = confirmation_layout(chosen, loaded)
    options = asdict(wishes) | {"splitter": chosen, "starts": starts, "seed": seed}

    def compute(runner: Runner, record: dict[str, Any]) -> Repair:
        return mend(loaded, wishes, layout, Search(starts), seed, runner, record)

    return execute(Repair, "repair", [loaded], options, execution, compute)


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
    wishes: Wishes,
    layout: Layout,
    search: Search,
    seed: int,
    runner: Runner,
    record: dict[str, Any],
) -> Repair:
    steps, current = [], problem
    for _ in range(wishes.max_edits):
        try:
            steps.append(
                step := repair_step(current, *wishes.edits(current), layout, search, seed, runner)
            )
        except SimulationError as error:
            raise InputError(
                f"{problem.name} is too unstable near its best fit to be repaired: {error}."
            ) from None
        if step.repaired is None:
            break
        current, best = step.repaired, step.table.iloc[0]
        wishes = wishes.after(best["reactionId"]) if best["edit"] == "remove" else wishes
        if runner.out_of_time or (wishes.only_candidates and not wishes.candidates):
            break
    table = pd.concat(
        [step.table.assign(step=number) for number, step in enumerate(steps, 1)], ignore_index=True
    )
    record["repair"] = {
        "steps": [step.facts for step in steps],
        "split": layout.notes,
        "by": layout.by,
    }
    measurements = problem.measurements()
    return Repair(
        run=record,
        problems={"original": problem} | ({} if current is problem else {"repaired": current}),
        repairs=table[table["supported"]].drop(columns="supported").reset_index(drop=True),
        candidates=table,
        fit=measurements.assign(simulation_before=steps[0].before, simulation=steps[-1].after),
    )
