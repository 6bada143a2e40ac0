"""From the folds' outcomes to a score for each held-out row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from petabval.findings import Reason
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
        """Model by row: the predictive density."""
        models = range(len(self.problems))
        return self._completed(np.array([self.held_out(m, "predictive") for m in models]))

    @cached_property
    def plug_in_scores(self) -> np.ndarray:
        """The log-likelihood under the training fit, less the charge for calibration."""
        models = range(len(self.problems))
        raw = [self.held_out(m, "loglik") - self.held_out(m, "charge") for m in models]
        return self._completed(np.array(raw))

    def _completed(self, raw: np.ndarray) -> np.ndarray:
        """A failure scores as the worst of the rivals and the baseline."""
        raw = np.where(self.scored, raw, 0.0)
        stand_ins = np.vstack([np.where(np.isnan(raw), self.baseline, raw), self.baseline])
        scores = raw.copy()
        for own in scores:
            for fold in np.unique(self.fold[np.isnan(own)]):
                failed = np.isnan(own) & (self.fold == fold)
                own[failed] = stand_ins[np.argmin(stand_ins[:, failed].sum(axis=1)), failed]
        return scores

    @property
    def n_repeats(self) -> int:
        return len({fold.repeat for fold in self.folds})

    def evidence(self, model: int) -> Evidence:
        outcome = self.outcomes[model]
        # The score rests on fits with the held-out rows, which a converged full fit vouches for.
        unconverged = ~self._of_folds(model, "converged") & (not outcome.full_fit.converged)
        failed = np.isnan(self.held_out(model, "y"))
        whole = outcome.whole
        point, fitted = whole.exact(outcome.full_fit.best.x), np.zeros(len(whole.rows))
        if point.y is not None and point.sigma is not None:
            fitted = whole.noise.loglik(whole.data, point.y, point.sigma)
        densities = (own / self.n_repeats for own in (self.scores[model], fitted[self.rows]))
        score, same, unconverged, failed = (
            own[self.scored] for own in (*densities, unconverged, failed)
        )
        return Evidence(score, same, unconverged, failed, np.delete(fitted, self.rows[self.scored]))

    def _of_folds(self, model: int, name: str) -> np.ndarray:
        return np.array([getattr(fold, name) for fold in self.outcomes[model].folds])[self.fold]

    def untested(self, model: int) -> dict[Reason, np.ndarray]:
        """The rows that are no real predictions, by cause."""
        design = self.problems[model].design
        noise = design.noise[self.rows].sd(self.held_out(model, "sigma"))
        return {
            Reason.FAILED_SIMULATION: np.isnan(self.held_out(model, "y")),
            Reason.OVERSTATED_NOISE: noise > VALIDATION_RULES.swamped * design.spread[self.rows],
            Reason.UNDETERMINED: self.held_out(model, "rests_on") >= 0,
            Reason.UNCONVERGED_FIT: ~self._of_folds(model, "is_unbeaten"),
        }

    def tested(self, model: int) -> np.ndarray:
        return ~np.any(list(self.untested(model).values()), axis=0)

    def interval(self, model: int) -> tuple[np.ndarray, np.ndarray]:
        """The central 95 % of a new measurement."""
        noise = self.problems[model].design.noise[self.rows]
        centre = noise.transform(self.held_out(model, "y"))
        reach = noise.reach(self.held_out(model, "sd"), VALIDATION_RULES.interval)
        return noise.scales.untransform(centre - reach), noise.scales.untransform(centre + reach)
