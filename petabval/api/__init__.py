"""The public interface, whose names `petabval/__init__.py` lists."""

from petabval.api.analyses import check, cross_validate, find_hidden_inputs, fit, repair, split
from petabval.api.files import load, load_petab, write_archive
from petabval.api.studies import study_cv, study_hidden, study_repair
from petabval.errors import InputError, SetupError
from petabval.findings import Finding
from petabval.results import Check, CrossValidation, Fit, HiddenInputs, Repair, Study
from petabval.splits import (
    HoldoutSplit,
    LeaveOneConditionOut,
    LeaveOneLevelOut,
    ObservableSplit,
    StratifiedSplit,
    TimeSplit,
)

# ruff: noqa: F401
