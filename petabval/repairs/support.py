"""Which of the refitted edits are supported: those that also predict held-out data better."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from petabval.fitting import Fit, Start, prepare
from petabval.problem import Problem
from petabval.repairs.edits import Edit
from petabval.repairs.outside import FreeForm, is_outside
from petabval.repairs.rules import REPAIR_RULES
from petabval.repairs.search import Refit, Shortlist
from petabval.repairs.supermodel import Supermodel
from petabval.runtime import Context
from petabval.splits import Layout
from petabval.validation import Scoring, run_folds


@dataclass(frozen=True)
class Support:
    edits: list[Refit]  # best first
    gains: dict[Edit | None, float]  # in predictive log density, of all that were confirmed
    outside: FreeForm | None  # the input that explains much more than any edit


def weigh(
    supermodel: Supermodel,
    shortlist: Shortlist,
    free_form: FreeForm | None,
    layout: Layout,
    context: Context,
) -> Support:
    rules, original, passed = REPAIR_RULES, shortlist.original, shortlist.contenders()
    contenders = [
        refit
        for rank, refit in enumerate(passed[: rules.most_confirmed])
        if rank < rules.always_confirmed or refit.bic < passed[0].bic + rules.same_evidence
    ]
    leader = contenders[0] if contenders else original
    if free_form and is_outside(
        free_form, original, leader, partial(chi2, supermodel.problem, original)
    ):
        return Support([], {}, free_form)
    gains = _confirm(supermodel, original, contenders, layout, context) if contenders else {}
    supported = [refit for refit in contenders if gains[refit.edit] > 0]
    return Support(sorted(supported, key=lambda refit: refit.bic), gains, None)


def chi2(problem: Problem, original: Refit, y: np.ndarray) -> float:
    """Against the sigmas of the fit before any edit."""
    design = problem.design
    return float(np.sum(design.noise.residuals(design.data, y, original.sigma) ** 2))


def _confirm(
    supermodel: Supermodel,
    original: Refit,
    contenders: list[Refit],
    layout: Layout,
    context: Context,
) -> dict[Edit | None, float]:
    """Each edit's gain in predictive log density."""
    refits = [original, *contenders]
    problems = [
        supermodel.as_problem(f"model{i}", supermodel.unfitted(r.x, r.free), r.free)
        for i, r in enumerate(refits)
    ]
    full_fits = [
        Fit([Start("refit", r.x[r.free], r.x[r.free], -r.loglik, r.loglik, 0)], converged=False)
        for r in refits
    ]
    outcomes = run_folds(prepare(problems, context), layout.folds, context, full_fits)
    scoring = Scoring(problems, layout.folds, outcomes)
    first, *scores = scoring.scores.sum(axis=1) / scoring.n_repeats
    return {refit.edit: float(own - first) for refit, own in zip(contenders, scores, strict=True)}
