"""From the folds' outcomes to a score for each held-out row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from petabval.problem import Problem
from petabval.splits import Fold
from petabval.validation.comparison import Evidence
from petabval.validation.folds import ModelOutcome
from petabval.validation.measures import baseline_loglik
from petabval.validation.rules import VALIDATION_RULES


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
        reach = noise.reach(self.held_out(model, "sd"), VALIDATION_RULES.interval)
        return noise.scales.untransform(centre - reach), noise.scales.untransform(centre + reach)
