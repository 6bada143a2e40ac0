"""Measurements and predictions as panels, under the model's own names."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from petabval.model import TIME
from petabval.problem import Problem
from petabval.report.page import Plot
from petabval.report.plots.panels import Curve, Panel, panel_grid

PANELS_PER_FIGURE = 24
MAX_PANELS = 72


def with_unit(label: str, unit: str | None) -> str:
    return f"{label} ({unit})" if unit else label


def time_label(problem: Problem) -> str:
    return with_unit("time", problem.system.units.get(TIME.name))


def paged(
    name: str, caption: str, panels: Sequence[Any], draw: Callable[..., Figure] = panel_grid
) -> list[Plot]:
    pages = [panels[i : i + PANELS_PER_FIGURE] for i in range(0, len(panels), PANELS_PER_FIGURE)]
    return [
        Plot(
            f"{name}_{n + 1}" if n else name,
            "Continued." if n else caption,
            partial(draw, page),
        )
        for n, page in enumerate(pages)
    ]


def series_plots(
    problem: Problem, name: str, caption: str, curves: Mapping[str, pd.DataFrame]
) -> list[Plot]:
    """Each table has a simulation, and perhaps lower and upper, indexed by measurement row.

    A time course has its own panel. The single points of an observable share one.
    """
    design, first = problem.design, next(iter(curves.values()))
    rows = design.rows.assign(reported=design.reported).iloc[first.index]
    times = rows["time"].where(np.isfinite(rows["time"]))
    is_course = (times.groupby(design.series[rows.index]).transform("nunique") > 1) & times.notna()
    groups = [
        part
        for _, part in rows.groupby(
            ["observable", rows["experiment"].where(is_course, "")], sort=False
        )
    ]
    if len(groups) > MAX_PANELS:
        nearest = first["simulation"].clip(rows["lower"], rows["upper"])
        misfit = (nearest - first["simulation"]).abs().fillna(np.inf)
        size = rows["reported"].abs().groupby(rows["observable"]).transform("max")
        order = np.argsort([-(misfit / size)[part.index].mean() for part in groups])
        caption += f" Of {len(groups)} panels, these are the {MAX_PANELS} with the largest errors."
        groups = [groups[i] for i in sorted(order[:MAX_PANELS])]
    return paged(
        name,
        caption,
        [_panel(problem, part, bool(is_course[part.index[0]]), curves) for part in groups],
    )


def _panel(
    problem: Problem, part: pd.DataFrame, is_course: bool, curves: Mapping[str, pd.DataFrame]
) -> Panel:
    design = problem.design
    observable = design.observables[part["observable"].iloc[0]]
    x, labels = (part["time"].to_numpy(), []) if is_course else pd.factorize(part["experiment"])
    drawn = []
    for label, table in curves.items():
        mean = table.loc[part.index].groupby(x).mean()
        band = [mean[k].to_numpy() for k in ("lower", "upper") if k in mean]
        drawn.append(Curve(label, mean.index.to_numpy(), mean["simulation"].to_numpy(), *band))
    return Panel(
        title=design.experiments[part["experiment"].iloc[0]].name if is_course else "",
        x_label=time_label(problem) if is_course else "condition",
        y_label=observable.name,
        curves=drawn,
        data=Curve("data", x, *(part[name].to_numpy() for name in ("reported", "lower", "upper"))),
        categories=[design.experiments[label].name for label in labels],
        logarithmic=observable.transformation != "lin",
    )
