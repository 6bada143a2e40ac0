"""Simulated values beside the SBML test suite's, and beside libroadrunner's.

Usage: python benchmarks/simulation.py suite|biomodels|random [--jobs N] [--again] [CASE...]

Each case runs in a process of its own, so that a crash or a hang is counted. Finished cases are
kept, and `--again` repeats those that were not right.
"""

import argparse
import json
import multiprocessing
import re
import sys
import tempfile
import time
from multiprocessing.connection import wait
from pathlib import Path

import numpy as np
import pandas as pd
from common import RESULTS, unpacked

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))
import amici.sim.sundials  # noqa: F401 - imported once, before the processes fork
import petab.v1.math  # noqa: F401
import random_models
import references

from petabval.errors import InputError
from petabval.simulate import SimulationError

MAX_SECONDS = 600
N_RANDOM = 150


def suite(case, folder):
    return references.against_test_suite(unpacked("sbml_semantic") / case, folder)


def biomodel(case, folder):
    text = (unpacked("biomodels") / f"{case}.xml").read_text(encoding="utf-8")
    return references.against_biomodel(text, folder)


def random(case, folder):
    text, _ = random_models.random_model(int(case))
    return references.against_roadrunner(text, random_models.STATES, random_models.TIMES, folder)


KINDS = {
    "suite": (suite, lambda: sorted(p.name for p in unpacked("sbml_semantic").glob("0*"))),
    "biomodels": (biomodel, lambda: sorted(p.stem for p in unpacked("biomodels").glob("*.xml"))),
    "random": (random, lambda: [str(seed) for seed in range(N_RANDOM)]),
}


def judge(compare, case, connection):
    with tempfile.TemporaryDirectory() as folder:
        try:
            error, place = compare(case, folder)
            outcome = "no reference" if np.isnan(error) else "right" if error <= 1 else "WRONG"
            connection.send((outcome, f"{error:.2g} of the tolerance, {place}"))
        except InputError as error:
            connection.send(("refused", str(error).replace(folder, "")))
        except SimulationError as error:
            connection.send(("FAILED", str(error)))
        except Exception as error:
            connection.send(("TRACEBACK", repr(error)[:300]))


def outcomes(compare, cases, jobs):
    context, running, cases = multiprocessing.get_context("fork"), {}, list(cases)
    while cases or running:
        while cases and len(running) < jobs:
            ours, theirs = context.Pipe(duplex=False)
            process = context.Process(target=judge, args=(compare, cases[0], theirs))
            process.start()
            theirs.close()
            running[ours] = (cases.pop(0), process, time.time())
        ready = wait(list(running), timeout=5)
        for ours, (case, process, began) in list(running.items()):
            if ours in ready or time.time() - began > MAX_SECONDS:
                try:
                    outcome, detail = ours.recv() if ours in ready else ("HUNG", "")
                except EOFError:
                    outcome, detail = "CRASHED", ""
                process.kill()
                process.join()
                del running[ours]
                seconds = round(time.time() - began, 1)
                yield {"case": case, "outcome": outcome, "detail": detail, "seconds": seconds}


def reason(detail):
    found = re.search(r"([a-z][a-zA-Z ]+) are not supported", detail)
    return found[1] if found else detail[:90]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--again", action="store_true")
    options = parser.parse_intermixed_args()
    compare, every = KINDS[options.kind]
    RESULTS.mkdir(parents=True, exist_ok=True)
    log = RESULTS / f"simulation_{options.kind}.jsonl"
    log.touch()
    done = {row["case"]: row for row in map(json.loads, log.read_text().splitlines())}
    kept = {k for k, row in done.items() if row["outcome"] == "right" or not options.again}
    cases = options.cases or [case for case in every() if case not in kept]
    for row in outcomes(compare, cases, options.jobs):
        done[row["case"]] = row
        with log.open("a") as file:
            print(json.dumps(row), file=file)
        if row["outcome"] not in ("right", "refused"):
            print(*row.values(), flush=True)
    table = pd.DataFrame(done.values())
    refusals = table["detail"].map(reason).where(table["outcome"] == "refused", "")
    print(table.groupby(["outcome", refusals]).size().to_string())
