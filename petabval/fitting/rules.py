"""The numbers that decide what a fit is taken to have shown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FitRules:
    # Two starts have reached one optimum if they differ by less than this in log-likelihood. It
    # is well above the local search's own tolerance, and far below any test's threshold.
    same_optimum: float = 0.3
    # Training cannot tell a fit within this of the best from it: about a 95 % profile interval.
    as_good: float = 2.0
    # Restarts around an optimum return to it, so a search that has only those goes on this long.
    thorough_starts: int = 14
    max_starts: int = 32  # unless the user asks for more
    # Nominal values are usually a fit to all the data. Along a direction that the training data
    # leave flat, a fit would keep them, and so leak. A pull to the prior's centre stops that, and
    # costs this much for a parameter at its bound.
    pull: float = 0.01
    # A parameter is undetermined if it keeps more than this share of its prior's SD. Two
    # parameters of which only the product is known keep 0.7 each.
    undetermined: float = 0.4


FIT_RULES = FitRules()
