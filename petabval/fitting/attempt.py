"""One start of a search, as a task."""

from typing import Any

import numpy as np
import pandas as pd

from petabval.fitting.descent import Goal
from petabval.fitting.fit import Start
from petabval.fitting.guesses import GUESSES
from petabval.fitting.local import local_fit
from petabval.fitting.objective import Objective, Point
from petabval.runtime import Shared, out_of_time
from petabval.simulate import work_done

_CERTAIN = ("given", "nominal", "centre")  # a run without time still needs some fit


def run_start(
    shared: Shared[Objective], kind: str, x: np.ndarray, seed: int, goal: Goal, optimizer: Any
) -> Start | None:
    """Fit from the guess of this kind that x leads to, or else from x itself."""
    if out_of_time() and kind not in _CERTAIN:
        return None
    objective, before = shared.value, work_done()
    x0 = GUESSES[kind](objective, x, np.random.default_rng(seed)) if kind in GUESSES else x
    point, gradients = local_fit(objective, x0, goal, optimizer)
    outcome = (point.x, point.value, point.loglik, gradients, point.failure)
    seconds = (work_done() - before) / 1e6
    return Start(kind, x0, *outcome, misfit=_misfit(objective, point), work=seconds)


@np.errstate(all="ignore")
def _misfit(objective: Objective, point: Point) -> float:
    """The share of the data's variation that the fit leaves, and that cannot be noise.

    Noise is as large as its sigmas say, and one residual tells nothing of the next.
    """
    if point.y is None or point.sigma is None:
        return 1.0
    noise, design, exact = objective.noise, objective.simulator.design, ~objective.noise.censored
    rows = objective.rows[exact]
    residuals = noise.residuals(objective.data, point.y, point.sigma)[exact]
    order = np.lexsort((design.rows["time"].to_numpy()[rows], design.series[rows]))
    are_neighbours = np.diff(design.series[rows][order]) == 0
    pattern = (residuals[order][1:] * residuals[order][:-1])[are_neighbours].sum()
    excess = (residuals**2).sum() - 2 * len(rows)
    values, weights = noise.transform(objective.data)[exact], point.sigma[exact] ** -2.0
    kinds = pd.factorize(design.rows["observable"].to_numpy(object)[rows])[0]
    means = np.bincount(kinds, weights * values) / np.bincount(kinds, weights)
    variation = weights @ (values - means[kinds]) ** 2 + 2 * len(rows)
    return float(np.clip(np.nan_to_num(max(pattern, excess) / variation), 0, 1))
