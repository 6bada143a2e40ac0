"""Which inputs the data can see, which they can tell apart, and what else to measure.

All of it is linear algebra on the sensitivities at the best fit.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from petabval.fitting import Nuisance, Objective
from petabval.hidden.posterior import InputModel
from petabval.hidden.prior import chain_precision
from petabval.hidden.rules import INPUT_RULES
from petabval.simulate import Accuracy, SimulationError, Trajectories

_NEW_NOISE = 0.05  # of a suggested measurement, as a share of its state's size


@dataclass(frozen=True)
class Identifiability:
    detection_limits: np.ndarray  # the least area, over the state's size, that shows at 3 sigma
    groups: np.ndarray
    suggestions: pd.DataFrame


def identifiability(model: InputModel, x: np.ndarray, probabilities: np.ndarray) -> Identifiability:
    """`probabilities` are those of all the states with an input, and NaN where there is none."""
    augmented, knots = model.augmented, model.all_knots
    free = model.plain.free.copy()
    free[knots] = True
    of_y, of_states = _sensitivities(model, x, free)
    columns = np.cumsum(free) - 1
    # Columns for standard normal steps, scaled so that an input's mean size is about 1.
    shape = np.linalg.cholesky(np.linalg.inv(chain_precision(*knots.shape[:0:-1]))) / np.sqrt(
        knots.shape[2] / 2
    )
    reach = np.minimum(model.prior.sd, model.space.decade(x))[model.parameters]
    effects = [of_y[:, columns[own.ravel()]] @ shape for own in knots]
    nuisance = of_y[:, columns[model.parameters]] * reach
    seen = list(map(Nuisance(nuisance).beyond, effects))
    with np.errstate(divide="ignore"):
        limits = INPUT_RULES.detection_sigmas / np.array(
            [np.linalg.norm(effect) for effect in seen]
        )
    mimics = np.zeros((len(knots), len(knots)), dtype=bool)
    for i, j in combinations(np.flatnonzero(limits < INPUT_RULES.mimic_hopeless), 2):
        mimics[i, j] = _can_mimic(seen[i], seen[j])
    groups = connected_components(mimics, directed=False)[1] + 1

    weights = np.sqrt(np.maximum(np.nan_to_num(probabilities, nan=0), 0.5 / len(knots)))
    known = np.hstack([*(w * effect for w, effect in zip(weights, effects, strict=True)), nuisance])
    _, singular, axes = np.linalg.svd(known, full_matrices=False)
    rows = []
    for state, size in zip(augmented.states, augmented.sizes, strict=True):
        new = of_states[:, model.simulator.system.states.index(state)] / (_NEW_NOISE * size)
        added = [new[:, columns[own.ravel()]] @ shape for own in knots]
        stacked = np.hstack(
            [
                *(w * a for w, a in zip(weights, added, strict=True)),
                new[:, columns[model.parameters]] * reach,
            ]
        )
        # What the new rows say of the inputs, beyond what the data already do.
        explained = (stacked @ axes.T) * singular / np.hypot(1, singular)
        spread = np.linalg.eigvalsh(stacked @ stacked.T - explained @ explained.T)
        parted = [
            (i, j)
            for i, j in zip(*np.nonzero(mimics), strict=True)
            if not _can_mimic(*(np.vstack([seen[k], added[k]]) for k in (i, j)))
        ]
        shown = [i for i in np.flatnonzero(~model.visible) if np.linalg.norm(added[i]) > 3]
        rows.append(
            {"stateId": state, "information": 0.5 * np.log2(1 + np.maximum(spread, 0)).sum()}
            | {
                "separates": "; ".join(
                    f"{augmented.states[i]} from {augmented.states[j]}" for i, j in parted
                )
            }
            | {"reveals": "; ".join(augmented.states[i] for i in shown)}
            | {
                "doubt": sum(
                    min(weights[i], weights[j]) ** 2
                    for i, j in parted
                    if weights[i] ** 2 + weights[j] ** 2 > 0.5
                )
            }
        )
    table = pd.DataFrame(rows).sort_values(
        ["doubt", "information"], ascending=False, ignore_index=True
    )
    return Identifiability(limits, groups, table.drop(columns="doubt"))


def _sensitivities(
    model: InputModel, x: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of the standardised measurements, and of all states at the knots as (row, state, column)."""
    objective = Objective(model.simulator, free=free, predictor=model.predictor, analytic=False)
    point, spline = objective.evaluate(x, model.accuracy, profile=False), model.augmented.spline
    predictor = Trajectories(
        model.simulator, spline.knots[1 :: 1 + len(spline.knots) // 7]
    ).predictor

    def at(accuracy: Accuracy) -> tuple[np.ndarray, np.ndarray]:
        solution = predictor.solve(x, accuracy)
        of_states = predictor.with_sensitivities(solution, x, free, accuracy).d_outputs
        assert of_states is not None
        of_y, _ = objective.standardised_jacobians(point, accuracy)
        return np.sqrt(objective.information(x)[0])[:, None] * of_y, of_states

    try:
        return at(Accuracy.PROBE)
    except SimulationError:
        return at(Accuracy.FINE)


def _can_mimic(a: np.ndarray, b: np.ndarray) -> bool:
    a, b = (INPUT_RULES.mimic_signal * effect / np.linalg.norm(effect) for effect in (a, b))
    return all(
        np.linalg.norm(Nuisance(INPUT_RULES.mimic_stretch * other).beyond(own))
        < INPUT_RULES.mimic_unexplained
        for own, other in ((a, b), (b, a))
    )
