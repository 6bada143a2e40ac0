"""The tables of a cross-validation, other than its ranking."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from petabval.fitting import (
    ALL_DATA,
    estimates_table,
    simulations_table,
    starts_table,
    summary_row,
)
from petabval.validation.measures import percentage_errors, separations
from petabval.validation.scoring import Scoring


def fold_scores(scoring: Scoring) -> pd.DataFrame:
    rows = []
    for m, (problem, outcome) in enumerate(zip(scoring.problems, scoring.outcomes, strict=True)):
        design = problem.design
        for index, (fold, own) in enumerate(zip(scoring.folds, outcome.folds, strict=True)):
            at, held = scoring.fold == index, own.held_out
            scored, total = scoring.scored[at], scoring.plug_in_scores[m][at].sum()
            errors = percentage_errors(design, fold.test_rows[scored], held.y[scored])
            others = [
                np.where(np.isnan(o), scoring.plug_in_scores[m][at], o)[scored].sum()
                for o in held.alternatives
            ]
            rows.append(
                {"model": problem.name, "fold": fold.name, "train_loglik": own.fit.best.loglik}
                | {"test_loglik": total, "pe": errors.mean(), "starts": len(own.fit.starts)}
                | {"starts_at_best": own.fit.searches_at_best, "converged": own.converged}
                | {
                    "test_loglik_spread": float(np.ptp([total, *others])),
                    "failed_rows": int(np.isnan(held.y).sum()),
                    "predictive": scoring.scores[m][at].sum(),
                }
            )
    return pd.DataFrame(rows)


def predictions(scoring: Scoring) -> pd.DataFrame:
    parts = []
    for m, problem in enumerate(scoring.problems):
        lower, upper = scoring.interval(m)
        charge = scoring.held_out(m, "charge")
        added = {"simulation": scoring.held_out(m, "y"), "lower": lower, "upper": upper}
        added |= {
            "sigma": scoring.held_out(m, "sigma"),
            "loglik": np.where(scoring.scored, scoring.plug_in_scores[m] + charge, np.nan),
        }
        added |= {
            "undetermined": scoring.held_out(m, "undetermined"),
            "charge": charge * scoring.scored,
            "row": scoring.rows,
            "predictive": np.where(scoring.scored, scoring.scores[m], np.nan),
            "tested": scoring.tested(m),
            "rests_on": np.array([*scoring.outcomes[m].whole.space.ids, ""])[
                scoring.held_out(m, "rests_on")
            ],
        }
        head = {"model": problem.name, "fold": [scoring.folds[i].name for i in scoring.fold]}
        own = problem.measurements().iloc[scoring.rows].reset_index(drop=True)
        own = own.rename(
            columns=lambda name, taken=head | added: (
                f"measurement_{name}" if name in taken else name
            )
        )
        parts.append(pd.concat([pd.DataFrame(head), own, pd.DataFrame(added)], axis=1))
    return _without_gaps(pd.concat(parts, ignore_index=True))


def separation(scoring: Scoring) -> pd.DataFrame:
    design, rows = scoring.problems[0].design, []
    for a, b in combinations(range(len(scoring.problems)), 2):
        for index, fold in enumerate(scoring.folds):
            test = fold.test_rows
            ys = (scoring.outcomes[m].folds[index].held_out.y for m in (a, b))
            areas = separations(
                design.series[test],
                design.rows["time"].to_numpy()[test],
                design.reported[test],
                *ys,
            )
            rows.append(
                (scoring.problems[a].name, scoring.problems[b].name, fold.name, areas.mean())
            )
    return pd.DataFrame(rows, columns=["model", "rival", "fold", "delta_ts"]).astype(
        {"delta_ts": float}
    )


def estimates(scoring: Scoring) -> pd.DataFrame:
    rows = [
        (problem.name, fold.name, name, value, str(status))
        for problem, outcome in zip(scoring.problems, scoring.outcomes, strict=True)
        for fold, own in zip(scoring.folds, outcome.folds, strict=True)
        for (name, value), status in zip(
            outcome.whole.space.values(own.held_out.x).items(), own.held_out.status, strict=True
        )
    ]
    return pd.DataFrame(
        rows, columns=["model", "fold", "parameterId", "estimate", "status"]
    ).astype({"estimate": float})


def starts(scoring: Scoring) -> pd.DataFrame:
    parts = {}
    for problem, outcome in zip(scoring.problems, scoring.outcomes, strict=True):
        for fold, own in zip(scoring.folds, outcome.folds, strict=True):
            parts[problem.name, fold.name] = starts_table(own.fit)
        parts[problem.name, ALL_DATA] = starts_table(outcome.full_fit)
    return _stacked(parts, ["model", "fold"])


def full_fit_tables(
    scoring: Scoring, undetermined: Sequence[np.ndarray]
) -> dict[str, pd.DataFrame]:
    """Those of `fit` without the profiles, for each model."""
    summaries, values, simulations = {}, {}, {}
    for problem, outcome, loose in zip(
        scoring.problems, scoring.outcomes, undetermined, strict=True
    ):
        name, whole, x = problem.name, outcome.whole, outcome.full_fit.best.x
        summaries[name] = pd.DataFrame([summary_row(whole, outcome.full_fit)])
        values[name] = estimates_table(whole, x, loose)
        simulations[name] = simulations_table(whole, x)
    parts = {"summary": summaries, "full_estimates": values, "fit": simulations}
    return {name: _stacked(own, ["model"]) for name, own in parts.items()}


def _stacked(parts: Mapping[Any, pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    table = pd.concat(parts, names=keys).reset_index(keys).reset_index(drop=True)
    return _without_gaps(table)


def _without_gaps(table: pd.DataFrame) -> pd.DataFrame:
    """Rivals need not have the same optional columns."""
    return table.fillna(dict.fromkeys(table.select_dtypes(exclude=["number", "bool"]), ""))
