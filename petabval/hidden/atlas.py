"""A fixed set of anchors: at the modes, and where the chains went in their warm-up.

Local moves take the anchor that suits where the chain is. Together, the anchors' Gaussians
tile a curved or many-peaked posterior, and so make a proposal for a leap to anywhere in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from petabval.hidden.anchor import Anchor, Gaussian, crowding, solve_lower
from petabval.hidden.modes import Mode
from petabval.hidden.posterior import Active, InputModel
from petabval.runtime import Shared

_CLAIM_TAILS = 10.0  # degrees of freedom of each anchor's claim on the parameters
_LEAP_TAILS = 30.0
_PER_SWITCH = 1.5  # log weight lost for each switch in which an anchor differs
_MODES_SHARE = 0.15


@dataclass(frozen=True)
class _Tiles:
    """The anchors of one set of switches, stacked."""

    factors: np.ndarray
    shifts: np.ndarray
    log_scales: np.ndarray


class Atlas:
    def __init__(
        self, shared: Shared[InputModel], modes: Sequence[Mode], visited: Sequence[Anchor]
    ) -> None:
        self.model = model = shared.value
        self.anchors = [*(mode.anchor for mode in modes), *visited]
        self._gaussians = [anchor.gaussian(model, anchor.hyper) for anchor in self.anchors]
        size = len(model.parameters)
        self._corners = np.array([g.corner(size) for g in self._gaussians])
        self._log_dets = np.log(np.diagonal(self._corners, axis1=1, axis2=2)).sum(axis=1)
        self._centres = np.clip(
            [g.mean[len(g.mean) - size :] for g in self._gaussians], *model.bounds
        )
        self._switches = np.array(
            [np.isin(np.arange(len(model.states)), a.hyper.active) for a in self.anchors]
        )
        masses = np.exp(
            0.5 * np.array([m.log_mass - modes[0].log_mass for m in modes])
        )  # flattened, being rough
        room = 1 / crowding(self._centres[len(modes) :], self._corners[len(modes) :])
        chances = np.append(_MODES_SHARE * masses / masses.sum(), room / (room.sum() or 1))
        chances = np.maximum(chances / chances.sum(), 1e-300)
        self._cumulative, self._log_chance = np.cumsum(chances), np.log(chances)
        members: dict[Active, list[int]] = {}
        for index, anchor in enumerate(self.anchors):
            members.setdefault(anchor.hyper.active, []).append(index)
        self._tiles = {
            active: _stack([self._gaussians[i] for i in own], chances[own])
            for active, own in members.items()
        }

    def _log_chances(self, active: Active) -> np.ndarray:
        differing = (
            self._switches.sum(axis=1)
            + len(active)
            - 2 * self._switches[:, list(active)].sum(axis=1)
        )
        return self._log_chance - _PER_SWITCH * differing

    def log_claims(self, x: np.ndarray, active: Active) -> np.ndarray:
        """The density with which `draw_parameters` gives each anchor and these parameters."""
        offsets = x[self.model.parameters] - self._centres
        distances = ((offsets[:, None] @ self._corners) ** 2).sum(axis=(1, 2))
        tails = 0.5 * (_CLAIM_TAILS + offsets.shape[1]) * np.log1p(distances / _CLAIM_TAILS)
        return self._log_chances(active) + self._log_dets - tails

    def log_weights(self, x: np.ndarray, active: Active) -> np.ndarray:
        """The chance of each anchor, given the parameters and switches. The knots play no part."""
        claims = self.log_claims(x, active)
        return claims - np.logaddexp.reduce(claims)

    def draw_parameters(
        self, active: Active, rng: np.random.Generator, spread: float
    ) -> tuple[int, np.ndarray]:
        index = int(np.argmax(self._log_chances(active) + rng.gumbel(size=len(self.anchors))))
        noise = (
            spread
            * rng.normal(size=self._centres.shape[1])
            * np.sqrt(_CLAIM_TAILS / rng.chisquare(_CLAIM_TAILS))
        )
        return index, self._centres[index] + solve_lower(
            self._corners[index], noise, transposed=True
        )

    def covers(self, active: Active) -> bool:
        return active in self._tiles

    def draw(self, rng: np.random.Generator) -> tuple[Active, np.ndarray]:
        """Switches, and a point in their coordinates, from a mixture of Student-t tiles."""
        index = int(np.searchsorted(self._cumulative, rng.uniform() * self._cumulative[-1]))
        gaussian = self._gaussians[index]
        noise = rng.normal(size=len(gaussian.mean)) * np.sqrt(
            _LEAP_TAILS / rng.chisquare(_LEAP_TAILS)
        )
        return self.anchors[index].hyper.active, gaussian.colour(noise)

    def log_density(self, active: Active, z: np.ndarray) -> float:
        """Of that draw."""
        tiles = self._tiles[active]
        distances = ((z @ tiles.factors - tiles.shifts) ** 2).sum(axis=1)
        return float(
            np.logaddexp.reduce(
                tiles.log_scales - 0.5 * (_LEAP_TAILS + len(z)) * np.log1p(distances / _LEAP_TAILS)
            )
        )


def _stack(gaussians: Sequence[Gaussian], chances: np.ndarray) -> _Tiles:
    size = len(gaussians[0].mean)
    constant = (
        gammaln((_LEAP_TAILS + size) / 2)
        - gammaln(_LEAP_TAILS / 2)
        - size / 2 * np.log(_LEAP_TAILS * np.pi)
    )
    return _Tiles(
        np.array([g.factor for g in gaussians]),
        np.array([g.mean @ g.factor for g in gaussians]),
        np.array([g.log_det for g in gaussians]) + np.log(chances) + constant,
    )
