"""How often `hidden` is right, and how long it takes, with all parameters and the noise estimated.

Usage: python benchmarks/hidden.py KIND [--jobs N] [--first N] [NAME...]

    published   each published problem with its own data, under two seeds
    cases       the shared cases of everyday mistakes, and the real JAK-STAT data
    correct     no flaw, in small BioModels and in clones of published problems
    knockouts   a reaction deleted from a published problem
    planted     an input in a small BioModel, beside an oracle that knows its state and shape
    growth      a cascade, with more states or more conditions

Finished runs are kept. Times are CPU seconds, without compiles.
"""

import resource
import time
from dataclasses import replace

import biomodels
import numpy as np
import pandas as pd
from cascade import cascade
from clones import clone, nearest_fit
from common import PUBLISHED, keep, locate, options_for, resumable
from repair import CASES, KNOCKED_OUT, N_MODELS, as_given, deleted
from scipy import stats

import petabval as pv
from petabval.errors import InputError
from petabval.hidden import eligible_states
from petabval.model import TIME, Editor, Exp
from petabval.problem import Parameter

AUTHORS = sorted(path.name.split("_")[0] for path in PUBLISHED.glob("*_*/"))
ORACLE = stats.chi2.isf(1e-4, 1)
# Of the time as a share of the experiment, and a position.
SHAPES = [
    lambda t, at: Exp(-(((t - at) / 0.15) ** 2)),
    lambda t, at: 1 / (1 + Exp((at - t) / 0.05)),
    lambda t, at: t,
    lambda t, at: Exp(-t / at),
    lambda t, at: 1,
]


def analysed(problem, seed=0, **options):
    """The table of states, and what every kind of run records."""
    began = time.process_time()
    try:
        result = pv.find_hidden_inputs(problem, seed=seed, jobs=1, **options)
    except InputError as error:
        blanks = dict.fromkeys(["found", "ess", "tether", "cpu", "megabytes"]) | {
            "probabilities": {}
        }
        return None, {"status": "error", "reason": str(error), "converged": False} | blanks
    states, (finding,) = result.states.set_index("stateId"), result.findings
    return states, {
        "status": finding.status,
        "reason": finding.reason,
        "converged": result.facts.converged,
        "found": "; ".join(result.found["stateId"]),
        "probabilities": states["probability"].dropna().round(3).to_dict(),
        "parameter_ess": result.facts.parameter_ess,
        "ess": float(states["ess"].min()),
        "tether": result.facts.tether,
        "cpu": round(time.process_time() - began, 1),
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def published(problem, seed):
    return analysed(locate(problem), seed)[1]


def case(problem, seed):
    path = PUBLISHED.parents[1] / "cases" / "flaws" / problem / "problem.yaml"
    return analysed(path if path.exists() else problem, seed)[1]


def correct(problem, seed):
    if not problem.startswith("BIOMD"):
        return analysed(clone(problem, seed), seed)[1]
    model = biomodels.designed(problem)
    data = model.design.noise.sample(*biomodels.truth(model), np.random.default_rng(seed))
    return analysed(as_given(model.with_data(data), seed), seed)[1]


def judged(states, row, truth):
    """Whether the likeliest state is one of these, or in the group of one."""
    groups = set(states["group"][list(truth)]) if states is not None else set()
    is_first = states is not None and states["group"].iloc[0] in groups
    return row | {"detectable": True, "truth": list(truth), "first": bool(is_first)}


def knocked_out(problem, seed):
    if (case := deleted(problem, seed)) is None:
        return {"detectable": False}
    data, process, _ = case
    return judged(*analysed(data, seed), process.change)


def planted(problem, seed):
    """The oracle refits the parameters, with and without the true input at a free size."""
    model, rng = biomodels.designed(problem), np.random.default_rng([seed, int(problem[5:])])
    state, editor = str(rng.choice(eligible_states(model))), Editor(model.sbml, model.ids)
    duration, size = model.design.rows["time"].max(), biomodels.run_problem(model, [state]).max()
    shape = SHAPES[rng.integers(len(SHAPES))](TIME / duration, rng.uniform(0.15, 0.7))
    amplitude, height = editor.add_parameter("planted"), float(10 ** rng.uniform(-1, 0.3))
    editor.add_to_derivative("planted_flux", state, amplitude * size / duration * shape)
    own = Parameter(amplitude.name, height, True, -30, 30, "lin")
    true = replace(model, sbml=editor.text()).with_parameters([own])
    try:
        data = model.design.noise.sample(*biomodels.truth(true), rng)
    except InputError:
        return {"detectable": False}
    given = as_given(model.with_data(data), seed)
    without = max(nearest_fit(own).loglik for own in (given, model.with_data(data)))
    gain = 2 * (nearest_fit(true.with_data(data)).loglik - without)
    states, row = analysed(given, seed)
    return judged(states, row, [state]) | {"detectable": bool(gain > ORACLE), "oracle": gain}


def growth(problem, seed):
    n_states, n_conditions = map(int, problem.split("x"))
    return analysed(cascade(n_states, n_conditions, pulse=0.4), seed, starts=1)[1]


def calibration(runs):
    """Of the states given each range of probability, how many have an input."""
    pairs = [
        (p, state in run.truth)
        for run in runs[runs["converged"].eq(True)].itertuples()
        for state, p in run.probabilities.items()
    ]
    table = pd.DataFrame(pairs, columns=["probability", "planted"])
    ranges = pd.cut(table["probability"], [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1], include_lowest=True)
    return table.groupby(ranges, observed=False)["planted"].agg(["size", "sum"]).reset_index()


def summarise(kind, runs):
    if kind == "published":
        spread = [pd.DataFrame(list(own)) for _, own in runs.groupby("problem")["probabilities"]]
        table = runs.groupby("problem").agg(
            status=("status", "first"), converged=("converged", "sum"), found=("found", "first"),
            tether=("tether", "first"), cpu=("cpu", "max"), megabytes=("megabytes", "max"),
        )  # fmt: skip
        return table.assign(seeds_differ=[(own.max() - own.min()).max() for own in spread])
    if kind in ("cases", "growth"):
        return runs.set_index("problem")[["seed", "status", "found", "ess", "tether", "cpu"]]
    if kind == "planted":
        keep("hidden_calibration", calibration(runs))
    runs = runs[runs["detectable"]] if "detectable" in runs else runs
    counts = runs.filter(["converged", "first"]).eq(True).assign(runs=1, cpu=runs["cpu"])
    counts["found"], counts["ruled_out"] = runs["status"] == "found", runs["status"] == "ruled_out"
    if "first" in counts:
        counts["found_there"] = counts["found"] & counts["first"]
    families = runs["problem"].str.replace(r"BIOMD\d+", "BioModels", regex=True)
    return pd.concat([counts.groupby(own).sum() for own in (families, ["all"] * len(runs))])


def cases_of(kind):
    if kind == "published":
        return [(name, seed) for seed in range(2) for name in AUTHORS]
    if kind == "cases":
        return [("jakstat/nominal", seed) for seed in range(3)] + [(name, 0) for name in CASES]
    if kind == "growth":
        return [(name, 0) for name in ("6x1", "6x10", "6x30", "15x2", "30x1")]
    if kind == "knockouts":
        return [(name, seed) for seed in range(6) for name in KNOCKED_OUT]
    clones = KNOCKED_OUT if kind == "correct" else []
    return [(name, seed) for seed in range(2) for name in biomodels.usable(N_MODELS) + clones]


FUNCTIONS = {"published": published, "cases": case, "correct": correct, "growth": growth}
FUNCTIONS |= {"knockouts": knocked_out, "planted": planted}

if __name__ == "__main__":
    parser = options_for(FUNCTIONS)
    options = parser.parse_intermixed_args()
    cases = [
        {"problem": problem, "seed": seed}
        for problem, seed in cases_of(options.kind)
        if problem in options.problems or not options.problems
    ]
    name = f"hidden_{options.kind}"
    runs = resumable(name, FUNCTIONS[options.kind], cases[: options.first], options.jobs)
    keep(name, summarise(options.kind, runs).reset_index())
