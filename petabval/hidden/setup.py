"""Fit the model as it is, and size the inputs to its states."""

from dataclasses import dataclass, replace

import numpy as np

from petabval.fitting import Estimate, Objective, Point, fit_all_data, objective_for, prepare
from petabval.hidden.augment import Augmented, augment
from petabval.hidden.floors import find_floors
from petabval.hidden.posterior import InputModel
from petabval.hidden.spline import Spline
from petabval.problem import Problem
from petabval.runtime import Context, Shared
from petabval.simulate import Accuracy, SimulationError, Trajectories, state_sizes

_HEADROOM = 4


@dataclass(frozen=True)
class Setup:
    model: Shared[InputModel]
    estimate: Estimate  # without inputs
    starts: list[np.ndarray]  # in the augmented problem: the best fit, then the nominal values


def set_up(
    problem: Problem,
    spline: Spline,
    states: list[str],
    context: Context,
    known: Estimate | None = None,
) -> Setup:
    """`known` is a fit of the problem that has been found already."""
    (simulator,) = prepare([augment(problem, spline, states).without_inputs()], context)
    shared, space = objective_for(simulator), simulator.value.space
    if known is None:
        with context.share(1 / 3):
            fit = fit_all_data(shared, context)
        x, known = fit.best.x, Estimate.of(fit, space)
    else:
        x = space.vector(known.values, shared.value.prior.centre)
    sizes = state_sizes(problem.system, Trajectories(simulator.value, spline.grid)(x))
    return model_for_fit(augment(problem, spline, states, sizes), shared.value, x, known)


def model_for_fit(
    augmented: Augmented, objective: Objective, x: np.ndarray, estimate: Estimate
) -> Setup:
    """`objective` and its fit `x` are those of the problem without inputs."""
    exact = objective.exact(x)
    if exact.failure:
        raise SimulationError(exact.failure)
    shares = zip(objective.space.ids, objective.noise_shares(exact).T, strict=True)
    noise_ids = [name for name, share in shares if share.any()]
    floors = find_floors(objective, exact)
    model = Shared(InputModel, augmented, loosest_accuracy(objective, exact), floors, noise_ids)
    space = model.value.space
    best = space.vector(objective.space.values(x), space.nominal)
    nominal = np.where(np.isnan(space.nominal), best, space.nominal)
    is_same = np.allclose(best, nominal, atol=0.05 * space.decade(best))
    return Setup(model, estimate, [best] if is_same else [best, nominal])


def loosest_accuracy(objective: Objective, exact: Point) -> Accuracy:
    """The cheapest tolerances whose error is far below the noise. Some models amplify it much."""
    for accuracy in (Accuracy.SAMPLE, Accuracy.SEARCH):
        loose = objective.evaluate(exact.x, accuracy, profile=False)
        if loose.y is not None and exact.y is not None and exact.sigma is not None:
            error = objective.noise.distances(loose.y, exact.y, exact.sigma)
            if error @ error < 0.05**2:
                return _impatient(objective, exact.x, accuracy)
    return Accuracy.FINE


def _impatient(objective: Objective, x: np.ndarray, accuracy: Accuracy) -> Accuracy:
    """A proposal that blows up runs to the step limit, so keep that near what the fit needs."""
    for steps in (100, 200, 400):
        if objective.evaluate(x, replace(accuracy, max_steps=steps)).y is not None:
            return replace(accuracy, max_steps=_HEADROOM * steps)
    return accuracy
