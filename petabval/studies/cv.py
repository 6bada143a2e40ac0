"""Could this design tell the models apart? Stratified folds beside hold-out schemes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from petabval.fitting import (
    Goal,
    Jacobians,
    Objective,
    Uncertainty,
    local_fit,
    objective_for,
    prepare,
    standardised_jacobians,
)
from petabval.problem import Problem
from petabval.runtime import Context, Shared
from petabval.simulate import Simulator, work_done
from petabval.splits import HoldoutSplit, StratifiedSplit
from petabval.studies.common import Cases, relative_sigma, true_values
from petabval.studies.driver import run_cases
from petabval.studies.schemes import holdout_schemes
from petabval.validation import (
    Evidence,
    Standing,
    comparison_blocks,
    percentage_errors,
    predict_held_out,
    recommend,
    separations,
    with_refits,
)

SRCV = "SRCV"
_GOAL = Goal(tolerance=0.05)
Rows = list[dict[str, Any]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SchemeCases(Cases):
    subsets: pd.DataFrame  # each held-out series of each fit
    parameters: pd.DataFrame  # each estimate of the true model


@dataclass(frozen=True)
class FoldResult:
    key: dict[str, Any]  # realisation, scheme and fold
    subsets: Rows
    parameters: Rows
    rows: np.ndarray  # those that are scored
    scores: np.ndarray  # model, row


def holdout_rows(problem: Problem, queries: Sequence[str] | None) -> dict[str, np.ndarray]:
    """Those that each hold-out scheme tests on. A design that cannot be split is refused."""
    StratifiedSplit().layout(problem)
    if queries is not None:
        return {f"not ({q})": HoldoutSplit(q).layout(problem).folds[0].test_rows for q in queries}
    schemes = holdout_schemes(problem.design, np.ones(len(problem.design.rows), dtype=bool))
    return {name: np.flatnonzero(mask) for name, mask in schemes.items()}


def compare_schemes(
    problems: Sequence[Problem],
    fixed: dict[str, np.ndarray],
    realisations: int,
    noise: float,
    context: Context,
) -> SchemeCases:
    """The first problem is the truth. `fixed` are the rows of the hold-out schemes."""
    first, design = problems[0], problems[0].design
    truth = true_values(prepare([first], context)[0].value)
    sigma = relative_sigma(first, noise, truth)
    known = [problem.with_known_noise(sigma) for problem in problems]
    prepare(known, context)
    tasks = []
    for number in range(realisations):
        data = design.noise.sample(truth, sigma, np.random.default_rng(context.seed_for(number)))
        simulators = [Shared(_simulator, problem, data) for problem in known]
        folds = StratifiedSplit(seed=context.seed_for(number, "folds")).split(first)
        splits = [(name, "holdout", rows) for name, rows in fixed.items()]
        for scheme, fold, rows in splits + [(SRCV, f.name, f.test_rows) for f in folds]:
            key = {"realisation": number, "scheme": scheme, "fold": fold}
            tasks.append(partial(_fit_and_test, simulators, rows, key))
    results = run_cases("Fitting simulated data", tasks, context, len(tasks) // realisations)
    subsets = pd.DataFrame([row for result in results for row in result.subsets])
    parameters = pd.DataFrame(
        [row for result in results for row in result.parameters],
        columns=["realisation", "scheme", "fold", "parameterId", "estimate", "bias", "sd"],
    )
    cases = _cases(subsets, parameters, first.name)
    chosen = _recommendations(known, results)
    advised = [chosen[key] for key in zip(cases["realisation"], cases["scheme"], strict=True)]
    cases["recommended"] = 1.0 * (cases["model"] == advised)
    summary = _summary(cases, subsets, noise, first.name)
    return SchemeCases(cases=cases, summary=summary, subsets=subsets, parameters=parameters)


def _recommendations(
    problems: Sequence[Problem], results: Sequence[FoldResult]
) -> dict[tuple[int, str], str]:
    """For each realisation and scheme, the model that `cv` would recommend from its scores."""
    chosen, standings = {}, [Standing(len(problem.design.estimated)) for problem in problems]
    for key, group in groupby(results, lambda r: (r.key["realisation"], r.key["scheme"])):
        folds = list(group)
        rows, scores = np.hstack([f.rows for f in folds]), np.hstack([f.scores for f in folds])
        failed = np.isnan(scores)
        worst = np.where(failed, np.inf, scores).min(axis=0)
        scores = np.where(failed, np.nan_to_num(worst, posinf=0), scores)
        sound = np.zeros(len(rows), dtype=bool)
        evidence = [Evidence(s, s, sound, f) for s, f in zip(scores, failed, strict=True)]
        blocks, _ = comparison_blocks(problems[0].design, rows, len(problems), top_misfits=False)
        advised = recommend(evidence, blocks, standings)
        chosen[key] = "" if advised is None else problems[advised].name
    return chosen


def _simulator(problem: Problem, data: np.ndarray) -> Simulator:
    return Simulator(problem.with_data(data))


def _fit_and_test(
    simulators: Sequence[Shared[Simulator]], test: np.ndarray, key: dict[str, Any]
) -> FoldResult:
    subsets: Rows = []
    parameters: Rows = []
    true_y, every, scored = None, [], np.ones(len(test), dtype=bool)
    for shared in simulators:
        simulator = shared.value
        design, space = simulator.design, simulator.space
        training = objective_for(shared, np.setdiff1d(np.arange(len(design.rows)), test))
        train, began = training.value, work_done()
        start = np.where(np.isnan(space.nominal), train.prior.centre, space.nominal)
        point, gradients = local_fit(train, start, _GOAL)
        work, jacobians = (work_done() - began) / 1e6, standardised_jacobians(train, point.x)
        held_out = predict_held_out(training, test, [point.x], jacobians)
        held_out = with_refits(training, test, held_out, [start], work, work / max(gradients, 1))
        series, data, rows = design.series[test], design.reported[test], design.rows.iloc[test]
        # A failure is the worst error.
        errors = percentage_errors(design, test, held_out.y).fillna(np.inf)
        apart = (
            pd.Series()
            if true_y is None
            else separations(series, rows["time"].to_numpy(), data, true_y, held_out.y)
        )
        every.append(held_out.predictive)
        scored &= ~held_out.untestable
        scores = {"loglik": held_out.loglik - held_out.charge, "predictive": held_out.predictive}
        totals = pd.DataFrame(scores).fillna(-np.inf).groupby(series).sum()
        for label, first in rows.groupby(series).first().loc[errors.index].iterrows():
            names = {
                "model": simulator.problem.name,
                "condition": first["experiment"],
                "observableId": first["observable"],
            }
            subsets.append(
                key
                | names
                | {"pe": errors[label], "delta_ts": apart.get(label, np.nan)}
                | totals.loc[label].to_dict()
            )
        if true_y is None:
            true_y, parameters = (
                held_out.y,
                [key | row for row in _accuracy(train, point.x, jacobians)],
            )
    return FoldResult(key, subsets, parameters, test[scored], np.array(every)[:, scored])


@np.errstate(all="ignore")
def _accuracy(train: Objective, x: np.ndarray, jacobians: Jacobians) -> Rows:
    space, free = train.space, train.free
    estimate, truth = space.linear(x)[free], space.linear(space.nominal)[free]
    sd = Uncertainty.of(train, x, *jacobians).sd * space.slope(x)[free]
    columns = {"parameterId": np.array(space.ids, dtype=object)[free], "estimate": estimate}
    columns |= {"bias": 100 * np.abs(estimate / truth - 1), "sd": 100 * np.abs(sd / estimate)}
    return list(pd.DataFrame(columns).to_dict("records"))


def _cases(subsets: pd.DataFrame, parameters: pd.DataFrame, true: str) -> pd.DataFrame:
    keys = ["realisation", "scheme"]
    measures = {"pe": ("pe", "mean"), "delta_ts": ("delta_ts", "mean"), "loglik": ("loglik", "sum")}
    measures |= {"predictive": ("predictive", "sum")}
    cases = subsets.groupby([*keys, "model"], sort=False, as_index=False).agg(**measures)
    accuracy = parameters.groupby(keys, as_index=False)[["bias", "sd"]].median().assign(model=true)
    cases = cases.merge(accuracy, how="left", on=[*keys, "model"]).astype(
        {"bias": float, "sd": float}
    )
    of_true = cases.groupby(keys)[["pe", "loglik", "predictive"]].transform("first")
    is_rival = cases["model"] != true
    wrong = {
        "wrong": cases["pe"] < of_true["pe"],
        "wrong_by_loglik": cases["loglik"] > of_true["loglik"],
        "wrong_by_predictive": cases["predictive"] > of_true["predictive"],
    }
    return cases.assign(**{name: (1.0 * values).where(is_rival) for name, values in wrong.items()})


def _summary(cases: pd.DataFrame, subsets: pd.DataFrame, noise: float, true: str) -> pd.DataFrame:
    keys = ["scheme", "model"]
    groups = cases.groupby(keys, sort=False)
    summary = groups[["bias", "sd", "pe", "delta_ts"]].median()
    summary["wrong_decisions"] = 100 * groups["wrong"].mean()
    summary["wrong_by_loglik"] = 100 * groups["wrong_by_loglik"].mean()
    summary["wrong_by_predictive"] = 100 * groups["wrong_by_predictive"].mean()
    summary["recommended"] = 100 * groups["recommended"].mean()
    series = ["condition", "observableId"]
    wrong = subsets["pe"] < subsets.groupby(["realisation", "scheme", "fold", *series])[
        "pe"
    ].transform("first")
    by_series = (
        subsets.assign(wrong=100.0 * wrong)[subsets["model"] != true]
        .groupby(keys + series)["wrong"]
        .mean()
    )
    summary["wrong_in_worst_series"] = by_series.groupby(keys).max()
    summary["realisations"] = groups.size()
    summary.insert(0, "noise", noise)
    return summary.reset_index()
