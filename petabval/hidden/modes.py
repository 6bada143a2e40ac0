"""The best fit under one set of inputs: its parameters, knots, noise, patterns and variances."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from petabval.fitting import on_bound
from petabval.hidden.linear import Gaussian, Linearisation
from petabval.hidden.model import InputModel, Place, Simulation
from petabval.hidden.prior import Switched, with_input
from petabval.hidden.rules import INPUT_RULES
from petabval.runtime import Shared, out_of_time
from petabval.simulate import Accuracy, SimulationError, work_done

_ROUNDS = 25
_GROSS = 2.0  # root mean square of the residuals, beyond which the Student-t would give them up
_FALLING = 0.98
_SETTLED, _SETBACK = 0.15, 1.0  # in log mass
_SLACK = 4.0  # the log-likelihood that a step may lose to curvature, and the next win back
_LEVERAGE_DRAWS = 16
_BOUND_ROUNDS = 5
_TUNED = (("coarse", "fine"), ("coarse", "pattern", "fine"), ("coarse",))  # in turn


@dataclass(frozen=True)
class Mode:
    inputs: Switched
    linear: Linearisation
    leverage: np.ndarray
    is_held: np.ndarray  # of each parameter: whether it is on a bound, where it stays
    decades: np.ndarray
    log_mass: float
    # In seconds of the solver's: that of its fit, and of its linearisation in every state.
    work: float = 0.0
    whole_work: float = 0.0

    def gaussian(self, model: InputModel, inputs: Switched, tether: np.ndarray | float) -> Gaussian:
        """`tether` is the prior SD of the parameters around this mode's, in decades."""
        return Gaussian(model, self.linear, inputs, self.widths(tether))

    def widths(self, tether: np.ndarray | float) -> np.ndarray:
        return tether * self.decades * ~self.is_held

    def charge(self, model: InputModel, tether: np.ndarray) -> float:
        """What its held parameters would cost were they free. A bound must earn a mode nothing."""
        free = Gaussian(model, self.linear, self.inputs, tether * self.decades)
        return free.log_det - self.gaussian(model, self.inputs, tether).log_det

    def mass(self, model: InputModel, inputs: Switched, tether: np.ndarray | float) -> float:
        """The log posterior density of these inputs, were the model linear."""
        if (prior := model.prior.log_density(inputs)) == -np.inf:
            return prior
        try:
            return prior + self.gaussian(model, inputs, tether).log_evidence
        except SimulationError:
            return -np.inf


def fit_mode(
    shared: Shared[InputModel], start: Place, inputs: Switched, work: float
) -> Mode | None:
    """Gauss-Newton steps, between which the noise and the variances follow.

    The steps seek the peak of the density, and can find one that is too narrow to hold any mass.
    So where the mass falls, the fit goes back, and gives the parameters less room.
    """
    model, began = shared.value, work_done()
    best: tuple[Mode, Simulation] | None = None
    leverage, radius, stale, previous = np.zeros(len(model.design.rows)), 0.5, 0, np.inf
    try:
        simulation = _begin(model, start)
        for done in range(_ROUNDS):
            is_last = (
                done == _ROUNDS - 1
                or out_of_time()
                or (work_done() - began > 1e6 * work and done > 2)
            )
            rms = _rms(model, simulation)
            is_gross, previous = bool(inputs) and _GROSS < rms < _FALLING * previous, rms
            robust = is_last or best is not None or not is_gross
            mode = _mode_at(model, simulation, inputs, leverage, done, robust=robust)
            gain = mode.log_mass - best[0].log_mass if best else np.inf
            if robust and mode.log_mass > -np.inf and gain > 0:
                best = mode, simulation
            stale = 0 if gain > _SETTLED else stale + 1
            if is_last or stale >= (2 if gain > -_SETTLED else 3):
                break
            if best and gain < -_SETBACK:
                (mode, simulation), radius = best, radius / 4
            inputs, leverage = mode.inputs, mode.leverage
            simulation, fraction = _step(model, mode, simulation, radius, robust=robust)
            simulation = _with_best_noise(model, simulation, leverage)
            radius = min(1.0, 1.5 * radius * np.sqrt(fraction))
    except SimulationError:
        pass
    return replace(best[0], work=(work_done() - began) / 1e6) if best else None


def _begin(model: InputModel, start: Place) -> Simulation:
    """Without its knots if it fails with them: one of two that balance may have been dropped."""
    simulation = model.simulate(start, model.fitting_accuracy, tolerant=True)
    if model.logliks(simulation).sum() > -np.inf:
        return simulation
    return model.simulate(Place(start.parameters, 0 * start.knots), model.fitting_accuracy)


def with_every_state(shared: Shared[InputModel], mode: Mode) -> Mode | None:
    """Linearised in all the inputs, which takes far longer than in its own."""
    model, began = shared.value, work_done()
    try:
        simulation = model.simulate(mode.linear.place, model.fitting_accuracy)
        every = tuple(range(len(model.states)))
        linear = Linearisation.at(model, simulation, every, Accuracy.PROBE, mode.leverage)
    except SimulationError:
        return None
    return replace(mode, linear=linear, whole_work=(work_done() - began) / 1e6)


def centred(model: InputModel, mode: Mode) -> Mode:
    """With a linear model whose best parameters are the mode's. What slope is left there leads to a
    bound, or to a peak without mass."""
    linear = mode.linear
    left = linear.residuals - linear.change(mode.gaussian(model, mode.inputs, 0.0).mean)
    slope = np.where(linear.is_noise, linear.prior_slope, left @ linear.by_parameters)
    return replace(mode, linear=replace(linear, prior_slope=slope))


def _rms(model: InputModel, simulation: Simulation) -> float:
    noise, data = model.design.noise, model.design.data
    return float(np.sqrt(np.mean(noise.residuals(data, simulation.y, simulation.sigma) ** 2)))


def _mode_at(
    model: InputModel,
    simulation: Simulation,
    inputs: Switched,
    leverage: np.ndarray,
    done: int,
    *,
    robust: bool,
) -> Mode:
    states, parameters = tuple(own.state for own in inputs), simulation.place.parameters
    # Under an input of zero the states may rest, while their sensitivities move.
    is_new = not all(simulation.place.knots[state].any() for state in states)
    accuracy = Accuracy.PROBE if is_new else Accuracy.SEARCH
    linear = Linearisation.at(model, simulation, states, accuracy, leverage, robust=robust)
    is_held = on_bound(model.space, model.vector(parameters))[model.parameters]
    mode = Mode(inputs, linear, leverage, is_held, model.decades(parameters), -np.inf)
    inputs, rng = _tuned(model, mode, _TUNED[done % len(_TUNED)]), np.random.default_rng(0)
    gaussian = mode.gaussian(model, inputs, INPUT_RULES.search_tether)
    rest = linear.change(gaussian.mean)
    spread = [(linear.change(gaussian.draw(rng)) - rest) ** 2 for _ in range(_LEVERAGE_DRAWS)]
    # Laplace's mass at these parameters. What the knots still promise counts as far as it is kept.
    still, noise = mode.gaussian(model, inputs, 0.0), model.noise if robust else model.design.noise
    there = (
        model.simulate(still.mean, model.fitting_accuracy, tolerant=True) if inputs else simulation
    )
    rise = model.logliks(there, noise).sum() - model.logliks(simulation, noise).sum()
    free = Gaussian(model, linear, inputs, INPUT_RULES.search_tether * mode.decades)
    mass = still.log_evidence + still.log_det - free.log_det + model.prior.log_density(inputs)
    mass += min(rise - linear.rise(there.place), 0)
    leverage = np.minimum(np.mean(spread, axis=0)[: len(leverage)], 1)
    return replace(mode, inputs=inputs, leverage=leverage, log_mass=float(mass))


def _tuned(model: InputModel, mode: Mode, kinds: tuple[str, ...]) -> Switched:
    """The best variance and pattern of each input in turn. One that is confined stays so."""
    mass = partial(mode.mass, model, tether=INPUT_RULES.search_tether)
    best = (mass(mode.inputs), mode.inputs)
    for index in range(len(mode.inputs)):
        for kind in kinds:
            options = list(_neighbours(model, best[1], index, kind))
            best = max([best, *zip(map(mass, options), options, strict=True)])
    return best[1]


def _neighbours(model: InputModel, inputs: Switched, index: int, kind: str) -> Iterator[Switched]:
    own, n_wide = inputs[index], model.prior.n_wide
    if kind == "pattern":
        patterns = (p for p in range(n_wide) if p != own.pattern < n_wide)
        others = [replace(own, pattern=pattern) for pattern in patterns]
    else:
        shifts = (-1.0, 1.0, 2.5) if kind == "coarse" else (-0.35, 0.35)
        others = [replace(own, log_variance=own.log_variance + shift) for shift in shifts]
    return (with_input(inputs, own.state, other) for other in others)


def _step(
    model: InputModel, mode: Mode, simulation: Simulation, radius: float, *, robust: bool
) -> tuple[Simulation, float]:
    """As far towards the linear model's best fit as that holds, and that share of the way."""
    linear, here = mode.linear, simulation.place
    goal = _within_bounds(model, linear, mode.inputs, radius * mode.decades * ~linear.is_noise)
    noise = model.noise if robust else model.design.noise
    before = model.logliks(simulation, noise).sum()
    for fraction in 0.4 ** np.arange(6):
        trial = model.simulate(
            model.bounded(here.towards(goal, fraction)), model.fitting_accuracy, tolerant=True
        )
        foreseen = linear.rise(trial.place)
        if model.logliks(trial, noise).sum() - before > min(foreseen, 0.25 * foreseen) - _SLACK:
            return trial, fraction
    raise SimulationError("no step improves the fit")


def _within_bounds(
    model: InputModel, linear: Linearisation, inputs: Switched, widths: np.ndarray
) -> Place:
    """The linear model's best fit. A parameter that reaches a bound stays, and the rest adjust."""
    for _ in range(_BOUND_ROUNDS):
        goal = model.bounded(Gaussian(model, linear, inputs, widths).mean)
        if not (reached := (goal.parameters == model.bounds).any(axis=0) & (widths > 0)).any():
            break
        linear = linear.moved(np.where(reached, goal.parameters, linear.place.parameters))
        widths = widths * ~reached
    return goal


@np.errstate(all="ignore")
def _with_best_noise(model: InputModel, simulation: Simulation, leverage: np.ndarray) -> Simulation:
    """Rescale each noise parameter to its residuals, less the freedom that the fit has used."""
    shares, space = model.noise_shares(simulation), model.space
    if not (is_noise := shares.any(axis=0)).any():
        return simulation
    for _ in range(3):
        rows = model.noise.derivatives(model.design.data, simulation.y, simulation.sigma)
        unseen = 1 - rows.information  # a censored row counts by what it tells
        squares, freedom = np.maximum(rows.squares - unseen, 0), 1 - unseen - leverage
        factors = np.sqrt(squares @ shares / np.maximum(freedom @ shares, 0.5))
        values = space.linear(model.vector(simulation.place.parameters))
        values[model.parameters[is_noise]] *= np.clip(np.nan_to_num(factors), 0.4, 2.5)[is_noise]
        scaled = np.clip(space.scaled(values)[model.parameters], *model.bounds)
        parameters = np.where(is_noise, scaled, simulation.place.parameters)
        simulation = model.observe(Place(parameters, simulation.place.knots), simulation.solution)
    return simulation
