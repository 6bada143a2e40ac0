"""Fit models to the same rows, each by a global search of its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from petabval.fitting.fit import Estimate, Fit, Values, require_success
from petabval.fitting.objective import Objective
from petabval.fitting.rules import FIT_RULES
from petabval.fitting.search import Effort, GlobalSearch
from petabval.runtime import Context, Plan, Shared, together

TYPICAL_TASKS = 24
ALL_DATA = "all"  # the name of the fit to all the data
GAUSS_NEWTON, LBFGSB = "Gauss-Newton", "L-BFGS-B"
_MAX_OFFERS = 3  # so that the work grows with the number of rivals, not its square
_USABLE = 0.85  # of a time budget, since work is only reckoned


def effort_for(context: Context, work: float, n_fits: int = 1, *, patient: bool = False) -> Effort:
    """`work` is the usual limit of each fit. A time budget that allows more raises it.

    A `patient` search then also tries for longer where its starts agree.
    """
    allowed = max(work, _USABLE * context.budget / n_fits)
    return Effort(context.starts, allowed, allowed / work if patient else 1.0)


def fold_effort(context: Context, n_fits: int, work: float = FIT_RULES.fold_work) -> Effort:
    return replace(
        effort_for(context, work, n_fits),
        patience=FIT_RULES.fold_patience,
        least=0,
        agreeing=FIT_RULES.fold_agreeing,
        margin=FIT_RULES.as_good,
    )


def fit_rivals(
    objectives: Sequence[Shared[Objective]],
    context: Context,
    name: str,
    effort: Effort,
    known: Sequence[Sequence[Values]] = (),
) -> Plan[list[Fit]]:
    """Each model also starts from its `known` values, and then from the others' best fits.

    Fits of different `name` draw different starts. Only the one to all the data sees the user's.
    """
    given = context.given if name == ALL_DATA else ()
    seed = context.seed_for(name)
    runs = [GlobalSearch(own, effort, seed, context.optimizer) for own in objectives]

    context.optimizers.update(_local_search(run.objective, context.optimizer) for run in runs)

    def search(run: GlobalSearch, own: Sequence[Values]) -> Plan[None]:
        yield from run.begin(given, own)
        yield from run.run()

    def borrow(run: GlobalSearch, offers: Sequence[Values]) -> Plan[None]:
        yield from run.borrow(offers[:_MAX_OFFERS])
        yield from run.run()

    yield from together(
        [search(*pair) for pair in zip(runs, known or [()] * len(runs), strict=True)]
    )
    ranked = sorted(runs, key=lambda run: run.best.value)
    best = {run: run.objective.free_values(run.best.x) for run in ranked}
    yield from together([borrow(run, [v for k, v in best.items() if k is not run]) for run in runs])
    fits = yield from together([run.finish() for run in runs])
    for fit in fits:
        context.failures.update(fit.failures)
    return fits


def _local_search(objective: Objective, optimizer: Any) -> str:
    if optimizer is not None:
        return type(optimizer).__name__
    return LBFGSB if objective.uses_adjoint else GAUSS_NEWTON


def fit_all_data(objective: Shared[Objective], context: Context, *, patient: bool = False) -> Fit:
    return _fit_alone(objective, context, effort_for(context, FIT_RULES.work, patient=patient))


def first_fit(objective: Shared[Objective], context: Context) -> Estimate:
    """The fit to all the data that a diagnosis starts from."""
    effort = replace(fold_effort(context, 1, FIT_RULES.first_work), least=FIT_RULES.least_starts)
    return Estimate.of(_fit_alone(objective, context, effort), objective.value.space)


def _fit_alone(objective: Shared[Objective], context: Context, effort: Effort) -> Fit:
    plan = fit_rivals([objective], context, ALL_DATA, effort)
    (fit,) = context.run("Fitting all data", plan, context.starts or TYPICAL_TASKS)
    require_success({objective.value.simulator.problem.name: [fit]})
    return fit
