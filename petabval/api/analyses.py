"""The analyses of a user's own data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Unpack

from petabval.api.execution import Execution, Run, execute
from petabval.checking import Checked, diagnose
from petabval.errors import InputError
from petabval.findings import Finding
from petabval.fitting import Estimation, estimate
from petabval.hidden import Inputs, Knots, find_inputs, plan_inputs
from petabval.problem import ProblemLike, align, load_problem, load_rivals
from petabval.repairs import EditOptions, Repairs, confirmation_layout, mend
from petabval.report import with_reasons
from petabval.results import Check, CrossValidation, Fit, HiddenInputs, Repair, Split
from petabval.runtime import checks_options
from petabval.splits import Folds, LeaveOneConditionOut, Splitter, StratifiedSplit
from petabval.validation import ModelSpace, Validation, is_model_space, validate


@checks_options
def fit(
    problem: ProblemLike,
    *,
    start: Any = None,
    starts: int | None = None,
    profiles: bool = True,
    seed: int = 0,
    optimizer: Any = None,
    engine: Any = None,
    **execution: Unpack[Execution],
) -> Fit:
    """Find the best fit to all the data, with a 95 % profile interval for each estimate.

    It needs no nominal values. A `time_budget` also lets it search for longer than usual.

    Parameters
    ----------
    problem
        A path, a bundled name or a petab problem.
    start
        An earlier fit to begin from: a petabval or pyPESTO result, a parameter table, the path of
        one of these, or a mapping from ids to linear values.
    profiles
        Without them there are no intervals.
    starts, seed, optimizer, engine, **execution
        As for `cross_validate`.

    Returns
    -------
    Fit

    Examples
    --------
    >>> pv.fit("jakstat/cycling").estimates
    """
    loaded = load_problem(problem)
    named = optimizer and repr(optimizer)
    options = {"seed": seed, "starts": starts, "profiles": profiles, "optimizer": named}

    def compute(run: Run) -> Estimation:
        return estimate(loaded, run.context, profiles=profiles)

    return execute(
        Fit, [loaded], options, execution, compute, optimizer=optimizer, engine=engine, start=start
    )


@checks_options
def split(
    problem: ProblemLike,
    splitter: Splitter | None = None,
    *,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> Split:
    """Make the folds that `cross_validate` would use, without compiling anything.

    Parameters
    ----------
    problem
        A path, a bundled name or a petab problem, or a list of rivals.
    splitter
        By default `StratifiedSplit`.
    seed
        Of the default splitter.
    **execution
        `out` and `overwrite`, as for `cross_validate`.

    Returns
    -------
    A result with the table `layout`, and `folds()`.

    Examples
    --------
    >>> fold = pv.split("hog/full").folds()[0]
    """
    problems = align(load_rivals(problem))
    chosen = _splitter(splitter, StratifiedSplit(seed=seed))
    layout, options = chosen.layout(problems[0]), {"splitter": chosen, "seed": seed}
    return execute(
        Split,
        problems,
        options,
        execution,
        lambda _: Folds.from_layout(problems, layout),
        layout=layout,
    )


@checks_options
def cross_validate(
    problems: ProblemLike,
    splitter: Splitter | None = None,
    *,
    seed: int = 0,
    starts: int | None = None,
    approximate: bool = False,
    optimizer: Any = None,
    engine: Any = None,
    **execution: Unpack[Execution],
) -> CrossValidation:
    """Tell whether models predict experiments that they were not fitted to, and which does best.

    Parameters
    ----------
    problems
        A path, a bundled name or a petab problem; a list of rivals, or a mapping from their
        names; or a PEtab Select file.
    splitter
        What to hold out. By default `StratifiedSplit`.
    seed
        One seed gives one result, with any number of workers.
    starts
        The local fits of each search. By default, until independent searches agree.
    approximate
        Make each fold a step from one fit to all the data, and leave one condition out.
    optimizer, engine
        pyPESTO's, in place of our local search and our workers.
    **execution
        `out` (a directory to save and resume in), `overwrite`, `jobs`, `executor`, `scheduler`
        (a Dask address), `time_budget` (seconds) and `progress`.

    Returns
    -------
    CrossValidation

    Examples
    --------
    >>> result = pv.cross_validate(["jakstat/nominal", "jakstat/cycling"])
    >>> result.ranking[["model", "verdict", "adequacy"]]
    """
    space = ModelSpace.read(problems) if is_model_space(problems) else None
    rivals = [space.largest] if space else align(load_rivals(problems))
    default = LeaveOneConditionOut() if approximate else StratifiedSplit(seed=seed)
    chosen = _splitter(splitter, default)
    layout = chosen.layout(rivals[0])
    options = {"splitter": chosen, "seed": seed, "starts": starts, "approximate": approximate}
    options |= {"optimizer": optimizer and repr(optimizer), "model_space": space and space.digest}

    def compute(run: Run) -> Validation:
        with run.context.share(1 / 2):
            models, charges = space.rivals(run.context) if space else (rivals, {})
        found = validate(models, layout, run.context, approximate=approximate, charges=charges)
        return with_reasons(found)

    return execute(
        CrossValidation,
        rivals,
        options,
        execution,
        compute,
        layout=layout,
        optimizer=optimizer,
        engine=engine,
    )


@checks_options
def find_hidden_inputs(
    problem: ProblemLike,
    *,
    method: str = "bden",
    states: Sequence[str] | None = None,
    knots: Knots = None,
    start: Any = None,
    starts: int | None = None,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> HiddenInputs:
    """For each state, how likely it is that something the model lacks acts on it, and how.

    Parameters
    ----------
    problem
        A path, a bundled name or a petab problem.
    method
        "bden", or "den" for a quick penalised fit that has no probabilities.
    states
        The ids of those that may have an input. By default, all.
    knots
        Their number, or their times. By default up to 12, at the measured times.
    start
        As for `fit`.
    starts, seed, **execution
        As for `cross_validate`.

    Returns
    -------
    HiddenInputs

    Examples
    --------
    >>> pv.find_hidden_inputs("jakstat/nominal", method="den").states
    """
    if method not in ("bden", "den"):
        raise InputError(f"The method is {method!r}, but must be 'bden' or 'den'.")
    loaded = load_problem(problem)
    spline, chosen = plan_inputs(loaded, states, knots)
    options = {"method": method, "states": chosen, "knots": spline.knots.tolist()}

    def compute(run: Run) -> Inputs:
        return find_inputs(loaded, states, knots, method, run.context)

    return execute(
        HiddenInputs,
        [loaded],
        options | {"starts": starts, "seed": seed},
        execution,
        compute,
        start=start,
    )


@checks_options
def repair(
    problem: ProblemLike,
    splitter: Splitter | None = None,
    *,
    candidates: Sequence[str] = (),
    forbid: Sequence[str] = (),
    only_candidates: bool = False,
    max_edits: int = 3,
    start: Any = None,
    starts: int | None = None,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> Repair:
    """Weigh the mistakes that could explain a misfit, confirm the best, and mend a copy.

    Parameters
    ----------
    problem
        A path, a bundled name or a petab problem.
    splitter
        What to hold out to confirm an edit. By default `StratifiedSplit`.
    candidates
        Edits to refit in any case, such as "A + B -> C", "remove R", "pool A", or with new
        species and parameters "A -> New; k * A and New ->; d * New".
    forbid
        Edits, kinds of edit, or ids of what they would act on.
    only_candidates
        Try nothing else.
    max_edits
        Go on while edits are supported, up to this many.
    start
        As for `fit`.
    starts, seed, **execution
        As for `cross_validate`.

    Returns
    -------
    Repair

    Examples
    --------
    >>> mended = pv.repair("jakstat/nominal", forbid=["-> STAT5"]).problem
    """
    loaded, edits = (
        load_problem(problem),
        EditOptions(candidates, forbid, only_candidates, max_edits),
    )
    edits.checked(loaded)
    chosen = _splitter(splitter, StratifiedSplit(seed=seed))
    layout = confirmation_layout(chosen, loaded)
    options = asdict(edits) | {"splitter": chosen, "starts": starts, "seed": seed}

    def compute(run: Run) -> Repairs:
        return mend(loaded, edits, layout, run.context)

    return execute(Repair, [loaded], options, execution, compute, layout=layout, start=start)


@checks_options
def check(
    problems: ProblemLike,
    splitter: Splitter | None = None,
    *,
    states: Sequence[str] | None = None,
    knots: Knots = None,
    candidates: Sequence[str] = (),
    forbid: Sequence[str] = (),
    only_candidates: bool = False,
    max_edits: int = 3,
    start: Any = None,
    starts: int | None = None,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> Check:
    """Cross-validate the models, then repair the recommended one and seek its hidden inputs.

    With `out`, each of the three is saved as soon as it ends.

    Parameters
    ----------
    problems, splitter, starts, seed, **execution
        As for `cross_validate`.
    start
        As for `fit`. It never reaches a fold.
    states, knots
        As for `find_hidden_inputs`.
    candidates, forbid, only_candidates, max_edits
        As for `repair`.

    Returns
    -------
    Check

    Examples
    --------
    >>> print(pv.check("jakstat/nominal", out="check").verdict()[0])
    """
    rivals = align(load_rivals(problems))
    edits = EditOptions(candidates, forbid, only_candidates, max_edits)
    chosen = _splitter(splitter, StratifiedSplit(seed=seed))
    layout = chosen.layout(rivals[0])
    for rival in rivals:  # what the user asked for by name must be possible
        if states is not None or knots is not None:
            plan_inputs(rival, states, knots)
        if edits != EditOptions():
            edits.checked(rival)
    options = asdict(edits) | {"splitter": chosen, "states": states, "knots": knots}

    def compute(run: Run) -> Checked:
        with run.context.share(1 / 3):
            validation = with_reasons(validate(rivals, layout, run.context))
        cv, skipped = run.end_stage(CrossValidation, validation, layout), {}
        stages: dict[str, Any] = {"repair": None, "hidden": None}
        confirming = confirmation_layout(chosen, cv.models[cv.leading])
        for name, outcome in diagnose(cv, confirming, states, knots, edits, run.context):
            if isinstance(outcome, Finding):
                skipped[name] = outcome
            elif isinstance(outcome, Repairs):
                stages[name] = run.end_stage(Repair, outcome, confirming)
            else:
                stages[name] = run.end_stage(HiddenInputs, outcome)
        return Checked(cv=cv, skipped=skipped, **stages)

    options |= {"starts": starts, "seed": seed}
    return execute(Check, rivals, options, execution, compute, layout=layout, start=start)


def _splitter(given: Splitter | None, default: Splitter) -> Splitter:
    if given is not None and not isinstance(given, Splitter):
        raise InputError(
            f"The second argument is a splitter, not {type(given).__name__}. Give rivals as one"
            " list."
        )
    return given or default
