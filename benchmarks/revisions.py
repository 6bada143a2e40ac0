"""This checkout beside another revision: the time of its fits, and whether its numbers differ.

Usage: python benchmarks/revisions.py time|numbers OTHER_CHECKOUT [PROBLEM...]

Both sides run at once in processes of their own, so they share the machine's load.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import keep, locate

import petabval as pv

TIMED = ["jakstat/cycling", "hog/full", "Bruno", "Boehm", "Sneyd", "Crauste", "Fujita"]
TIMED += ["Brannmark", "Fiedler", "Schwen", "Zheng", "Liu"]
COMPARED = ["jakstat/nominal", "jakstat/cycling", "motifs/chain", "pinene/correct"]


def time_fits(problem, _):
    pv.cross_validate(problem, starts=1, time_budget=0, jobs=1)  # compiles, and imports
    began = time.process_time()
    starts = pv.cross_validate(problem, starts=4, jobs=1).starts
    return {"cpu": time.process_time() - began, "gradients": int(starts["gradients"].sum())}


def save_results(problem, out):
    pv.cross_validate(problem, jobs=1, out=f"{out}/cv")
    pv.repair(problem, jobs=1, out=f"{out}/repair")
    for method in ("den", "bden"):
        pv.find_hidden_inputs(problem, method=method, jobs=1, out=f"{out}/{method}")


def both(task, problem, other, folder):
    sides = {"ours": Path(__file__).parents[1], "other": Path(other).resolve()}
    running = {
        side: subprocess.Popen(
            [sys.executable, __file__, "side", task, str(locate(problem)), f"{folder}/{side}"],
            env=os.environ | {"PYTHONPATH": str(checkout)},
            stdout=subprocess.PIPE,
        )
        for side, checkout in sides.items()
    }
    return [json.loads(process.communicate()[0]) for process in running.values()]


def times(problem, other):
    ours, theirs = both("time_fits", problem, other, "")
    ratio = ours["cpu"] / theirs["cpu"]
    row = {"problem": problem, "ours": ours["cpu"], "other": theirs["cpu"], "ratio": ratio}
    return row | {"per_gradient": ratio * theirs["gradients"] / ours["gradients"]}


def numbers(problem, other):
    with TemporaryDirectory() as folder:
        both("save_results", problem, other, folder)
        names = [p.relative_to(f"{folder}/other") for p in Path(folder).glob("other/*/*.tsv")]
        differing = []
        for name in names:
            ours, theirs = (
                pd.read_csv(Path(folder, side, name), sep="\t").select_dtypes("number")
                for side in ("ours", "other")
            )
            ours = ours.reindex(columns=theirs.columns)
            if ours.shape != theirs.shape or not np.allclose(ours, theirs, 1e-9, 0, True):
                differing.append(str(name))
    return {"problem": problem, "tables": len(names), "differing": " ".join(sorted(differing))}


if __name__ == "__main__":
    kind, first, *rest = sys.argv[1:]
    if kind == "side":
        print(json.dumps({"time_fits": time_fits, "save_results": save_results}[first](*rest)))
    else:
        compare, usual = {"time": (times, TIMED), "numbers": (numbers, COMPARED)}[kind]
        rows = []
        for problem in rest or usual:
            rows.append(compare(problem, first))
            print(rows[-1], flush=True)
        keep(f"revisions_{kind}", rows)
