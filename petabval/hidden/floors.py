"""A prior that keeps an input from standing in for what the model already has.

An input can take over a reaction's work, or follow the noise. The rate or the sigma is then free
to fall by decades, and the sheer size of that plateau makes an input probable in a correct model.
So below a floor, the prior of such a parameter's logarithm falls off.
"""

from dataclasses import dataclass

import numpy as np

from petabval.fitting import Objective, Point

NOISE_POWER = 2.0
_RATE_POWER = 1.0
_LEAST = 0.01  # of the density above the floor, so that data can overrule a floor that is wrong


@dataclass(frozen=True)
class Floor:
    value: float
    power: float


def log_floor_prior(ratios: np.ndarray, powers: np.ndarray) -> float:
    """`ratios` are of the parameters to their floors."""
    return float(np.log(np.maximum(np.clip(ratios, 0, 1) ** powers, _LEAST)).sum())


def find_floors(objective: Objective, point: Point) -> dict[str, Floor]:
    """From the fit without inputs. A parameter that has a prior of its own gets none."""
    space, values = objective.space, objective.space.linear(point.x)
    # A wrong model's fit can inflate a rate, so the nominal value has a say too.
    lower = np.fmin(values, space.linear(space.nominal))
    rates = np.flatnonzero(objective.rates)
    floors = {i: Floor(lower[i], _RATE_POWER) for i in rates.tolist()}
    floors |= {i: Floor(values[i] * s, NOISE_POWER) for i, s in _scatter(objective, point).items()}
    return {
        space.ids[i]: floor
        for i, floor in floors.items()
        if floor.value > 0 and not objective.prior.informative[i]
    }


def _scatter(objective: Objective, point: Point) -> dict[int, float]:
    """For each noise parameter, in its sigmas. Second differences in time shed a smooth misfit."""
    assert point.y is not None and point.sigma is not None
    design, noise = objective.simulator.design, objective.noise
    order = np.lexsort((design.rows["time"], design.series))
    order = order[~noise.censored[order]]
    residuals = noise.distances(objective.data, point.y, noise.sd(point.sigma))
    series, squares = design.series[order], np.diff(residuals[order], 2) ** 2 / 6
    shares = objective.noise_shares(point)[order][1:-1] * (series[:-2] == series[2:])[:, None]
    return {
        i: np.sqrt(np.average(squares, weights=shares[:, i]))
        for i in np.flatnonzero(shares.any(axis=0)).tolist()
    }
