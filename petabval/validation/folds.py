"""Fit every model in every fold, and to all the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from petabval.fitting import (
    ALL_DATA,
    FIT_RULES,
    TYPICAL_TASKS,
    Effort,
    Fit,
    Objective,
    Values,
    effort_for,
    fit_rivals,
    fold_effort,
    objective_for,
    standardised_jacobians,
)
from petabval.runtime import Context, Plan, Shared
from petabval.simulate import Accuracy, Simulator
from petabval.splits import Fold
from petabval.validation.approximate import approximate_fold
from petabval.validation.held_out import HeldOut, predict_held_out, with_refits
from petabval.validation.rules import VALIDATION_RULES

_LEAST = 0.2  # seconds of work for a fold's refits, however quick its search


@dataclass(frozen=True)
class FoldOutcome:
    fit: Fit
    held_out: HeldOut
    converged: bool
    # No other search did better, which is enough where the fit leaves nothing but noise.
    is_unbeaten: bool


@dataclass(frozen=True)
class ModelOutcome:
    whole: Objective
    full_fit: Fit
    folds: list[FoldOutcome]


def run_folds(
    simulators: Sequence[Shared[Simulator]],
    folds: Sequence[Fold],
    context: Context,
    effort: Effort | None = None,
    full_fits: Sequence[Fit] | None = None,
) -> list[ModelOutcome]:
    """A fold sees its own training rows and nothing else: no other fold, and not the full fit.

    That is made afterwards, unless `full_fits` has it.
    """
    training = [
        [objective_for(simulator, fold.train_rows) for simulator in simulators] for fold in folds
    ]
    n_fits, wholes = len(simulators) * (len(folds) + 1), list(map(objective_for, simulators))
    effort = effort or fold_effort(context, n_fits)
    plans = [
        fit_and_predict(own, fold, context, effort)
        for own, fold in zip(training, folds, strict=True)
    ]
    expected = len(folds) * len(simulators) * (context.starts or TYPICAL_TASKS)
    by_fold = context.drive("Fitting the folds", plans, expected)
    if full_fits is None:
        known = [
            _most_promising(whole.value, [held[m].x for _, held in by_fold])
            for m, whole in enumerate(wholes)
        ]
        work = FIT_RULES.work if len(wholes) == 1 else FIT_RULES.fold_work
        effort = replace(effort_for(context, work, n_fits), least=0)
        plan = fit_rivals(wholes, context, ALL_DATA, effort, known)
        full_fits = context.run("Fitting all data", plan)
    outcomes = []
    for m, (whole, full_fit) in enumerate(zip(wholes, full_fits, strict=True)):
        own_folds = [
            _outcome(own[m].value, fits[m], held[m], full_fit)
            for own, (fits, held) in zip(training, by_fold, strict=True)
        ]
        outcomes.append(ModelOutcome(whole.value, full_fit, own_folds))
    return _scored(simulators, folds, outcomes, context)


def _scored(
    simulators: Sequence[Shared[Simulator]],
    folds: Sequence[Fold],
    outcomes: list[ModelOutcome],
    context: Context,
) -> list[ModelOutcome]:
    """Refit with each held-out experiment that needs it. No prediction changes by that."""
    tasks = {}
    for m, (simulator, outcome) in enumerate(zip(simulators, outcomes, strict=True)):
        whole = outcome.full_fit
        for k, (fold, own) in enumerate(zip(folds, outcome.folds, strict=True)):
            if own.held_out.strained:
                work = VALIDATION_RULES.refit_share * (own.fit.work + whole.work / len(folds))
                gradients = sum(start.gradients for start in own.fit.starts + whole.starts)
                each = (own.fit.work + whole.work) / max(gradients, 1)
                held = (objective_for(simulator, fold.train_rows), fold.test_rows, own.held_out)
                tasks[m, k] = partial(with_refits, *held, [whole.best.x], max(work, _LEAST), each)
    for (m, k), held_out in zip(tasks, context.map("Scoring", list(tasks.values())), strict=True):
        if held_out is not None:
            outcomes[m].folds[k] = replace(outcomes[m].folds[k], held_out=held_out)
    return outcomes


def _most_promising(whole: Objective, fits: Sequence[np.ndarray]) -> list[Values]:
    """The two of the first folds' fits that do best on all the data."""
    usable = [x for x in fits if not np.isnan(x).any()][: VALIDATION_RULES.alternatives]
    usable.sort(key=lambda x: whole.evaluate(x, Accuracy.SEARCH).value)
    return list(map(whole.free_values, usable[:2]))


def fit_and_predict(
    training: Sequence[Shared[Objective]], fold: Fold, context: Context, effort: Effort
) -> Plan[tuple[list[Fit], list[HeldOut]]]:
    fits = yield from fit_rivals(training, context, fold.name, effort)
    tasks = {
        m: partial(predict_held_out, training[m], fold.test_rows, _as_good(fit))
        for m, fit in enumerate(fits)
        if not fit.failed
    }
    predicted = dict(zip(tasks, (yield list(tasks.values())), strict=True))
    return fits, [
        predicted.get(m) or HeldOut.failed(own.value, len(fold.test_rows))
        for m, own in enumerate(training)
    ]


def _as_good(fit: Fit) -> list[np.ndarray]:
    """The best fit, and those furthest from it among the fits that training cannot tell from it."""
    best, *others = (start.x for start in fit.within(FIT_RULES.as_good))
    return [
        best,
        *sorted(others, key=lambda x: -np.linalg.norm(x - best))[: VALIDATION_RULES.alternatives],
    ]


def _outcome(train: Objective, fit: Fit, held_out: HeldOut, full_fit: Fit) -> FoldOutcome:
    """The full fit serves as a check on a fold, and never as its start."""
    rival = train.evaluate(full_fit.best.x, Accuracy.FINE).value
    stands = rival >= fit.best.value - FIT_RULES.as_good
    is_tried = fit.converged or fit.searches >= VALIDATION_RULES.min_searches
    return FoldOutcome(fit, held_out, stands and fit.converged, stands and is_tried)


def approximate_folds(
    simulators: Sequence[Shared[Simulator]],
    folds: Sequence[Fold],
    context: Context,
) -> list[ModelOutcome]:
    wholes = [objective_for(simulator) for simulator in simulators]
    plan = fit_rivals(wholes, context, ALL_DATA, effort_for(context, FIT_RULES.work, len(wholes)))
    full_fits = context.run(
        "Fitting all data", plan, len(wholes) * (context.starts or TYPICAL_TASKS)
    )
    outcomes = []
    for simulator, whole, full_fit in zip(simulators, wholes, full_fits, strict=True):
        x, results = full_fit.best.x, [None] * len(folds)
        if not full_fit.failed:
            common = (x, whole.value.free, standardised_jacobians(whole.value, x))
            tasks = [
                partial(
                    approximate_fold, objective_for(simulator, f.train_rows), f.test_rows, *common
                )
                for f in folds
            ]
            results = context.map("Stepping to each fold", tasks)
        own_folds = [
            FoldOutcome(
                *(result or (full_fit, HeldOut.failed(whole.value, len(fold.test_rows)))),
                full_fit.converged,
                full_fit.converged,
            )
            for result, fold in zip(results, folds, strict=True)
        ]
        outcomes.append(ModelOutcome(whole.value, full_fit, own_folds))
    return _scored(simulators, folds, outcomes, context)
