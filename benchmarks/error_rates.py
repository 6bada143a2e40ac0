"""How often each verdict is wrong, on simulated data with a known answer.

Usage: python benchmarks/error_rates.py [hidden] [repair]
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import RESULTS, keep

import petab_problems
import petabval as pv
from petabval.problem import load_problem
from petabval.repairs import Network
from petabval.repairs.edits import apply_edit, parse_edit
from petabval.runtime.runner import Runner

HERE = Path(__file__).parent
sys.path += [str(HERE.parent / "tests"), str(HERE.parent / "tools")]
import toys  # noqa: E402
from builder import sbml, write_problem  # noqa: E402


def redrawn(problem, seed):
    """New data from the problem's nominal values and its own noise model."""
    _, truth = toys.at_nominal(problem)
    return problem.with_data(
        problem.design.noise.sample(truth.y, truth.sigma, np.random.default_rng(seed))
    )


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


def pharmacokinetics():
    """Three oral doses into two compartments, with log-normal noise of unknown size."""
    rates = {"k_absorption": 1.2, "k_elimination": 0.25, "k_out": 0.4, "k_back": 0.15}
    reactions = {
        "absorption": ("gut -> plasma", "k_absorption * gut"),
        "elimination": ("plasma ->", "k_elimination * plasma"),
        "distribution": ("plasma -> tissue", "k_out * plasma"),
        "return_to_plasma": ("tissue -> plasma", "k_back * tissue"),
    }
    times, doses = [0.25, 0.5, 1, 2, 4, 6, 9, 12, 18, 24], {"low": 10, "middle": 30, "high": 100}
    observables = [
        {
            "observableId": f"obs_{s}",
            "observableFormula": s,
            "noiseFormula": "sd",
            "observableTransformation": "log",
        }
        for s in ("plasma", "tissue")
    ]
    ones = {row["observableId"]: np.ones(len(times)) for row in observables}
    path = write_problem(
        RESULTS / "toys" / "pk.yaml",
        sbml(
            "pk",
            species={"gut": 1, "plasma": 0, "tissue": 0},
            parameters=rates,
            reactions=reactions,
        ),
        conditions=[{"conditionId": name, "gut": dose} for name, dose in doses.items()],
        observables=observables,
        measurements=[
            row for name in doses for row in toys.measured(ones, times, 0, condition=name)
        ],
        parameters=[toys.rate(*item) for item in (rates | {"sd": 0.15}).items()],
    )
    return load_problem(path)


def first_edit(problem, seed):
    """Or the status of the finding, if no edit was found."""
    finding = pv.repair(problem, seed=seed, jobs=1).findings[0]
    return finding.subjects[0] if finding.is_found else finding.status.value


def repair():
    drug, rows = pharmacokinetics(), []
    network = Network(drug)
    flawed = apply_edit(network, parse_edit("remove return_to_plasma", network)).problem
    subjects = {"pharmacokinetics": drug} | {
        name: load_problem(name) for name in ("jakstat/cycling", "pinene/correct")
    }
    for name, problem in subjects.items():
        edits = Runner(None).map(
            "", [partial(first_edit, redrawn(problem, seed), seed) for seed in range(20)]
        )
        rows.append(
            {
                "problem": name,
                "expected": "no edit",
                "cases": len(edits),
                "as_expected": edits.count("ruled_out"),
                "undecided": edits.count("undecided"),
            }
        )
    cases = [flawed.with_data(redrawn(drug, seed).design.data) for seed in range(6)]
    edits = Runner(None).map("", [partial(first_edit, case, 0) for case in cases])
    row = {
        "problem": "pharmacokinetics, flawed",
        "expected": "tissue -> plasma",
        "cases": len(edits),
    }
    keep("error_rates_repair", [*rows, row | {"as_expected": edits.count("tissue -> plasma")}])


if __name__ == "__main__":
    for part in (hidden, repair):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
