"""The content of a report, and its rendering as one offline file."""

import base64
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
import pandas as pd

from petabval.errors import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_TABLE_ROWS = 40
_PRINTED_ROWS = 15
REFERENCES = {
    "Hasdemir et al. 2015": "Hasdemir D, Hoefsloot HCJ, Smilde AK. BMC Syst Biol 9:32.",
    "Engelhardt et al. 2016": "Engelhardt B, Fröhlich H, Kschischo M. Sci Rep 6:20772.",
    "Engelhardt et al. 2017": (
        "Engelhardt B, Kschischo M, Fröhlich H. J R Soc Interface 14:20170332."
    ),
    "Schmiester et al. 2021": "Schmiester L, et al. PEtab. PLoS Comput Biol 17:e1008646.",
    "Fröhlich et al. 2021": "Fröhlich F, et al. AMICI. Bioinformatics 37:3676-3677.",
    "Schälte et al. 2023": "Schälte Y, et al. pyPESTO. Bioinformatics 39:btad711.",
}


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    draw: Callable[[], "Figure"]

    def figure(self) -> "Figure":
        from petabval.report.plots.style import styled  # matplotlib is slow to import

        figure = styled(self.draw)
        figure.set_label(self.name)
        return figure

    def render(self, file_format: str) -> bytes:
        from petabval.report.plots.style import render

        return render(self.figure(), file_format)


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()
    table: pd.DataFrame | None = None
    plots: Sequence[Plot] = ()
    major: bool = False  # it opens a part of a longer report


@dataclass(frozen=True)
class Page:
    title: str
    verdict: Sequence[str]
    trust: Sequence[str]
    sections: Sequence[Section]
    methods: str
    footer: str = ""

    @property
    def plots(self) -> list[Plot]:
        return [plot for section in self.sections for plot in section.plots]

    def html(self, drawings: Mapping[str, bytes]) -> str:
        """`drawings` holds the SVG of each plot. As images, they can run no script."""
        images = {name: base64.b64encode(svg).decode() for name, svg in drawings.items()}
        cited = {key: entry for key, entry in REFERENCES.items() if key in self.methods}
        return _template("page.html").render(
            page=self, images=images, references=cited, footer=self.footer
        )


def summary_html(sentences: Sequence[str], table: pd.DataFrame) -> str:
    return _template("summary.html").render(sentences=sentences, table=table)


def summary_text(sentences: Sequence[str], table: pd.DataFrame) -> str:
    parts = [textwrap.fill(sentence, 100, break_on_hyphens=False) for sentence in sentences]
    if len(table):
        parts += ["", table.head(_PRINTED_ROWS).map(format_cell).to_string(index=False)]
    if len(table) > _PRINTED_ROWS:
        parts.append(f"... and {len(table) - _PRINTED_ROWS} more rows")
    return printable("\n".join(parts))


def format_cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return (
            "" if np.isnan(value) else f"{value:.1f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
        )
    return str(value)


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("petabval.report"), autoescape=True, trim_blocks=True
    )
    environment.filters["cell"] = format_cell
    environment.globals["max_rows"] = MAX_TABLE_ROWS
    return environment.get_template(name)
