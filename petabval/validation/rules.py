"""The numbers that decide the verdicts of a cross-validation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ValidationRules:
    alpha: float = 0.05  # of the two-sided sign-flip test, after Holm's correction over all pairs
    # A smaller loss in log density is a tie however consistent, as a rival's or the baseline's.
    margin: float = 4.0
    large_loss: float = 10.0  # a larger one is never a tie, even if the test cannot decide
    wanted_blocks: int = 12  # of a test that has too few experiments to run over
    # Of the fits that are as good in training, this many predict the held-out data too.
    alternatives: int = 4
    # A prediction is undetermined if one of those moves it by this many SDs,
    alternative_shift: float = 2.0
    # if directions that training leaves flat add this many times the noise's variance,
    flat_variance: float = 1.0
    # or if its own SD exceeds both this many of the noise and this share of its observable's.
    vague_in_noise: float = 2.0
    vague_in_spread: float = 0.5
    swamped: float = 2.0  # noise of this many times the data's SD lets any prediction pass
    # Only an optimum can convict a model. A fit at the level of the noise leaves little to gain, so
    # a fold that has not converged still counts once this many independent searches have run.
    min_searches: int = 4
    interval: float = 0.95  # the share of new measurements that a prediction's interval holds

    # The chance that any check fails the fit of a true model, were it linear. That leaves room
    # under 5 % for those that are not.
    false_alarms: float = 0.02
    min_rows: int = 5  # with fewer, a check says nothing
    overstated: float = 1e-4  # the p at which errors are too small for a stated sigma
    # Residuals are not magnified beyond this share of a stated sigma, nor sigmas taken to be under
    # this share of the values: on data without noise, the checks would find the solver's error.
    least_residual: float = 0.2
    resolution: float = 1e-4
    # To predict, a model must make real predictions of this share and number of held-out rows,
    min_tested_share: float = 0.5
    min_tested: int = 8
    # and they must hold: with errors under twice their size, and few more misses than are due.
    max_rms: float = 2.0
    min_coverage: float = 0.8

    # A linear step is replaced by a refit if it gains more than this,
    large_gain: float = 2.0
    # or, for an approximate fold, moves its predictions by this many sigmas (root mean square).
    large_shift: float = 1.0
    refit_share: float = 0.3  # the work of the refits for the score, over that of the searches


VALIDATION_RULES = ValidationRules()
