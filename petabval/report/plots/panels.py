"""Small multiples of curves, with their bands and data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from petabval.report.plots.style import MARKERS, colour, grid, log_ticks, shorten, wrap

_DENSE = 150  # more points than this are drawn small, and as pixels


@dataclass(frozen=True)
class Curve:
    label: str
    x: np.ndarray
    y: np.ndarray
    lower: np.ndarray | None = None
    upper: np.ndarray | None = None


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    curves: Sequence[Curve]
    data: Curve | None = None  # a point whose lower and upper differ is censored
    categories: Sequence[str] = field(default=())  # names for x = 0, 1, ... in place of times
    logarithmic: bool = False
    zero_line: bool = False


def panel_grid(panels: Sequence[Panel], columns: int = 4) -> Figure:
    figure, axes = grid(len(panels), columns)
    labels = list(dict.fromkeys(curve.label for panel in panels for curve in panel.curves))
    handles: dict[str, Any] = {}
    for ax, panel in zip(axes, panels, strict=True):
        for curve in panel.curves:
            handles[curve.label] = _draw_curve(ax, curve, labels.index(curve.label), panel)
        if panel.data is not None:
            handles |= _draw_data(ax, panel.data)
        _finish(ax, panel)
    names = [shorten(label, 40) for label in handles]
    figure.legend(list(handles.values()), names, loc="upper center", ncols=min(len(names), 6))
    return figure


def _draw_data(ax: Axes, data: Curve) -> dict[str, Any]:
    """A triangle at a limit points to where the value lies, and a bar spans an interval."""
    lower = data.y if data.lower is None else data.lower
    upper = data.y if data.upper is None else data.upper
    dense, below, above = len(data.x) > _DENSE, np.isinf(lower), np.isinf(upper)
    style: dict[str, Any] = {"color": "black", "markersize": 1 if dense else 4, "rasterized": dense}
    marks = {
        data.label: (lower == upper, ".", "full"),
        "below limit": (below, "v", "none"),
        "above limit": (above, "^", "none"),
    }
    handles: dict[str, Any] = {
        label: ax.plot(data.x[rows], data.y[rows], marker, fillstyle=fill, **style)[0]
        for label, (rows, marker, fill) in marks.items()
        if rows.any()
    }
    if (rows := (lower < upper) & ~below & ~above).any():
        spans = (data.x[rows], lower[rows], upper[rows])
        handles["interval"] = ax.vlines(*spans, color="black", linewidth=1, rasterized=dense)
    return handles


def _draw_curve(ax: Axes, curve: Curve, index: int, panel: Panel) -> Any:
    shade = colour(index)
    if panel.categories or len(curve.x) == 1:
        x = curve.x + 0.15 * (index + 1) * bool(panel.categories)
        if curve.lower is not None and curve.upper is not None:
            ax.vlines(x, curve.lower, curve.upper, color=shade, alpha=0.35)
        return ax.plot(x, curve.y, MARKERS[index % len(MARKERS)], color=shade, markersize=2.5)[0]
    if curve.lower is not None and curve.upper is not None:
        ax.fill_between(curve.x, curve.lower, curve.upper, color=shade, alpha=0.17, linewidth=0)
    return ax.plot(
        curve.x, curve.y, color=shade, linewidth=1.2, linestyle=("-", "--", "-.", ":")[index % 4]
    )[0]


def _finish(ax: Axes, panel: Panel) -> None:
    ax.set_title(wrap(panel.title, 32), y=1.03)
    ax.set_xlabel(panel.x_label, labelpad=1)
    ax.set_ylabel(wrap(panel.y_label, 24), labelpad=2)
    ax.locator_params(nbins=4)
    if panel.zero_line:
        ax.axhline(0, color="#999999", linewidth=0.5, zorder=0)
    if panel.categories:
        shown = range(0, len(panel.categories), -(-len(panel.categories) // 4))
        ax.set_xticks(list(shown), [shorten(panel.categories[i], 9) for i in shown], fontsize=6)
    if panel.logarithmic:
        ax.set_yscale("log")
    if panel.data is not None:
        _keep_data_in_view(ax, panel.data.y, panel.logarithmic)
    if panel.logarithmic:
        log_ticks(ax.yaxis)


def _keep_data_in_view(ax: Axes, data: np.ndarray, logarithmic: bool) -> None:
    """An undetermined prediction has a band that would flatten everything else."""
    low, high = ax.get_ylim()
    room = 3 * np.abs(data).max()
    limits = (
        (data.min() / 30, data.max() * 30)
        if logarithmic
        else (data.min() - room, data.max() + room)
    )
    if room > 0:
        ax.set_ylim(max(low, limits[0]), min(high, limits[1]))
