"""Cross-validation over conditions (Hasdemir et al. 2015), and the comparison of models."""

from petabval.validation.analysis import validate
from petabval.validation.comparison import (
    Evidence,
    Standing,
    Unit,
    compare,
    comparison_blocks,
    recommend,
)
from petabval.validation.folds import run_folds
from petabval.validation.held_out import predict_held_out, with_refits
from petabval.validation.measures import percentage_errors, separations
from petabval.validation.misfit import Check, Kind, Residuals, find_misfit, waves
from petabval.validation.model_space import ModelSpace, is_model_space
from petabval.validation.outcome import Validation, ValidationFacts
from petabval.validation.rules import VALIDATION_RULES, ValidationRules
from petabval.validation.scoring import Scoring

__all__ = [
    "VALIDATION_RULES",
    "Check",
    "Evidence",
    "Kind",
    "ModelSpace",
    "Residuals",
    "Scoring",
    "Standing",
    "Unit",
    "Validation",
    "ValidationFacts",
    "ValidationRules",
    "compare",
    "comparison_blocks",
    "find_misfit",
    "is_model_space",
    "percentage_errors",
    "predict_held_out",
    "recommend",
    "run_folds",
    "separations",
    "validate",
    "waves",
    "with_refits",
]
