"""A reaction network with a value on each state."""

from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from petabval.report.plots.style import single, wrap


def network_chart(
    labels: Mapping[str, str],
    values: Mapping[str, float],
    edges: Sequence[tuple[str, str, bool]],
    legend: str,
) -> Figure:
    """An edge is a source, a target, and whether matter flows along it. NaN is drawn hollow."""
    graph = nx.Graph(edge[:2] for edge in edges)
    graph.add_nodes_from(labels)
    distances = dict(nx.shortest_path_length(graph))
    far = max(max(row.values()) for row in distances.values()) + 1
    apart = {
        a: {b: distances[a].get(b, far) for b in graph} for a in graph
    }  # separate parts stay in view
    places = nx.kamada_kawai_layout(graph, dist=apart)
    side = float(np.clip(1.5 * np.sqrt(len(labels)), 3, 9))
    figure, ax = single(side + 2.5, side)
    for source, target, flows in edges:
        style: dict[str, Any] = {
            "linestyle": "-" if flows else ":",
            "color": "#555555" if flows else "#999999",
        }
        ax.add_patch(
            FancyArrowPatch(
                places[source],
                places[target],
                arrowstyle="-|>",
                mutation_scale=9,
                shrinkA=9,
                shrinkB=9,
                connectionstyle="arc3,rad=0.12",
                linewidth=0.8,
                **style,
            )
        )
    shades = ScalarMappable(cmap=colormaps["Oranges"])
    shades.set_clim(0, 1)
    for name, label in labels.items():
        value = values.get(name, np.nan)
        fill = "white" if np.isnan(value) else shades.to_rgba(np.array(value))
        ax.scatter(
            places[name][0],
            places[name][1],
            s=230,
            color=fill,
            edgecolors="black",
            linestyles="--" if np.isnan(value) else "-",
            zorder=3,
        )
        text = wrap(label, 22) + ("" if np.isnan(value) else f"\n{value:.2f}")
        backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
        ax.annotate(
            text,
            places[name],
            (0, -11),
            textcoords="offset points",
            ha="center",
            va="top",
            fontsize=7,
            bbox=backing,
            zorder=4,
        )
    ax.margins(0.2)
    ax.set_axis_off()
    figure.colorbar(shades, ax=ax, shrink=0.6, label=legend)
    return figure
