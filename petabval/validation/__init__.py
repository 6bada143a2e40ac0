"""Cross-validation over conditions (Hasdemir et al. 2015), and the comparison of models."""

from petabval.validation.cross_validate import cross_validate
from petabval.validation.result import CrossValidation

__all__ = ["CrossValidation", "cross_validate"]
