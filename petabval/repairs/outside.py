"""Is the cause outside the model? A free-form input then explains much more than any edit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from petabval.fitting import Objective
from petabval.hidden import InputSearch, solve_lower
from petabval.repairs.edits import Edit
from petabval.repairs.rules import REPAIR_RULES
from petabval.repairs.search import Refit
from petabval.simulate import Accuracy


@dataclass(frozen=True)
class FreeForm:
    """The best fit with an input of any shape on one state."""

    state: str
    y: np.ndarray
    bic: float


@dataclass(frozen=True)
class Clues:
    directions: dict[str, float]  # of the inputs in the best explanation, if that is decisive
    single: FreeForm | None

    def suspects(self, edit: Edit) -> bool:
        return any(
            amount * self.directions.get(state, 0) > 0 for state, amount in edit.change.items()
        )


def read_clues(search: InputSearch) -> Clues:
    model, modes = search.setup.model.value, search.modes
    floor = next(mode.log_mass for mode in modes if not mode.active) + REPAIR_RULES.decisive_input
    decisive = [mode for mode in modes if mode.log_mass > floor]
    if not decisive:
        return Clues({}, None)
    directions = {
        model.states[s]: float(decisive[0].anchor.x[model.knots[s]].mean())
        for s in decisive[0].active
    }
    single = next((mode.anchor for mode in decisive if len(mode.active) == 1), None)
    if single is None:
        return Clues(directions, None)
    point = Objective(model.simulator, free=model.plain.free, predictor=model.predictor).evaluate(
        single.x, Accuracy.FINE
    )
    if point.y is None:
        return Clues(directions, None)
    # The knots count by the freedom that they really use.
    knots = (
        single.linear_system(model, single.hyper.active)[0][:, : model.n_steps]
        * np.sqrt(single.weights)[:, None]
    )
    factor = single.gaussian(model, single.hyper).factor[: model.n_steps, : model.n_steps]
    size = len(model.parameters) + (solve_lower(factor, knots.T) ** 2).sum()
    bic = float(size * np.log(len(point.y)) - 2 * point.loglik)
    return Clues(directions, FreeForm(model.states[single.hyper.active[0]], point.y, bic))


def is_outside(
    free_form: FreeForm, original: Refit, best: Refit, chi2: Callable[[np.ndarray], float]
) -> bool:
    """`best` is the best edit, or the original model if no edit is supported."""
    explainable = chi2(original.y) - chi2(free_form.y)
    return (
        best.bic - free_form.bic > REPAIR_RULES.much_more
        and chi2(best.y) - chi2(free_form.y) > REPAIR_RULES.left_over * explainable
    )
