"""Residuals against time and prediction, and their size over observables and conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from petabval.report.plots.style import COLOURS, grid, log_ticks, shorten, single, wrap

_DENSE = 300  # more points than this are drawn small, and as pixels


@dataclass(frozen=True)
class Scatter:
    name: str
    time: np.ndarray
    prediction: np.ndarray
    residual: np.ndarray
    is_marked: np.ndarray
    logarithmic: bool


def residual_grid(observables: Sequence[Scatter], time_label: str) -> Figure:
    figure, axes = grid(2 * len(observables), 4)
    for own, by_time, by_size in zip(observables, axes[::2], axes[1::2], strict=True):
        dense = len(own.time) > _DENSE
        reach = 1.1 * max(3.0, np.abs(own.residual).max())
        for ax, x, label in (
            (by_time, own.time, time_label),
            (by_size, own.prediction, "fitted value"),
        ):
            ax.axhspan(-1.96, 1.96, color="#eeeeee", linewidth=0)
            ax.axhline(0, color="#999999", linewidth=0.5)
            for rows, shade in ((~own.is_marked, COLOURS[0]), (own.is_marked, COLOURS[1])):
                size = 1 if dense else 4
                ax.plot(x[rows], own.residual[rows], ".", color=shade, ms=size, rasterized=dense)
            ax.set_title(wrap(own.name, 32), y=1.03)
            ax.set_xlabel(label, labelpad=1)
            ax.set_ylim(-reach, reach)
            ax.locator_params(nbins=4)
        by_time.set_ylabel("residual / sigma", labelpad=2)
        if own.logarithmic and (own.prediction > 0).all():
            by_size.set_xscale("log")
            log_ticks(by_size.xaxis)
    return figure


def misfit_map(sizes: pd.DataFrame, marked: np.ndarray) -> Figure:
    """`sizes` has a row for each observable and a column for each condition."""
    n_rows, n_columns = sizes.shape
    figure, ax = single(min(3.6 + 0.45 * n_columns, 10), min(1.7 + 0.25 * n_rows, 10))
    most = max(3.0, min(np.nanmax(sizes.to_numpy()), 10.0))
    mesh = ax.pcolormesh(
        sizes.to_numpy(), cmap="OrRd", vmin=0, vmax=most, edgecolors="white", linewidth=0.5
    )
    for row, column in np.argwhere(marked):
        ax.add_patch(Rectangle((column, row), 1, 1, fill=False, linewidth=1.5, clip_on=False))
    for axis, names in ((ax.xaxis, sizes.columns), (ax.yaxis, sizes.index)):
        axis.set_ticks(np.arange(len(names)) + 0.5, [shorten(name, 26) for name in names])
    ax.tick_params(axis="x", labelrotation=90)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.invert_yaxis()
    figure.colorbar(mesh, ax=ax, label="RMS residual", aspect=max(6, min(n_rows * 2, 30)))
    return figure
