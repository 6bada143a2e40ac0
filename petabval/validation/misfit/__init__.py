"""Where a fit to all the data departs from them, at one error rate over all the checks.

Each check is a Bayes factor for one kind of departure at one place. The largest is compared with
those of noise that went through the same fit, linearised: a parametric bootstrap.
"""

from petabval.validation.misfit.family import Check, Kind
from petabval.validation.misfit.patterns import waves
from petabval.validation.misfit.residuals import Residuals
from petabval.validation.misfit.search import find_misfit

__all__ = ["Check", "Kind", "Residuals", "find_misfit", "waves"]
