"""The tables of a cross-validation, other than its ranking."""

from dataclasses import asdict
from itertools import combinations

import numpy as np
import pandas as pd

from petabval.validation.measures import percentage_errors, separations
from petabval.validation.scoring import Scoring

ALL_DATA = "all"  # the fold name of the fit to all the data


def fold_scores(scoring: Scoring) -> pd.DataFrame:
    rows = []
    for m, (problem, outcome) in enumerate(zip(scoring.problems, scoring.outcomes, strict=True)):
        design = problem.design
        for index, (fold, own) in enumerate(zip(scoring.folds, outcome.folds, strict=True)):
            at, held = scoring.fold == index, own.held_out
            scored, total = scoring.scored[at], scoring.scores[m][at].sum()
            errors = percentage_errors(design, fold.test_rows[scored], held.y[scored])
            others = [
                np.where(np.isnan(o), scoring.scores[m][at], o)[scored].sum()
                for o in held.alternatives
            ]
            rows.append(
                {"model": problem.name, "fold": fold.name, "train_loglik": own.fit.best.loglik}
                | {"test_loglik": total, "pe": errors.mean(), "starts": len(own.fit.starts)}
                | {"starts_at_best": own.fit.starts_at_best, "converged": own.converged}
                | {
                    "test_loglik_spread": float(np.ptp([total, *others])),
                    "failed_rows": int(np.isnan(held.y).sum()),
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
            "loglik": np.where(scoring.scored, scoring.scores[m] + charge, np.nan),
        }
        added |= {
            "undetermined": scoring.held_out(m, "undetermined"),
            "charge": charge * scoring.scored,
            "row": scoring.rows,
        }
        head = {"model": problem.name, "fold": [scoring.folds[i].name for i in scoring.fold]}
        own = problem.measurements().iloc[scoring.rows].reset_index(drop=True)
        own = own.rename(
            columns=lambda name, taken=head | added: (
                f"measurement_{name}" if name in taken else name
            )
        )
        parts.append(pd.concat([pd.DataFrame(head), own, pd.DataFrame(added)], axis=1))
    table = pd.concat(parts, ignore_index=True)
    return table.fillna(dict.fromkeys(table.select_dtypes(exclude=["number", "bool"]), ""))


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
    """Vectors are on the parameters' own scales, in the order of the parameter table."""
    rows = []
    for problem, outcome in zip(scoring.problems, scoring.outcomes, strict=True):
        fits = {f.name: own.fit for f, own in zip(scoring.folds, outcome.folds, strict=True)} | {
            ALL_DATA: outcome.full_fit
        }
        rows += [
            {"model": problem.name, "fold": name, **asdict(start)}
            | {key: ";".join(map(str, getattr(start, key))) for key in ("x0", "x")}
            for name, fit in fits.items()
            for start in fit.starts
        ]
    return pd.DataFrame(rows)[["model", "fold", "kind", "value", "loglik", "gradients", "x0", "x"]]
