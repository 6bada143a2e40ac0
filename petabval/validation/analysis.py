"""Cross-validate rival models: fit each fold, predict what it held out, compare."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from petabval.fitting import (
    Objective,
    objective_for,
    prepare,
    require_success,
    standardised_jacobians,
    undetermined_by_curvature,
)
from petabval.problem import Problem
from petabval.runtime import Context, Shared
from petabval.splits import Folds, Layout
from petabval.validation import tables
from petabval.validation.folds import approximate_folds, run_folds
from petabval.validation.misfit import Check, find_misfit
from petabval.validation.outcome import Validation, ValidationFacts
from petabval.validation.ranking import rank
from petabval.validation.rules import VALIDATION_RULES
from petabval.validation.scoring import Scoring


def validate(
    problems: Sequence[Problem],
    layout: Layout,
    context: Context,
    *,
    approximate: bool = False,
    charges: Mapping[str, float] | None = None,
) -> Validation:
    simulators = prepare(problems, context)
    with context.share() as share:
        fit_folds = approximate_folds if approximate else run_folds
        outcomes = fit_folds(simulators, layout.folds, context)
    require_success(
        {p.name: [fold.fit for fold in o.folds] for p, o in zip(problems, outcomes, strict=True)}
    )
    tasks = [
        partial(_review, objective_for(simulator), outcome.full_fit.best.x)
        for simulator, outcome in zip(simulators, outcomes, strict=True)
    ]
    reviews = context.map("Checking the fits", tasks)
    checks, undetermined = zip(*(own or ([], False) for own in reviews), strict=True)
    scoring = Scoring(problems, layout.folds, outcomes)
    ranking = rank(scoring, checks, charges or {}, cut_short=share.was_cut_short)
    return Validation(
        **vars(Folds.from_layout(problems, layout)),
        ranking=ranking.table,
        scores=tables.fold_scores(scoring),
        predictions=tables.predictions(scoring),
        separation=tables.separation(scoring),
        estimates=tables.estimates(scoring),
        adequacy=ranking.checks,
        starts=tables.starts(scoring),
        **tables.full_fit_tables(scoring, undetermined),
        facts=ValidationFacts(layout.by, approximate, ranking.unit.value),
        rules=VALIDATION_RULES,
        findings=ranking.findings,
    )


def _review(shared: Shared[Objective], x: np.ndarray) -> tuple[list[Check], np.ndarray]:
    """The checks of a fit to all the data, and the parameters that it leaves undetermined."""
    whole = shared.value
    point, jacobians = whole.exact(x), standardised_jacobians(whole, x)
    checks = find_misfit(whole, point, jacobians) if point.value < np.inf else []
    return checks, undetermined_by_curvature(whole, x, jacobians)
