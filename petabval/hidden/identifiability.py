"""Which inputs the data can see, which they can tell apart, and what else to measure.

All of it is linear algebra at the best fit, on inputs that are alike in all conditions.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from petabval.fitting import Nuisance
from petabval.hidden.linear import Linearisation
from petabval.hidden.model import InputModel, Place
from petabval.hidden.rules import INPUT_RULES
from petabval.hidden.spline import by_steps
from petabval.simulate import Accuracy, SimulationError, Trajectories

_NEW_NOISE = 0.05  # of a suggested measurement, as a share of its state's size


class Identifiability:
    def __init__(self, model: InputModel, linear: Linearisation) -> None:
        """The linearisation is in every visible state."""
        self._model, self._place, n_states = model, linear.place, len(model.visible)
        prior_sd = model.plain.prior.sd[model.parameters]
        self._reach = np.minimum(prior_sd, model.decades(linear.place.parameters))
        self._nuisance = linear.by_parameters * self._reach
        by_knots = np.zeros((len(linear.by_knots), n_states, model.shape[2]))
        by_knots[:, model.visible] = linear.by_knots
        self._effects = _effects(by_knots)
        self._seen = list(map(Nuisance(self._nuisance).beyond, self._effects))
        with np.errstate(divide="ignore"):  # the least area, over the state's size, that shows
            self.detection_limits = INPUT_RULES.detection_sigmas / np.linalg.norm(
                self._seen, axis=(1, 2)
            )
        is_hopeful = self.detection_limits < INPUT_RULES.mimic_hopeless * model.augmented.natural
        self._mimics = np.zeros((n_states, n_states), dtype=bool)
        for i, j in combinations(np.flatnonzero(is_hopeful), 2):
            self._mimics[i, j] = _can_mimic(self._seen[i], self._seen[j])
        self.groups = connected_components(self._mimics, directed=False)[1] + 1

    def suggestions(self, probabilities: np.ndarray, before: Place) -> pd.DataFrame:
        """`probabilities` are those of an input on each state, and NaN where it is invisible.

        `before` is the fit without inputs, which serves if those at the best fit blow up past an
        experiment's last measurement.
        """
        try:
            of_states = self._of_states(self._place)
        except SimulationError:
            of_states = self._of_states(before)
        model, names = self._model, self._model.augmented.states
        chances = np.maximum(np.nan_to_num(probabilities, nan=0), 0.5 / len(names))
        weights, size = np.sqrt(chances)[:, None, None], len(model.parameters)
        known = np.hstack([*(weights * self._effects), self._nuisance])
        precision = np.eye(known.shape[1]) + known.T @ known
        rows, known_volume = [], np.linalg.slogdet(precision)[1]
        for name, new in zip(names, of_states, strict=True):
            added = _effects(new[:, size:].reshape(len(new), len(names), -1))
            stacked = np.hstack([*(weights * added), new[:, :size] * self._reach])
            after = np.linalg.slogdet(precision + stacked.T @ stacked)[1]
            parted = [
                (i, j)
                for i, j in np.argwhere(self._mimics)
                if not _can_mimic(*(np.vstack([self._seen[k], added[k]]) for k in (i, j)))
            ]
            shown = [i for i in np.flatnonzero(~model.visible) if np.linalg.norm(added[i]) > 3]
            doubts = [min(chances[[i, j]]) for i, j in parted if chances[i] + chances[j] > 0.5]
            rows.append(
                {
                    "stateId": name,
                    "information": (after - known_volume) / np.log(4),
                    "separates": "; ".join(f"{names[i]} from {names[j]}" for i, j in parted),
                    "reveals": "; ".join(names[i] for i in shown),
                    "doubt": sum(doubts),
                }
            )
        order = ["doubt", "information"]
        table = pd.DataFrame(rows).sort_values(order, ascending=False, ignore_index=True)
        return table.drop(columns="doubt")

    def _of_states(self, place: Place) -> np.ndarray:
        """For each state, its Jacobian at some of the knots, in the noise of a new measurement."""
        model, augmented, spline = self._model, self._model.augmented, self._model.augmented.spline
        times = (
            spline.knots[1 :: 1 + len(spline.knots) // 7] if model.shape[2] > 1 else [spline.end]
        )
        predictor = Trajectories(model.simulator, np.array(times)).predictor
        free, x = model.plain.free.copy(), model.vector(place.parameters)
        free[model.all_knots] = True
        solution = model.solve(place, predictor, Accuracy.FINE)
        try:
            slopes = predictor.with_sensitivities(solution, x, free, Accuracy.PROBE).d_outputs
        except SimulationError:
            slopes = predictor.with_sensitivities(solution, x, free, Accuracy.FINE).d_outputs
        assert slopes is not None
        own = [model.simulator.system.states.index(name) for name in augmented.states]
        return slopes[:, own].swapaxes(0, 1) / (_NEW_NOISE * augmented.sizes[:, None, None])


def _effects(by_knots: np.ndarray) -> np.ndarray:
    """By state, row and standard normal step, scaled so that an input's mean size is about 1."""
    return by_steps(by_knots).swapaxes(0, 1) / np.sqrt(by_knots.shape[2] / 2)


def _can_mimic(a: np.ndarray, b: np.ndarray) -> bool:
    a, b = (INPUT_RULES.mimic_signal * effect / np.linalg.norm(effect) for effect in (a, b))
    return all(
        np.linalg.norm(Nuisance(INPUT_RULES.mimic_stretch * other).beyond(own))
        < INPUT_RULES.mimic_unexplained
        for own, other in ((a, b), (b, a))
    )
