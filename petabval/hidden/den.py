"""The dynamic elastic net (Engelhardt et al. 2016): a penalised fit with an input on every state.

It minimises chi^2 / 2 + alpha1 |u| + alpha2 u^2, integrated over time, where u is an input in
units of its state's size per duration.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from petabval.hidden.arrow import Arrow, Blocks
from petabval.hidden.linear import Linearisation
from petabval.hidden.model import InputModel, Place, Simulation
from petabval.runtime import out_of_time
from petabval.simulate import Accuracy

_ROUNDING = 1e-3  # of the cusp of |u|
_FOLDS = 4
_FIRST_ALPHAS = (10.0, 0.1)
_ALPHA1 = np.geomspace(300, 0.1, 8)
_RIDGE_SHARES = (0.01, 0.3)  # alpha2 / alpha1
_STEPS = 20
_SETTLED = 0.05
_REACH = 0.5  # of a step, in decades

Alphas = tuple[float, float]


@dataclass(frozen=True)
class DenFit:
    linear: Linearisation  # at the fit
    alphas: Alphas
    value: float


def fit_den(model: InputModel, starts: Sequence[Place]) -> DenFit:
    """A first fit gives the linearisation on which the alphas are cross-validated.

    `starts` have no inputs, and the first gives the noise levels.
    """
    firsts = [_descend(model, model.simulate(starts[0], model.fitting_accuracy), _FIRST_ALPHAS)]
    is_noise = firsts[0].linear.is_noise
    for start in starts[1:]:
        place = Place(np.where(is_noise, starts[0].parameters, start.parameters), start.knots)
        other = model.simulate(place, model.fitting_accuracy, tolerant=True)
        if np.isfinite(other.y).all():
            firsts.append(_descend(model, other, _FIRST_ALPHAS))
    linear = min(firsts, key=lambda fit: fit.value).linear
    alphas = _cross_validate(model, linear)
    return _descend(model, model.simulate(linear.place, model.fitting_accuracy), alphas)


def _spans(model: InputModel) -> np.ndarray:
    """Each knot stands for the time up to half-way to its neighbours."""
    spline = model.augmented.spline
    gaps = np.diff(spline.knots) / spline.duration
    return np.convolve(gaps, [0.5, 0.5]) if len(gaps) else np.ones(1)


def _value(model: InputModel, simulation: Simulation, alphas: Alphas) -> float:
    place = simulation.place
    penalty = alphas[0] * np.hypot(place.knots, _ROUNDING) + alphas[1] * place.knots**2
    loglik = model.logliks(simulation, model.design.noise).sum()
    return float((penalty @ _spans(model)).sum() - loglik - model.log_prior(place.parameters))


def _descend(model: InputModel, here: Simulation, alphas: Alphas) -> DenFit:
    value, every, gain = _value(model, here, alphas), tuple(range(len(model.states))), np.inf
    for done in range(_STEPS + 1):
        linear = Linearisation.at(model, here, every, Accuracy.PROBE, robust=False)
        if gain < _SETTLED or done == _STEPS or out_of_time():
            break
        blocks = _blocks(model, linear, np.ones(len(linear.residuals)))
        knots = here.place.knots if done else np.ones(model.shape)
        goal, gain = _solve(model, linear, blocks, alphas, knots, 10 if done else 40), 0.0
        for fraction in 0.4 ** np.arange(8):
            place = here.place.towards(goal, fraction)
            trial = model.simulate(place, model.fitting_accuracy, tolerant=True)
            if (lower := _value(model, trial, alphas)) < value:
                here, value, gain = trial, lower, value - lower
                break
        if not gain:
            break
    return DenFit(linear, alphas, value)


def _blocks(model: InputModel, linear: Linearisation, is_used: np.ndarray) -> Blocks:
    """Of the knots, and of the parameters' shifts. Noise that was fitted too would go to zero."""
    by_parameters = linear.by_parameters * ~linear.is_noise * is_used[:, None]
    by_knots = linear.by_knots.reshape(len(is_used), -1) * is_used[:, None]
    data = Blocks.of(by_parameters, by_knots, linear.target, linear.rows)
    damping = linear.prior_curvature + (_REACH * model.decades(linear.place.parameters)) ** -2
    return data._replace(
        shared=data.shared + np.diag(damping),
        shared_gradient=data.shared_gradient - linear.prior_slope * ~linear.is_noise,
    )


def _solve(
    model: InputModel,
    linear: Linearisation,
    blocks: Blocks,
    alphas: Alphas,
    knots: np.ndarray,
    rounds: int,
) -> Place:
    """The linear model's fit. Each round takes the parabola that touches the penalty from above."""
    n_states, n_conditions, n_knots = model.shape
    for _ in range(rounds):
        stiffness = _spans(model) * (alphas[0] / np.hypot(knots, _ROUNDING) + 2 * alphas[1])
        diagonals = stiffness.swapaxes(0, 1).reshape(n_conditions, -1, 1) * np.eye(
            n_states * n_knots
        )
        shifts, own = Arrow(blocks._replace(own=blocks.own + diagonals)).colour(0.0, 0.0)
        knots = own.reshape(n_conditions, n_states, n_knots).swapaxes(0, 1)
    return model.bounded(Place(linear.place.parameters + shifts, knots))


def _cross_validate(model: InputModel, linear: Linearisation) -> Alphas:
    """The sparsest alphas within one standard error of the best, in the linear model."""
    design, n = model.design, len(model.design.rows)
    # Interleaved in time, since a spline cannot be asked to extrapolate.
    ranks = design.rows["time"].groupby(design.series).rank(method="dense").to_numpy(int)
    folds = (ranks + design.series) % _FOLDS
    grid = [(float(a), float(a * share)) for a in _ALPHA1 for share in _RIDGE_SHARES]
    errors = np.zeros((len(grid), n))
    for test in (np.flatnonzero(folds == k) for k in np.unique(folds)):
        blocks = _blocks(model, linear, ~np.isin(np.arange(len(linear.residuals)), test))
        for i, alphas in enumerate(grid):
            fitted = _solve(model, linear, blocks, alphas, np.ones(model.shape), 10)
            errors[i, test] = (linear.residuals - linear.change(fitted))[test] ** 2
    best = errors[np.argmin(errors.sum(axis=1))]
    return grid[int(np.argmax(errors.mean(axis=1) <= best.mean() + best.std() / np.sqrt(n)))]
