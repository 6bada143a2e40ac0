"""Could this design tell the models apart? Stratified folds beside hold-out schemes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from petabval.errors import require_at_least
from petabval.fitting import Objective, prepare
from petabval.fitting.descent import Goal
from petabval.fitting.information import Uncertainty
from petabval.fitting.multistart import local_fit
from petabval.parallel import Runner, Shared, seed_for
from petabval.problem import Problem, ProblemLike, load_rivals
from petabval.report import Page, Plot, Section
from petabval.results import Execution, checks_options, execute
from petabval.simulate import Simulator
from petabval.splits import HoldoutSplit, StratifiedSplit
from petabval.splits.result import align
from petabval.studies.common import (
    Study,
    relative_sigma,
    require_noise,
    require_nominal,
    true_values,
)
from petabval.studies.schemes import holdout_schemes
from petabval.validation.held_out import predict_rows, standardised_jacobians
from petabval.validation.measures import percentage_errors, separations

SRCV = "SRCV"
_GOAL = Goal(tolerance=0.05)
Rows = list[dict[str, Any]]


@dataclass(frozen=True, eq=False, repr=False)
class CvStudy(Study):
    subsets: pd.DataFrame  # each held-out series of each fit
    parameters: pd.DataFrame  # each estimate of the true model

    def verdict(self) -> list[str]:
        true, summary = next(iter(self.run["inputs"])), self.summary
        sentences = []
        for rival, part in summary.dropna(subset="wrong_decisions").groupby("model", sort=False):
            own = part[part["scheme"] == SRCV].iloc[0]
            others = part[part["scheme"] != SRCV]["wrong_decisions"]
            text = (
                f"Stratified folds preferred {rival} to the true model in"
                f" {own['wrong_decisions']:.0f} % of {own['realisations']} simulated data sets"
            )
            sentences.append(
                text
                + (
                    f"; hold-out schemes did so in {others.min():.0f} to {others.max():.0f} %."
                    if len(others)
                    else "."
                )
            )
        return sentences or [
            f"{true} was fitted to data simulated from itself, in {summary['scheme'].nunique()}"
            " schemes."
        ]

    def page(self) -> Page:
        from petabval.plots.charts import bar_chart, box_chart  # matplotlib is slow to import

        schemes, options = list(dict.fromkeys(self.summary["scheme"])), self.run["options"]
        plots = []
        for column, label, logarithmic in (
            ("bias", "normalised bias (%), median over parameters", True),
            ("sd", "normalised SD (%), median over parameters", True),
            ("pe", "percentage error of held-out series (%)", True),
            ("delta_ts", "separation from the true model (delta TS, in model time)", False),
        ):
            cases = self.cases.dropna(subset=column)
            groups = {
                m: [part[column][part["scheme"] == s].to_numpy() for s in schemes]
                for m, part in cases.groupby("model", sort=False)
            }
            if groups:
                caption = (
                    f"By training scheme: {label}. Boxes span the quartiles of the simulated data"
                    " sets."
                )
                plots.append(
                    Plot(
                        column,
                        caption,
                        partial(box_chart, schemes, groups, label, logarithmic=logarithmic),
                    )
                )
        rivals = self.summary.dropna(subset="wrong_decisions").groupby("model", sort=False)
        if wrong := {
            m: part.set_index("scheme")["wrong_decisions"].reindex(schemes).to_numpy()
            for m, part in rivals
        }:
            draw = partial(bar_chart, schemes, wrong, "wrong decisions (% of data sets)")
            plots.insert(
                0,
                Plot(
                    "wrong_decisions",
                    "How often a rival had a lower mean percentage error than the true model.",
                    draw,
                ),
            )
        trust = [
            "Each fit starts at the nominal values, so this shows what the design allows, not how"
            " hard the fit is."
        ]
        trust += [
            "A rival that contains the true model predicts as well, so it should be preferred about"
            " half the time."
        ]
        methods = (
            f"Following Hasdemir et al. 2015, {options['realisations']} data sets were simulated"
            f" from the true model with noise of {options['noise']:.1%} of each value. Every model"
            " was fitted locally to the training set of each hold-out scheme and of stratified"
            " random cross-validation (SRCV), and judged by its percentage error on the held-out"
            f" series. {self.software()}"
        )
        section = Section(
            "Schemes", ["A scheme is named for what it trains on."], self.summary, plots
        )
        return Page(
            "Could this design tell the models apart?",
            self.verdict(),
            trust + self.run["warnings"],
            [section],
            methods,
        )


@checks_options
def study_cv(
    true: ProblemLike,
    *rivals: ProblemLike,
    realisations: int = 100,
    noise: float = 0.1,
    holdouts: Sequence[str] | None = None,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> CvStudy:
    """Simulate from `true` at its nominal values, with noise as a share of each value.

    `holdouts` are queries for the hold-out schemes. By default these follow from the design.
    """
    require_at_least(1, realisations=realisations)
    require_noise(noise)
    problems = align(load_rivals([true, *rivals] if rivals else true))
    first = problems[0]
    require_nominal(first)
    everything = np.arange(len(first.design.rows))
    fixed = {
        f"not ({query})": HoldoutSplit(query).layout(first).folds[0].test_rows
        for query in holdouts or ()
    }
    if holdouts is None:
        fixed = {
            k: everything[v] for k, v in holdout_schemes(first.design, everything >= 0).items()
        }
    StratifiedSplit().layout(first)  # a design that cannot be split is refused before any compile

    def compute(runner: Runner, record: dict[str, Any]) -> CvStudy:
        truth = true_values(prepare([first], runner)[0].value)
        sigma = relative_sigma(first, noise, truth)
        known = [problem.with_known_noise(sigma) for problem in problems]
        prepare(known, runner)
        tasks = []
        for number in range(realisations):
            data = first.design.noise.sample(
                truth, sigma, np.random.default_rng(seed_for(seed, number))
            )
            simulators = [Shared(_simulator, problem, data) for problem in known]
            folds = StratifiedSplit(seed=seed_for(seed, number, "folds")).split(first)
            splits = [(name, "holdout", rows) for name, rows in fixed.items()] + [
                (SRCV, f.name, f.test_rows) for f in folds
            ]
            for scheme, fold, rows in splits:
                key = {"realisation": number, "scheme": scheme, "fold": fold}
                tasks.append(partial(_fit_and_test, simulators, rows, key, runner.deadline))
        results = list(filter(None, runner.map("Fitting simulated data", tasks)))
        subsets, parameters = (
            pd.DataFrame([row for result in results for row in result[i]]) for i in (0, 1)
        )
        parameters = parameters.reindex(
            columns=["realisation", "scheme", "fold", "parameterId", "estimate", "bias", "sd"]
        )
        cases = _cases(subsets, parameters, first.name)
        return CvStudy(
            record, {}, cases, _summary(cases, subsets, noise, first.name), subsets, parameters
        )

    options = {"realisations": realisations, "noise": noise, "holdouts": holdouts, "seed": seed}
    return execute(CvStudy, "study cv", problems, options, execution, compute)


def _simulator(problem: Problem, data: np.ndarray) -> Simulator:
    return Simulator(problem.with_data(data))


def _fit_and_test(
    simulators: Sequence[Shared[Simulator]], test: np.ndarray, key: dict[str, Any], deadline: float
) -> tuple[Rows, Rows] | None:
    if key["realisation"] and time.time() > deadline:
        return None
    subsets: Rows = []
    parameters: Rows = []
    true_y = None
    for shared in simulators:
        simulator = shared.value
        design, space = simulator.design, simulator.space
        train = Objective(simulator, np.setdiff1d(np.arange(len(design.rows)), test))
        point, _ = local_fit(
            train, np.where(np.isnan(space.nominal), train.prior.centre, space.nominal), _GOAL
        )
        held_out = predict_rows(train, test, [point.x], None)
        series, data, rows = design.series[test], design.reported[test], design.rows.iloc[test]
        # A failure is the worst error.
        errors = percentage_errors(design, test, held_out.y).fillna(np.inf)
        apart = (
            pd.Series()
            if true_y is None
            else separations(series, rows["time"].to_numpy(), data, true_y, held_out.y)
        )
        scores = (
            pd.Series(np.nan_to_num(held_out.loglik - held_out.charge, nan=-np.inf))
            .groupby(series)
            .sum()
        )
        for label, first in rows.groupby(series).first().loc[errors.index].iterrows():
            names = {
                "model": simulator.problem.name,
                "condition": first["experiment"],
                "observableId": first["observable"],
            }
            subsets.append(
                key
                | names
                | {
                    "pe": errors[label],
                    "delta_ts": apart.get(label, np.nan),
                    "loglik": scores[label],
                }
            )
        if true_y is None:
            true_y, parameters = held_out.y, [key | row for row in _accuracy(train, point.x)]
    return subsets, parameters


@np.errstate(all="ignore")
def _accuracy(train: Objective, x: np.ndarray) -> Rows:
    space, free = train.space, train.free
    estimate, truth = space.linear(x)[free], space.linear(space.nominal)[free]
    sd = Uncertainty.of(train, x, *standardised_jacobians(train, x)).sd * space.slope(x)[free]
    columns = {"parameterId": np.array(space.ids, dtype=object)[free], "estimate": estimate}
    columns |= {"bias": 100 * np.abs(estimate / truth - 1), "sd": 100 * np.abs(sd / estimate)}
    return list(pd.DataFrame(columns).to_dict("records"))


def _cases(subsets: pd.DataFrame, parameters: pd.DataFrame, true: str) -> pd.DataFrame:
    keys = ["realisation", "scheme"]
    measures = {"pe": ("pe", "mean"), "delta_ts": ("delta_ts", "mean"), "loglik": ("loglik", "sum")}
    cases = subsets.groupby([*keys, "model"], sort=False, as_index=False).agg(**measures)
    accuracy = parameters.groupby(keys, as_index=False)[["bias", "sd"]].median().assign(model=true)
    cases = cases.merge(accuracy, how="left", on=[*keys, "model"]).astype(
        {"bias": float, "sd": float}
    )
    of_true = cases.groupby(keys)[["pe", "loglik"]].transform("first")
    is_rival = cases["model"] != true
    wrong = {
        "wrong": cases["pe"] < of_true["pe"],
        "wrong_by_loglik": cases["loglik"] > of_true["loglik"],
    }
    return cases.assign(**{name: (1.0 * values).where(is_rival) for name, values in wrong.items()})


def _summary(cases: pd.DataFrame, subsets: pd.DataFrame, noise: float, true: str) -> pd.DataFrame:
    keys = ["scheme", "model"]
    groups = cases.groupby(keys, sort=False)
    summary = groups[["bias", "sd", "pe", "delta_ts"]].median()
    summary["wrong_decisions"] = 100 * groups["wrong"].mean()
    summary["wrong_by_loglik"] = 100 * groups["wrong_by_loglik"].mean()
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
