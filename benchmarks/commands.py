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
from common import RESULTS, command, keep, locate

import petabval as pv
from petabval.fitting import prepare
from petabval.hidden import find_modes, plan_inputs
from petabval.hidden.atlas import Atlas
from petabval.hidden.chain import ChainState
from petabval.hidden.sampler import advance
from petabval.hidden.setup import set_up
from petabval.problem import load_problem
from petabval.runtime import Context, Shared, one_thread
from petabval.simulate import Accuracy, Simulator
from petabval.simulate.cache import load_module

HERE = Path(__file__).parent
sys.path += [str(HERE.parent / "tests"), str(HERE.parent / "tools")]
import toys  # noqa: E402
from builder import parameter, sbml, write_problem  # noqa: E402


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


def jakstat():
    pv.find_hidden_inputs("jakstat/nominal", method="den", jobs=1)  # compiles, and imports
    rows = []
    for method, seed in [("den", 0), *(("bden", seed) for seed in range(3))]:
        result, seconds = cpu(
            pv.find_hidden_inputs, "jakstat/nominal", method=method, seed=seed, jobs=1
        )
        states = result.states.set_index("stateId").reindex(columns=["probability", "ess"])
        row = {
            "method": method,
            "seed": seed,
            "cpu": seconds,
            "converged": result.facts.converged,
        }
        rows.append(
            row
            | {
                f"{column}_{state}": states[column][state]
                for column in states
                for state in ("STAT5", "pSTAT5")
            }
        )
    keep("jakstat", rows)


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


def cascade(n_states, n_conditions, *, estimated):
    """A chain of conversions, every second state measured, and a hidden pulse on the first."""
    names, times = [f"x{i}" for i in range(n_states)], np.linspace(1, 12, 12)
    rates = 0.3 * n_states * (1 + 0.3 * np.sin(np.arange(n_states)))
    doses = np.linspace(1, 4, n_conditions)
    measurements = []
    for c, dose in enumerate(doses):

        def rhs(t, x):
            flux = rates * x / (1 + x / 8)
            return np.append(0.4 * np.exp(-((t - 6) ** 2)) * (not estimated), flux[:-1]) - flux

        courses = toys.integrate(rhs, dose * np.eye(n_states)[0], times)
        measurements += toys.measured(
            {f"y_{n}": x for n, x in zip(names[::2], courses[::2], strict=True)},
            times,
            0.01,
            c,
            f"c{c}",
        )
    reactions = {
        f"r{i}": (f"{a} -> {b}", f"k{i} * {a} / (1 + {a} / 8)")
        for i, (a, b) in enumerate(zip(names, [*names[1:], ""], strict=True))
    }
    values = {f"k{i}": float(rate) for i, rate in enumerate(rates)}
    return load_problem(
        write_problem(
            RESULTS / "toys" / "cascade.yaml",
            sbml(
                "cascade", species=dict.fromkeys(names, 0), parameters=values, reactions=reactions
            ),
            conditions=[{"conditionId": f"c{c}", "x0": dose} for c, dose in enumerate(doses)],
            observables=[
                {"observableId": f"y_{n}", "observableFormula": n, "noiseFormula": 0.01}
                for n in names[::2]
            ],
            measurements=measurements,
            parameters=[
                toys.rate(k, v) if estimated or k == "k0" else parameter(k, v)
                for k, v in values.items()
            ],
        )
    )


def approximate():
    table = []
    for name, problem in {"cascade, 24 conditions": cascade(6, 24, estimated=True)}.items():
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


def growth():
    """The cost of BDEN's parts, beside that of the sensitivities that they cannot do without."""
    table = []
    for n_states, n_conditions in ((6, 1), (30, 1), (100, 1), (6, 10), (6, 30)):
        problem = cascade(n_states, n_conditions, estimated=False)
        setup = set_up(problem, *plan_inputs(problem, None, None), Context(starts=1))
        modes, searching = cpu(Context().run, "", find_modes(setup.model, setup.starts, 2))
        model, anchor = setup.model.value, modes[0].anchor
        _, jacobian = cpu(
            model.predictor.solve,
            anchor.x,
            Accuracy.PROBE,
            model.mask(tuple(range(len(model.states)))),
        )
        state = ChainState(anchor.x, anchor.hyper, np.random.default_rng(0))
        _, sweeps = cpu(advance, Shared(Atlas, setup.model, modes, []), state, 30, 1)
        row = {
            "states": n_states,
            "conditions": n_conditions,
            "found": [model.states[s] for s in modes[0].active],
        }
        table.append(
            row | {"all_sensitivities": jacobian, "search": searching, "sweep": sweeps / 30}
        )
    keep("growth", table)


if __name__ == "__main__":
    for part in (first_use, demo, jakstat, rows, approximate, growth):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
