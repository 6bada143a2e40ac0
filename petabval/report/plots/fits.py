"""The waterfall of a search, and profile likelihoods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from petabval.report.plots.style import COLOURS, grid, log_ticks, single, wrap


@dataclass(frozen=True)
class Profile:
    name: str
    values: np.ndarray
    rises: np.ndarray
    estimate: float
    lower: float
    upper: float
    status: str
    logarithmic: bool


def waterfall(values: np.ndarray, same: float) -> Figure:
    figure, ax = single(6, 2.8)
    gaps = np.sort(values[np.isfinite(values)]) - values.min()
    ranks = 1 + np.arange(len(gaps))
    ax.plot(ranks, gaps, color="#cccccc", linewidth=1)
    ax.scatter(ranks, gaps, 12, np.where(gaps <= same, COLOURS[0], COLOURS[-1]), zorder=2)
    ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(-0.2, max(2 * gaps.max(), 2))
    ax.yaxis.set_major_formatter(lambda value, _: f"{value:g}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("search, best first")
    ax.set_ylabel("objective above the best")
    return figure


def profile_grid(profiles: Sequence[Profile], threshold: float) -> Figure:
    figure, axes = grid(len(profiles))
    for ax, profile in zip(axes, profiles, strict=True):
        shade = COLOURS[0] if profile.status == "fitted" else COLOURS[1]
        ax.plot(*_between_points(profile), color=shade, linewidth=1.2)
        ax.plot(profile.values, profile.rises, ".", color=shade, markersize=4)
        ax.plot(profile.estimate, 0, "o", color="black", markersize=3)
        ax.axhline(threshold, color="#999999", linewidth=0.7, linestyle="--")
        if profile.lower < profile.upper:
            ax.axvspan(profile.lower, profile.upper, color=shade, alpha=0.1, linewidth=0)
        ax.set_ylim(-0.2, 1.4 * threshold)
        ax.set_title("" if profile.status == "fitted" else profile.status.replace("_", " "))
        ax.set_xlabel(wrap(profile.name, 32), labelpad=1)
        ax.set_ylabel("loss", labelpad=2)
        ax.locator_params(nbins=3)
        if profile.logarithmic and profile.values.max() > 10 * profile.values.min():
            ax.set_xscale("log")
            log_ticks(ax.xaxis)
            ax.xaxis.get_major_locator().set_params(numticks=4, subs=(1,))  # type: ignore[call-arg]
    return figure


def _between_points(profile: Profile) -> tuple[np.ndarray, np.ndarray]:
    """Straight in the root of the rise, as the ends of the interval are found."""
    places = np.log(profile.values) if profile.logarithmic else profile.values
    fine = np.union1d(places, np.linspace(places[0], places[-1], 60))
    roots = np.interp(fine, places, np.sqrt(np.maximum(profile.rises, 0)))
    return np.exp(fine) if profile.logarithmic else fine, roots**2
