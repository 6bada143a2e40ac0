"""What the report shows of the checks of adequacy."""

from functools import partial

import numpy as np
import pandas as pd

from petabval.report.page import Plot, Section
from petabval.report.pages.series import time_label
from petabval.report.plots.residuals import Scatter, misfit_map, residual_grid
from petabval.report.verdicts.adequacy import describe_adequacy
from petabval.validation import Validation

_LISTED = 6  # checks of each model
_DRAWN = 8  # observables
_MAPPED = 40  # observables, and conditions


def adequacy_section(result: Validation) -> Section:
    names = result.ranking["model"].tolist()
    sentences = [describe_adequacy(result, name) for name in names]
    sentences.append(f"The table has each model's {_LISTED} worst checks; adequacy.tsv has all.")
    table = result.adequacy.groupby("model", sort=False).head(_LISTED).drop(columns="finding")
    table = table.rename(
        columns={"observableId": "observable", "simulationConditionId": "condition"}
    )
    return Section("Adequacy", sentences, table, _plots(result, result.leading))


def _plots(result: Validation, name: str) -> list[Plot]:
    rows = _residuals(result, name)
    if rows.empty:
        return []
    problem = result.models[name]
    design = problem.design
    order = _worst_first(rows, "observable")
    scatters = [
        Scatter(
            design.observables[key].name,
            own["time"].to_numpy(),
            own["simulation"].to_numpy(),
            own["residual"].to_numpy(),
            own["is_worst"].to_numpy(),
            design.observables[key].transformation != "lin",
        )
        for key in order[:_DRAWN]
        for own in [rows[rows["observable"] == key]]
    ]
    caption = (
        f"Residuals of {name} fitted to all the data, against time and against the fitted value."
        " Under a true model they show no pattern, and 95 % lie in the grey band."
    )
    if len(order) > _DRAWN:
        caption += f" These are the {_DRAWN} observables of {len(order)} with the largest."
    if is_marked := rows["is_worst"].any():
        caption += " Orange marks the place of the worst failed check."
    plots = [Plot("residuals", caption, partial(residual_grid, scatters, time_label(problem)))]
    shown = rows[
        rows["observable"].isin(order[:_MAPPED])
        & rows["experiment"].isin(_worst_first(rows, "experiment")[:_MAPPED])
    ]
    cells = shown.assign(square=shown["residual"] ** 2).pivot_table(
        ["square", "is_worst"], "observable", "experiment", sort=False
    )
    sizes = np.sqrt(cells["square"]).rename(
        index=lambda key: design.observables[key].name,
        columns=lambda key: design.experiments[key].name,
    )
    caption = f"The root mean square residual of {name} in each series, in sigmas. Noise gives 1."
    if len(shown) < len(rows):
        caption += f" At most the {_MAPPED} worst observables and conditions are shown."
    if is_marked:
        caption += " The worst failed check is framed."
    if sizes.size > 1:
        marked = cells["is_worst"].to_numpy(float) > 0
        plots.append(Plot("misfit", caption, partial(misfit_map, sizes, marked)))
    return plots


def _residuals(result: Validation, name: str) -> pd.DataFrame:
    design, fit = result.models[name].design, result.fit[result.fit["model"] == name]
    if fit["simulation"].isna().all():
        return fit[:0]
    y, sigma = fit["simulation"].to_numpy(), fit["sigma"].to_numpy()
    conditions = {label: own.condition for label, own in design.experiments.items()}
    rows = design.rows.assign(simulation=y, residual=design.noise.residuals(design.data, y, sigma))
    worst = result.adequacy[result.adequacy["model"] == name].iloc[0]
    place = [
        (rows["observable"], worst["observableId"]),
        (rows["experiment"].map(conditions), worst["simulationConditionId"]),
        (rows["time"], worst["time"]),
    ]
    named = [column == value for column, value in place if value != "" and pd.notna(value)]
    rows["is_worst"] = np.all(named, axis=0) if worst["failed"] and named else False
    # A steady state is drawn a little after the last time.
    last = rows["time"][np.isfinite(rows["time"])].max()
    return rows.assign(time=rows["time"].replace(np.inf, 1.1 * last if last > 0 else 1.0))


def _worst_first(rows: pd.DataFrame, column: str) -> pd.Index:
    groups = rows.assign(square=rows["residual"] ** 2).groupby(column, sort=False)
    keys = ["is_worst", "square"]
    return groups[keys].mean().sort_values(keys, ascending=False, kind="stable").index
