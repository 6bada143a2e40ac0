"""What the studies share: simulated data, and the form of their results."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from petabval.errors import InputError, listing
from petabval.problem import Problem
from petabval.simulate import Predictor, SimulationError, Simulator

# A value of zero would have no noise at all, and pin the fit.
_FLOOR = 0.01


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cases:
    cases: pd.DataFrame
    summary: pd.DataFrame


def require_nominal(problem: Problem) -> None:
    if missing := [p.id for p in problem.design.estimated if np.isnan(p.nominal)]:
        raise InputError(
            f"{problem.name}: data are simulated at the nominal values, but {listing(missing)} has"
            " none."
        )


def true_values(simulator: Simulator) -> np.ndarray:
    try:
        y = Predictor(simulator, simulator.design.rows).predict(simulator.space.nominal).y
    except SimulationError as error:
        raise InputError(
            f"{simulator.problem.name} cannot be simulated at its nominal values: {error}."
        ) from None
    if not np.isfinite(simulator.design.noise.transform(y)).all():
        raise InputError(
            f"{simulator.problem.name} has observables that are undefined at its nominal values."
        )
    return y


def relative_sigma(problem: Problem, share: float, sizes: np.ndarray) -> np.ndarray:
    """Sigmas that are a share of each row's size. On a log scale, that is a constant."""
    design = problem.design
    largest = (
        pd.Series(np.abs(sizes)).groupby(design.rows["observable"]).transform("max").to_numpy()
    )
    linear = np.maximum(np.abs(sizes), _FLOOR * np.where(largest > 0, largest, 1))
    sd = share * np.where(design.noise.logarithmic, design.noise.scales.log_factor, linear)
    return sd / design.noise.sd(np.ones(len(sd)))


def require_noise(*shares: float) -> None:
    for share in shares:
        if not 0 < share <= 1:
            raise InputError(
                f"The noise is {share}, but must be a share above 0 and up to 1, such as 0.1 for"
                " 10 %."
            )
