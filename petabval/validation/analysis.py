"""Cross-validate rival models: fit each fold, predict what it held out, compare."""

from collections.abc import Sequence

from petabval.fitting import prepare, require_success
from petabval.problem import Problem
from petabval.runtime import Context
from petabval.splits import Folds, Layout
from petabval.validation import tables
from petabval.validation.folds import approximate_folds, run_folds
from petabval.validation.outcome import Validation, ValidationFacts
from petabval.validation.ranking import rank
from petabval.validation.rules import VALIDATION_RULES
from petabval.validation.scoring import Scoring


def validate(
    problems: Sequence[Problem], layout: Layout, context: Context, *, approximate: bool = False
) -> Validation:
    simulators = prepare(problems, context)
    with context.share() as share:
        fit_folds = approximate_folds if approximate else run_folds
        outcomes = fit_folds(simulators, layout.folds, context)
    require_success(
        {p.name: [fold.fit for fold in o.folds] for p, o in zip(problems, outcomes, strict=True)}
    )
    scoring = Scoring(problems, layout.folds, outcomes)
    ranking = rank(scoring, cut_short=share.was_cut_short)
    return Validation(
        **vars(Folds.from_layout(problems, layout)),
        ranking=ranking.table,
        scores=tables.fold_scores(scoring),
        predictions=tables.predictions(scoring),
        separation=tables.separation(scoring),
        estimates=tables.estimates(scoring),
        adequacy=ranking.checks,
        starts=tables.starts(scoring),
        **tables.full_fit_tables(scoring),
        facts=ValidationFacts(layout.by, approximate, ranking.over_conditions),
        rules=VALIDATION_RULES,
        findings=ranking.findings,
    )
