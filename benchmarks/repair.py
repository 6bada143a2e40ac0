"""How often `repair` names the mistake that was made, with all parameters and the noise estimated.

Usage: python benchmarks/repair.py KIND [--jobs N] [--first N] [--tuning] [NAME...]

    cases       the shared cases of everyday mistakes, each from an empty cache
    flaws       one flaw in a small BioModel
    forbidden   the same, with its kind forbidden
    two         two flaws at once
    correct     no flaw, in those models and in clones of published problems
    knockouts   a reaction deleted from a published problem
    real        published problems with their own data

Finished runs are kept. Times are CPU seconds, with the compiles that were needed.
"""

import os
from dataclasses import replace
from tempfile import TemporaryDirectory

import biomodels
import flaws
import numpy as np
import pandas as pd
from clones import DETECTABLE, clone, nearest_fit
from common import PUBLISHED, command, keep, locate, options_for, resumable

import petabval as pv
from petabval.errors import InputError
from petabval.problem import load_problem
from petabval.repairs import Network, Remove, parse_edit

N_MODELS, PER_MODEL = 48, 7
CASES = {
    "pk_true": "",
    "sig_true": "",
    "pk_mm": "saturate metabolism",
    "pk_periph": "pool central",
    "pk_transit": "delay absorption",
    "pk_dose": "relabel d100",
    "pk_outlier": "outlier d200",
    "pk_propnoise": "noise ",
    "sig_init": "initial mRNA",
    "sig_offset": "offset pSTAT",
    "sig_hill": "hill binding",
    "sig_feedback": "mediate phos",
    "on_bound": "free k1",
}
KNOCKED_OUT = ["Boehm", "Bruno", "Sneyd", "Blasi", "Crauste", "Fiedler"]
PUBLISHED_KEPT_OUT = ["Blasi", "Fiedler"]
REAL = ["jakstat/nominal", "Boehm", "Fiedler", "Fujita", "Sneyd"]


def is_kept_out(name):
    return name in PUBLISHED_KEPT_OUT or (name.startswith("BIOMD") and int(name[5:]) % 3 == 0)


def repaired(problem, **options):
    """The result, and what every kind of run records of it."""
    before = sum(os.times()[:4])
    result = pv.repair(problem, jobs=1, **options)
    made = result.applied
    return result, {
        "status": result.findings[0].status,
        "made": "; ".join(made["candidate"]),
        "mends": bool(made["mends"].any()),
        "cpu": round(sum(os.times()[:4]) - before, 1),
    }


def first_group(result, step=None):
    table = result.repairs
    table = table[table["step"] == (step or table["step"].min())]
    return table[table["group"] == table["group"].min()]


def is_true(row, flaw):
    return row.edit == flaw.kind and flaw.is_named_by(row)


def case(problem):
    path = PUBLISHED.parents[1] / "cases" / "flaws" / problem / "problem.yaml"
    with TemporaryDirectory() as folder:
        out = f"{folder}/out"
        cpu = command("repair", path, "--out", out, "--jobs", 1, cache=f"{folder}/cache")["cpu"]
        result = pv.load(out)
    made = result.applied
    found = "; ".join(made["edit"] + " " + made["target"])
    return {"right": found == CASES[problem], "cpu": cpu, "verdict": result.verdict()[0]}


def as_given(problem, seed):
    """A modeller's values are a guess, not the truth."""
    rng, design = np.random.default_rng(seed), problem.design
    guesses = {
        p.id: np.clip(p.nominal * np.exp(0.5 * rng.normal()), p.lower, p.upper)
        for p in design.estimated
    }
    return problem.with_nominal(guesses)


def flawed(problem, kinds, forbid=False):
    planted = flaws.plant(flaws.BioModel(biomodels.designed(problem)), kinds.split(), 0)
    if planted is None:
        return {"detectable": False}
    data, own, most = planted
    try:
        result, row = repaired(as_given(data, 0), forbid=kinds.split() if forbid else ())
    except InputError as error:
        return {"detectable": True, "status": "error", "made": str(error)}
    first = result.steps[0]
    fitted = nearest_fit(data.with_nominal(first.estimates)).loglik
    steps = result.repairs["step"].unique()
    found = [
        any(is_true(r, f) for s in steps for r in first_group(result, s).itertuples()) for f in own
    ]
    leading = [is_true(r, own[0]) for r in first_group(result).itertuples()]
    return row | {
        "detectable": bool(fitted < most),
        "delta_bic": DETECTABLE + 2 * (most - fitted),
        "truth": "; ".join(f"{flaw.kind} {flaw.target} {flaw.modifier}".strip() for flaw in own),
        "refitted": any(is_true(r, own[0]) for r in result.candidates.itertuples()),
        "in_group": any(leading),
        "first": any(leading[:1]),
        "group": len(leading),
        "all_found": all(found),
    }


def correct(problem, seed):
    if problem.startswith("BIOMD"):
        model = biomodels.designed(problem)
        data = model.design.noise.sample(*biomodels.truth(model), np.random.default_rng(seed))
        return repaired(as_given(model.with_data(data), seed))[1]
    return repaired(clone(problem, seed))[1]


def deleted(problem, number):
    """A clone without one of its reactions, that reaction, and the highest log-likelihood at which
    its loss counts as detectable. None if a local fit shows that it is not."""
    true = clone(problem, number)
    network = Network(true)
    processes = np.random.default_rng(0).permutation(list(network.processes))
    if number >= len(processes):
        return None
    process = network.processes[processes[number]]
    data = replace(Remove(process.id).written(network, {}).finish(), name=true.name)
    most = nearest_fit(true).loglik - (DETECTABLE + np.log(len(data.design.rows))) / 2
    return (data, process, most) if -np.inf < nearest_fit(data).loglik < most else None


def knocked_out(problem, number):
    """The truth is any added reaction that changes the states as the deleted one did."""
    if (case := deleted(problem, number)) is None:
        return {"detectable": False}
    data, process, most = case
    result, row = repaired(data)
    fitted = nearest_fit(data.with_nominal(result.steps[0].estimates)).loglik
    leading = [
        r.edit == "add"
        and r.step == 1
        and parse_edit(r.candidate, Network(data)).net == process.change
        for r in first_group(result).itertuples()
    ]
    return row | {
        "detectable": bool(fitted < most),
        "truth": f"{process.id} {process.change}",
        "in_group": any(leading),
        "first": any(leading[:1]),
        "group": len(leading),
    }


def real(problem):
    result, row = repaired(load_problem(locate(problem)))
    return row | {"verdict": " ".join(result.verdict())}


def cases_of(kind, names):
    if kind in ("cases", "real"):
        return [{"problem": name} for name in names or (CASES if kind == "cases" else REAL)]
    if kind == "knockouts":
        return [{"problem": p, "number": n} for n in range(6) for p in names or KNOCKED_OUT]
    models, kinds = biomodels.usable(N_MODELS), list(flaws.KINDS)
    if kind == "correct":
        runs = [(name, 0) for name in models] + [(p, s) for s in range(3) for p in KNOCKED_OUT]
        return [{"problem": p, "seed": s} for p, s in runs if not names or p in names]
    found = []
    for turn in range(PER_MODEL if kind == "flaws" else 1):
        for number, name in enumerate(models):
            own = [kinds[(number + 5 * turn) % len(kinds)], kinds[(7 * number + 3) % len(kinds)]]
            entry = {"problem": name, "kinds": " ".join(own[: 2 if kind == "two" else 1])}
            found.append(entry | ({"forbid": True} if kind == "forbidden" else {}))
    return [entry for entry in found if not names or entry["problem"] in names]


def summarise(kind, runs):
    if kind in ("cases", "real"):
        return runs.set_index("problem")
    runs = runs[runs["detectable"]] if "detectable" in runs else runs
    counts = runs.filter(["refitted", "in_group", "first", "all_found", "mends"]).eq(True)
    counts = counts.assign(edited=runs["made"] != "", decided=runs["status"] == "found", runs=1)
    sets = np.where(runs["problem"].map(is_kept_out), "kept out", "tuned on")
    groups = [sets, np.full(len(runs), "all")]
    groups = (
        [runs["kinds" if kind == "flaws" else "problem"], *groups]
        if kind in ("flaws", "knockouts")
        else groups
    )
    medians = runs.filter(["group", "cpu"])
    return pd.concat(
        counts.groupby(own).sum().join(medians.groupby(own).median()) for own in groups
    )


FUNCTIONS = {"cases": case, "correct": correct, "knockouts": knocked_out, "real": real}
FUNCTIONS |= dict.fromkeys(["flaws", "forbidden", "two"], flawed)

if __name__ == "__main__":
    parser = options_for(FUNCTIONS)
    parser.add_argument(
        "--tuning", action="store_true", help="without the models that are kept out"
    )
    options = parser.parse_intermixed_args()
    cases = cases_of(options.kind, options.problems)
    cases = [own for own in cases if not (options.tuning and is_kept_out(own["problem"]))]
    name = f"repair_{options.kind}"
    runs = resumable(name, FUNCTIONS[options.kind], cases[: options.first], options.jobs)
    keep(name, summarise(options.kind, runs).reset_index())
