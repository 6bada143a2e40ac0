"""Predict a fold's held-out rows from its training fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from petabval.fitting import Goal, Jacobians, Objective, Uncertainty, standardised_jacobians
from petabval.runtime import Shared, out_of_time
from petabval.simulate import Accuracy, work_done
from petabval.validation.calibration import Group, calibrate, calibration_groups, own_rates
from petabval.validation.forecast import forecast
from petabval.validation.predictive import Block, refitted_density
from petabval.validation.rules import VALIDATION_RULES

_JACOBIANS = (3, 25)  # the fewest that are worth a refit, and the most that it gets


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
    predictive: np.ndarray  # its share of its block's log density
    undetermined: np.ndarray
    untestable: np.ndarray  # calibration has used it up
    rests_on: np.ndarray  # the parameter that keeps it from being a real prediction, or -1
    alternatives: list[np.ndarray]  # loglik - charge under other fits that are as good
    strained: list[Block]  # those for which the linearised model is not to be trusted

    @classmethod
    def failed(cls, objective: Objective, n_rows: int) -> "HeldOut":
        status = np.full(len(objective.space), "undetermined")
        x = np.full(len(objective.space), np.nan)
        y, sigma, sd, loglik, predictive = np.full((5, n_rows), np.nan)
        undetermined, untestable = np.zeros((2, n_rows), dtype=bool)
        charge, none = np.zeros(n_rows), np.full(n_rows, -1)
        numbers = (y, sigma, sd, loglik, charge, predictive)
        return cls(x, status, *numbers, undetermined, untestable, none, [], [])


def predict_held_out(
    training: Shared[Objective],
    test_rows: np.ndarray,
    fits: Sequence[np.ndarray],
    jacobians: Jacobians | None = None,
) -> HeldOut:
    """`fits` are the best fit and those as good. `jacobians` are the training rows', if known."""
    train = training.value
    simulator, held = train.simulator, HeldOut.failed(train, len(test_rows))
    groups = calibration_groups(simulator, train.rows, test_rows)
    others = _plug_in(held, train, test_rows, groups, fits)
    uncertainty = Uncertainty.of(
        train, fits[0], *(jacobians or standardised_jacobians(train, fits[0]))
    )
    held.status[np.flatnonzero(train.free)[~uncertainty.undetermined]] = "fitted"
    design, usable = simulator.design, test_rows[~np.isnan(held.y) & ~held.untestable]
    for rows, own in _blocks(train, usable, groups):
        at, block = np.searchsorted(test_rows, rows), Objective(simulator, rows, train.free | own)
        found = forecast(block, own, held.x, held.y[at], held.sigma[at], uncertainty)
        if not found.strain <= VALIDATION_RULES.large_gain:
            held.strained.append(Block(rows, own, found.strain))
        held.predictive[at], held.sd[at] = found.predictive, found.sd
        noise = block.noise.sd(held.sigma[at])
        is_vague = found.drift > np.maximum(
            VALIDATION_RULES.vague_in_noise * noise,
            VALIDATION_RULES.vague_in_spread * design.spread[rows],
        )
        # The sensitivities are blind to another optimum that is as good.
        shifts = np.abs(block.noise.distances(others[:, at], held.y[at], found.sd))
        is_shifted = (shifts > VALIDATION_RULES.alternative_shift).any(axis=0)
        held.undetermined[at] = found.is_flat | is_vague | is_shifted
        held.rests_on[at] = np.where(held.undetermined[at], found.rests_on, held.rests_on[at])
    return held


def with_refits(
    training: Shared[Objective],
    test_rows: np.ndarray,
    held: HeldOut,
    other_starts: Sequence[np.ndarray],
    work: float,
    work_per_jacobian: float,
) -> HeldOut:
    """With the densities of the most strained blocks from refits, as far as `work` goes."""
    began, predictive = work_done(), held.predictive.copy()
    for block in sorted(held.strained, key=lambda block: -block.strain):
        left = work - (work_done() - began) / 1e6
        affordable = int(min(left / max(work_per_jacobian, 1e-9), _JACOBIANS[1]))
        if affordable < _JACOBIANS[0] or out_of_time():
            break
        goal = Goal(0.2, max_jacobians=affordable, begin_roughly=False)
        density = refitted_density(training.value, held.x, block, other_starts, goal)
        if density is not None:
            predictive[np.searchsorted(test_rows, block.rows)] = density
    return replace(held, predictive=predictive)


def _plug_in(
    held: HeldOut,
    train: Objective,
    test_rows: np.ndarray,
    groups: list[Group],
    fits: Sequence[np.ndarray],
) -> np.ndarray:
    """Fill in what takes each fit as exact. Gives the predictions of all but the best."""
    plain = np.setdiff1d(test_rows, [row for group in groups for row in group.rows])
    # Each experiment is simulated by itself, so that one that fails takes no other with it.
    conditions = train.simulator.design.conditions[plain]
    nothing = np.zeros(len(train.space), dtype=bool)
    parts = groups + [Group(plain[conditions == c], nothing) for c in np.unique(conditions)]
    held.x[:] = fits[0]
    ys, scores = np.full((2, len(fits), len(test_rows)), np.nan)
    for part in parts:
        objective = Objective(train.simulator, part.rows, part.own)
        at, previous = np.searchsorted(test_rows, part.rows), None
        held.untestable[at], held.status[part.own] = not part.is_testable, "calibrated"
        for number, fit in enumerate(fits):
            if part.own.any():
                point, price = calibrate(objective, fit, train.free, previous)
            else:
                point, price = objective.evaluate(fit, Accuracy.FINE), 0.0
            if point.y is None or point.sigma is None:
                continue
            loglik = objective.noise.loglik(objective.data, point.y, point.sigma)
            ys[number, at], scores[number, at] = point.y, loglik - price / len(at)
            if number == 0:
                previous, held.x[part.own] = point.x, point.x[part.own]
                held.y[at], held.sigma[at] = point.y, point.sigma
                held.loglik[at], held.charge[at] = loglik, price / len(at)
                held.sd[at] = objective.noise.sd(point.sigma)
                held.rests_on[at] = (
                    own_rates(objective, point) if part.is_testable else part.own.argmax()
                )
    held.alternatives.extend(scores[1:])
    return ys[1:]


def _blocks(
    train: Objective, rows: np.ndarray, groups: list[Group]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows and own parameters of each experiment, joined with those that share any."""
    labels = train.simulator.design.conditions[rows]
    members = [(group.own, np.isin(rows, group.rows)) for group in groups]
    for _, linked in members:
        labels = np.where(np.isin(labels, labels[linked]), labels[linked].max(initial=0), labels)
    indices = pd.Series(rows).groupby(labels).indices
    own = {label: np.zeros(len(train.space), dtype=bool) for label in indices}
    for mask, linked in members:
        if linked.any():
            own[labels[linked][0]] |= mask
    return [(rows[at], own[label]) for label, at in indices.items()]
