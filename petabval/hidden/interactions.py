"""The paper's diagnosis: correlate each input with the states, and with the other inputs.

                    with the source's input   with the source
missing stimulation            -                     +
missing inhibition             +                     -
wrong stimulation              -                     -
wrong inhibition               +                     +
"""

import numpy as np
import pandas as pd

from petabval.hidden.rules import INPUT_RULES
from petabval.model import System, expand, numeric

COLUMNS = [
    "source",
    "target",
    "kind",
    "sign",
    "score",
    "r_state",
    "r_state_lagged",
    "lag",
    "r_input",
    "r_input_lagged",
    "r_state_sd",
]
_MAX_LAG = 0.1  # of the time points: at any lag, one smooth curve would match another
_PRIOR_DRAWS = 200


def correlations(a: np.ndarray, b: np.ndarray, lag: int = 0) -> np.ndarray:
    """Pearson's r over the last two axes (condition, time), with `b` leading by `lag` steps."""
    a, b = (v.reshape(*v.shape[:-2], -1) for v in (a[..., lag:], b[..., : b.shape[-1] - lag]))
    a, b = a - a.mean(axis=-1, keepdims=True), b - b.mean(axis=-1, keepdims=True)
    norms = np.sqrt((a**2).sum(axis=-1) * (b**2).sum(axis=-1))
    return np.divide((a * b).sum(axis=-1), norms, out=np.zeros(norms.shape), where=norms > 0)


def _best_lag(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cross-correlation of largest size, and its lag."""
    lags = np.unique(np.linspace(0, _MAX_LAG * a.shape[-1], 4).astype(int))
    every = np.stack([correlations(a, b, lag) for lag in lags])
    best = np.abs(every).argmax(axis=0)
    return np.take_along_axis(every, best[None], axis=0)[0], lags[best]


def find_interactions(
    states: list[str],
    inputs: np.ndarray,
    courses: np.ndarray,
    weights: np.ndarray,
    basis: np.ndarray,
    effects: np.ndarray,
) -> pd.DataFrame:
    """`inputs` and `courses` are (draw, state, condition, time); `weights` the inputs' chances.

    `effects` holds the sign with which the model lets each source (column) act on each target.
    """
    rng = np.random.default_rng(0)
    prior = (
        np.cumsum(rng.normal(size=(_PRIOR_DRAWS, inputs.shape[2], basis.shape[1])), axis=-1)
        @ basis.T
    )
    chance = [np.sort(np.abs(_best_lag(prior, course)[0])) for course in courses.mean(axis=0)]
    on = np.abs(inputs).max(axis=(2, 3)) > 0
    rows = []
    for target in np.flatnonzero(on.any(axis=0)):
        own, among = inputs[on[:, target], target], courses[on[:, target]]
        others = inputs[on[:, target]]
        beaten = np.zeros(len(states))
        for source in range(len(states)):
            plain = correlations(own, among[:, source])
            (lagged, lags) = _best_lag(own, among[:, source])
            beaten[source] = np.searchsorted(chance[source], np.abs(lagged)).mean() / _PRIOR_DRAWS
            r, direction = float(np.median(lagged)), np.sign(own.mean())
            row = {
                "source": states[source],
                "target": states[target],
                "r_state": np.median(plain),
                "r_state_lagged": r,
            }
            row |= {
                "lag": np.median(lags) / inputs.shape[-1],
                "r_state_sd": plain.std(),
                "r_input": np.nan,
                "r_input_lagged": np.nan,
            }
            # A reaction's flux has the sign of its slope, so an input of the other sign is not one.
            strength = beaten[source] * (1 if np.sign(r) == direction else 0.5)
            beaten[source] = max(strength, abs(r) * (np.sign(r) == direction))
            is_wrong = effects[target, source] * r < 0
            if (
                weights[source] > 0.5
                and source != target
                and (both := others[:, source].any(axis=(1, 2))).any()
            ):
                paired = _best_lag(own[both], others[both, source])[0]
                row |= {
                    "r_input": np.median(correlations(own[both], others[both, source])),
                    "r_input_lagged": np.median(paired),
                }
                strength = (strength + abs(row["r_input_lagged"]) * 1.2) / 2.2
                is_wrong = row["r_input_lagged"] * r > 0
                beaten[source] = max(beaten[source], abs(row["r_input_lagged"]))
            else:
                strength /= 1.1  # an input on the source too is the stronger sign
            row |= {
                "kind": "wrong" if is_wrong else "missing",
                "sign": int(np.sign(r) * (-1 if is_wrong else 1)),
            }
            if source != target:
                rows.append(row | {"score": weights[target] * strength})
        if weights[target] > INPUT_RULES.likely and beaten.max() < INPUT_RULES.explained:
            exogenous = {
                "source": "",
                "target": states[target],
                "kind": "exogenous",
                "sign": int(np.sign(own.mean())),
            }
            rows.append(exogenous | {"score": weights[target]})
    types = dict.fromkeys(COLUMNS[4:], float) | {"sign": int}
    table = pd.DataFrame(rows, columns=COLUMNS).astype(types)
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


@np.errstate(all="ignore")
def effect_signs(system: System, states: list[str], values: dict[str, np.ndarray]) -> np.ndarray:
    """The sign of d(rate of target) / d(source), averaged over the given values of all symbols."""
    formulas, names = numeric(tuple(expand(system.rhs[state], system.rules) for state in states))
    signs = np.zeros((len(states), len(states)))
    position = {name: i for i, name in enumerate(states)}
    for row, column, partial in zip(
        formulas.rows, formulas.columns, formulas.partials(*(values[n] for n in names)), strict=True
    ):
        if names[column] in position:
            signs[row, position[names[column]]] = np.sign(np.nan_to_num(partial).mean())
    return signs
