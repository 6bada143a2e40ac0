"""From the folds' outcomes to scores and verdicts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from petabval.problem import Problem
from petabval.simulate import Accuracy
from petabval.splits import Fold
from petabval.validation.adequacy import Check, held_out_checks, judge, residual_checks
from petabval.validation.comparison import Evidence, compare, comparison_blocks
from petabval.validation.folds import ModelOutcome
from petabval.validation.measures import baseline_loglik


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
        centre = noise.transform(self.held_out(model, "y"))
        reach = noise.reach(self.held_out(model, "sd"), 0.95)
        return noise.scales.untransform(centre - reach), noise.scales.untransform(centre + reach)

    def adequacy(self, model: int) -> tuple[str, list[Check]]:
        design, outcome = self.problems[model].design, self.outcomes[model]
        data, y = design.data[self.rows], self.held_out(model, "y")
        converged = np.array([fold.converged for fold in outcome.folds])[self.fold]
        usable = self.scored & converged & ~np.isnan(y) & ~self.held_out(model, "undetermined")
        # With the parameters' uncertainty, so that a vague fit is not held against the model.
        noise, sd = design.noise[self.rows], self.held_out(model, "sd")
        sigma = sd / noise.sd(np.ones(len(sd)))
        predictive = noise.loglik(data, y, sigma) - self.held_out(model, "charge")
        # The mean of an observable that is held out whole has seen the answer, so is no rival.
        observed = design.rows["observable"].to_numpy(object)
        fair = np.concatenate(
            [np.isin(observed[f.test_rows], observed[f.train_rows]) for f in self.folds]
        )
        gain = float((predictive - self.baseline)[usable & fair].sum() / self.n_repeats)
        once = usable & np.array([fold.repeat == 0 for fold in self.folds])[self.fold]
        lower, upper = self.interval(model)
        # Draws stand in for censored values, so that the checks keep their error rates.
        values = noise.impute(data, y, sigma, np.random.default_rng(0))
        covered = (lower <= values) & (values <= upper)
        held_out = held_out_checks(noise.distances(values, y, sd)[once], covered[once], gain)
        point = outcome.whole.evaluate(outcome.full_fit.best.x, Accuracy.FINE)
        whole = []
        if point.y is not None and point.sigma is not None:
            whole = residual_checks(design, point.y, point.sigma)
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
