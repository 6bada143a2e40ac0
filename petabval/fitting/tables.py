"""A fit as tables: its summary, its estimates, its starts and its simulations."""

from typing import Any

import numpy as np
import pandas as pd

from petabval.fitting.fit import Fit, Start, on_bound
from petabval.fitting.objective import Objective

FITTED, UNDETERMINED, AT_BOUND = "fitted", "undetermined", "at_bound"


def summary_row(objective: Objective, fit: Fit) -> dict[str, Any]:
    """The objective is PEtab's: it has the priors, and not our weak pull."""
    loglik, size = fit.best.loglik, int(objective.free.sum())
    return {
        "loglik": loglik,
        "objective": -loglik - objective.prior.log_densities(fit.best.x)[objective.free].sum(),
        "converged": fit.converged,
        "starts": len(fit.starts),
        "aic": 2 * size - 2 * loglik,
        "bic": size * np.log(len(objective.rows)) - 2 * loglik,
        "searches": fit.searches,
        "searches_at_best": fit.searches_at_best,
    }


def estimates_table(objective: Objective, x: np.ndarray, undetermined: np.ndarray) -> pd.DataFrame:
    space = objective.space
    status = np.select([on_bound(space, x), undetermined], [AT_BOUND, UNDETERMINED], FITTED)
    return pd.DataFrame(
        {"parameterId": space.ids, "estimate": space.within_bounds(x), "status": status}
    ).astype({"parameterId": "str", "status": "str"})


def simulations_table(objective: Objective, x: np.ndarray) -> pd.DataFrame:
    point = objective.exact(x)
    simulated = pd.DataFrame(
        {"simulation": point.y, "sigma": point.sigma}, objective.rows, dtype=float
    )
    own = objective.simulator.problem.measurements()
    own = own.rename(columns={name: f"measurement_{name}" for name in ("model", *simulated)})
    return own.join(simulated)


def starts_table(fit: Fit) -> pd.DataFrame:
    """Vectors are on the parameters' own scales, in the order of the parameter table."""
    numbers = ("kind", "value", "loglik", "gradients")
    return pd.DataFrame(
        {key: getattr(start, key) for key in numbers}
        | {key: ";".join(map(str, getattr(start, key))) for key in ("x0", "x")}
        | {"search": start.search}
        for start in fit.starts
    )


def read_starts(table: pd.DataFrame) -> list[Start]:
    def vector(cell: str) -> np.ndarray:
        return np.array(cell.split(";") if cell else [], dtype=float)

    return [
        Start(r.kind, vector(r.x0), vector(r.x), r.value, r.loglik, r.gradients, search=r.search)
        for r in table.itertuples()
    ]
