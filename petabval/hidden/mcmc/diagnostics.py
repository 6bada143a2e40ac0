"""Have the chains converged? In the switches, in the likely inputs, and in the parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from petabval.hidden.mcmc.draws import Draws
from petabval.hidden.rules import INPUT_RULES

_MOST_KNOTS = 48  # that are looked at, of one state


@dataclass(frozen=True)
class Diagnostics:
    ess: np.ndarray  # of each visible state: the least of its knots
    rhat: np.ndarray
    error: np.ndarray  # the Monte Carlo standard error of its probability
    parameter_ess: float  # the least, or NaN if none is free
    parameter_rhat: float

    def shortfall(self, ess: float, parameter_ess: float, error: float) -> float:
        """The draws that these would take, over those in hand."""
        ratios = [*ess / self.ess, parameter_ess / self.parameter_ess, *(self.error / error) ** 2]
        return float(np.nanmax([0, *ratios]))

    @property
    def agree(self) -> bool:
        return not (np.append(self.rhat, self.parameter_rhat) > INPUT_RULES.max_rhat).any()


@np.errstate(all="ignore")
def diagnose(chains: Sequence[Draws], bounds: tuple[np.ndarray, np.ndarray]) -> Diagnostics:
    from arviz_stats.base import array_stats  # slow to import

    def mixing(series: np.ndarray) -> tuple[float, float]:
        """The worst of chain by draw by quantity. One that never moves has not mixed."""
        if not series.size:
            return np.nan, np.nan
        series = np.moveaxis(series, 2, 0)
        if not np.ptp(series, axis=2).any(axis=1).all():
            return 1.0, np.inf
        ess, rhat = array_stats.ess(series), array_stats.rhat(series, method="z_scale")
        return float(np.nan_to_num(ess, nan=1).min()), float(np.nan_to_num(rhat, nan=np.inf).max())

    active = np.array([chain.active for chain in chains])
    ess, rhat, error = np.full((3, active.shape[2]), np.nan)
    for state, p in enumerate(active.mean(axis=(0, 1))):
        if 0 < p < 1:
            samples = array_stats.ess(1.0 * active[:, :, state], method="mean")
            error[state] = np.sqrt(p * (1 - p) / samples)
        if p >= INPUT_RULES.monitored:
            knots = np.array([chain.knots(state) for chain in chains]).reshape(
                *active.shape[:2], -1
            )
            used = np.flatnonzero((knots != 0).mean(axis=(0, 1)) >= p / 2)
            ess[state], rhat[state] = mixing(knots[:, :, used[:: 1 + len(used) // _MOST_KNOTS]])
    parameters = np.array([chain.parameters for chain in chains])
    reach = 1e-3 * (bounds[1] - bounds[0])
    is_near = (parameters <= bounds[0] + reach) | (parameters >= bounds[1] - reach)
    return Diagnostics(ess, rhat, error, *mixing(parameters[:, :, is_near.mean(axis=(0, 1)) < 0.9]))
