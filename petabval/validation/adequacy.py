"""Is a model any good? It must fit all the data, and really predict most of what is held out."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from petabval.findings import Reason
from petabval.validation.misfit import Check, Kind
from petabval.validation.rules import VALIDATION_RULES
from petabval.validation.scoring import Scoring


@dataclass(frozen=True)
class Adequacy:
    checks: list[Check]  # worst first
    misfits: bool
    doubt: Reason | None

    @property
    def is_poor(self) -> bool:
        return self.misfits and self.doubt is None


def assess(scoring: Scoring, model: int, of_fit: list[Check]) -> Adequacy:
    """Only the checks `of_fit` to all the data can find a model poor. A true model can miss
    held-out data too, where training leaves it free to."""
    held_out = _held_out_checks(scoring, model)
    checks = sorted(of_fit + held_out, key=lambda check: not check.failed)
    if any(check.failed for check in of_fit):
        is_trusted = scoring.outcomes[model].full_fit.converged
        return Adequacy(checks, True, None if is_trusted else Reason.UNCONVERGED_FIT)
    doubt = _untested(scoring, model) if of_fit else Reason.FAILED_SIMULATION
    if doubt is None and any(check.failed for check in held_out):
        doubt = Reason.MISSED_PREDICTIONS
    return Adequacy(checks, False, doubt)


def _untested(scoring: Scoring, model: int) -> Reason | None:
    """Why too few held-out rows are real predictions, if they are."""
    rules, causes = VALIDATION_RULES, scoring.untested(model)
    if causes[Reason.FAILED_SIMULATION].any():
        return Reason.FAILED_SIMULATION
    left = np.ones(len(scoring.rows), dtype=bool)
    for reason, rows in causes.items():  # those that another run could remove come last
        left &= ~rows
        if left.mean() < rules.min_tested_share:
            return reason
    return Reason.TOO_FEW_DATA if len(set(scoring.rows[left])) < rules.min_tested else None


def _held_out_checks(scoring: Scoring, model: int) -> list[Check]:
    """Of the real predictions, with the parameters' uncertainty."""
    rules, design, tested = VALIDATION_RULES, scoring.problems[model].design, scoring.tested(model)
    data, noise = design.data[scoring.rows], design.noise[scoring.rows]
    y, sd = scoring.held_out(model, "y"), scoring.held_out(model, "sd")
    sigma = sd / noise.sd(np.ones(len(sd)))
    marginal = noise.loglik(data, y, sigma) - scoring.held_out(model, "charge")
    # The mean of an observable that is held out whole has seen the answer, so is no rival.
    observed = design.rows["observable"].to_numpy(object)
    fair = np.concatenate(
        [np.isin(observed[fold.test_rows], observed[fold.train_rows]) for fold in scoring.folds]
    )
    gain = float((marginal - scoring.baseline)[tested & fair].sum() / scoring.n_repeats)
    checks = [Check(Kind.GAIN.value, gain, np.nan, gain < -rules.margin)]
    once = tested & np.array([fold.repeat == 0 for fold in scoring.folds])[scoring.fold]
    if (n := int(once.sum())) < rules.min_rows:
        return checks
    values = noise.impute(data, y, sigma, np.random.default_rng(0))
    lower, upper = scoring.interval(model)
    covered = int(((lower <= values) & (values <= upper))[once].sum())
    rms = float(np.sqrt(np.mean(noise.distances(values, y, sd)[once] ** 2)))
    p_size, p_cover = stats.chi2.sf(n * rms**2, n), stats.binom.cdf(covered, n, rules.interval)
    return [
        *checks,
        _check(Kind.RMS, rms, p_size, is_large=rms > rules.max_rms),
        _check(Kind.COVERAGE, covered / n, p_cover, is_large=covered / n < rules.min_coverage),
    ]


def _check(kind: Kind, value: float, p: float, *, is_large: bool) -> Check:
    """These rows share one error in the parameters, so that their p alone would say too much."""
    return Check(kind.value, value, float(p), bool(is_large and p < VALIDATION_RULES.false_alarms))
