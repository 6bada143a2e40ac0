"""How often `hidden` is wrong, on simulated data with a known answer.

Usage: python benchmarks/error_rates.py
"""

import pandas as pd
from common import RESULTS, keep

import petab_problems
import petabval as pv


def hidden():
    """Parameters start 30 % off, and they and the noise are estimated."""
    motifs = [name for name in petab_problems.problems() if name.startswith("motifs/")]
    runs = {"motifs": (motifs, 50), "jakstat": ("jakstat/cycling", 25)}
    options, parts = {"noise": 0.05, "parameter_error": 0.3, "estimate": True}, []
    for name, (problem, cases) in runs.items():
        study = pv.study_hidden(problem, cases=cases, out=RESULTS / "error_rates" / name, **options)
        parts.append(study.summary.assign(problem=name))
    columns = ["cases", "found", "auc_mean", "coverage", "coverage_found", "false_alarms"]
    columns += ["undecided"]
    keep("error_rates_hidden", pd.concat(parts)[["problem", "method", *columns]])


if __name__ == "__main__":
    hidden()
