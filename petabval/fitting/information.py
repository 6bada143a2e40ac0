"""What the training data leave unknown: Fisher information, with the bounds as a weak prior."""

from dataclasses import dataclass

import numpy as np

from petabval.fitting.objective import Objective
from petabval.fitting.rules import FIT_RULES
from petabval.simulate import Accuracy, SimulationError

Jacobians = tuple[np.ndarray, np.ndarray]


def standardised_jacobians(objective: Objective, x: np.ndarray) -> Jacobians:
    """Zeros where they cannot be had, which leaves the parameters undetermined."""
    point = objective.exact(x)
    # A large model's exact sensitivities would take longer than its whole fit.
    accuracies = [Accuracy.ROUGH] if objective.uses_adjoint else [Accuracy.SEARCH, Accuracy.FINE]
    for accuracy in accuracies if point.value < np.inf else ():
        try:
            of_y, of_sigma = objective.standardised_jacobians(point, accuracy)
        except SimulationError:
            continue
        if np.isfinite(of_y).all() and np.isfinite(of_sigma).all():
            return of_y, of_sigma
    zeros = np.zeros((len(objective.rows), int(objective.free.sum())))
    return zeros, zeros


class Nuisance:
    """Effects on the standardised data that standard normal unknowns can have."""

    def __init__(self, effects: np.ndarray) -> None:
        self._axes, singular, _ = np.linalg.svd(effects, full_matrices=False)
        self._absorbed = self._axes * (1 - 1 / np.hypot(1, singular))
        # A root of the hat matrix: of the covariance that fitting them takes from the residuals.
        self.taken = self._axes * (singular / np.hypot(1, singular))

    def beyond(self, other: np.ndarray) -> np.ndarray:
        """What is left of other effects, once the unknowns have absorbed what they can."""
        return other - self._absorbed @ (self._axes.T @ other)


@dataclass(frozen=True)
class Uncertainty:
    axes: np.ndarray  # free parameter, direction: each as long as the prior's SD along it
    information: np.ndarray  # of the data along each direction, relative to the prior's
    unseen: np.ndarray  # the free parameters that no training row depends on
    prior_sd: np.ndarray
    leverage: np.ndarray  # the share of each row's noise that the fit absorbs
    noise_bias: np.ndarray  # how far that leaves the parameters short, through the sigmas

    @classmethod
    def of(
        cls, objective: Objective, x: np.ndarray, of_y: np.ndarray, of_sigma: np.ndarray
    ) -> "Uncertainty":
        """From the standardised Jacobians of the objective's rows at x."""
        sd = objective.prior.sd[objective.free]
        on_y, on_sigma = np.sqrt(objective.information(x))[:, :, None]
        stacked = np.vstack([on_y * of_y, on_sigma * of_sigma]) * sd
        # The squared matrix would lose the flat directions in the rounding error of the stiff ones.
        square = np.linalg.qr(np.vstack([stacked, np.zeros((len(sd), len(sd)))]), mode="r")
        _, singular, directions = np.linalg.svd(square)
        axes = sd[:, None] * directions.T
        root = axes / np.hypot(1, singular)
        leverage = ((on_y * of_y @ root) ** 2).sum(axis=1)
        bias = root @ (root.T @ (of_sigma.T @ leverage))
        return cls(axes, singular**2, ~stacked.any(axis=0), sd, leverage, bias)

    def variance(self, jacobian: np.ndarray, *, flat_only: bool = False) -> np.ndarray:
        """Of linear functions of the parameters, or only its part along flat directions."""
        weights = (self.information < 1 if flat_only else 1) / (1 + self.information)
        return (jacobian @ self.axes) ** 2 @ weights

    @property
    def root(self) -> np.ndarray:
        return self.axes / np.sqrt(1 + self.information)

    @property
    def covariance(self) -> np.ndarray:
        return self.root @ self.root.T

    @property
    def sd(self) -> np.ndarray:
        return np.sqrt(self.variance(np.eye(len(self.prior_sd))))

    @property
    def undetermined(self) -> np.ndarray:
        return self.sd > FIT_RULES.undetermined * self.prior_sd


def undetermined_by_curvature(
    objective: Objective, x: np.ndarray, jacobians: Jacobians | None = None
) -> np.ndarray:
    loose = objective.prior.lower < objective.prior.upper
    jacobians = jacobians or standardised_jacobians(objective, x)
    loose[objective.free] = Uncertainty.of(objective, x, *jacobians).undetermined
    return loose
