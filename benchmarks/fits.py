"""A fold of cross-validation, beside the loop that a user writes from pyPESTO's docs.

The baseline has one compiled model, Fides and AMICI at their defaults, our fold and our starts.
Each seed deals the folds anew and times one of them. Times are CPU seconds, without compiles.

Usage: python benchmarks/fits.py [--seeds N] [--starts N] [--jobs N] [PROBLEM...]
"""

import argparse
import logging
import os
import sysconfig
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import petab.v1 as petab
import pypesto.optimize
import pypesto.petab
from common import RESULTS, keep, locate

from petabval.fitting import objective_for, prepare
from petabval.problem import load_problem
from petabval.runtime import Context, one_thread
from petabval.simulate import Accuracy
from petabval.splits import StratifiedSplit
from petabval.validation.folds import fit_and_predict

TUNED_ON = ["hog/full", "Bruno", "Boehm", "Sneyd", "Fujita", "Brannmark", "Schwen", "Zheng"]
KEPT_OUT = ["Liu", "Bachmann"]
EQUAL = 0.5


def ours(training, fold, context):
    """The starts, the CPU time, and each start's log posterior with the time at which it ended."""
    plan, results, trace = fit_and_predict([training], fold, context), None, []
    began, starts = time.process_time(), []
    try:
        while True:
            tasks, results = plan.send(results), []
            for task in tasks:
                results.append(result := task())
                if hasattr(result, "x0"):
                    starts.append(result.x0)
                    trace.append((time.process_time() - began, result.x))
    except StopIteration:
        return starts[:-1], time.process_time() - began, trace  # the last is the polish


def baseline(name, objective, fold, starts):
    def pesto_problem(rows):
        problem = petab.Problem.from_yaml(locate(name))
        problem.measurement_df = problem.measurement_df.iloc[rows].reset_index(drop=True)
        folder = RESULTS.absolute() / "baseline_models" / name.replace("/", "_")
        options = {"model_name": folder.name, "output_folder": str(folder), "validate_petab": False}
        importer = pypesto.petab.PetabImporter(problem, **options)
        if not folder.exists():  # HOG takes minutes with AMICI's default simplification
            importer.create_objective_creator().create_model(verbose=False, simplify=None)
        return importer.create_problem(verbose=False)

    logging.disable(logging.CRITICAL)
    pesto_problem(np.arange(len(objective.simulator.design.rows)))
    train, test = pesto_problem(fold.train_rows), pesto_problem(fold.test_rows)
    order = [train.x_names.index(key) for key in objective.space.ids]
    train.fix_parameters(
        [i for i, free in zip(order, objective.free, strict=True) if not free],
        starts[0][~objective.free].tolist(),
    )
    began, trace, best = time.process_time(), [], None
    for start in starts:
        # Fides refuses a start that lies on a bound.
        inside = np.clip(start[objective.free], train.lb + 1e-8, train.ub - 1e-8)
        train.set_x_guesses(train.get_full_vector(inside)[None])
        optimizer = pypesto.optimize.FidesOptimizer(verbose=logging.CRITICAL)
        result = pypesto.optimize.minimize(train, optimizer, n_starts=1, progress_bar=False)
        if (end := result.optimize_result.list[0]).x is not None:
            trace.append((time.process_time() - began, np.array(end.x)[order]))
            best = end if best is None or end.fval < best.fval else best
    if best is not None:
        test.objective(test.get_reduced_vector(best.x))
    return time.process_time() - began, trace


def compare(name, seeds, n_starts):
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    warnings.simplefilter("ignore")
    problem, rows = load_problem(locate(name)), []
    (simulator,) = prepare([problem], Context())
    for seed in seeds:
        fold = StratifiedSplit(seed=seed).split(problem)[seed % 3]
        training = objective_for(simulator, fold.train_rows)
        objective = training.value
        objective.evaluate(objective.space.nominal, Accuracy.FINE)  # loads the module
        with one_thread():
            starts, our_time, our_trace = ours(training, fold, Context(seed, n_starts))
            their_time, their_trace = baseline(name, objective, fold, starts)

        def quality(x, objective=objective):
            point = objective.evaluate(x, Accuracy.FINE, profile=False)
            return point.loglik + objective.prior.log_densities(x)[objective.free].sum()

        traces = [[(at, quality(x)) for at, x in trace] for trace in (our_trace, their_trace)]
        ends = [max((value for _, value in trace), default=-np.inf) for trace in traces]
        reached = [
            min((at for at, v in trace if v >= max(ends) - EQUAL), default=np.nan)
            for trace in traces
        ]
        row = {
            "problem": name,
            "seed": seed,
            "starts": len(starts),
            "ours": our_time,
            "baseline": their_time,
        }
        row |= {
            "loglik_gain": ends[0] - ends[1],
            "ours_to_best": reached[0],
            "baseline_to_best": reached[1],
        }
        print(row, flush=True)
        rows.append(row)
    return rows


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("problems", nargs="*", default=KEPT_OUT[::-1] + TUNED_ON)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--starts", type=int)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        each = partial(compare, seeds=range(options.seeds), n_starts=options.starts)
        parts = pool.map(each, options.problems)
        runs = keep("fits_runs", [row for part in parts for row in part])
    counted = runs[runs["loglik_gain"] >= -EQUAL]
    summary = runs.groupby("problem", sort=False)[
        ["ours", "baseline", "ours_to_best", "baseline_to_best"]
    ].median()
    ratios = np.log(counted["baseline"] / counted["ours"]).groupby(counted["problem"])
    summary = summary.assign(speed_up=np.exp(ratios.mean()), equal_quality=ratios.size())
    keep("fits", summary.reset_index())
    print("Geometric mean:", np.exp(np.log(pd.to_numeric(summary["speed_up"])).mean()))


if __name__ == "__main__":
    main()
