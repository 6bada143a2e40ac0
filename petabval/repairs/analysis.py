"""Repair a model, one edit at a time."""

from petabval.errors import ModelError
from petabval.fitting import (
    Estimate,
    Values,
    first_fit,
    objective_for,
    prepare,
)
from petabval.problem import Problem
from petabval.repairs.candidates import Candidates, EditOptions
from petabval.repairs.network import Network
from petabval.repairs.outcome import Repairs
from petabval.repairs.step import Step, fitted, may_go_on, repair_step
from petabval.repairs.tables import Course, summarise
from petabval.repairs.trials import EditTrial, rewritten
from petabval.runtime import Context, out_of_time
from petabval.simulate import SimulationError
from petabval.splits import Layout, Splitter, StratifiedSplit, TimeSplit


def confirmation_layout(splitter: Splitter, problem: Problem) -> Layout:
    """Without conditions to hold out, time points take turns.

    A whole block of time often holds all that determines some rate, and then tests little.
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
) -> Repairs:
    """`estimate` is the problem's fit to all the data, if that is known."""
    options = options.checked(problem)
    with context.share(1 / 3) as fitting:
        estimate = estimate or first_fit(objective_for(prepare([problem], context)[0]), context)
    try:
        course = _steps(problem, options, estimate.values, layout, context)
    except SimulationError as error:
        raise ModelError(
            f"{problem.name} is too unstable near its best fit to be repaired: {error}."
        ) from None
    return summarise(course, estimate, layout.by, cut_short=fitting.was_cut_short)


def _steps(
    problem: Problem, options: EditOptions, values: Values, layout: Layout, context: Context
) -> Course:
    steps: list[Step] = []
    candidates, current = Candidates(problem, options), problem
    while True:
        steps.append(step := repair_step(candidates, values, layout, context))
        if (leader := step.leader) is None:
            course = Course(
                steps, [own.leader for own in steps if own.leader], current, step.original
            )
            break
        current, ids = leader.writer.finish(), leader.written_ids
        values = {ids.get(name, name): value for name, value in leader.best.values.items()}
        options = options.after(leader.edit, candidates.network, Network(current))
        candidates = Candidates(current, options)
        is_last = len(steps) == options.max_edits or out_of_time() or not candidates.has_any
        if is_last or not may_go_on(step, context):
            course = Course(steps, [own.leader for own in steps if own.leader], current, leader)
            break
    for earlier in course.made[:-1]:
        course = _without(earlier, course, context) or course
    return course


def _without(earlier: EditTrial, course: Course, context: Context) -> Course | None:
    """The same repair without one of its edits, if the later ones have made that needless."""
    kept = [trial for trial in course.made if trial is not earlier]
    if out_of_time() or (problem := rewritten(course.steps[0].candidates.problem, kept)) is None:
        return None
    try:
        trial = fitted(problem, course.steps[0].original.best.values | course.values, context)
    except SimulationError:
        return None
    needed = trial.best.bic - course.final.best.bic > earlier.price
    return None if needed else Course(course.steps, kept, problem, trial)
