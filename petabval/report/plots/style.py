"""The look that all figures share."""

import io
import textwrap
import threading
from collections.abc import Callable
from typing import Any

import matplotlib.ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from petabval.errors import printable

# Okabe and Ito's palette, which readers with any colour vision tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "osD^v<>P"
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 5),
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a name is text
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "petabval",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "pdf.fonttype": 42,
}
_STYLING = threading.Lock()  # matplotlib has one style for the whole process


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def styled(draw: Callable[[], Figure]) -> Figure:
    with _STYLING, matplotlib.rc_context(_STYLE):
        figure = draw()
    for ax in figure.axes:  # units come from the model. All other names go through `shorten`
        for label in (ax.xaxis.label, ax.yaxis.label):
            label.set_text(printable(label.get_text()))
    return figure


def render(figure: Figure, file_format: str) -> bytes:
    content = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
    with _STYLING, matplotlib.rc_context(_STYLE):
        figure.savefig(content, format=file_format, dpi=150, metadata=undated)
    return content.getvalue()


def shorten(text: str, width: int) -> str:
    """Keep both ends, since ids tend to differ at their last characters."""
    text = printable(text)  # XML has no place for control characters
    return text if len(text) <= width else f"{text[: width // 2 - 1]}…{text[-(width // 2) :]}"


def wrap(text: str, width: int) -> str:
    return "\n".join(textwrap.wrap(shorten(text, 2 * width - 6), width))


def single(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot()


def grid(count: int, columns: int = 4) -> tuple[Figure, list[Axes]]:
    """Small multiples with room for a legend. Margins are fixed, since fitting them is slow."""
    columns = max(1, min(columns, count))
    rows = -(-count // columns)
    zoom = 1.4 if columns < 3 else 1.0
    width, height = max(2.5 * zoom * columns, 4.5), 2.0 * zoom * rows + 0.5
    figure = Figure(figsize=(width, height))
    cells = figure.add_gridspec(
        rows, columns, left=0.75 / width, right=1 - 0.15 / width, bottom=0.5 / height,
        top=1 - 0.7 / height, wspace=0.45, hspace=0.65,
    )  # fmt: skip
    return figure, [figure.add_subplot(cells[i]) for i in range(count)]


def log_ticks(axis: Any) -> None:
    """Plain numbers, since the usual 10^n labels need the math parser that is switched off."""
    axis.set_major_formatter(lambda value, _: f"{value:g}")
    low, high = axis.get_view_interval()
    axis.set_minor_formatter(
        (lambda value, _: f"{value:.3g}") if high < 3 * low else (lambda *_: "")
    )
    if 3 * low <= high < 100 * low:
        axis.set_major_locator(matplotlib.ticker.LogLocator(subs=(1, 2, 5)))
