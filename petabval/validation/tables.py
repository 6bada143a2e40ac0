"""From the folds' outcomes to scores, verdicts and the result's tables."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from petabval.problem import Problem
from petabval.simulate import Accuracy
from petabval.splits import Fold
from petabval.validation.adequacy import Check, held_out_checks, judge, residual_checks
from petabval.validation.comparison import Evidence, compare, comparison_blocks
from petabval.validation.folds import ModelOutcome
from petabval.validation.measures import baseline_loglik, percentage_errors, separations

ALL_DATA = "all"  # the fold name of the fit to all the data


@dataclass(frozen=True)
class Scoring:
    """Held-out rows of all folds stand end to end, and each array has an entry for each."""

    problems: Sequence[Problem]
    folds: Sequence[Fold]
    outcomes: Sequence[ModelOutcome]

    @cached_property
    def rows(self) -> np.ndarray:
        return np.concatenate([fold.test_rows for fold in self.folds])

    @cached_property
    def fold(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.folds)), [len(fold.test_rows) for fold in self.folds])

    def held_out(self, model: int, name: str) -> np.ndarray:
        return np.concatenate([getattr(fold.held_out, name) for fold in self.outcomes[model].folds])

    @cached_property
    def scored(self) -> np.ndarray:
        """Rows that one model's calibration uses up are scored for none."""
        return ~np.any([self.held_out(m, "untestable") for m in range(len(self.problems))], axis=0)

    @cached_property
    def baseline(self) -> np.ndarray:
        design = self.problems[0].design
        return np.concatenate(
            [baseline_loglik(design, f.train_rows, f.test_rows) for f in self.folds]
        )

    @cached_property
    def scores(self) -> np.ndarray:
        """Model by row. A failure scores as the worst of the rivals and the baseline."""
        raw = np.array(
            [
                self.held_out(m, "loglik") - self.held_out(m, "charge")
                for m in range(len(self.problems))
            ]
        )
        stand_ins = np.vstack([np.where(np.isnan(raw), self.baseline, raw), self.baseline])
        scores = raw.copy()
        for own in scores:
            for fold in np.unique(self.fold[np.isnan(own)]):
                failed = np.isnan(own) & (self.fold == fold)
                own[failed] = stand_ins[np.argmin(stand_ins[:, failed].sum(axis=1)), failed]
        return np.where(self.scored, scores, 0.0)

    @property
    def n_repeats(self) -> int:
        return len({fold.repeat for fold in self.folds})

    def evidence(self, model: int) -> Evidence:
        score, folds = self.scores[model], self.outcomes[model].folds
        hopeful, gloomy = score.copy(), score.copy()
        for index, outcome in enumerate(folds):
            at = self.fold == index
            usable = self.scored[at]
            options = [
                np.where(np.isnan(o) | ~usable, score[at], o) for o in outcome.held_out.alternatives
            ]
            hopeful[at], gloomy[at] = (
                pick([score[at], *options], key=np.sum) for pick in (max, min)
            )
        unconverged = ~np.array([outcome.converged for outcome in folds])[self.fold]
        failed = np.isnan(self.held_out(model, "y"))
        parts = (
            score / self.n_repeats,
            hopeful / self.n_repeats,
            gloomy / self.n_repeats,
            unconverged,
            failed,
        )
        return Evidence(*(part[self.scored] for part in parts))

    def interval(self, model: int) -> tuple[np.ndarray, np.ndarray]:
        """The central 95 % of a new measurement."""
        noise = self.problems[model].design.noise[self.rows]
        quantile = np.where(
            noise.laplace, stats.laplace.ppf(0.975) / np.sqrt(2), stats.norm.ppf(0.975)
        )
        centre, reach = (
            noise.transform(self.held_out(model, "y")),
            quantile * self.held_out(model, "sd"),
        )
        return noise.untransform(centre - reach), noise.untransform(centre + reach)

    def adequacy(self, model: int) -> tuple[str, list[Check]]:
        design, outcome = self.problems[model].design, self.outcomes[model]
        data, y = design.data[self.rows], self.held_out(model, "y")
        converged = np.array([fold.converged for fold in outcome.folds])[self.fold]
        usable = self.scored & converged & ~np.isnan(y) & ~self.held_out(model, "undetermined")
        # With the parameters' uncertainty, so that a vague fit is not held against the model.
        noise, sd = design.noise[self.rows], self.held_out(model, "sd")
        predictive = noise.loglik(data, y, sd / noise.sd(np.ones(len(sd)))) - self.held_out(
            model, "charge"
        )
        # The mean of an observable that is held out whole has seen the answer, so is no rival.
        observed = design.rows["observable"].to_numpy(object)
        fair = np.concatenate(
            [np.isin(observed[f.test_rows], observed[f.train_rows]) for f in self.folds]
        )
        gain = float((predictive - self.baseline)[usable & fair].sum() / self.n_repeats)
        once = usable & np.array([fold.repeat == 0 for fold in self.folds])[self.fold]
        lower, upper = self.interval(model)
        residuals = noise.residuals(data, y, sd)
        held_out = held_out_checks(residuals[once], ((lower <= data) & (data <= upper))[once], gain)
        point = outcome.whole.evaluate(outcome.full_fit.best.x, Accuracy.FINE)
        whole = []
        if point.y is not None and point.sigma is not None:
            whole = residual_checks(
                design, design.noise.residuals(design.data, point.y, point.sigma)
            )
        sound = usable.sum() >= 0.5 * self.scored.sum()
        verdict = judge(
            held_out, whole, folds_sound=bool(sound), whole_sound=outcome.full_fit.converged
        )
        failures = np.isnan(y[self.scored]).any()
        return "undecided" if failures and verdict == "predicts" else verdict, held_out + whole

    def ranking(self) -> tuple[pd.DataFrame, pd.DataFrame, bool]:
        """The ranking, the adequacy checks, and whether the test was over whole experiments."""
        models = range(len(self.problems))
        blocks, over_units = comparison_blocks(
            self.problems[0].design, self.rows[self.scored], len(models) - 1
        )
        evidence = [self.evidence(m) for m in models]
        rows, checks = [], []
        for m, comparison in enumerate(compare(evidence, blocks)):
            name, outcome = self.problems[m].name, self.outcomes[m]
            adequacy, own = self.adequacy(m)
            checks += [
                {"model": name, **asdict(c), "finding": c.finding if c.failed else ""} for c in own
            ]
            size, loglik = int(outcome.whole.free.sum()), outcome.full_fit.best.loglik
            rows.append(
                {
                    "model": name,
                    "score": evidence[m].score.sum(),
                    **asdict(comparison),
                    "adequacy": adequacy,
                }
                | {
                    "aic": 2 * size - 2 * loglik,
                    "bic": size * np.log(len(outcome.whole.rows)) - 2 * loglik,
                }
                | {"parameters": size}
            )
        table = pd.DataFrame(rows).sort_values(
            "score", ascending=False, kind="stable", ignore_index=True
        )
        simplest = table["parameters"][table["verdict"] != "worse"].idxmin()
        table.insert(6, "recommended", table.index == simplest)
        table["reason"] = table.pop("reason")
        return table, pd.DataFrame(checks).astype({"failed": bool, "p": float}), over_units

    def fold_scores(self) -> pd.DataFrame:
        rows = []
        for m, (problem, outcome) in enumerate(zip(self.problems, self.outcomes, strict=True)):
            design = problem.design
            for index, (fold, own) in enumerate(zip(self.folds, outcome.folds, strict=True)):
                at, held = self.fold == index, own.held_out
                scored, total = self.scored[at], self.scores[m][at].sum()
                errors = percentage_errors(
                    *(
                        a[scored]
                        for a in (
                            design.series[fold.test_rows],
                            design.data[fold.test_rows],
                            held.y,
                        )
                    )
                )
                others = [
                    np.where(np.isnan(o), self.scores[m][at], o)[scored].sum()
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

    def predictions(self) -> pd.DataFrame:
        parts = []
        for m, problem in enumerate(self.problems):
            lower, upper = self.interval(m)
            charge = self.held_out(m, "charge")
            added = {"simulation": self.held_out(m, "y"), "lower": lower, "upper": upper}
            added |= {
                "sigma": self.held_out(m, "sigma"),
                "loglik": np.where(self.scored, self.scores[m] + charge, np.nan),
            }
            added |= {
                "undetermined": self.held_out(m, "undetermined"),
                "charge": charge * self.scored,
                "row": self.rows,
            }
            head = {"model": problem.name, "fold": [self.folds[i].name for i in self.fold]}
            own = problem.measurements().iloc[self.rows].reset_index(drop=True)
            own = own.rename(
                columns=lambda name, taken=head | added: (
                    f"measurement_{name}" if name in taken else name
                )
            )
            parts.append(pd.concat([pd.DataFrame(head), own, pd.DataFrame(added)], axis=1))
        table = pd.concat(parts, ignore_index=True)
        return table.fillna(dict.fromkeys(table.select_dtypes(exclude=["number", "bool"]), ""))

    def separation(self) -> pd.DataFrame:
        design, rows = self.problems[0].design, []
        for a, b in combinations(range(len(self.problems)), 2):
            for index, fold in enumerate(self.folds):
                test, ys = (
                    fold.test_rows,
                    (self.outcomes[m].folds[index].held_out.y for m in (a, b)),
                )
                areas = separations(
                    design.series[test],
                    design.rows["time"].to_numpy()[test],
                    design.data[test],
                    *ys,
                )
                rows.append((self.problems[a].name, self.problems[b].name, fold.name, areas.mean()))
        return pd.DataFrame(rows, columns=["model", "rival", "fold", "delta_ts"]).astype(
            {"delta_ts": float}
        )

    def estimates(self) -> pd.DataFrame:
        rows = [
            (problem.name, fold.name, name, value, str(status))
            for problem, outcome in zip(self.problems, self.outcomes, strict=True)
            for fold, own in zip(self.folds, outcome.folds, strict=True)
            for (name, value), status in zip(
                outcome.whole.space.values(own.held_out.x).items(), own.held_out.status, strict=True
            )
        ]
        return pd.DataFrame(
            rows, columns=["model", "fold", "parameterId", "estimate", "status"]
        ).astype({"estimate": float})

    def starts(self) -> pd.DataFrame:
        """Vectors are on the parameters' own scales, in the order of the parameter table."""
        rows = []
        for problem, outcome in zip(self.problems, self.outcomes, strict=True):
            fits = {f.name: own.fit for f, own in zip(self.folds, outcome.folds, strict=True)} | {
                ALL_DATA: outcome.full_fit
            }
            rows += [
                {"model": problem.name, "fold": name, **asdict(start)}
                | {key: ";".join(map(str, getattr(start, key))) for key in ("x0", "x")}
                for name, fit in fits.items()
                for start in fit.starts
            ]
        return pd.DataFrame(rows)[
            ["model", "fold", "kind", "value", "loglik", "gradients", "x0", "x"]
        ]
