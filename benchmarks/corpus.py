"""Every published problem through every command, on one core each and a small budget.

Usage: python benchmarks/corpus.py [--budget SECONDS] [AUTHOR...]
"""

import argparse
import re
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import petab.v1 as petab
from common import PUBLISHED, RESULTS, command, keep, locate

from petabval.problem import load_problem
from petabval.simulate import Predictor, Simulator


def log_likelihood(path):
    problem = load_problem(path)
    simulator, design = Simulator(problem), problem.design
    x = simulator.space.scaled(pd.Series([p.nominal for p in design.estimated]).to_numpy())
    prediction = Predictor(simulator, design.rows).predict(x)
    return design.noise.loglik(design.data, prediction.y, prediction.sigma).sum()


def run(author, budget):
    path, out = locate(author), RESULTS / "corpus" / author
    recorded = pd.read_csv(PUBLISHED / "loglik_at_nominal.tsv", sep="\t", index_col=0)["loglik"]
    row = {"problem": author, "loglik": log_likelihood(path), "recorded": recorded.get(path.stem)}
    for name in ("split", "cv", "hidden", "repair"):
        small = ["--starts", 2, "--time-budget", budget, "--jobs", 1] * (name != "split")
        done = command(name, path, "--out", out / name, "--overwrite", *small)
        outcome = {0: f"{done['cpu']:.0f} s", 2: "refused"}.get(done["status"], "FAILED")
        row |= {name: outcome, "megabytes": max(row.get("megabytes", 0), done["megabytes"])}
        print(
            author,
            name,
            outcome,
            re.sub(r"\s+", " ", done["output"][-600:]) * (done["status"] != 0),
            flush=True,
        )
    return row


def folds_are_valid(author):
    written = sorted((RESULTS / "corpus" / author).glob("split/folds/*/*/*/problem.yaml"))
    return bool(written) and not any(
        petab.lint_problem(petab.Problem.from_yaml(path)) for path in written
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "authors", nargs="*", default=[p.name.split("_")[0] for p in sorted(PUBLISHED.glob("*_*/"))]
    )
    parser.add_argument("--budget", type=float, default=6)
    options = parser.parse_args()
    with ThreadPoolExecutor(2) as pool:
        rows = list(pool.map(run, options.authors, [options.budget] * len(options.authors)))
    keep("corpus", [row | {"valid_folds": folds_are_valid(row["problem"])} for row in rows])
