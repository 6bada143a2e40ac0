"""The numbers that decide the verdicts of a cross-validation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ValidationRules:
    alpha: float = 0.05  # of the sign-flip test, after Holm's correction
    # A smaller loss in log-likelihood is a tie however consistent, as a rival's or the baseline's.
    margin: float = 4.0
    min_conditions: int = 6  # with fewer, no pattern of signs has a chance under alpha
    wanted_blocks: int = 12  # the test then runs over this many, or as many as there are
    # Of the fits that are as good in training, this many predict the held-out data too.
    alternatives: int = 4
    # A prediction is undetermined if one of those moves it by this many SDs,
    alternative_shift: float = 2.0
    # or if directions that training leaves flat add this many times the noise's variance.
    flat_variance: float = 1.0
    interval: float = 0.95  # the share of new measurements that a prediction's interval holds

    # A check of adequacy fails when it is both significant and large enough to matter. There
    # are five, so this keeps false alarms near 1 %.
    significant: float = 0.002
    min_coverage: float = 0.85  # three times the misses that are due
    max_rms: float = 2.0  # errors of twice the stated size
    max_lack_of_fit: float = 3.0  # in variance, over that of replicates
    max_correlation: float = 0.4  # of neighbouring residuals
    min_rows: int = 5  # with fewer, a check says nothing
    # Residuals whose mean square is below this are the solver's error on noise-free data.
    least_residual: float = 0.1
    min_sound_share: float = 0.5  # of predictions from converged fits and determined parameters

    # An approximate fold is refitted if its step gains more than this in training,
    large_gain: float = 2.0
    # or moves the held-out predictions by more than this many sigmas (root mean square).
    large_shift: float = 1.0


VALIDATION_RULES = ValidationRules()
