"""What the linear model says of an input on each state, at every pattern and variance."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from petabval.hidden.linear import Gaussian, Linearisation
from petabval.hidden.model import InputModel
from petabval.hidden.modes import Mode
from petabval.hidden.prior import (
    LOG_VARIANCES,
    MEDIAN_TAU2,
    Input,
    InputPrior,
    log_switches,
    variance_densities,
    with_input,
)
from petabval.simulate import SimulationError

EDGES = np.linspace(*LOG_VARIANCES, 65)  # of the cells of the log variance
LEVELS = (EDGES[1:] + EDGES[:-1]) / 2
_COARSE = np.linspace(-11.0, LOG_VARIANCES[1], 9)
_HOPELESS = 10.0  # in log evidence, below the best
_CONFINED = 6  # of the patterns with one condition, so many are looked at


@dataclass(frozen=True)
class Scan:
    # By state, pattern and cell: the log Bayes factor for it, beside the mode's other inputs.
    factors: np.ndarray

    @classmethod
    def of(cls, model: InputModel, mode: Mode, tether: np.ndarray | float) -> "Scan":
        """The mode is linearised in every state."""
        on, widths, factors = {own.state for own in mode.inputs}, mode.widths(tether), []
        beside_all = mode.linear.beyond(model, mode.inputs, widths)
        for state in range(len(model.states)):
            others = with_input(mode.inputs, state, None)
            linear = mode.linear.beyond(model, others, widths) if state in on else beside_all
            factors.append(_factors(model, mode, linear, state))
        return cls(np.array(factors))

    def log_odds(self, prior: InputPrior, n_others: int) -> np.ndarray:
        switch = log_switches(n_others + 1, prior.n_states) - log_switches(n_others, prior.n_states)
        return self.factors + log_cells(prior) + switch


@np.errstate(divide="ignore")
def log_cells(prior: InputPrior) -> np.ndarray:
    """The prior of each pattern and cell, for an input that is on."""
    cells = variance_densities(LEVELS).mean(axis=1)
    return prior.log_patterns[:, None] + np.log(cells / cells.sum())


def _factors(model: InputModel, mode: Mode, linear: Linearisation, state: int) -> np.ndarray:
    prior, own = model.prior, [own for own in mode.inputs if own.state == state]
    widths = np.ones(len(linear.place.parameters))
    without = Gaussian(model, linear, (), widths).log_evidence
    levels = _COARSE
    if own:
        near = own[0].log_variance + np.array([-0.8, 0, 0.8])
        levels = np.union1d(near, levels[np.abs(levels - near[1]) > 1.4])

    def curve(pattern: int) -> np.ndarray:
        values: list[float] = []
        for level in levels.tolist():
            inputs = (Input(state, pattern, level),)
            try:
                values.append(Gaussian(model, linear, inputs, widths).log_evidence - without)
            except SimulationError:
                break
            if len(values) > 1 and values[-1] < min(max(values) - _HOPELESS, values[-2]):
                break
        if len(values) < 2:
            return np.full(len(LEVELS), -np.inf)
        known = levels[: len(values)]
        # Evidence rises by orders of magnitude, and a spline through that would ring.
        top = max(values)
        gaps = CubicSpline(known, np.log(_HOPELESS + top - np.array(values)), bc_type="natural")
        inner = top + _HOPELESS - np.exp(gaps(np.clip(LEVELS, known[0], known[-1])))
        return inner - 2 * np.maximum(LEVELS - known[-1], 0)

    confined = _likeliest_conditions(model, mode, state) + prior.n_wide
    patterns = {*range(prior.n_wide), *confined.tolist(), *(one.pattern for one in own)}
    curves = {pattern: curve(pattern) for pattern in patterns}
    rest = np.minimum(curves[int(confined[-1])], 0) if len(confined) else None
    return np.array([curves.get(pattern, rest) for pattern in range(len(prior.conditions))])


def _likeliest_conditions(model: InputModel, mode: Mode, state: int) -> np.ndarray:
    """Those in which an input on this state would explain most, with all else as it is."""
    if model.shape[1] == 1:
        return np.zeros(0, dtype=int)
    linear, natural = mode.linear, model.augmented.natural[model.visible][state]
    slopes = linear.by_knots[:, state] * linear.residuals[:, None]
    gradients = np.array([slopes[rows].sum(axis=0) for rows in linear.rows])[:, :, None]
    precisions = linear.blocks((state,)).own + model.prior.precisions[1] / (
        MEDIAN_TAU2 * natural**2
    )
    gains = (gradients * (np.linalg.pinv(precisions, hermitian=True) @ gradients)).sum(axis=(1, 2))
    return np.argsort(-gains, kind="stable")[:_CONFINED]
