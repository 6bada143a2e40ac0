"""The error rates of `cv`, on clones of published problems.

Usage: python benchmarks/validation.py KIND [--seeds N] [--jobs N] [NAME...]

    rivals   a clone against its knock-out, with no options
    equal    two rivals that are equally wrong
    flaws    an everyday mistake of each kind

Finished runs are kept.
"""

import argparse

import flaws
import numpy as np
import pandas as pd
from clones import DETECTABLE, clone, equally_wrong, knock_out, nearest_fit, objective
from common import PUBLISHED, keep, locate, resumable

import petabval as pv
from petabval.problem import load_problem
from petabval.validation import VALIDATION_RULES, Kind

TUNED = ["Boehm", "Bruno", "Liu", "Sneyd", "Crauste", "Fujita"]
KEPT_OUT = ["Blasi", "Fiedler", "Brannmark", "Schwen"]
SMALL = ["pk_true", "sig_true"]  # the models of cases/flaws
OF_HELD_OUT = [Kind.GAIN, Kind.RMS, Kind.COVERAGE]


def failed_checks(result, model):
    """Of the fit to all the data. With one of these, a model is poor once that fit converges."""
    checks = result.adequacy
    return checks[
        (checks["model"] == model) & checks["failed"] & ~checks["check"].isin(OF_HELD_OUT)
    ]


def rivals(problem, seed):
    true = clone(problem, seed)
    other, rate = knock_out(true, seed)
    result = pv.cross_validate({"true": true, "other": other}, seed=seed, jobs=1)
    ranking, timings = result.ranking.set_index("model"), result.run["timings"]
    rows = result.predictions.query("model == 'true'").dropna(subset="predictive")
    covers = rows.eval("lower <= measurement <= upper")
    return {
        "knocked_out": rate,
        "delta_bic": ranking["bic"]["other"] - ranking["bic"]["true"],
        "adequacy": ranking["adequacy"]["true"],
        "reason": result.finding("misfit", "true").reason,
        "misfits": len(failed_checks(result, "true")) > 0,
        "rows": len(rows),
        "covered": int(covers.sum()),
        "tested": int(rows["tested"].sum()),
        "tested_covered": int(covers[rows["tested"]].sum()),
        "score": ranking["score"]["true"],
        "plug_in": result.scores.query("model == 'true'")["test_loglik"].sum(),
        "recommended": result.recommended,
        "verdict": ranking["verdict"]["other"],
        "doubt": ranking["reason"]["other"],
        "loss": ranking["score"]["true"] - ranking["score"]["other"],
        "p": float(ranking["p"].max()),
        "other_adequacy": ranking["adequacy"]["other"],
        "seconds": timings["total"] - timings.get("compile", 0),
        "added": timings["Scoring"] + timings["Checking the fits"],
    }


def equal(problem, seed):
    """Two starts leave many fits unconverged, so a pair counts as told apart by the test alone."""
    true, (parameter, values) = clone(problem, seed), equally_wrong(problem)
    pair = {
        k: true.with_fixed({parameter: v}) for k, v in zip(("low", "high"), values, strict=True)
    }
    result = pv.cross_validate(pair, seed=seed, starts=2, jobs=1)
    last = result.ranking.iloc[-1]
    is_apart = last["p"] <= VALIDATION_RULES.alpha and -last["difference"] > VALIDATION_RULES.margin
    loss = last["difference"] * (1 if last["model"] == "high" else -1)
    return {"told_apart": bool(is_apart), "high_less_low": loss, "over": result.facts.compared_over}


def subject(name):
    if name not in SMALL:
        return load_problem(locate(name))
    problem = load_problem(PUBLISHED.parents[1] / "cases" / "flaws" / name / "problem.yaml")
    return problem.with_nominal(objective(problem).free_values(nearest_fit(problem).x))


def is_right_place(check, flaw, design, fitted):
    """A flaw in the equations has no place of its own. The named observable and condition must
    then each hold at least half as much of the true misfit as the worst one."""
    if flaw.place is not None:
        return all(check[column] == value for column, value in flaw.place.items())
    squares = pd.Series(design.noise.distances(flaw.y, fitted, flaw.sigma) ** 2)
    conditions = design.rows["experiment"].map(lambda label: design.experiments[label].condition)
    groups = {"observableId": design.rows["observable"], "simulationConditionId": conditions}
    totals = {k: squares.groupby(labels).sum() for k, labels in groups.items() if check[k]}
    return bool(totals) and all(own[check[k]] >= own.max() / 2 for k, own in totals.items())


def flawed(problem, kind, seed):
    """With three starts. So a flaw counts as missed unless a check of the fit fails."""
    if (planted := flaws.plant(flaws.Published(subject(problem)), [kind], seed)) is None:
        return {"detectable": False}
    data, (flaw,), most = planted
    result = pv.cross_validate({"a": data}, seed=seed, starts=3, jobs=1)
    failed, fitted = failed_checks(result, "a"), result.fit["simulation"].to_numpy()
    first = result.adequacy.iloc[0]
    return {
        "detectable": bool(result.summary["loglik"][0] < most),
        "delta_bic": DETECTABLE + 2 * (most - result.summary["loglik"][0]),
        "target": flaw.target,
        "missed": failed.empty,
        "predicts": result.ranking["adequacy"][0] == "predicts",
        "right_place": not failed.empty and bool(is_right_place(first, flaw, data.design, fitted)),
        "first": first["finding"],
    }


def summarise(kind, runs):
    by = "problem"
    if kind == "rivals":
        is_pair = runs["delta_bic"] > DETECTABLE
        counts = runs[["misfits", "rows", "covered", "tested", "tested_covered"]].assign(
            poor=runs["adequacy"] == "poor",
            predicts=runs["adequacy"] == "predicts",
            pairs=is_pair,
            recommended=is_pair & (runs["recommended"] == "true"),
            worse=is_pair & (runs["verdict"] == "worse"),
            seconds=runs["seconds"],
            added=runs["added"],
        )
    elif kind == "equal":
        counts = runs[["told_apart"]]
    else:
        runs, by = runs[runs["detectable"]], "kind"
        counts = runs[["missed", "right_place"]].astype(bool)
    counts.insert(0, "runs", 1)
    sets = np.where(runs["problem"].isin(KEPT_OUT), "kept out", "tuned on")
    groups = (runs[by], sets, np.full(len(runs), "all"))
    return pd.concat([counts.groupby(own, sort=False).sum() for own in groups]).rename_axis(by)


KINDS = {"rivals": (rivals, 10), "equal": (equal, 10), "flaws": (flawed, 2)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("problems", nargs="*")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_intermixed_args()
    function, seeds = KINDS[options.kind]
    is_flaws = options.kind == "flaws"
    cases = [
        {"problem": problem, "seed": seed} | own
        for seed in range(options.seeds or seeds)
        for problem in options.problems or SMALL * is_flaws + TUNED + KEPT_OUT
        for own in ([{"kind": kind.__name__} for kind in flaws.EVERYDAY] if is_flaws else [{}])
    ]
    name = f"validation_{options.kind}"
    runs = resumable(name, function, cases, options.jobs)
    keep(name, summarise(options.kind, runs).reset_index())
