"""Size the inputs to the fitted model, so that one prior suits any units and any time scale."""

from dataclasses import replace

import numpy as np

from petabval.fitting import Values, prepare
from petabval.hidden.augment import Augmented, augment
from petabval.hidden.spline import Spline
from petabval.runtime import Context
from petabval.simulate import (
    Accuracy,
    Predictor,
    SimulationError,
    Simulator,
    Trajectories,
    state_sizes,
)

_TRIAL = 1e-2  # a constant input, in the state's size per duration
_MOST_NATURAL = 1e4
_LEAST_SIZE, _LEAST_LEVEL = 0.02, 1e-4
_DECADES = np.geomspace(1e-6, 1e9, 16)


def sized(
    plain: Simulator, values: Values, spline: Spline, states: list[str], context: Context
) -> Augmented:
    """`plain` is the model without inputs, and `values` are those of its fit."""
    problem, x = plain.problem, plain.space.vector(values, plain.space.nominal)
    if len(spline.knots) == 1:
        spline = replace(spline, end=spline.start + _settling_time(plain, x))
    trajectories = Trajectories(plain, spline.grid)
    courses = trajectories(x)
    sizes = state_sizes(problem.system, courses)
    augmented = augment(problem, spline, states, sizes)
    conditions = np.array([plain.design.experiments[k].condition for k in trajectories.experiments])
    by_condition = [courses[conditions == name] for name in augmented.conditions]
    simulator = prepare([augmented.problem], context)[0].value
    trials = [values | dict.fromkeys(knots, _TRIAL) for knots in augmented.knot_ids]
    return replace(
        augmented,
        envelopes=_envelopes(augmented, by_condition),
        natural=_natural(simulator, spline, values, trials, np.array(list(sizes.values()))),
        lasting=_lasting(simulator, list(augmented.lasting), trials),
    )


def _envelopes(augmented: Augmented, by_condition: list[np.ndarray]) -> np.ndarray:
    """A flux that the model lacks mostly grows with the dose, and one that drains a state follows
    that state's course. So they are 1, the state's size in each condition, and its course."""
    system, states, spline = augmented.original.system, augmented.states, augmented.spline
    reached = [state_sizes(system, courses) for courses in by_condition]
    sizes = np.array([[own[state] for own in reached] for state in states])[:, :, None]
    columns = [system.states.index(state) for state in states]
    levels = np.array([np.abs(courses[:, :, columns]).max(axis=0) for courses in by_condition])
    nearest = np.abs(spline.grid[:, None] - spline.knots).argmin(axis=1)
    around = [levels[:, nearest == k].max(axis=1, initial=0) for k in range(len(spline.knots))]
    kinds = [augmented.envelopes[0]]
    if len(by_condition) > 1:
        kinds.append(kinds[0] * _shares(sizes, _LEAST_SIZE))
    if len(spline.knots) > 1:
        kinds.append(_shares(np.transpose(around), _LEAST_LEVEL))
    return np.array(kinds)


def _shares(values: np.ndarray, least: float) -> np.ndarray:
    largest = values.max(axis=(1, 2), keepdims=True)
    return np.maximum(
        np.divide(values, largest, where=largest > 0, out=np.ones(values.shape)), least
    )


def _settling_time(plain: Simulator, x: np.ndarray) -> float:
    """A power of ten, so that another fit does not need another compile."""
    try:
        courses = Trajectories(plain, plain.design.start + _DECADES)(x)
    except SimulationError:
        return 1.0
    is_far = np.abs(courses - courses[:, -1:]) > 0.05 * np.abs(courses).max(axis=(0, 1))
    unsettled = np.flatnonzero(is_far.any(axis=(0, 2)))
    return float(f"{_DECADES[unsettled[-1] + 1]:.0e}") if len(unsettled) else 1.0


def _natural(
    simulator: Simulator, spline: Spline, values: Values, trials: list[Values], sizes: np.ndarray
) -> np.ndarray:
    """A state that turns over fast needs a larger input than its size per duration."""
    space, trajectories = simulator.space, Trajectories(simulator, spline.grid[::4])
    before, natural = trajectories(space.vector(values, space.nominal)), np.ones(len(trials))
    for state, trial in enumerate(trials):
        try:
            after = trajectories(space.vector(trial, space.nominal))
        except SimulationError:
            continue
        response = (np.abs(after - before) / sizes).max() / _TRIAL
        natural[state] = 1 / np.clip(response, 1 / _MOST_NATURAL, 1)
    return natural


def _lasting(simulator: Simulator, switches: list[str], trials: list[Values]) -> dict[str, float]:
    """An input may go on for ever if the model still settles."""
    if not switches:
        return {}
    space, rows, lasting = simulator.space, simulator.design.rows, dict.fromkeys(switches, 1.0)
    predictor = Predictor(simulator, rows[np.isinf(rows["time"])], all_states=True)
    for name, trial in zip(switches, trials, strict=True):
        try:
            predictor.solve(space.vector(trial | {name: 1.0}, space.nominal), Accuracy.SEARCH)
        except SimulationError:
            lasting[name] = 0.0
    return lasting
