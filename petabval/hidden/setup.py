"""Fit the model as it is, and size the inputs to its states."""

from dataclasses import dataclass, replace

import numpy as np

from petabval.fitting import Fit, Objective, Search, fit_as_it_is, objective_for, prepare
from petabval.hidden.augment import Augmented, augment
from petabval.hidden.floors import find_floors
from petabval.hidden.posterior import InputModel
from petabval.hidden.spline import Spline
from petabval.parallel import Runner, Shared
from petabval.problem import Problem
from petabval.simulate import Accuracy
from petabval.simulate.trajectories import Trajectories, state_sizes

_HEADROOM = 4


@dataclass(frozen=True)
class Setup:
    model: Shared[InputModel]
    fit: Fit
    starts: list[np.ndarray]  # in the augmented problem: the best fit, then the nominal values


def set_up(
    problem: Problem,
    spline: Spline,
    states: list[str],
    search: Search,
    seed: int,
    runner: Runner,
    known: dict[str, float] | None = None,
) -> Setup:
    """`known` is a fit of the problem that has been found already."""
    (simulator,) = prepare([augment(problem, spline, states).without_inputs()], runner)
    shared = objective_for(simulator)
    fit = fit_as_it_is(shared, search, seed, runner, known)
    sizes = state_sizes(problem.system, Trajectories(simulator.value, spline.grid)(fit.best.x))
    return model_for_fit(augment(problem, spline, states, sizes), shared.value, fit)


def model_for_fit(augmented: Augmented, objective: Objective, fit: Fit) -> Setup:
    """`objective` and `fit` are those of the problem without inputs."""
    x = fit.best.x
    floors = find_floors(objective, objective.evaluate(x, Accuracy.FINE, profile=False))
    model = Shared(InputModel, augmented, loosest_accuracy(objective, x), floors)
    space = model.value.space
    best = space.vector(objective.space.values(x), space.nominal)
    nominal = np.where(np.isnan(space.nominal), best, space.nominal)
    return Setup(
        model,
        fit,
        [best] if np.allclose(best, nominal, atol=0.05 * space.decade(best)) else [best, nominal],
    )


def loosest_accuracy(objective: Objective, x: np.ndarray) -> Accuracy:
    """The cheapest tolerances whose error is far below the noise. Some models amplify it much."""
    exact = objective.evaluate(x, Accuracy.FINE, profile=False)
    for accuracy in (Accuracy.SAMPLE, Accuracy.SEARCH):
        loose = objective.evaluate(x, accuracy, profile=False)
        if loose.y is not None and exact.y is not None and exact.sigma is not None:
            error = objective.noise.distances(loose.y, exact.y, exact.sigma)
            if error @ error < 0.05**2:
                return _impatient(objective, x, accuracy)
    return Accuracy.FINE


def _impatient(objective: Objective, x: np.ndarray, accuracy: Accuracy) -> Accuracy:
    """A proposal that blows up runs to the step limit, so keep that near what the fit needs."""
    for steps in (100, 200, 400):
        if objective.evaluate(x, replace(accuracy, max_steps=steps)).y is not None:
            return replace(accuracy, max_steps=_HEADROOM * steps)
    return accuracy
