"""The posterior of the switches, parameters and knots, in coordinates in which it is nearly white.

The parameters have the problem's own prior, times a Gaussian tether to the best fit under the
inputs that are on. Without that, the sheer size of a plateau on which an input has taken over a
reaction would make it probable, and no chain could cross a sloppy model's valleys.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from petabval.hidden.linear import Gaussian
from petabval.hidden.model import InputModel, Place
from petabval.hidden.modes import Mode
from petabval.hidden.prior import Switched
from petabval.runtime import Shared
from petabval.simulate import SimulationError


@dataclass(frozen=True)
class Tether:
    width: float  # the prior SD of the parameters that the data leave loose, in decades
    widths: np.ndarray  # that of each
    # Whether knots are proposed in proportion to the rates. The posterior does not depend on it.
    is_straightened: bool = False


@dataclass(frozen=True)
class White:
    """Standard normal, were the model linear. Coordinates that are not in use mean nothing."""

    parameters: np.ndarray
    shared: np.ndarray  # state, knot
    own: np.ndarray  # condition, state, knot

    @classmethod
    def draw(cls, model: InputModel, rng: np.random.Generator) -> "White":
        n_states, n_conditions, n_knots = model.shape
        shapes = len(model.parameters), (n_states, n_knots), (n_conditions, n_states, n_knots)
        return cls(*(rng.normal(size=shape) for shape in shapes))


@dataclass(frozen=True)
class Position:
    """Its log weights add up to the log posterior, less the standard normal density of `white`."""

    inputs: Switched
    white: White
    place: Place
    shared_weight: float
    own_weights: np.ndarray  # of each condition
    has_own: bool  # whether the conditions' own coordinates are in use

    @property
    def log_weight(self) -> float:
        return self.shared_weight + float(self.own_weights.sum())

    def with_conditions(self, other: "Position", taken: np.ndarray) -> "Position":
        """The other differs from it in the conditions' own coordinates alone."""
        own = np.where(taken[:, None, None], other.white.own, self.white.own)
        knots = np.where(taken[:, None], other.place.knots, self.place.knots)
        return replace(
            self,
            white=replace(self.white, own=own),
            place=replace(self.place, knots=knots),
            own_weights=np.where(taken, other.own_weights, self.own_weights),
        )


class Posterior:
    def __init__(self, shared: Shared[InputModel], modes: Sequence[Mode], tether: Tether) -> None:
        """The modes are best first."""
        self.model, self.modes, self.tether = shared.value, modes, tether.widths
        self._is_straightened = tether.is_straightened
        self._by_sites = {self.model.prior.sites(mode.inputs): mode for mode in modes}
        self._charges = {id(mode): mode.charge(self.model, self.tether) for mode in modes}
        self._noise = {id(mode): self._noise_gaussian(mode) for mode in modes}

    def mode_of(self, inputs: Switched) -> Mode:
        """Inputs that have not been fitted together take the best fit of some of them."""
        sites, modes = self.model.prior.sites(inputs), self._by_sites
        return modes.get(sites) or next(mode for own, mode in modes.items() if own <= sites)

    def _noise_gaussian(self, mode: Mode) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the noise parameters, in their widths, and the root of their covariance.
        The other parameters are standard normal in it."""
        linear, widths = mode.linear, mode.widths(self.tether) * mode.linear.is_noise
        jacobian = linear.by_parameters * widths
        precision = jacobian.T @ jacobian + np.diag(1 + linear.prior_curvature * widths**2)
        slopes = linear.residuals @ jacobian - linear.prior_slope * widths
        return np.linalg.solve(precision, slopes), np.linalg.inv(np.linalg.cholesky(precision))

    def _given_noise(self, inputs: Switched, white: White) -> tuple[Gaussian, float]:
        """The noise is drawn first, since it sets how closely all else must follow the data.
        Also gives its share of the log weight."""
        mode, states = self.mode_of(inputs), tuple(own.state for own in inputs)
        linear, widths, (mean, root) = mode.linear, mode.widths(self.tether), self._noise[id(mode)]
        if not linear.is_noise.any():
            return Gaussian(self.model, linear, inputs, widths), 0.0
        drawn = mean + white.parameters @ root
        linear = linear.with_noise(drawn * widths * linear.is_noise, states)
        weight = (white.parameters @ white.parameters - drawn @ drawn) / 2
        gaussian = Gaussian(self.model, linear, inputs, widths * ~mode.linear.is_noise)
        return gaussian, float(weight + np.log(root.diagonal()).sum())

    def at(self, inputs: Switched, white: White, *, tolerant: bool = False) -> Position | None:
        """None where it cannot be simulated. If `tolerant`, a condition fails by itself."""
        model = self.model
        if (log_prior := model.prior.log_density(inputs)) == -np.inf:
            return None
        try:
            gaussian, of_noise = self._given_noise(inputs, white)
            states = list(gaussian.states)
            shared_white = np.concatenate([white.shared[states].ravel(), white.parameters])
            own_white = white.own[:, states].reshape(len(white.own), -1)[:, : gaussian.n_own]
            colour = (
                gaussian.straightened if inputs and self._is_straightened else gaussian.unknowns
            )
            shared, own = colour(shared_white, own_white)
            if not model.is_within(place := gaussian.place(shared, own)):
                return Position(
                    inputs, white, place, -np.inf, np.full(model.shape[1], -np.inf), False
                )
            logliks = model.logliks(model.simulate(place, tolerant=tolerant))
        except SimulationError:
            return None
        log_prior += model.log_prior(place.parameters) + of_noise
        log_prior -= self._charges[id(self.mode_of(inputs))]
        of_shared, of_own = gaussian.squares(shared, own)
        weight = log_prior - gaussian.log_det + (shared_white @ shared_white - of_shared) / 2
        own_weights = logliks + ((own_white**2).sum(axis=1) - of_own) / 2
        return Position(inputs, white, place, float(weight), own_weights, gaussian.n_own > 0)
