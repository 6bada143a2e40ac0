"""The augmented model as a function of its parameters and of each condition's knots."""

from dataclasses import dataclass, replace

import numpy as np

from petabval.fitting import Jacobians, Objective, Point, Values, tied_parameters
from petabval.hidden.augment import Augmented
from petabval.hidden.prior import InputPrior
from petabval.problem import NORMAL, Noise, Protocol, Student
from petabval.simulate import Accuracy, Predictor, SimulationError, Simulator, Solution

_HEADROOM = 4
_TIGHT = replace(Accuracy.FINE, relative=1e-7, refines=False)


@dataclass(frozen=True)
class Place:
    parameters: np.ndarray  # on their scales
    knots: np.ndarray  # visible state, condition, knot

    def towards(self, other: "Place", fraction: float) -> "Place":
        return Place(
            self.parameters + fraction * (other.parameters - self.parameters),
            self.knots + fraction * (other.knots - self.knots),
        )


@dataclass(frozen=True)
class Simulation:
    place: Place
    solution: Solution
    y: np.ndarray
    sigma: np.ndarray


class InputModel:
    def __init__(
        self, augmented: Augmented, accuracy: Accuracy = Accuracy.SEARCH, shape: float = 4.0
    ) -> None:
        """`shape` is that of the inverse-gamma prior on each measurement's variance."""
        self.augmented, self.accuracy = augmented, accuracy
        self.simulator = simulator = Simulator(augmented.problem)
        self.design, self.space = design, space = simulator.design, simulator.space
        self.predictor = Predictor(simulator, design.rows)
        # Other families have heavy tails of their own.
        is_normal = design.noise.families.get(NORMAL, False)
        self.noise: Noise = design.noise.with_family(Student(2 * shape), is_normal)
        self.curvature = (2 * shape + 1) / (2 * shape + 2)  # about its mean, for a normal's 1
        self.all_knots = np.vectorize(space.index.get, otypes=[int])(augmented.knot_ids)
        # An input can be seen if it reaches an observable through any chain of influence.
        self.visible = self.predictor.dynamic[self.all_knots].max(axis=1)
        self.states: list[str] = np.array(augmented.states)[self.visible].tolist()
        self.knots = self.all_knots[self.visible]
        self.prior = InputPrior(
            augmented.envelopes[:, self.visible], augmented.natural[self.visible]
        )
        is_parameter = tied_parameters(simulator, np.arange(len(design.rows)))
        is_parameter &= ~np.isin(space.ids, [*augmented.knot_ids.flat, *augmented.lasting])
        self.plain = self._objective(is_parameter)
        self.parameters, prior = np.flatnonzero(self.plain.free), self.plain.prior
        self.bounds = prior.lower[self.parameters], prior.upper[self.parameters]
        # A rate is exp(exponent * its scaled value). Other parameters have 0.
        exponents = np.log(10) / space.decade(prior.centre) * self.plain.rates
        self.rate_exponents = exponents[self.parameters]
        self._base = space.vector(augmented.lasting, prior.centre)
        position = {name: i for i, name in enumerate(augmented.conditions)}
        condition = {label: position[e.condition] for label, e in design.experiments.items()}
        self.row_condition = design.rows["experiment"].map(condition).to_numpy(int)
        self.shape = (len(self.states), len(position), self.all_knots.shape[1])  # of the knots
        self._numbers: dict[Predictor, list[int]] = {}

    @property
    def fitting_accuracy(self) -> Accuracy:
        return min(self.accuracy, Accuracy.SEARCH, key=lambda accuracy: accuracy.relative)

    def _objective(self, free: np.ndarray) -> Objective:
        return Objective(self.simulator, free=free, predictor=self.predictor, analytic=False)

    def without_inputs(self, values: Values) -> Place:
        return Place(self.space.vector(values, self._base)[self.parameters], np.zeros(self.shape))

    def bounded(self, place: Place) -> Place:
        """A parameter beyond a bound is on it."""
        return Place(np.clip(place.parameters, *self.bounds), place.knots)

    def is_within(self, place: Place) -> bool:
        return np.array_equal(self.bounded(place).parameters, place.parameters)

    def vector(self, parameters: np.ndarray) -> np.ndarray:
        """In the space of the augmented problem, with knots of zero."""
        x = self._base.copy()
        x[self.parameters] = parameters
        return x

    def decades(self, parameters: np.ndarray) -> np.ndarray:
        return self.space.decade(self.vector(parameters))[self.parameters]

    def log_prior(self, parameters: np.ndarray) -> float:
        """The problem's own."""
        if not self.plain.prior.informative.any():
            return 0.0
        densities = self.plain.prior.log_densities_on_scale(self.vector(parameters))
        return float(densities[self.parameters].sum())

    def solve(
        self, place: Place, predictor: Predictor, accuracy: Accuracy, *, tolerant: bool = False
    ) -> Solution:
        if predictor not in self._numbers:
            self._numbers[predictor] = list(map(self._number, predictor.protocols))
        values = np.tile(self.space.linear(self.vector(place.parameters)), (self.shape[1] + 1, 1))
        values[1:, self.knots] = place.knots.swapaxes(0, 1)
        each = [values[number] for number in self._numbers[predictor]]
        return predictor.solve_each(each, accuracy, tolerant=tolerant)

    def _number(self, protocol: Protocol) -> int:
        """That of its condition, from 1. A pre-equilibration has 0."""
        changes = {name: value for period in protocol for name, value in period.changes}
        return int(changes.get(self.augmented.marker, 0))

    def simulate(
        self, place: Place, accuracy: Accuracy | None = None, *, tolerant: bool = False
    ) -> Simulation:
        """If `tolerant`, a condition that fails has no likelihood, and leaves the others theirs."""
        solution = self.solve(place, self.predictor, accuracy or self.accuracy, tolerant=tolerant)
        return self.observe(place, solution)

    def observe(self, place: Place, solution: Solution) -> Simulation:
        """The place may differ from the solution's in parameters that the ODE does not use."""
        y, sigma = self.predictor.observe(solution, self.vector(place.parameters))
        return Simulation(place, solution, y, sigma)

    def logliks(self, simulation: Simulation, noise: Noise | None = None) -> np.ndarray:
        """Of each condition."""
        rows = (noise or self.noise).loglik(self.design.data, simulation.y, simulation.sigma)
        totals = np.bincount(self.row_condition, rows, self.shape[1])
        return np.where(np.isfinite(totals), totals, -np.inf)

    def _point(self, simulation: Simulation) -> Point:
        x = self.vector(simulation.place.parameters)
        return Point(x, 0.0, 0.0, simulation.y, simulation.sigma, simulation.solution)

    def jacobians(
        self, simulation: Simulation, states: tuple[int, ...], accuracy: Accuracy
    ) -> Jacobians:
        """By the parameters, and then by these states' knots in each row's own condition."""
        free = self.plain.free.copy()
        free[self.knots[list(states)]] = True
        objective, point = self._objective(free), self._point(simulation)
        try:
            jacobians = objective.standardised_jacobians(point, accuracy)
        except SimulationError:
            jacobians = objective.standardised_jacobians(point, Accuracy.FINE)
        if not np.isfinite(jacobians).all():
            raise SimulationError("the sensitivities are not finite")
        return jacobians

    def noise_shares(self, simulation: Simulation) -> np.ndarray:
        """Row by parameter: how much one that only sigmas use acts on each row, from 0 to 1."""
        return self.plain.noise_shares(self._point(simulation))[:, self.parameters]


def loosest_accuracy(objective: Objective, x: np.ndarray) -> Accuracy:
    """The cheapest tolerances whose error is far below the noise. Some models amplify it much."""
    exact = objective.exact(x)
    if exact.y is None or exact.sigma is None:
        raise SimulationError(exact.failure)
    for accuracy in (Accuracy.SAMPLE, Accuracy.SEARCH, _TIGHT):
        loose = objective.evaluate(x, accuracy, profile=False)
        if loose.y is not None:
            error = objective.noise.distances(loose.y, exact.y, exact.sigma)
            if error @ error < 0.1**2:
                return _impatient(objective, x, accuracy)
    return Accuracy.FINE


def _impatient(objective: Objective, x: np.ndarray, accuracy: Accuracy) -> Accuracy:
    """A proposal that blows up runs to the step limit, so keep that near what the fit needs."""
    for steps in (200, 400, 1000):
        if objective.evaluate(x, replace(accuracy, max_steps=steps)).y is not None:
            return replace(accuracy, max_steps=_HEADROOM * steps)
    return accuracy
