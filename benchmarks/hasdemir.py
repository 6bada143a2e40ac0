"""The experiments of Hasdemir et al. 2015, and the same comparison on real data.

Usage: python benchmarks/hasdemir.py [stratified] [simulated] [nested] [real]
"""

import sys

import numpy as np
from common import RESULTS, command, keep, locate

import petabval as pv
from petabval.problem import load_problem

CELL_TYPES = {"WT": (1, 1), "Sln1": (1, 0), "Sho1": (0, 1)}


def study(name, *arguments):
    run = command("study", "cv", *arguments, "--out", RESULTS / name)
    print(run.pop("output"))
    keep(f"{name}_cost", [run])
    return pv.load(RESULTS / name)


def stratified():
    study("hasdemir_srcv", "hog/design_full", "hog/design_simplified", "--holdout")


def simulated():
    result = study("hasdemir", "hog/design_full", "hog/design_simplified")
    subsets = result.subsets.pivot_table("pe", ["realisation", "scheme", "condition"], "model")
    wrong = (
        100
        * (subsets["design_simplified"] < subsets["design_full"])
        .groupby(["scheme", "condition"])
        .mean()
    )
    keep("hasdemir_wrong_at_100mM", wrong.filter(like="_100mM").rename("wrong").reset_index())
    medians = subsets["design_full"].groupby(["scheme", "condition"]).median().reset_index()
    cell_type = medians["condition"].str.split("_").str[0]
    keep(
        "hasdemir_largest_pe",
        medians.groupby(["scheme", cell_type])["design_full"].max().unstack().reset_index(),
    )
    sho1 = result.parameters[result.parameters["parameterId"].str.contains("sho1")]
    keep("hasdemir_bias", sho1.pivot_table("bias", "scheme", "parameterId", "median").reset_index())


def nested():
    models = ["hog/design_full", "hog/design_fps1_decay", "hog/design_fps1_turnover"]
    study("hasdemir_nested", *models, "--holdout", "--realisations", 20)


def compare(name, rivals, queries):
    """Each hold-out scheme once, and stratified folds under three seeds."""
    splitters = {scheme: pv.HoldoutSplit(query) for scheme, query in queries.items()}
    splitters |= {f"SRCV, seed {seed}": pv.StratifiedSplit(seed=seed) for seed in range(3)}
    rows = []
    for number, (scheme, splitter) in enumerate(splitters.items()):
        result = pv.cross_validate(rivals, splitter, out=RESULTS / name / str(number))
        ranking, pe = result.ranking.set_index("model"), result.scores.groupby("model")["pe"].mean()
        first, second = rivals
        rows.append(
            {"trains on": scheme, f"PE {first}": pe[first], f"PE {second}": pe[second]}
            | {"score gain": ranking["score"][first] - ranking["score"][second]}
            | {
                "top": ranking.index[0],
                "other": ranking["verdict"].iloc[1],
                "p": np.nanmax(ranking["p"]),
                "recommended": result.recommended,
            }
        )
    keep(name, rows)


def real():
    types = {k: f"Sln1_active == {a} and Sho1_active == {b}" for k, (a, b) in CELL_TYPES.items()}
    queries = {"/".join(sorted(set(types) - {name})): query for name, query in types.items()}
    queries |= {"low doses": "NaCl >= 0.6", "high doses": "NaCl <= 0.1"}
    compare("hasdemir_hog", {"full": "hog/full", "simplified": "hog/simplified"}, queries)
    fujita = load_problem(locate("FujitaAll"))
    # The rival has no receptor turnover.
    rival = fujita.with_fixed({"EGFR_turnover": 1e-8})
    inputs = {
        "steps": "EGF_end > 60 and EGF_rate == 0",
        "pulses": "EGF_end == 60",
        "ramps": "EGF_rate > 0",
    }
    queries = {name: f"not ({query})" for name, query in inputs.items()}
    queries |= {"/".join(k for k in inputs if k != name): query for name, query in inputs.items()}
    compare("hasdemir_fujita", {"full": fujita, "no_turnover": rival}, queries)


if __name__ == "__main__":
    for part in (stratified, simulated, nested, real):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
