"""The paper's diagnosis: correlate each input with the states, and with the other inputs.

                    with the source's input   with the source
missing stimulation            -                     +
missing inhibition             +                     -
wrong stimulation              -                     -
wrong inhibition               +                     +
"""

from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True)
class _Draws:
    """Those in which one state has an input."""

    inputs: np.ndarray
    courses: np.ndarray
    weights: np.ndarray
    chance: list[np.ndarray]  # for each source, the sorted correlations of the prior's draws

    def link(self, source: int, target: int, effects: np.ndarray) -> tuple[dict[str, Any], float]:
        """Its row, and how far it explains the target's input, from 0 to 1."""
        own, course, other = self.inputs[:, target], self.courses[:, source], self.inputs[:, source]
        plain, (lagged, lags) = correlations(own, course), _best_lag(own, course)
        r = float(np.median(lagged))
        row: dict[str, Any] = {"r_state": np.median(plain), "r_state_lagged": r}
        row |= {"lag": np.median(lags) / own.shape[-1], "r_state_sd": plain.std()}
        # A reaction's flux has the sign of its slope, so an input of the other sign is not one.
        is_flux = np.sign(r) == np.sign(own.mean())
        strength = np.searchsorted(self.chance[source], np.abs(lagged)).mean() / _PRIOR_DRAWS
        strength *= 1 if is_flux else 0.5
        explained, is_wrong = max(strength, abs(r) * is_flux), effects[target, source] * r < 0
        both = other.any(axis=(1, 2))
        if self.weights[source] > INPUT_RULES.likely and source != target and both.any():
            paired = float(np.median(_best_lag(own[both], other[both])[0]))
            row |= {"r_input": np.median(correlations(own[both], other[both]))}
            row |= {"r_input_lagged": paired}
            strength, is_wrong = (strength + 1.2 * abs(paired)) / 2.2, paired * r > 0
            explained = max(explained, abs(paired))
        else:
            strength /= 1.1  # an input on the source too is the stronger sign
        row["kind"], row["sign"] = (
            ("wrong", -int(np.sign(r))) if is_wrong else ("missing", int(np.sign(r)))
        )
        return row | {"score": self.weights[target] * strength}, explained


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
    on, rows = np.abs(inputs).max(axis=(2, 3)) > 0, []
    for target in np.flatnonzero(on.any(axis=0)).tolist():
        draws = _Draws(inputs[on[:, target]], courses[on[:, target]], weights, chance)
        links = [draws.link(source, target, effects) for source in range(len(states))]
        for source, (row, _) in enumerate(links):
            if source != target:
                rows.append({"source": states[source], "target": states[target]} | row)
        # An input that gives back what its own state loses undoes that state's reactions, whose
        # other ends may be unseen, or explained by this input already.
        if (itself := links[target][0])["kind"] == "wrong" and itself["sign"] < 0:
            rows += [
                itself | {"source": states[target], "target": states[other], "sign": int(sign)}
                for other, sign in enumerate(effects[:, target])
                if sign and other != target
            ]
        explained = max(share for _, share in links)
        if weights[target] > INPUT_RULES.likely and explained < INPUT_RULES.explained:
            sign = int(np.sign(draws.inputs[:, target].mean()))
            exogenous = {"source": "", "target": states[target], "kind": "exogenous", "sign": sign}
            rows.append(exogenous | {"score": weights[target]})
    types = dict.fromkeys(COLUMNS[4:], float) | {"sign": int}
    table = pd.DataFrame(rows, columns=COLUMNS).astype(types)
    table = table.sort_values("score", ascending=False, kind="stable")
    return table.drop_duplicates(["source", "target"], ignore_index=True)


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
