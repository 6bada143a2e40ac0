"""Where a local search begins: at a new guess, or a move away from an optimum."""

from collections.abc import Callable

import numpy as np

from petabval.fitting.descent import Goal, descend
from petabval.fitting.objective import Objective
from petabval.simulate import Accuracy

Guess = Callable[[Objective, np.ndarray, np.random.Generator], np.ndarray]

_DRAWS = 6  # a guess is the best of this many, since a simulation is cheap beside a fit
_BRIEFLY = Goal(0.5, jacobian_accuracy=Accuracy.ROUGH, max_jacobians=15)


def random(objective: Objective, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _best_of(objective, x, objective.prior.draw_starts(_DRAWS, rng))


def typical(objective: Objective, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Values of like size. Between wide bounds, most processes would be instant or frozen."""
    prior, space = objective.prior, objective.space
    centre, decades = prior.centre, space.decade(prior.centre)
    if rng.uniform() < 0.5:  # rates that act within the experiments
        paced = space.scaled(np.full(len(x), 5 / objective.simulator.duration))
        centre = np.where(objective.rates, np.clip(paced, prior.lower, prior.upper), centre)
    spread = np.minimum(1.2 * decades, (prior.upper - prior.lower) / 4)
    near = centre + spread * rng.normal(size=(_DRAWS, len(x)))
    has_prior = np.array([bool(p.start_prior or p.prior) for p in space.parameters], dtype=bool)
    return _best_of(
        objective, x, np.where(space.logarithmic & ~has_prior, near, prior.draw_starts(_DRAWS, rng))
    )


def redraw(objective: Objective, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Near x, with a few values drawn anew. Optima often differ in which rates are off."""
    prior, decades, count = objective.prior, objective.space.decade(x), _DRAWS // 2
    at_bound = np.minimum(x - prior.lower, prior.upper - x) < 0.3 * decades
    chances = np.where(at_bound, 0.5, 0.25) * min(1, 40 / max(objective.free.sum(), 1))
    near = x + 0.15 * decades * rng.normal(size=(count, len(x)))
    anew = rng.uniform(size=near.shape) < chances
    return _best_of(objective, x, np.where(anew, prior.draw_starts(count, rng), near))


def drift(objective: Objective, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Along the valley in which x lies, under a pull to a random point."""
    prior, decades = objective.prior, objective.space.decade(x)
    target = np.clip(x + 2 * decades * rng.normal(size=len(x)), prior.lower, prior.upper)
    pulled = objective.pulled_to(target, 10 ** rng.uniform(-1.5, 1) / decades**2)
    return descend(pulled, x, _BRIEFLY)[0].x


def edge(objective: Objective, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With a few parameters that do nothing at x moved to where they begin to matter.

    A descent cannot see across a plateau, and most wrong optima have some.
    """
    point = objective.evaluate(x, Accuracy.ROUGH)
    if point.y is None or point.sigma is None:
        return x
    squares = objective.noise.residuals(objective.data, point.y, point.sigma) ** 2
    rise = max(len(squares) * 10 ** rng.uniform(-1.5, 0), 0.03 * squares.sum())
    x, value, wanted = x.copy(), point.value, rng.integers(1, 5)
    for index in rng.permutation(np.flatnonzero(objective.searched))[:24]:
        lower, upper = objective.prior.lower[index], objective.prior.upper[index]
        bound = upper if rng.uniform(lower, upper) > x[index] else lower
        x[index], value, at_edge = _cross_plateau(objective, x, index, bound, value, rise, rng)
        wanted -= at_edge
        if not wanted:
            break
    return x


def _cross_plateau(
    objective: Objective,
    x: np.ndarray,
    index: int,
    far: float,
    value: float,
    rise: float,
    rng: np.random.Generator,
) -> tuple[float, float, bool]:
    """Bisect towards `far` for where the value has risen. Gives that place, its value, and
    whether there is one. A parameter that matters within a decade stays where it is."""

    def value_at(place: float) -> float:
        return objective.evaluate(
            np.where(np.arange(len(x)) == index, place, x), Accuracy.ROUGH
        ).value

    decade, beyond = objective.space.decade(x)[index], np.inf
    near = x[index] + np.clip(far - x[index], -decade, decade)
    if (here := value_at(near)) > value + rise:
        return x[index], value, False
    for _ in range(6):
        if abs(far - near) < 0.7 * decade:
            break
        middle = near + (far - near) * rng.uniform(0.35, 0.65)
        if (there := value_at(middle)) < value + rise:
            near, here = middle, there
        else:
            far, beyond = middle, there
    return (far, beyond, True) if beyond < np.inf else (near, here, False)


def _best_of(objective: Objective, x: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    """Parameters that are not free keep their values in x."""
    prior = objective.prior
    guesses = np.where(objective.free, np.clip(guesses, prior.lower, prior.upper), x)
    return min(guesses, key=lambda guess: objective.evaluate(guess, Accuracy.ROUGH).value)


GUESSES: dict[str, Guess] = {f.__name__: f for f in (random, typical, redraw, drift, edge)}
