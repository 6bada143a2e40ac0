"""The global search on published problems whose nominal values are blanked.

Usage: python benchmarks/search.py KIND [--seeds N] [--jobs N] [--cap SECONDS] [AUTHOR...]

    default   `pv.fit` with no options: is it solved, is it called converged, and in what time?
    long      the search that a time budget of 20 minutes buys, until it has solved the problem
    race      the time to solve it, ours and pyscat's, each with a cap
    cores     the command with one worker and with two
    coverage  how often a profile interval holds the truth, on data redrawn from the model

Times are CPU seconds, without compiles. Finished runs are kept.
"""

import argparse
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import PUBLISHED, command, keep, locate, resumable

import petabval as pv
from petabval.fitting import FIT_RULES, Effort, effort_for, fit_rivals, objective_for, prepare
from petabval.fitting.analysis import SEARCH_SHARE
from petabval.fitting.fit import on_bound
from petabval.problem import load_problem
from petabval.runtime import Context, one_thread
from petabval.simulate import Accuracy

EASY = ["Boehm", "Bruno", "Crauste", "Schwen", "Sneyd", "Blasi", "Brannmark", "Fiedler"]
HARD = ["Fujita", "Zheng", "Borghans", "Lucarelli"]
RACED = EASY[:-1]  # in pyPESTO's import of Fiedler, one simulation never returns
KEPT_OUT = ["Blasi", "Brannmark", "Fiedler", "Lucarelli"]
SOLVED = 1.92


def blank(name):
    problem = load_problem(locate(name))
    return problem.with_nominal({parameter.id: np.nan for parameter in problem.design.estimated})


def best_known(name):
    """As pyPESTO has it, which does not renormalise a prior that the bounds cut."""
    table = pd.read_csv(PUBLISHED / "best_known.tsv", sep="\t", index_col="problem")
    return float(table["objective"][name])


def compiled(problem):
    return objective_for(prepare([problem], Context())[0])


def cut_from_priors(objective):
    return objective.prior.log_mass[objective.free].sum()


def default(problem, seed):
    loaded = blank(problem)
    cut = cut_from_priors(compiled(loaded).value)
    with TemporaryDirectory() as folder:
        path = loaded.write(Path(folder, "problem"))
        done = command("fit", path, "--out", f"{folder}/out", "--seed", seed, "--jobs", 1)
        result = pv.load(f"{folder}/out")
    (summary,) = result.summary.itertuples()
    return {
        "short_by": summary.objective - cut - best_known(problem),
        "converged": bool(summary.converged),
        "starts": summary.starts,
        "cpu": done["cpu"],
        "search": result.run["timings"]["Fitting all data"],
        "profiles": result.run["timings"]["Profiling"],
        "open_intervals": len(result.findings[1].subjects),
    }


def time_to_solve(problem, seed, cap, effort):
    """The search is not told the target. It is stopped at the first start that reaches it."""
    shared, lowest = compiled(blank(problem)), np.inf
    objective, best = shared.value, best_known(problem)
    objective.evaluate(objective.prior.centre, Accuracy.ROUGH)  # loads the module
    plan, results = fit_rivals([shared], Context(seed), "all", effort), None
    began, cut = time.process_time(), cut_from_priors(objective)
    with one_thread(), suppress(StopIteration):
        while time.process_time() - began < cap:
            tasks, results = plan.send(results), []
            for task in tasks:
                results.append(end := task())
                if task.args[0] is shared:  # and not its early part
                    prior = objective.prior.log_densities(end.x)[objective.free].sum()
                    lowest = min(lowest, -end.loglik - prior - cut - best)
                if lowest < SOLVED and (seconds := time.process_time() - began) < cap:
                    return {"seconds": seconds, "short_by": lowest}
    return {"seconds": None, "short_by": lowest}


def long(problem, seed, cap):
    effort = effort_for(Context(budget=1200 * SEARCH_SHARE), FIT_RULES.work, patient=True)
    return time_to_solve(problem, seed, cap, effort)


def race(problem, seed, cap, side):
    if side == "ours":
        return time_to_solve(problem, seed, cap, Effort(work=np.inf, patience=np.inf))
    import scatter

    best = best_known(problem)
    seconds, lowest = scatter.time_to_target(problem, blank(problem), best + SOLVED, seed, cap)
    return {"seconds": seconds, "short_by": lowest - best}


def cores(problem, seed):
    compiled(loaded := blank(problem))
    with TemporaryDirectory() as folder:
        path, row = loaded.write(Path(folder, "problem")), {}
        for jobs in (1, 2):
            out = f"{folder}/{jobs}"
            row[f"wall_{jobs}"] = command(
                "fit", path, "--out", out, "--seed", seed, "--jobs", jobs
            )["seconds"]
            timings = pv.load(out).run["timings"]
            row[f"work_{jobs}"] = timings["Fitting all data"] + timings["Profiling"]
    return row


def coverage(problem, seed):
    """Of the parameters whose true values lie off their bounds. The search starts from the truth
    among others, since this is a test of the intervals."""
    loaded = load_problem(locate(problem))
    objective = compiled(loaded).value
    x = objective.space.nominal
    truth = objective.exact(x)
    data = objective.noise.sample(truth.y, truth.sigma, np.random.default_rng(seed))
    table = pv.fit(loaded.with_data(data), seed=seed, starts=8, jobs=1).estimates
    table["covers"] = pd.Series(objective.space.linear(x)).between(table["lower"], table["upper"])
    table = table[~on_bound(objective.space, x)]
    fitted = table[table["status"] == "fitted"]
    return {
        "intervals": len(table),
        "cover": int(table["covers"].sum()),
        "fitted": len(fitted),
        "fitted_cover": int(fitted["covers"].sum()),
        "missed": " ".join(table["parameterId"][~table["covers"]]),
    }


def summarise(kind, runs):
    by_problem = runs.groupby("problem", sort=False)
    if kind == "default":
        runs["solved"] = runs["short_by"] < SOLVED
        runs["converged_short"] = runs["converged"] & ~runs["solved"]
        counts = by_problem[["solved", "converged", "converged_short"]].sum()
        times = by_problem["cpu"].agg(["median", "max"])
        return counts.join(times).join(by_problem["short_by"].agg(lowest="min", highest="max"))
    if kind == "race":  # a run that is not solved counts as its cap
        logs = np.log(runs["seconds"].astype(float).fillna(runs["cap"]))
        sides = [runs["problem"], runs["side"]]
        table = np.exp(logs.groupby(sides, sort=False).mean()).unstack()
        solved = runs["seconds"].notna().groupby(sides).sum().unstack().add_suffix("_solved")
        table["ratio"] = table["pyscat"] / table["ours"]
        print("Geometric mean:", np.exp(np.log(table["ratio"]).mean()))
        return table.join(solved)
    if kind == "coverage":
        return by_problem[["intervals", "cover", "fitted", "fitted_cover"]].sum()
    return runs.set_index("problem")


KINDS = {
    "default": (default, EASY + HARD[:3], 5, None),
    "long": (long, HARD, 5, 1200.0),
    "race": (race, RACED, 5, 60.0),
    "cores": (cores, ["Sneyd", "Brannmark"], 1, None),
    "coverage": (coverage, ["Boehm", "Bruno", "Blasi", "Fiedler"], 10, None),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("problems", nargs="*")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--cap", type=float)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_intermixed_args()
    function, problems, seeds, cap = KINDS[options.kind]
    cases = [
        {"problem": problem, "seed": seed} | ({"cap": options.cap or cap} if cap else {})
        for seed in range(options.seeds or seeds)
        for problem in options.problems or problems
    ]
    if options.kind == "race":
        cases = [case | {"side": side} for case in cases for side in ("ours", "pyscat")]
    jobs = 1 if options.kind == "cores" else options.jobs
    runs = resumable(f"search_{options.kind}", function, cases, jobs)
    summary = summarise(options.kind, runs).reset_index()
    keep(f"search_{options.kind}", summary.assign(kept_out=summary["problem"].isin(KEPT_OUT)))
