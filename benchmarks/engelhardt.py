"""The experiments of Engelhardt et al. 2017.

Usage: python benchmarks/engelhardt.py [examples] [hidden] [harder] [repair]
"""

import sys

import pandas as pd
from common import RESULTS, keep

import petab_problems
import petabval as pv

SYSTEMS = {"jakstat": "jakstat/nominal", "gprotein": "gprotein/correct", "uvb": "uvb/correct"}
MOTIFS = [name for name in petab_problems.problems() if name.startswith("motifs/")]
FLAWS = {
    "jakstat/nominal": "nuclear_dimer -> 2 STAT5",
    "epor/flawed": "remove clearance_by_receptor",
    "pinene/flawed": "alpha_pinene -> allo_ocimene",
    "gprotein/flawed": "remove induction_of_Gd",
    "uvb/flawed": "UVR8D -> 2 UVR8M",
    "dream6/flawed": "remove p3 from transcription5",
}


def tabulate(name, study, runs):
    parts = [
        study(problem, out=RESULTS / name / key, **options).summary.assign(study=key)
        for key, (problem, options) in runs.items()
    ]
    keep(name, pd.concat(parts))


def examples():
    rows = []
    for name, flaw in FLAWS.items():
        result = pv.repair(name, out=RESULTS / "examples" / name)
        edits = result.candidates["candidate"].tolist()
        first = result.candidates.iloc[0]
        row = {"problem": name, "first": first["candidate"], "status": result.findings[0].status}
        row |= {"rank_of_flaw": edits.index(flaw) + 1 if flaw in edits else None}
        rows.append(row | {"chi2_before": result.steps[0].chi2, "chi2": first["chi2"]})
    keep("engelhardt_examples", rows)


def hidden():
    runs = {key: (problem, {}) for key, problem in (SYSTEMS | {"motifs": MOTIFS}).items()}
    tabulate("engelhardt_hidden", pv.study_hidden, runs)


def harder():
    runs = {f"{n}_inputs": {"inputs": n} for n in (2, 3)}
    runs |= {f"error_{error}": {"parameter_error": error} for error in (0.05, 0.2)}
    runs = {k: (SYSTEMS["gprotein"], v | {"noise": 0.025, "cases": 25}) for k, v in runs.items()}
    tabulate("engelhardt_harder", pv.study_hidden, runs)


def repair():
    runs = {key: (problem, {}) for key, problem in SYSTEMS.items()}
    tabulate("engelhardt_repair", pv.study_repair, runs)


if __name__ == "__main__":
    for part in (examples, hidden, harder, repair):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
