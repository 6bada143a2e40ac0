"""Find the sets of states that could explain the data, and linearise at the best fit of each."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from petabval.fitting import Goal, descend
from petabval.hidden.anchor import Anchor, solve_lower
from petabval.hidden.floors import NOISE_POWER
from petabval.hidden.posterior import Active, Hyper, InputModel, InputObjective
from petabval.runtime import Plan, Shared, out_of_time
from petabval.simulate import SimulationError

_TAU2_GRID = np.geomspace(1e-3, 1e2, 8)
_LAMBDA2 = 0.01
_RELEVANT = 15.0  # in log posterior mass below the best
_MAX_ACTIVE = 8
_QUIETER = 0.15


@dataclass(frozen=True)
class Mode:
    anchor: Anchor
    log_mass: float

    @property
    def active(self) -> Active:
        return self.anchor.hyper.active


def find_modes(
    shared: Shared[InputModel], starts: list[np.ndarray], width: int
) -> Plan[list[Mode]]:
    """A greedy search, in which the linear model proposes `width` sets at a time for a real fit.

    `starts` are parameter values without inputs, the best fit first. Returns the modes, best first.
    """
    model = shared.value
    nothing = Hyper((), np.full(len(model.states), model.net.median_tau2), _LAMBDA2)
    (empty,) = yield [partial(fit_mode, shared, starts[0], nothing)]
    if empty is None:
        raise SimulationError("the fitted model has no usable sensitivities")
    modes, tried, parent = [empty], {empty.active}, None
    while modes[0] is not parent and len(modes[0].active) < _MAX_ACTIVE:
        parent = modes[0]
        proposals = _promising(model, parent, tried, width)
        tried |= {hyper.active for hyper in proposals}
        attempts = _attempts(model, parent, proposals, starts, width)
        results = yield [partial(fit_mode, shared, x, hyper) for x, hyper in attempts]
        for mode in filter(None, results):
            same = (m for m in modes if m.active == mode.active)
            if all(_are_apart(model, m.anchor.x, mode.anchor.x) for m in same):
                modes.append(mode)
        modes.sort(key=lambda mode: -mode.log_mass)
        if out_of_time():
            break
    single = next((m for m in modes if len(m.active) == 1), None)
    relevant = [m for m in modes[: 2 * width] if m.log_mass > modes[0].log_mass - _RELEVANT]
    return [m for m in modes if any(m is kept for kept in (empty, single, *relevant))]


def _attempts(
    model: InputModel, parent: Mode, proposals: list[Hyper], starts: list[np.ndarray], width: int
) -> list[tuple[np.ndarray, Hyper]]:
    """Where to start the fit of each proposal. One set of states may have distant optima."""
    x, leading = parent.anchor.x, proposals[: (width + 1) // 2]
    attempts = [(x, hyper) for hyper in proposals]
    # An input can stand in for a whole reaction, at other parameter values.
    others = [s for s in (starts[:1] if parent.active else starts[1:]) if _are_apart(model, s, x)]
    attempts += [(start, hyper) for start in others for hyper in leading]
    # Noise that has swallowed a misfit is an optimum too, which small inputs do not leave.
    if not parent.active and (noise := model.noise_parameters).any():
        quiet = _rescaled(model, x, noise, _QUIETER)
        attempts += [(quiet, replace(h, tau2=np.maximum(h.tau2, 1.0))) for h in leading]
    return attempts


def _are_apart(model: InputModel, a: np.ndarray, b: np.ndarray) -> bool:
    return bool((np.abs(a - b) > 0.4 * model.space.decade(a))[model.parameters].any())


def _rescaled(
    model: InputModel, x: np.ndarray, which: np.ndarray, factors: np.ndarray | float
) -> np.ndarray:
    values = model.space.linear(x)
    values[which] *= factors
    scaled = np.clip(model.space.scaled(values), model.prior.lower, model.prior.upper)
    return np.where(which, scaled, x)


def _promising(model: InputModel, mode: Mode, tried: set[Active], width: int) -> list[Hyper]:
    """One state more or fewer."""
    anchor, scored = mode.anchor, []
    for state in range(len(model.states)):
        active = tuple(sorted(set(mode.active) ^ {state}))
        if active not in tried:
            hyper = _tune(
                model,
                anchor,
                replace(anchor.hyper, active=active),
                [state] if state in active else [],
            )
            scored.append((anchor.surrogate(model, hyper), hyper))
    scored.sort(key=lambda pair: -pair[0])
    # Where the linear model sees no case for more inputs, the sampler's own moves will do.
    floor = anchor.surrogate(model, anchor.hyper) - (3 if mode.active else 6)
    return [
        hyper
        for rank, (value, hyper) in enumerate(scored[:width])
        if value > floor or (rank < 2 and not mode.active)
    ]


def _tune(model: InputModel, anchor: Anchor, hyper: Hyper, states: list[int]) -> Hyper:
    """Choose each state's tau^2 by the linear model's evidence, on a grid and then more finely."""
    for state in states:

        def options(values: np.ndarray, hyper: Hyper = hyper, state: int = state) -> list[Hyper]:
            return [
                replace(hyper, tau2=np.where(np.arange(len(hyper.tau2)) == state, v, hyper.tau2))
                for v in values
            ]

        coarse = max(options(_TAU2_GRID), key=partial(anchor.surrogate, model))
        hyper = max(
            options(coarse.tau2[state] * np.array([0.55, 1, 1.8])),
            key=partial(anchor.surrogate, model),
        )
    return hyper


def fit_mode(shared: Shared[InputModel], start: np.ndarray, hyper: Hyper) -> Mode | None:
    """Alternate between the best fit, and the noise and step variances that suit it."""
    model = shared.value
    if hyper.active and out_of_time():
        return None
    accuracy = model.fitting_accuracy
    goal = Goal(0.1, accuracy, accuracy, 25, begin_roughly=False)
    held = model.noise_parameters
    try:
        x = descend(
            InputObjective(model, hyper, held, robust=False),
            model.restrict(start, hyper.active),
            goal,
        )[0].x
        for _ in range(4):
            anchor = Anchor.at(model, x, hyper, every_state=False)
            tuned = _tune(model, anchor, hyper, list(hyper.active))
            noisy = _update_noise(model, anchor, held)
            settled = np.abs(np.log(tuned.tau2 / hyper.tau2)).max(initial=0) < 0.7 and np.allclose(
                noisy, x, atol=0.03 * model.space.decade(x)
            )
            hyper = tuned
            x = descend(InputObjective(model, hyper, held, robust=True), noisy, goal)[0].x
            if settled:
                break
        anchor = Anchor.at(model, x, hyper)
        return Mode(anchor, anchor.log_mass(model))
    except SimulationError:
        return None


@np.errstate(all="ignore")
def _update_noise(model: InputModel, anchor: Anchor, held: np.ndarray) -> np.ndarray:
    """Rescale each noise parameter to its residuals, less the freedom that the fit has used."""
    x = anchor.x.copy()
    if not held.any():
        return x
    jacobian = anchor.linear_system(model, anchor.hyper.active)[0]
    leverage = anchor.weights * (
        solve_lower(anchor.gaussian(model, anchor.hyper).factor, jacobian.T) ** 2
    ).sum(axis=0)
    point = model.plain.evaluate(x, model.accuracy)
    assert point.y is not None and point.sigma is not None
    rows = model.noise.derivatives(model.data, point.y, point.sigma)
    share = model.plain.noise_shares(point)[:, held]
    unseen = 1 - rows.information  # a censored row counts by what it tells
    squares, freedom = np.maximum(rows.squares - unseen, 0) @ share, (1 - unseen - leverage) @ share
    free, floored = (
        np.sqrt(squares / np.maximum(freedom - lost, 0.5)) for lost in (0, NOISE_POWER)
    )
    factors = np.clip((model.floors / model.space.linear(x))[held], free, floored)
    return _rescaled(model, x, held, np.clip(np.nan_to_num(factors, nan=1), 0.2, 5))
