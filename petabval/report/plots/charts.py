"""Summary charts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from petabval.report.plots.style import COLOURS, MARKERS, colour, log_ticks, shorten, single

Groups = Mapping[str, Sequence[np.ndarray]]  # series -> its values in each category


def _rows(names: Sequence[str], per_row: float = 0.17) -> tuple[Figure, Axes]:
    figure, ax = single(7.5, 1.1 + per_row * len(names))
    ax.set_yticks(range(len(names)), [shorten(name, 48) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    return figure, ax


def _legend(figure: Figure, handles: Mapping[str, Any]) -> None:
    if len(handles) > 1:
        names = [shorten(name, 40) for name in handles]
        figure.legend(
            list(handles.values()), names, loc="outside upper center", ncols=min(len(names), 4)
        )


def dot_chart(
    names: Sequence[str], groups: Groups, label: str, *, logarithmic: bool = False
) -> Figure:
    figure, ax = _rows(names)
    handles = {}
    for index, (series, values) in enumerate(groups.items()):
        offset = 0.6 * ((index + 0.5) / len(groups) - 0.5)
        y = np.repeat(np.arange(len(names)), [len(v) for v in values]) + offset
        marker = MARKERS[index % len(MARKERS)]
        (handles[series],) = ax.plot(
            np.concatenate(values), y, marker, color=colour(index), markersize=3.5, alpha=0.7
        )
    ax.set_xlabel(label)
    ax.grid(axis="y", color="#eeeeee")
    if logarithmic:
        ax.set_xscale("log")
        log_ticks(ax.xaxis)
    _legend(figure, handles)
    return figure


def bar_chart(
    names: Sequence[str], groups: Mapping[str, np.ndarray], label: str, *, upto: float | None = None
) -> Figure:
    figure, ax = _rows(names, 0.12 + 0.1 * len(groups))
    height, handles = 0.8 / len(groups), {}
    for index, (series, values) in enumerate(groups.items()):
        y = np.arange(len(names)) + (index + 0.5) * height - 0.4
        handles[series] = ax.barh(y, np.nan_to_num(values), height, color=colour(index))
        ax.bar_label(
            handles[series],
            [f"{v:.3g}" if np.isfinite(v) else "" for v in values],
            padding=2,
            fontsize=7,
        )
    ax.set_xlabel(label)
    ax.margins(x=0.08)
    if upto is not None:
        ax.set_xlim(0, 1.08 * upto)
    _legend(figure, handles)
    return figure


def box_chart(
    names: Sequence[str], groups: Groups, label: str, *, logarithmic: bool = False
) -> Figure:
    figure, ax = _rows(names, 0.12 + 0.14 * len(groups))
    height, handles = 0.8 / len(groups), {}
    for index, (series, values) in enumerate(groups.items()):
        boxes = ax.boxplot(
            [v[np.isfinite(v)] for v in values],
            positions=np.arange(len(names)) + (index + 0.5) * height - 0.4,
            widths=0.8 * height,
            orientation="horizontal",
            manage_ticks=False,
            patch_artist=True,
            boxprops={"facecolor": colour(index), "alpha": 0.6},
            medianprops={"color": "black"},
            flierprops={"marker": ".", "markersize": 2},
        )
        handles[series] = boxes["boxes"][0]
    ax.set_xlabel(label)
    if logarithmic:
        ax.set_xscale("log")
        log_ticks(ax.xaxis)
    _legend(figure, handles)
    return figure


def fold_chart(columns: Sequence[str], folds: Sequence[str], held_out: np.ndarray) -> Figure:
    """`held_out` is a mask of fold by column."""
    figure, ax = single(9, 1.9 + 0.2 * min(len(folds), 25))
    ax.pcolormesh(
        held_out, cmap=ListedColormap(["#dddddd", COLOURS[0]]), vmin=0, vmax=1, edgecolors="white",
        linewidth=0.5 * (len(columns) < 80), rasterized=held_out.size > 2000,
    )  # fmt: skip
    for axis, names, most in ((ax.xaxis, columns, 60), (ax.yaxis, folds, 25)):
        shown = np.arange(0, len(names), -(-len(names) // most))
        axis.set_ticks(shown + 0.5, [shorten(names[i], 26) for i in shown.tolist()])
    ax.tick_params(axis="x", labelrotation=90)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.invert_yaxis()
    return figure
