"""The model linearised at one place, and the Gaussian posterior that this gives any inputs."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import exprel

from petabval.fitting import Nuisance
from petabval.hidden.arrow import Arrow, Blocks
from petabval.hidden.model import InputModel, Place, Simulation
from petabval.hidden.prior import Switched
from petabval.simulate import Accuracy, SimulationError

_CACHED = 5_000_000  # entries of the blocks


@dataclass(eq=False)
class Linearisation:
    """A least-squares problem with the likelihood's slope: a row for each value, and each sigma."""

    place: Place
    states: tuple[int, ...]  # whose knots it has columns for
    by_parameters: np.ndarray
    by_knots: np.ndarray  # row, state, knot: in the row's own condition
    residuals: np.ndarray
    conditions: np.ndarray  # of the rows
    rows: list[np.ndarray]  # of each condition
    noise_slopes: np.ndarray  # of each value's ln(sigma), by the parameters that only sigmas use
    log_density: float  # of the data and the parameters
    prior_slope: np.ndarray  # of minus the log of the problem's own prior
    prior_curvature: np.ndarray
    _blocks: dict[tuple[int, ...], Blocks] = field(default_factory=dict)

    @classmethod
    @np.errstate(all="ignore")
    def at(
        cls,
        model: InputModel,
        simulation: Simulation,
        states: tuple[int, ...],
        accuracy: Accuracy,
        leverage: np.ndarray | float = 0.0,
        *,
        robust: bool = True,
    ) -> "Linearisation":
        """Unless `robust`, the noise is the problem's own, under which a gross misfit has a slope.

        `leverage` is the share of each row's noise that a fit absorbs.
        """
        noise, place = model.noise if robust else model.design.noise, simulation.place
        fit = (model.design.data, simulation.y, simulation.sigma)
        if not np.isfinite(loglik := float(noise.loglik(*fit).sum())):
            raise SimulationError("the likelihood is zero")
        of_y, of_sigma = model.jacobians(simulation, states, accuracy)
        rows, estimated = noise.derivatives(*fit), of_sigma.any(axis=1)
        on_y = np.sqrt(np.clip(rows.weights, 1e-12, 1) * (model.curvature if robust else 1))
        # A row that the fit absorbs tells little of its sigma.
        on_sigma = np.sqrt(np.maximum(rows.sigma_information, 1e-12)) * np.maximum(
            1 - leverage, 0.1
        )
        jacobian = np.vstack([on_y[:, None] * of_y, (on_sigma[:, None] * of_sigma)[estimated]])
        excess = (rows.squares - 1 + leverage * rows.information) / on_sigma
        size = len(model.parameters)
        conditions = np.append(model.row_condition, model.row_condition[estimated])
        slope, curvature = model.plain.prior.slope_and_curvature(model.vector(place.parameters))
        return cls(
            place,
            states,
            jacobian[:, :size].copy(),  # or its rounding would differ once it has been saved
            jacobian[:, size:].copy().reshape(len(jacobian), len(states), model.shape[2]),
            np.append(rows.score / on_y, excess[estimated]),
            conditions,
            [np.flatnonzero(conditions == c) for c in range(model.shape[1])],
            of_sigma[:, :size] * model.noise_shares(simulation).any(axis=0),
            loglik + model.log_prior(place.parameters),
            slope[model.parameters],
            curvature[model.parameters],
        )

    def __getstate__(self) -> dict[str, object]:
        return {name: vars(self)[name] for name in self.__dataclass_fields__} | {"_blocks": {}}

    def change(self, place: Place) -> np.ndarray:
        """Of the rows, on the way to another place."""
        knots = (place.knots - self.place.knots)[list(self.states)][:, self.conditions]
        by_knots = np.einsum("rsk,srk->r", self.by_knots, knots)
        return self.by_parameters @ (place.parameters - self.place.parameters) + by_knots

    @cached_property
    def target(self) -> np.ndarray:
        """The residuals that it would have without any input."""
        return self.residuals - self.change(Place(self.place.parameters, 0 * self.place.knots))

    @cached_property
    def is_noise(self) -> np.ndarray:
        return np.abs(self.noise_slopes).sum(axis=0) > 0

    def with_noise(self, shifts: np.ndarray, states: tuple[int, ...]) -> "Linearisation":
        """Reweighted for these shifts of the noise parameters, and in these states alone."""
        weights = np.ones(len(self.residuals))
        weights[: len(self.noise_slopes)] = np.exp(-np.clip(self.noise_slopes @ shifts, -3, 3))
        return replace(
            self,
            place=Place(self.place.parameters + shifts, self.place.knots),
            states=states,
            by_parameters=weights[:, None] * self.by_parameters,
            by_knots=weights[:, None, None] * self._columns(states),
            residuals=weights * self.residuals,
            _blocks={},
        )

    def moved(self, parameters: np.ndarray) -> "Linearisation":
        """The same linear model, around other values."""
        place = Place(parameters, self.place.knots)
        return replace(self, place=place, residuals=self.residuals - self.change(place), _blocks={})

    def rise(self, place: Place) -> float:
        """Of the log-likelihood, on the way to another place."""
        change = self.change(place)
        return float(change @ (self.residuals - change / 2))

    def beyond(self, model: InputModel, inputs: Switched, widths: np.ndarray) -> "Linearisation":
        """For a further input beside these, which then costs what it would alone.

        Their own chains are integrated out. Their shared ones become parameters of width 1.
        """
        steps = np.tril(np.ones((model.shape[2], model.shape[2])))
        parts = [np.zeros((2, len(self.target), 0))]
        for own in inputs:
            column = self.by_knots[:, self.states.index(own.state)]
            parts.append(model.prior.weights(own)[:, self.conditions] * column @ steps)
        shared, local = np.concatenate(parts, axis=2)
        by_knots = self.by_knots.reshape(len(shared), -1)
        every = np.column_stack([self.by_parameters * widths, shared, by_knots, self.target])
        for rows in self.rows if local.any() else ():
            every[rows] = Nuisance(local[rows]).beyond(every[rows])
        size, none = len(widths) + shared.shape[1], np.zeros(shared.shape[1])
        return replace(
            self,
            place=Place(np.zeros(size), 0 * self.place.knots),
            by_parameters=every[:, :size],
            by_knots=every[:, size:-1].reshape(self.by_knots.shape),
            residuals=every[:, -1],
            prior_slope=np.append(self.prior_slope * widths, none),
            prior_curvature=np.append(self.prior_curvature * widths**2, none),
            _blocks={},
        )

    def _columns(self, states: tuple[int, ...]) -> np.ndarray:
        return self.by_knots[:, [self.states.index(state) for state in states]]

    def blocks(self, states: tuple[int, ...]) -> Blocks:
        """In the parameters and these states' knots, without a prior."""
        if states not in self._blocks:
            if sum(own.border.size + own.own.size for own in self._blocks.values()) > _CACHED:
                self._blocks.clear()
            jacobian = (self.by_parameters, self._columns(states).reshape(len(self.target), -1))
            self._blocks[states] = Blocks.of(*jacobian, self.target, self.rows)
        return self._blocks[states]


class Gaussian:
    """Its unknowns are the shared chains, the parameters' shifts in their `widths`, and each
    condition's own chains. Under the prior, those shifts and the chains' steps are standard normal.
    """

    def __init__(
        self, model: InputModel, linear: Linearisation, inputs: Switched, widths: np.ndarray
    ) -> None:
        self.states = tuple(own.state for own in inputs)
        self._model, self._centre, self._widths = model, linear.place.parameters, widths
        nothing = np.zeros((2, model.shape[1], 0))
        self._weights = np.concatenate([nothing, *map(model.prior.weights, inputs)], axis=2)
        (shared, own), self._chains = self._weights, model.prior.precisions[len(inputs)]
        data, n = linear.blocks(self.states), shared.shape[1]
        coupled = np.concatenate([data.own * shared[:, None], data.border * widths], axis=2)
        precision = np.empty((coupled.shape[2], coupled.shape[2]))
        precision[:n] = np.einsum("ck,ckj->kj", shared, coupled)
        precision[n:, :n] = precision[:n, n:].T
        precision[n:, n:] = (data.shared + np.diag(linear.prior_curvature)) * np.outer(
            widths, widths
        )
        precision[:n, :n] += self._chains
        precision[n:, n:] += np.eye(len(widths))
        slopes = widths * (data.shared_gradient - linear.prior_slope)
        own = own if own.any() else own[:, :0]
        self.n_own = m = own.shape[1]
        self._arrow = arrow = Arrow(
            Blocks(
                precision,
                np.concatenate([(shared * data.own_gradient).sum(axis=0), slopes]),
                own[:, :, None] * coupled[:, :m],
                own[:, :, None] * data.own[:, :m, :m] * own[:, None] + self._chains[:m, :m],
                own * data.own_gradient[:, :m],
            )
        )
        self.log_det = float(arrow.log_det)
        rise = (linear.residuals @ linear.residuals - linear.target @ linear.target) / 2
        self.log_evidence = float(linear.log_density + rise + arrow.gain - self.log_det)

    @property
    def n_shared(self) -> int:
        return self._weights[0].shape[1] + len(self._widths)

    def unknowns(
        self, shared: np.ndarray | float, own: np.ndarray | float
    ) -> tuple[np.ndarray, ...]:
        """Those that these standard normal values stand for."""
        return self._arrow.colour(shared, own)

    def straightened(self, shared: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, ...]:
        """As `unknowns`, with knots that follow the rates themselves and not their logarithms.

        An input offsets a reaction in proportion to its rate. The Jacobian stays the same.
        """
        n, exponents = len(self._chains), self._model.rate_exponents * self._widths
        shifts = self.unknowns(shared, own)[0][n:]
        excess = shifts * (exprel(np.minimum(exponents * shifts, 20)) - 1)
        first, rest = self.unknowns(shared + self._arrow.nudge(excess), own)
        return np.concatenate([first[:n], shifts]), rest

    def squares(self, shared: np.ndarray, own: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus twice their log prior, up to a constant: the shared part, and each condition's."""
        chains, shifts = np.split(shared, [len(self._chains)])
        of_own = (own @ self._chains[: self.n_own, : self.n_own] * own).sum(axis=1)
        return float(chains @ self._chains @ chains + shifts @ shifts), of_own

    def place(self, shared: np.ndarray, own: np.ndarray) -> Place:
        """That of these unknowns, whatever the bounds."""
        (_, n_conditions, n_knots), n = self._model.shape, self._weights[0].shape[1]
        values = self._weights[0] * shared[:n]
        if self.n_own:
            values = values + self._weights[1] * own
        knots = np.zeros(self._model.shape)
        knots[list(self.states)] = values.reshape(n_conditions, -1, n_knots).swapaxes(0, 1)
        return Place(self._centre + self._widths * shared[n:], knots)

    @property
    def mean(self) -> Place:
        return self.place(*self.unknowns(0.0, 0.0))

    def draw(self, rng: np.random.Generator) -> Place:
        own = rng.normal(size=(self._model.shape[1], self.n_own))
        return self.place(*self.unknowns(rng.normal(size=self.n_shared), own))
