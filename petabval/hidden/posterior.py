"""The posterior of parameters, switches and inputs on the augmented model."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from petabval.fitting import Objective, tied_parameters
from petabval.hidden.augment import Augmented
from petabval.hidden.floors import Floor, log_floor_prior
from petabval.hidden.prior import (
    ElasticNet,
    chain_precision,
    log_chain,
    squared_steps,
    step_variance,
)
from petabval.problem import NORMAL, Student
from petabval.simulate import Accuracy, Predictor, Simulator

Active = tuple[int, ...]  # the visible states whose switch is on, in order


@dataclass(frozen=True)
class Hyper:
    active: Active
    tau2: np.ndarray  # of every visible state; those that are off follow the prior
    lambda2: float

    @property
    def variances(self) -> np.ndarray:
        return step_variance(self.tau2[list(self.active)], self.lambda2)


class InputModel:
    """Vectors are those of the augmented problem: the parameters, then all the knots."""

    def __init__(
        self,
        augmented: Augmented,
        accuracy: Accuracy = Accuracy.SEARCH,
        floors: Mapping[str, Floor] | None = None,
        noise_ids: Collection[str] = (),
        shape: float = 4.0,
    ) -> None:
        """`noise_ids` are the parameters that only sigmas use. Fitted along with knots, they would
        go to zero. `shape` is that of the inverse-gamma prior on each measurement's variance.
        """
        self.augmented, self.accuracy, self.shape = augmented, accuracy, shape
        self.net = ElasticNet()
        self.simulator = simulator = Simulator(augmented.problem)
        design, self.space = simulator.design, simulator.space
        self.predictor = Predictor(simulator, design.rows)
        self.data = design.data
        # Other families have heavy tails of their own.
        is_normal = design.noise.families.get(NORMAL, False)
        self.noise = design.noise.with_family(Student(2 * shape), is_normal)
        self.all_knots = np.vectorize(self.space.index.get, otypes=[int])(augmented.knot_ids)
        # An input can be seen if it reaches an observable through any chain of influence.
        self.visible = self.predictor.dynamic[self.all_knots].max(axis=(1, 2))
        self.states = [
            name for name, seen in zip(augmented.states, self.visible, strict=True) if seen
        ]
        self.knots = self.all_knots[self.visible]  # state, condition, knot
        is_parameter = tied_parameters(simulator, np.arange(len(self.data)))
        is_parameter[self.all_knots] = False
        self.plain = Objective(
            simulator, free=is_parameter, predictor=self.predictor, analytic=False
        )
        self.prior, self.parameters = self.plain.prior, np.flatnonzero(self.plain.free)
        self.bounds = (self.prior.lower[self.parameters], self.prior.upper[self.parameters])
        # A rate's linear value is exp(exponent * its scaled value). Other parameters have 0.
        exponents = np.where(self.plain.rates, np.log(10) / self.space.decade(self.prior.centre), 0)
        self.rate_exponents = exponents[self.parameters]
        position = {name: i for i, name in enumerate(augmented.conditions)}
        condition = {label: position[e.condition] for label, e in design.experiments.items()}
        self.row_condition = design.rows["experiment"].map(condition).to_numpy(int)
        every = [(floors or {}).get(name, Floor(0, 0)) for name in self.space.ids]
        self.floors = np.array([floor.value for floor in every])
        self._floored = np.flatnonzero(self.floors)
        self._floor_powers = np.array([floor.power for floor in every])[self._floored]
        self.noise_parameters = np.array([name in noise_ids for name in self.space.ids])
        self._has_priors = bool(self.prior.informative.any())

    @property
    def fitting_accuracy(self) -> Accuracy:
        return Accuracy.FINE if self.accuracy == Accuracy.FINE else Accuracy.SEARCH

    @property
    def n_steps(self) -> int:
        """The knots of one state."""
        return int(self.knots.shape[1] * self.knots.shape[2])

    def coordinates(self, active: Active) -> np.ndarray:
        """What is free under these switches: their knots, then the parameters."""
        return np.concatenate([self.knots[list(active)].ravel(), self.parameters])

    def mask(self, active: Active) -> np.ndarray:
        mask = np.zeros(len(self.space), dtype=bool)
        mask[self.coordinates(active)] = True
        return mask

    def restrict(self, x: np.ndarray, active: Active) -> np.ndarray:
        """Zero the knots of the other states."""
        kept = x.copy()
        kept[self.all_knots] = 0
        on = self.knots[list(active)]
        kept[on] = x[on]
        return kept

    def in_bounds(self, x: np.ndarray) -> bool:
        return bool((self.prior.lower <= x).all() and (x <= self.prior.upper).all())

    def log_parameter_prior(self, x: np.ndarray) -> float:
        density = 0.0
        if self._has_priors:
            density += self.prior.log_densities_on_scale(x)[self.parameters].sum()
        if len(self._floored):
            ratios = self.space.linear(x)[self._floored] / self.floors[self._floored]
            density += log_floor_prior(ratios, self._floor_powers)
        return float(density)

    def log_knot_prior(self, x: np.ndarray, hyper: Hyper) -> np.ndarray:
        """For each condition."""
        knots = x[self.knots[list(hyper.active)]]
        return log_chain(squared_steps(knots), hyper.variances[:, None], knots.shape[2]).sum(axis=0)

    def log_hyper_prior(self, hyper: Hyper) -> float:
        """Of the switches, and of ln(tau^2) where they are on."""
        switches = self.net.log_switches(len(hyper.active), len(self.states))
        return switches + float(self.net.log_tau2(hyper.tau2[list(hyper.active)]).sum())

    def knot_precision(self) -> np.ndarray:
        return chain_precision(self.knots.shape[2], self.knots.shape[1])


class InputObjective(Objective):
    """Minus the log posterior for fixed switches and step variances, for the optimiser."""

    def __init__(
        self,
        model: InputModel,
        hyper: Hyper,
        held: np.ndarray,
        *,
        robust: bool,
        near: np.ndarray | None = None,
    ) -> None:
        """Unless `robust`, the noise is the problem's own, under which a gross misfit has a slope.

        With `near`, the parameters are tied loosely to those values.
        """
        free = model.mask(hyper.active) & ~held
        super().__init__(model.simulator, free=free, predictor=model.predictor, analytic=not robust)
        if robust:
            self.noise = model.noise
        if near is not None:
            self._centre = near
            self._pull = (0.3 * model.space.decade(near)) ** -2 * model.plain.free
        self._knots = model.knots[list(hyper.active)].ravel()
        self._precision = block_diag(
            np.zeros((0, 0)), *(model.knot_precision() / v for v in hyper.variances)
        )

    def penalty(self, x: np.ndarray) -> float:
        knots = x[self._knots]
        return super().penalty(x) + float(0.5 * knots @ self._precision @ knots)

    def penalty_terms(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient, hessian = super().penalty_terms(x)
        at = np.cumsum(self.free)[self._knots] - 1
        gradient[at] += self._precision @ x[self._knots]
        hessian[np.ix_(at, at)] += self._precision
        return gradient, hessian
