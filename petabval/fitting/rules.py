"""The numbers that decide what a fit is taken to have shown, and what it may cost."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FitRules:
    # Two searches have reached one optimum if they differ by less than this in log-likelihood.
    # A descent can stall half as far up a sloppy valley, and no test's threshold is as small.
    same_optimum: float = 0.7
    # Training cannot tell a fit within this of the best from it: about a 95 % profile interval.
    as_good: float = 2.0
    agreeing: int = 3  # independent searches, or all of them if there are two
    # Searches also agree where a model has collapsed to a flat line. Such a fit leaves a pattern
    # in more than this share of the data's variation,
    plain_misfit: float = 0.1
    # and is doubted until this many starts have failed to beat it, for each parameter of the ODE
    # that it leaves undetermined, and in proportion to that share.
    doubt: float = 20.0
    # Where searches end at many optima there may be more. So a search goes on for this many
    # further starts for each parameter, times the share of searches that ended elsewhere.
    patience: float = 5.0
    work: float = 45.0  # the limit of a search, in seconds of solver work
    least_starts: int = 8
    # Folds are many, and get less. Fits that are as good all predict the held-out data, and the
    # fit to all the data checks each fold, so two searches that are as good will do.
    fold_work: float = 15.0
    fold_patience: float = 0.3
    fold_agreeing: int = 2
    # The fit that a diagnosis starts from is searched for as a fold's is. It may lie a unit or two
    # from the optimum, since a flaw must gain far more.
    first_work: float = 25.0

    # Nominal values are usually a fit to all the data. Along a direction that the training data
    # leave flat, a fit would keep them, and so leak. A pull to the prior's centre stops that, and
    # costs this much for a parameter at its bound.
    pull: float = 0.01
    # A parameter is undetermined if it keeps more than this share of its prior's SD. Two
    # parameters of which only the product is known keep 0.7 each.
    undetermined: float = 0.4
    on_bound: float = 1e-3  # in decades

    level: float = 0.95  # of a profile interval
    profile_work: float = 15.0  # for each side of each
    # With a profile, a parameter is undetermined if its interval spans this many decades, or
    # half as many and reaches a bound, or half its range.
    wide: float = 2.0


FIT_RULES = FitRules()
