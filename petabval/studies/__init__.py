"""Experiments on simulated data, where the answer is known."""

from petabval.studies.common import Cases, require_noise, require_nominal
from petabval.studies.cv import SRCV, SchemeCases, compare_schemes, holdout_rows
from petabval.studies.hidden import plant_inputs, require_states
from petabval.studies.planting import CASES, NOISES, PlantedCases, Planting, load_subjects
from petabval.studies.repair import plant_flaws, require_interactions

__all__ = [
    "CASES",
    "NOISES",
    "SRCV",
    "Cases",
    "PlantedCases",
    "Planting",
    "SchemeCases",
    "compare_schemes",
    "holdout_rows",
    "load_subjects",
    "plant_flaws",
    "plant_inputs",
    "require_interactions",
    "require_noise",
    "require_nominal",
    "require_states",
]
