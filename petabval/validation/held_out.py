"""Predict a fold's held-out rows from its training fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from petabval.fitting import Jacobians, Objective, Uncertainty, standardised_jacobians
from petabval.runtime import Shared
from petabval.simulate import Accuracy
from petabval.validation.calibration import Group, calibrate, calibration_groups
from petabval.validation.rules import VALIDATION_RULES


@dataclass(frozen=True)
class HeldOut:
    """Arrays have one entry per held-out row, which is NaN where the simulation failed."""

    x: np.ndarray  # with the calibrated parameters
    status: np.ndarray  # of each parameter
    y: np.ndarray
    sigma: np.ndarray
    sd: np.ndarray  # of a new measurement on the transformed scale, parameter uncertainty included
    loglik: np.ndarray
    charge: np.ndarray  # each row's share of the price of calibration
    undetermined: np.ndarray
    untestable: np.ndarray
    alternatives: list[np.ndarray]  # loglik - charge under other fits that are as good

    @classmethod
    def failed(cls, objective: Objective, n_rows: int) -> "HeldOut":
        nothing, never = np.full(n_rows, np.nan), np.zeros(n_rows, dtype=bool)
        status = np.full(len(objective.space), "undetermined")
        x = np.full(len(objective.space), np.nan)
        return cls(
            x, status, nothing, nothing, nothing, nothing, np.zeros(n_rows), never, never, []
        )


def predict_held_out(
    training: Shared[Objective],
    test_rows: np.ndarray,
    fits: Sequence[np.ndarray],
    jacobians: Jacobians | None = None,
) -> HeldOut:
    """`fits` are the best fit and those as good. `jacobians` are the training rows', if known."""
    train = training.value
    jacobians = jacobians or standardised_jacobians(train, fits[0])
    uncertainty = Uncertainty.of(train, fits[0], *jacobians)
    return predict_rows(train, test_rows, fits, uncertainty)


def predict_rows(
    train: Objective,
    test_rows: np.ndarray,
    fits: Sequence[np.ndarray],
    uncertainty: Uncertainty | None,
) -> HeldOut:
    """Without `uncertainty`, the parameters are taken as exact."""
    simulator = train.simulator
    groups = calibration_groups(simulator, train.rows, test_rows)
    linked = [row for group in groups for row in group.rows]
    plain, nothing = np.setdiff1d(test_rows, linked), np.zeros(len(train.space), dtype=bool)
    # Each experiment is simulated by itself, so that one that fails takes no other with it.
    conditions = simulator.design.conditions[plain]
    parts = groups + [
        Group(plain[conditions == condition], nothing) for condition in np.unique(conditions)
    ]
    x, own = fits[0].copy(), nothing.copy()
    y, sigma, sd, charge = np.full((4, len(test_rows)), np.nan)
    scores = np.full((len(fits), len(test_rows)), np.nan)
    flagged, untestable = np.zeros((2, len(test_rows)), dtype=bool)
    for part in parts:
        objective = Objective(simulator, part.rows, part.own)
        at = np.searchsorted(test_rows, part.rows)
        untestable[at], charge[at], previous = not part.is_testable, 0.0, None
        own |= part.own
        for number, fit in enumerate(fits):
            if part.own.any():
                point, price = calibrate(objective, fit, train.free, previous)
            else:
                point, price = objective.evaluate(fit, Accuracy.FINE), 0.0
            if point.y is None or point.sigma is None:
                continue
            scores[number, at] = objective.noise.loglik(
                objective.data, point.y, point.sigma
            ) - price / len(at)
            if number == 0:
                previous, x[part.own] = point.x, point.x[part.own]
                y[at] = point.y
                sigma[at] = point.sigma
                charge[at] = price / len(at)
                variance = np.zeros(len(at))
                if uncertainty is not None:
                    variance, flagged[at] = _carry_uncertainty(
                        objective, point.x, train.free, uncertainty
                    )
                sd[at] = np.sqrt(objective.noise.sd(point.sigma) ** 2 + variance * point.sigma**2)
            else:  # the sensitivities are blind to another optimum that is as good
                flagged[at] |= (
                    np.abs(objective.noise.distances(point.y, y[at], sd[at]))
                    > VALIDATION_RULES.alternative_shift
                )
    status = np.full(len(x), "undetermined")
    status[np.flatnonzero(train.free)[~uncertainty.undetermined if uncertainty else ...]] = "fitted"
    status[own] = "calibrated"
    return HeldOut(
        x, status, y, sigma, sd, scores[0] + charge, charge, flagged, untestable, list(scores[1:])
    )


def _carry_uncertainty(
    part: Objective, x: np.ndarray, trained: np.ndarray, uncertainty: Uncertainty
) -> tuple[np.ndarray, np.ndarray]:
    """Each prediction's variance over sigma^2, and whether it rests on what training left open."""
    both = Objective(part.simulator, part.rows, trained | part.free, predictor=part.predictor)
    jacobian, _ = standardised_jacobians(both, x)
    shared, own = jacobian[:, trained[both.free]], jacobian[:, part.free[both.free]]
    rests_on_unseen = shared[:, uncertainty.unseen].any(axis=1)
    if own.size:  # calibration absorbs whatever its own parameters can mimic
        weights = np.sqrt(part.information(x)[0])[:, None]
        shared = shared - own @ np.linalg.lstsq(weights * own, weights * shared, rcond=1e-8)[0]
        rests_on_unseen &= np.abs(shared[:, uncertainty.unseen]).max(axis=1, initial=0) > 1e-3
    return uncertainty.variance(shared), rests_on_unseen | (
        uncertainty.variance(shared, flat_only=True) > VALIDATION_RULES.flat_variance
    )
