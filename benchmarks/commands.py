"""Time and memory of each command, and their growth with size.

Usage: python benchmarks/commands.py [PART...], where a part is a function named at the bottom.
"""

import os
import sys
import sysconfig
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import petab.v1 as petab
from amici.importers.petab.v1 import import_petab_problem
from cascade import cascade
from common import RESULTS, command, keep, locate

import petabval as pv
from petabval.fitting import prepare
from petabval.problem import load_problem
from petabval.runtime import Context, one_thread
from petabval.simulate import Simulator
from petabval.simulate.cache import load_module

HERE = Path(__file__).parent


def timed(label, *arguments, **options):
    with TemporaryDirectory() as out:
        run = command(*arguments, *["--out", out] * (arguments[0] != "--help"), **options)
    if run["status"]:
        print(run["output"])
    return {"run": label} | {key: run[key] for key in ("status", "seconds", "cpu", "megabytes")}


def cpu(function, *arguments, **options):
    """The result, and the CPU seconds of this process and its children."""
    before = sum(os.times()[:4])
    with one_thread():
        return function(*arguments, **options), sum(os.times()[:4]) - before


def first_use():
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    rows, usual = [], os.environ.get("PETABVAL_CACHE", "")
    for name in ("Boehm", "Sneyd"):
        with TemporaryDirectory() as folder:
            os.environ["PETABVAL_CACHE"] = folder
            _, ours = cpu(
                lambda name=name: load_module(Simulator(load_problem(locate(name))).kernel)
            )
            _, theirs = cpu(
                import_petab_problem,
                petab.Problem.from_yaml(locate(name)),
                output_dir=Path(folder, "amici"),
                verbose=False,
            )
        rows.append({"problem": name, "ours": ours, "amici": theirs})
    os.environ["PETABVAL_CACHE"] = usual
    keep("first_use", rows)


def demo():
    with TemporaryDirectory() as cache:
        rows = [
            timed("the demo, with its compile", "cv", "hog/full", "hog/simplified", cache=cache)
        ]
    with TemporaryDirectory() as cache:
        rows.append(timed("repair, with its compiles", "repair", "jakstat/nominal", cache=cache))
    keep("demo", [*rows, timed("--help", "--help")])


def rows():
    beer, measured = load_problem(locate("Beer")), []
    table = beer.tables["measurement"]
    tenfold = beer.with_tables(measurement=table.iloc[np.tile(np.arange(len(table)), 10)])
    for problem in (beer, tenfold):
        measured.append(
            timed(
                f"split, {len(problem.tables['measurement'])} rows",
                "split",
                problem.write(RESULTS / "beer"),
            )
        )
    result = pv.cross_validate(beer, starts=1, time_budget=0, jobs=1)
    with TemporaryDirectory() as out:
        began = time.time()
        result.save(out)
    keep(
        "rows",
        [*measured, {"run": "cv's tables, folds and report", "seconds": time.time() - began}],
    )


def approximate():
    table = []
    for name, problem in {"cascade, 24 conditions": cascade(6, 24)}.items():
        prepare([problem], Context())
        quick, quick_time = cpu(pv.cross_validate, problem, approximate=True, jobs=1)
        exact, exact_time = cpu(pv.cross_validate, problem, pv.LeaveOneConditionOut(), jobs=1)
        gaps = quick.scores["test_loglik"] - exact.scores["test_loglik"]
        row = {
            "problem": name,
            "exact": exact_time,
            "approximate": quick_time,
            "refits": (quick.starts["kind"] == "refit").sum(),
        }
        table.append(
            row
            | {
                "score": exact.ranking["score"][0],
                "score_gap": gaps.sum(),
                "largest_fold_gap": gaps.abs().max(),
            }
        )
    keep("approximate", table)


if __name__ == "__main__":
    for part in (first_use, demo, rows, approximate):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
