"""Is a model any good? The best of several can still be poor."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from petabval.findings import Reason
from petabval.problem import Design
from petabval.simulate import Accuracy
from petabval.validation.rules import VALIDATION_RULES
from petabval.validation.scoring import Scoring

GAIN, RMS, COVERAGE = "gain over baseline", "residual RMS", "coverage"
LACK_OF_FIT, RUNS = "lack of fit", "runs in time"


@dataclass(frozen=True)
class AdequacyCheck:
    check: str
    value: float
    p: float
    failed: bool


@dataclass(frozen=True)
class Adequacy:
    checks: list[AdequacyCheck]
    is_poor: bool
    doubt: Reason | None


def assess(scoring: Scoring, model: int) -> Adequacy:
    """A failed check counts against the model only if the fits behind it can be trusted."""
    design, outcome = scoring.problems[model].design, scoring.outcomes[model]
    failed = scoring.scored & np.isnan(scoring.held_out(model, "y"))
    converged = np.array([fold.converged for fold in outcome.folds])[scoring.fold]
    undetermined = scoring.held_out(model, "undetermined")
    usable = scoring.scored & converged & ~failed & ~undetermined
    held_out, whole = _held_out_checks(scoring, model, usable), []
    point = outcome.whole.evaluate(outcome.full_fit.best.x, Accuracy.FINE)
    if point.y is not None and point.sigma is not None:
        whole = residual_checks(design, point.y, point.sigma)
    needed = VALIDATION_RULES.min_sound_share * scoring.scored.sum()
    trusted = held_out if usable.sum() >= needed else []
    if any(check.failed for check in trusted + (whole if outcome.full_fit.converged else [])):
        return Adequacy(held_out + whole, True, None)
    doubt = None
    if failed.any():
        doubt = Reason.FAILED_SIMULATION
    elif (scoring.scored & ~undetermined).sum() < needed:
        doubt = Reason.UNDETERMINED
    elif not trusted or any(check.failed for check in whole):
        doubt = Reason.UNCONVERGED_FIT
    elif len(held_out) == 1:
        doubt = Reason.TOO_FEW_DATA
    return Adequacy(held_out + whole, False, doubt)


def _held_out_checks(scoring: Scoring, model: int, usable: np.ndarray) -> list[AdequacyCheck]:
    """With the parameters' uncertainty, so that a vague fit is not held against the model."""
    rules, design = VALIDATION_RULES, scoring.problems[model].design
    data, noise = design.data[scoring.rows], design.noise[scoring.rows]
    y, sd = scoring.held_out(model, "y"), scoring.held_out(model, "sd")
    sigma = sd / noise.sd(np.ones(len(sd)))
    predictive = noise.loglik(data, y, sigma) - scoring.held_out(model, "charge")
    # The mean of an observable that is held out whole has seen the answer, so is no rival.
    observed = design.rows["observable"].to_numpy(object)
    fair = np.concatenate(
        [np.isin(observed[fold.test_rows], observed[fold.train_rows]) for fold in scoring.folds]
    )
    gain = float((predictive - scoring.baseline)[usable & fair].sum() / scoring.n_repeats)
    checks = [AdequacyCheck(GAIN, gain, np.nan, gain < -rules.margin)]
    once = usable & np.array([fold.repeat == 0 for fold in scoring.folds])[scoring.fold]
    if (n := int(once.sum())) < rules.min_rows:
        return checks
    # Draws stand in for censored values, so that the checks keep their error rates.
    values = noise.impute(data, y, sigma, np.random.default_rng(0))
    lower, upper = scoring.interval(model)
    covered = int(((lower <= values) & (values <= upper))[once].sum())
    rms = float(np.sqrt(np.mean(noise.distances(values, y, sd)[once] ** 2)))
    p_size, p_cover = stats.chi2.sf(n * rms**2, n), stats.binom.cdf(covered, n, rules.interval)
    return [
        *checks,
        _check(RMS, rms, p_size, is_large=rms > rules.max_rms),
        _check(COVERAGE, covered / n, p_cover, is_large=covered / n < rules.min_coverage),
    ]


def _check(name: str, value: float, p: float, *, is_large: bool) -> AdequacyCheck:
    return AdequacyCheck(name, value, p, is_large and p < VALIDATION_RULES.significant)


def residual_checks(design: Design, y: np.ndarray, sigma: np.ndarray) -> list[AdequacyCheck]:
    """On a fit to all data. Estimated noise can swallow a misfit, but not hide its pattern."""
    noise, keys = design.noise, [design.series, design.rows["time"].to_numpy()]
    # Censored replicates need draws to scatter as others do, but draws would blur a run.
    values = noise.impute(design.data, y, sigma, np.random.default_rng(0))
    drawn = pd.Series(noise.distances(values, y, sigma)).groupby(keys).agg(["mean", "size", "var"])
    errors, known = noise.expected_errors(design.data, y, sigma)
    expected = pd.DataFrame({"mean": errors, "known": known}).groupby(keys).mean()
    return [*_lack_of_fit(drawn), *_runs(expected.assign(size=drawn["size"]))]


def _lack_of_fit(points: pd.DataFrame) -> list[AdequacyCheck]:
    replicated = points[points["size"] > 1]
    freedom = int((replicated["size"] - 1).sum())
    scatter = ((replicated["size"] - 1) * replicated["var"]).sum()
    if freedom < VALIDATION_RULES.min_rows or not scatter > 0:
        return []
    ratio = float((replicated["size"] * replicated["mean"] ** 2).mean() / (scatter / freedom))
    p = stats.f.sf(ratio, len(replicated), freedom)
    return [_check(LACK_OF_FIT, ratio, p, is_large=ratio > VALIDATION_RULES.max_lack_of_fit)]


def _runs(points: pd.DataFrame) -> list[AdequacyCheck]:
    series = points.index.get_level_values(0).to_numpy()
    values = (points["mean"] * np.sqrt(points["size"])).to_numpy()
    neighbours = series[1:] == series[:-1]
    first, second = values[:-1][neighbours], values[1:][neighbours]
    if (
        len(first) < VALIDATION_RULES.min_rows
        or not np.mean(values**2) > VALIDATION_RULES.least_residual
    ):
        return []
    correlation = float(first @ second / np.sqrt((first @ first) * (second @ second)))
    known = points["known"].to_numpy()
    before, after = known[:-1][neighbours], known[1:][neighbours]
    pairs = before.sum() * after.sum() / (before @ after)  # their number, less what is censored
    p = stats.norm.sf(correlation * np.sqrt(pairs))
    return [_check(RUNS, correlation, p, is_large=correlation > VALIDATION_RULES.max_correlation)]
