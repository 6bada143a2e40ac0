"""How far the parameters may stray from a mode: as far as the model stays nearly linear."""

from collections.abc import Sequence

import numpy as np

from petabval.hidden.model import InputModel
from petabval.hidden.modes import Mode
from petabval.hidden.posterior import Position, Posterior, Tether, White
from petabval.hidden.rules import INPUT_RULES
from petabval.runtime import Shared, out_of_time

_DRAWS = 16
_LEADING = 3.0  # in log mass below the best
_MOST_MODES = 2
_WORST = 3.0  # a larger error in a log weight counts as this, since it is refused all the same


def choose_tether(shared: Shared[InputModel], modes: Sequence[Mode]) -> list[Tether]:
    """The widest that will do, and one to fall back on.

    The parameters that the data hold closer than that get the widest of all. The draws are always
    the same, so that the choice does not depend on the seed.
    """
    model, tethers = shared.value, INPUT_RULES.tethers
    leading = [m for m in modes[:_MOST_MODES] if m.log_mass > modes[0].log_mass - _LEADING]
    rng = np.random.default_rng(0)
    spreads = np.zeros(len(model.parameters))
    for mode in leading:
        gaussian = mode.gaussian(model, mode.inputs, tethers[0])
        drawn = [gaussian.draw(rng).parameters for _ in range(4 * _DRAWS)]
        spreads = np.maximum(spreads, np.std(drawn, axis=0) / mode.decades)
    is_bent = model.predictor.dynamic[model.parameters] | (spreads > tethers[0] / 2)
    whites = [White.draw(model, rng) for _ in range(_DRAWS)]

    def options(width: float) -> list[Tether]:
        widths = np.where(is_bent & (spreads > width / 2), width, tethers[0])
        can_straighten = model.rate_exponents.any() and any(mode.inputs for mode in leading)
        return [Tether(width, widths, own) for own in (False, True)[: 1 + can_straighten]]

    def log_weights(tether: Tether) -> np.ndarray:
        posterior = Posterior(shared, modes, tether)
        positions = [[posterior.at(mode.inputs, white) for white in whites] for mode in leading]
        return np.array([[weight(position) for position in own] for own in positions])

    def weight(position: Position | None) -> float:
        """A draw beyond a bound costs no solve, and says nothing of the linear model."""
        if position is None:
            return -np.inf
        return position.log_weight if model.is_within(position.place) else np.nan

    narrowest = options(tethers[-1])[0]
    reference = log_weights(narrowest)
    for width in () if out_of_time() else tethers[:-1]:
        errors = [(_bending(log_weights(own), reference), own) for own in options(width)]
        error, tether = min(errors, key=lambda pair: pair[0])
        if error < INPUT_RULES.bending:
            return [tether, options(max(width / 4, tethers[-1]))[0]]
    return [narrowest]


@np.errstate(invalid="ignore")
def _bending(wide: np.ndarray, narrow: np.ndarray) -> float:
    """The mean size of what a wider tether adds to the linear model's errors.

    Both are log weights of the same draws, by mode. One that fails under both tells nothing.
    """
    errors = []
    for first, second in zip(wide, narrow, strict=True):
        changes = np.nan_to_num((first - second)[~np.isnan(first + second)], nan=0).clip(-1e9, 1e9)
        if len(changes) < _DRAWS / 3 or (middle := np.median(changes)) < -1e8:
            return np.inf
        errors.append(np.minimum(np.abs(changes - middle), _WORST).mean())
    return float(max(errors))
