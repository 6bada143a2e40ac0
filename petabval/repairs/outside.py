"""Is the cause outside the model? A free-form input then explains much more than any edit."""

from dataclasses import dataclass

import numpy as np

from petabval.model import TIME
from petabval.repairs.screen import Screen

_KNOTS = 12
_SIZES = np.geomspace(1e-2, 1e3, 11)  # of an input's area, over its state's size


@dataclass(frozen=True)
class FreeForm:
    """An input of any shape on one state, in the linearised model."""

    state: str
    delta_bic: float  # twice the log of its Bayes factor
    chi2: float


def free_forms(screen: Screen) -> list[FreeForm]:
    """For each state its best. It is the same in all conditions, or it would mimic any flaw."""
    responses, times = screen.responses, np.unique(screen.design.rows["time"])
    knots = np.union1d(times[np.isfinite(times)], screen.design.start)
    knots = np.unique(np.quantile(knots, np.linspace(0, 1, _KNOTS), method="nearest"))
    hats = [np.interp(responses[TIME.name], knots, own) for own in np.eye(len(knots))]
    found = []
    for state in screen.network.states:
        unit = screen.size(state) * screen.paces[-1] * responses.is_measured
        changes = np.column_stack([responses.response({state: unit * hat}) for hat in hats])
        found.append(max(_ridge_fits(screen, state, changes), key=lambda fit: fit.delta_bic))
    return sorted(found, key=lambda fit: -fit.delta_bic)


def _ridge_fits(screen: Screen, state: str, changes: np.ndarray) -> list[FreeForm]:
    """One for each size of input, which is integrated over."""
    axes, singular, _ = np.linalg.svd(screen.beyond_refit(changes), full_matrices=False)
    along, fits = axes.T @ screen.errors, []
    for size in _SIZES:
        spread = np.hypot(1, size * singular)
        whitened, left = (screen.errors - axes @ ((1 - spread**-k) * along) for k in (1, 2))
        evidence = screen.gain(whitened) - 2 * np.log(spread).sum()
        fits.append(FreeForm(state, float(evidence), float(left @ left)))
    return fits
