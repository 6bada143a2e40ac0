"""Small curated models, given a design: four doses, ten times, and half the states measured.

Their data come from libroadrunner.
"""

import sys
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import roadrunner
from common import unpacked

from petabval.errors import InputError
from petabval.model import Editor, names_in, read_system
from petabval.problem import load_problem

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))
from builder import parameter, write_problem

DOSES = (0.3, 1, 3, 10)
NOISE = 0.04  # of each observable's largest value
roadrunner.Logger.setLevel(roadrunner.Logger.LOG_FATAL)


def simulate(sbml, settings, names, times):
    """As (time, name), under each of the settings. Ids mean what they do in the SBML's formulas."""
    species = read_system(sbml).species

    def selection(name):
        return f"[{name}]" if name in species and not species[name].is_amount else name

    try:
        runner, courses = roadrunner.RoadRunner(sbml), []
        runner.integrator.absolute_tolerance, runner.integrator.relative_tolerance = 1e-16, 1e-8
        for own in settings:
            runner.resetAll()
            for name, value in own.items():
                runner[selection(name)] = value
            result = runner.simulate(times=[0, *times], selections=list(map(selection, names)))
            courses.append(np.array(result)[1:])
    except RuntimeError as error:
        raise InputError(str(error)) from None
    if not np.isfinite(courses).all():
        raise InputError("The simulation is not finite.")
    return np.array(courses)


def run_problem(problem, names):
    """The true values of these states, as (condition, time, name)."""
    design = problem.design
    fixed = {p.id: p.nominal for p in design.parameters.values() if p.id in problem.system.ids}
    settings = [
        fixed
        | {
            name: float(value) if value.is_number else design.parameters[value.name].nominal
            for name, value in own.protocol[0].changes
        }
        for own in design.experiments.values()
    ]
    return simulate(problem.sbml, settings, names, np.unique(design.rows["time"]))


def _duration(sbml, states):
    """By when most states have come most of their way, or have turned a few times."""
    times = np.geomspace(1e-3, 1e5, 400)
    (course,) = simulate(sbml, [{}], states, times)
    steps = np.diff(course, axis=0)
    travelled, ranges = np.cumsum(np.abs(steps), axis=0), np.ptp(course, axis=0)
    moving = ranges > 0.05 * np.abs(course).max(axis=0)
    done = (travelled >= np.minimum(0.9 * travelled[-1], 2.5 * ranges)).argmax(axis=0)
    if moving.sum() < 2:
        raise InputError("Too few states move.")
    return float(f"{1.5 * np.median(times[1:][done][moving]):.2g}"), np.array(states)[
        moving
    ].tolist()


@cache
def designed(name):
    """The model as a problem whose nominal values are the truth. Its measurements are blanks."""
    editor = Editor((unpacked("biomodels") / f"{name}.xml").read_text(encoding="utf-8"))
    editor.promote_local_parameters()
    sbml = editor.text()
    system, rng = read_system(sbml), np.random.default_rng(int(name[5:]))
    numbers = {k: float(v) for k, v in system.initial.items() if v.is_number}
    read_at_start = frozenset().union(*map(names_in, system.initial.values()))
    rates = [k for k in numbers if k in system.parameters & system.dynamic_ids and numbers[k] > 0]
    rates = [k for k in rates if k not in system.rhs and k not in read_at_start]
    if not (2 <= len(system.states) <= 10 and 2 <= len(rates) <= 20) or system.events:
        raise InputError("It is too small or too large, or has events.")
    duration, moving = _duration(sbml, system.states)
    starts = {k: v for k, v in numbers.items() if k in system.species and k not in read_at_start}
    dosed = max((k for k in starts if k in system.dynamic_ids), key=starts.get, default=None)
    if dosed is None or not starts[dosed] > 0:
        raise InputError("It has nothing to dose.")
    observed = rng.permutation(moving)[: max(2, (len(system.states) + 1) // 2)].tolist()
    times = duration * np.array([0.02, 0.05, 0.1, 0.17, 0.26, 0.37, 0.5, 0.65, 0.8, 1])
    doses = [{dosed: dose * starts[dosed] / 3} for dose in DOSES]
    largest = np.abs(simulate(sbml, doses, observed, times)).max(axis=(0, 1))
    values = {k: numbers[k] for k in rates}
    values |= {f"sd_{k}": NOISE * size for k, size in zip(observed, largest.tolist(), strict=True)}
    # The bounds are not centred on the truth.
    shifts = 10 ** rng.uniform(-1, 1, len(values))
    with TemporaryDirectory() as folder:
        path = write_problem(
            Path(folder, f"{name}.yaml"),
            sbml,
            conditions=[{"conditionId": f"dose{i + 1}"} | own for i, own in enumerate(doses)],
            observables=[
                {"observableId": f"obs_{k}", "observableFormula": k, "noiseFormula": f"sd_{k}"}
                for k in observed
            ],
            measurements=[
                {"observableId": f"obs_{k}", "simulationConditionId": f"dose{i + 1}"}
                | {"time": float(f"{time:.3g}"), "measurement": 0}
                for i in range(len(doses))
                for time in times
                for k in observed
            ],
            parameters=[
                parameter(k, value, (value * shift / 300, value * shift * 300))
                for (k, value), shift in zip(values.items(), shifts.tolist(), strict=True)
            ],
        )
        return load_problem(path)


def truth(problem):
    """Its values and sigmas at the nominal parameters."""
    design = problem.design
    y = run_problem(problem, [name.removeprefix("obs_") for name in design.observables]).ravel()
    sigmas = {k: design.parameters[own.sigma.name].nominal for k, own in design.observables.items()}
    return y, design.rows["observable"].map(sigmas).to_numpy(float)


def usable(count):
    """The first models of the list that can be given this design."""
    names = (unpacked("biomodels") / "small.txt").read_text().split()
    return list(islice(filter(_is_usable, names), count))


def _is_usable(name):
    try:
        return bool(designed(name))
    except InputError:
        return False
