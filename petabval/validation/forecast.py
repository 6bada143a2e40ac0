"""What the training fit's uncertainty means for a block of held-out rows."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from petabval.fitting import Objective, Uncertainty, standardised_jacobians
from petabval.validation.predictive import linear_density, own_prior, unknowns
from petabval.validation.rules import VALIDATION_RULES

_LEAST_FREEDOM = 2.0
_MOST_ABSORBED = 0.9


@dataclass(frozen=True)
class Forecast:
    predictive: np.ndarray
    strain: float
    sd: np.ndarray  # of a new measurement, on the transformed scale
    drift: np.ndarray  # that of the prediction itself
    is_flat: np.ndarray  # whether it rests on a direction that training leaves flat
    rests_on: np.ndarray  # the parameter that adds most to its uncertainty, or -1


def forecast(
    block: Objective,
    own: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    sigma: np.ndarray,
    uncertainty: Uncertainty,
) -> Forecast:
    """The block's free parameters are the trained ones and its `own`."""
    jacobians, is_own = np.array(standardised_jacobians(block, x)), own[block.free]
    shared, of_sigma = jacobians[:, :, ~is_own]
    factor, freedom = _noise_correction(of_sigma, uncertainty)
    sigma = sigma * factor
    effects = jacobians @ unknowns(block, own, uncertainty)
    density, strain = linear_density(block.noise, block.data, y, sigma, effects)
    rests_on_unseen = shared[:, uncertainty.unseen].any(axis=1)
    if (mimics := jacobians[0][:, is_own]).size:  # calibration absorbs whatever they can mimic
        weights = np.sqrt(block.noise.information(block.data, y, sigma)[0])[:, None]
        absorbed = np.linalg.lstsq(weights * mimics, weights * shared, rcond=1e-8)[0]
        shared = shared - mimics @ absorbed
        rests_on_unseen &= np.abs(shared[:, uncertainty.unseen]).max(axis=1, initial=0) > 1e-3
    drift = sigma * np.sqrt(uncertainty.variance(shared))
    level = (1 + VALIDATION_RULES.interval) / 2
    student = special.stdtrit(freedom, level) / special.ndtri(level)
    flat = uncertainty.variance(shared, flat_only=True) > VALIDATION_RULES.flat_variance
    return Forecast(
        density + own_prior(block, own, x) / len(y),
        strain,
        student * np.hypot(block.noise.sd(sigma), drift),
        drift,
        rests_on_unseen | flat,
        np.append(np.flatnonzero(block.free & ~own), -1)[_main_cause(shared, uncertainty)],
    )


def _noise_correction(of_sigma: np.ndarray, uncertainty: Uncertainty) -> tuple[np.ndarray, ...]:
    """A fit absorbs some of the noise, so an estimated sigma is too small.

    Gives the factor that mends each (restricted maximum likelihood), and its degrees of freedom.
    """
    absorbed = np.clip(2 * of_sigma @ uncertainty.noise_bias, 0, _MOST_ABSORBED)
    freedom = (1 - absorbed) / (2 * uncertainty.variance(of_sigma) + 1e-6)
    return (1 - absorbed) ** -0.5, np.maximum(freedom, _LEAST_FREEDOM)


def _main_cause(jacobian: np.ndarray, uncertainty: Uncertainty) -> np.ndarray:
    """For each row, the column whose value would tell most of its prediction."""
    if not jacobian.size:
        return np.full(len(jacobian), -1)
    return np.abs(jacobian @ uncertainty.covariance / uncertainty.sd).argmax(axis=1)
