"""What the report says of a cross-validation."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from petabval.errors import listing
from petabval.report.page import Page, Plot, Section
from petabval.report.pages.adequacy import adequacy_section
from petabval.report.pages.series import series_plots
from petabval.report.plots.charts import dot_chart, fold_chart
from petabval.report.verdicts.fit import describe_bounds
from petabval.report.verdicts.validation import ranking_table, validation_verdict
from petabval.validation import Unit, Validation

_MODELS_DRAWN = 4
_ROWS_DRAWN = 60
_UNITS: dict[str, str] = {
    Unit.EXPERIMENT: "experiments",
    Unit.BLOCK: "blocks of experiment, observable and time",
    Unit.MEASUREMENT: "single measurements",
}


def validation_page(result: Validation, split_notes: Sequence[str]) -> Page:
    rules = result.rules
    names = result.ranking["model"].tolist()
    sections = [
        Section(
            "Ranking",
            [
                f"The score is the {_score(result)}; higher is better. A"
                f" model is worse if it loses more than {rules.margin:g} and a sign-flip test gives"
                f" p ≤ {rules.alpha}."
            ],
            ranking_table(result),
            _losses(result, names),
        ),
        Section("Held-out predictions", plots=_predictions(result, names[:_MODELS_DRAWN])),
        adequacy_section(result),
        _full_fits(result, names),
        Section("Folds", (), result.scores, [_layout(result)]),
        Section(
            "Estimates across folds",
            plots=[
                p
                for i, name in enumerate(names[:_MODELS_DRAWN])
                for p in _estimates(result, name, i)
            ],
        ),
    ]
    return Page(
        f"Cross-validation of {listing(names, 4)}",
        validation_verdict(result),
        [*split_notes, *_trust(result)],
        sections,
        _methods(result),
    )


def _score(result: Validation) -> str:
    if result.facts.is_plug_in:
        return "log-likelihood of the held-out data under the training fits"
    return "log density of the held-out data, with the uncertainty of the training fits"


def _trust(result: Validation) -> list[str]:
    scores, predictions, facts, sentences = result.scores, result.predictions, result.facts, []
    if facts.approximate:
        refits = (result.starts["kind"] == "refit").sum()
        sentences.append(
            "This is approximate: each fold is a step from the fit to all data, so it has seen its"
            f" held-out data. {refits} of {len(scores)} steps were large and were refitted. Confirm"
            " without --approximate."
        )
    elif (result.starts["kind"] == "nominal").any():
        sentences.append(
            "The nominal values are one start of each fold's search. If they are a fit to all the"
            " data, they can lead a fold to the best optimum of its training data. They cannot"
            " make it accept a worse one, or set what those data leave open."
        )
    if len(result.ranking) > 1 and facts.compared_over != Unit.EXPERIMENT:
        sentences.append(
            f"The models are compared over {_UNITS[facts.compared_over]}, so the verdict covers"
            " these experiments only."
        )
    if result.ranking["search_charge"].any():
        sentences.append(
            "The rivals come from a stepwise search that saw all the data. Their comparison charges"
            " each for the choices that led to it."
        )
    if open_fits := [f"{r.model} in {r.fold}" for r in scores.itertuples() if not r.converged]:
        sentences.append(f"These fits may not have reached their optimum: {listing(open_fits)}.")
    elif not facts.approximate:
        sentences.append("The search in every fold converged.")
    counts = {
        "held-out simulations failed, and score as the worst of the rivals and the baseline": (
            scores["failed_rows"].sum()
        ),
        "predictions rest on parameters that their training data leave undetermined": (
            predictions["undetermined"].sum()
        ),
        "predictions use parameters that only held-out data touch, calibrated at a charge": (
            (predictions["charge"] != 0).sum()
        ),
        "predictions are unscored, since calibration leaves nothing of them to test": (
            predictions["loglik"].isna().sum()
        ),
    }
    sentences += [f"{n} of {len(predictions)} {what}." for what, n in counts.items() if n]
    return sentences


def _losses(result: Validation, names: list[str]) -> list[Plot]:
    design, table = result.models[names[0]].design, result.predictions
    labels = design.rows["experiment"].to_numpy(object)[table["row"]]
    scores = table["loglik"] - table["charge"] if result.facts.is_plug_in else table["predictive"]
    totals = scores.groupby([labels, table["model"]], sort=False).sum().unstack()
    if len(names) < 2 or len(totals) < 2:
        return []
    rivals = names[1 : 1 + _MODELS_DRAWN]
    losses = totals[rivals].rsub(totals[names[0]], axis=0) / result.layout["repeat"].nunique()
    losses = losses.loc[losses.abs().max(axis=1).nlargest(_ROWS_DRAWN).index].sort_values(
        rivals[0], ascending=False
    )
    groups = {name: losses[[name]].to_numpy() for name in rivals}
    titles = [design.experiments[label].name for label in losses.index]
    label = f"score of {names[0]}, less that of {rivals[0] if len(rivals) == 1 else 'the rival'}"
    return [
        Plot(
            "differences",
            "Where the score is won and lost. Positive values favour the top model.",
            partial(dot_chart, titles, groups, label),
        )
    ]


def _predictions(result: Validation, names: list[str]) -> list[Plot]:
    first = result.predictions.drop_duplicates(["model", "row"])
    columns = ["simulation", "lower", "upper"]
    curves = {
        name: first[first["model"] == name].set_index("row").sort_index()[columns] for name in names
    }
    caption = (
        "Each point is predicted by a fit that did not see it. Bands hold 95 % of new measurements."
    )
    return series_plots(result.models[names[0]], "predictions", caption, curves)


def _full_fits(result: Validation, names: list[str]) -> Section:
    bounds = [s for name in names for s in describe_bounds(result.estimate(name).at_bound, name)]
    curves = {
        name: rows[["simulation"]].reset_index(drop=True)
        for name in names[:_MODELS_DRAWN]
        if len(rows := result.fit[result.fit["model"] == name])
    }
    caption = "Each model fitted to all the data. These are not predictions."
    plots = series_plots(result.models[names[0]], "full_fit", caption, curves) if curves else []
    return Section("Fit to all the data", bounds, result.summary, plots)


def _layout(result: Validation) -> Plot:
    folds, by = result.folds(), result.facts.by
    design = folds[0].problem.design
    labels = {
        "condition": design.rows["experiment"],
        "observable": design.rows["observable"],
        "time": design.rows["time"],
    }[by]
    codes, keys = pd.factorize(labels, sort=by == "time")
    named: dict[str, dict[str, Any]] = {
        "condition": design.experiments,
        "observable": design.observables,
    }
    titles = [named[by][key].name if by in named else f"{key:g}" for key in keys]
    held_out = np.array([np.isin(np.arange(len(keys)), codes[fold.test_rows]) for fold in folds])
    caption = f"Each {by} that a fold holds out is blue. The rest, in grey, train."
    return Plot(
        "folds", caption, partial(fold_chart, titles, [fold.name for fold in folds], held_out)
    )


def _estimates(result: Validation, name: str, number: int) -> list[Plot]:
    table = result.estimates[result.estimates["model"] == name]
    reference = result.full_fit(name)
    table = table.assign(
        ratio=table["estimate"] / table["parameterId"].map(reference).astype(float)
    )
    table = table[(table["ratio"] > 0) & np.isfinite(table["ratio"])]
    if table.empty:
        return []
    spread = np.log(table["ratio"]).abs().groupby(table["parameterId"]).max().nlargest(_ROWS_DRAWN)
    groups = {
        status: [part["ratio"][part["parameterId"] == key].to_numpy() for key in spread.index]
        for status, part in table.groupby("status", sort=False)
    }
    groups = {
        status: groups[status]
        for status in ("fitted", "undetermined", "calibrated")
        if status in groups
    }
    caption = (
        f"Estimates of {name}, one point for each fold, with the least stable parameters first."
    )
    draw = partial(
        dot_chart,
        list(spread.index),
        groups,
        "estimate in a fold / estimate from all data",
        logarithmic=True,
    )
    return [Plot(f"estimates_{number + 1}", caption, draw)]


def _methods(result: Validation) -> str:
    scores, facts, rules = result.scores, result.facts, result.rules
    sentences = [
        "Predictive performance was assessed by cross-validation (Hasdemir et al. 2015) in"
        f" {scores['fold'].nunique()} folds, split by {facts.by}."
    ]
    if facts.approximate:
        sentences.append(
            "Each fold was approximated by a Gauss-Newton step from the fit to all data, and"
            " refitted where that step was large."
        )
    else:
        sentences.append(
            "Each model was fitted to each training set, in up to"
            f" {scores['starts'].max()} local fits, without the held-out data."
        )
    sentences.append(f"Models were scored by the {_score(result)}.")
    if next(iter(result.models.values())).design.noise.is_censored:
        sentences.append("A censored measurement counted with the probability of its interval.")
    if not facts.is_plug_in:
        sentences.append(
            "Each experiment's density was a ratio of evidences by Laplace's method, with"
            " parameters specific to it integrated over their priors. Residuals of the fit to all"
            " data were checked for each observable, condition and point, at a family-wise level"
            f" of {rules.false_alarms} from a parametric bootstrap of the linearised model."
        )
    if len(result.ranking) > 1:
        sentences.append(
            f"A model was called worse than the top one if it lost more than {rules.margin:g} units"
            f" and a {'one' if facts.is_plug_in else 'two'}-sided sign-flip test over"
            f" {_UNITS[facts.compared_over]} was significant at {rules.alpha} after Holm's"
            " correction."
        )
    return " ".join(sentences)
