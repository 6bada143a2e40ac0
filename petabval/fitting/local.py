"""One local fit, by our descent or by the user's optimiser, checked against the solver's error."""

from dataclasses import replace
from typing import Any

import numpy as np

from petabval.fitting.descent import Goal, descend
from petabval.fitting.objective import Objective, Point
from petabval.fitting.rules import FIT_RULES
from petabval.simulate import Accuracy

# Such models lie next to a blow-up, and each trial beyond it runs to the limit of steps.
_TIGHT = replace(Accuracy.FINE, max_steps=2_500)


def local_fit(
    objective: Objective, x0: np.ndarray, goal: Goal, optimizer: Any = None
) -> tuple[Point, int]:
    """The end point and the gradients that it took. One that may count is simulated exactly."""
    if optimizer is not None and objective.free.any():
        return _by_optimizer(objective, x0, optimizer)
    loose, gradients = descend(objective, x0, goal)
    if goal.accuracy == Accuracy.FINE or loose.value >= goal.to_beat + FIT_RULES.as_good:
        return loose, gradients
    point = objective.evaluate(loose.x, Accuracy.FINE)
    if point.value > loose.value + FIT_RULES.same_optimum / 2:
        # The search has fitted the solver's error, so this model needs tight tolerances.
        again = min(point, objective.evaluate(x0, Accuracy.FINE), key=lambda p: p.value)
        exact = replace(goal, accuracy=_TIGHT, begin_roughly=False)
        point, more = descend(objective, again.x, exact)
        gradients += more
    return point, gradients


def _by_optimizer(objective: Objective, x0: np.ndarray, optimizer: Any) -> tuple[Point, int]:
    from petabval.fitting import pypesto_bridge  # pyPESTO is slow to import

    try:
        x, gradients = pypesto_bridge.minimize(objective, x0, optimizer)
    except Exception as error:
        cause = objective.evaluate(x0, Accuracy.FINE).failure or f"the optimiser raised {error!r}"
        return Point(x0, np.inf, failure=cause), 0  # it costs this start only
    return objective.evaluate(x, Accuracy.FINE), gradients
