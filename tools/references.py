"""Simulations beside independent answers: the SBML test suite's, and libroadrunner's.

Each comparison returns the worst error, as a multiple of what is allowed, and where it is.
"""

import contextlib
from pathlib import Path

import libsbml
import numpy as np
import pandas as pd
from builder import parameter, write_problem

from petabval.model import TIME, expand, number, read_system
from petabval.problem import load_problem
from petabval.simulate import Predictor, SimulationError, Simulator
from petabval.simulate.switches import switched

TOLERANCE = 1e-3  # of each variable's largest value


def observed(folder, model, formulas, times, estimated=()):
    """A problem that measures each formula at each time. `estimated` maps ids to values."""
    return write_problem(
        Path(folder) / "p.yaml",
        model,
        conditions=[{"conditionId": "only_condition"}],
        observables=[
            {"observableId": f"observed_{i}", "observableFormula": formula, "noiseFormula": 1}
            for i, formula in enumerate(formulas)
        ],
        measurements=[
            {"observableId": f"observed_{i}", "simulationConditionId": "only_condition"}
            | {"time": time, "measurement": 0}
            for i in range(len(formulas))
            for time in times
        ],
        parameters=[parameter(k, v, (-1e3, 1e3), "lin") for k, v in dict(estimated).items()]
        or pd.DataFrame(columns=list(parameter("none", 0))),
    )


def simulate(folder, model, formulas, times):
    """As (formula, time), by the way that a user's problem takes."""
    problem = load_problem(observed(folder, model, formulas, times))
    prediction = Predictor(Simulator(problem), problem.design.rows).predict(np.zeros(0))
    return prediction.y.reshape(len(formulas), len(times))


def _worst(errors, names, times):
    variable, at = np.unravel_index(np.argmax(errors), errors.shape)
    return float(errors.max()), f"{names[variable]} at {times[at]:g}"


def against_test_suite(case, folder):
    """`case` is a folder of the suite. Its own tolerances apply."""
    lines = (case / f"{case.name}-settings.txt").read_text().splitlines()
    settings = dict(line.split(":") for line in lines if ":" in line)
    variables, amounts, concentrations = (
        settings[key].replace(",", " ").split() for key in ("variables", "amount", "concentration")
    )
    expected = pd.read_csv(case / f"{case.name}-results.csv", skipinitialspace=True)
    expected = expected.rename(columns=str.strip)
    start, duration = float(settings["start"]), float(settings["duration"])
    times = np.round(np.linspace(start, start + duration, int(settings["steps"]) + 1), 12)
    (path,) = case.glob(f"{case.name}-sbml-*.xml")
    for other in case.glob("*.xml"):  # the parts of a hierarchical model
        (Path(folder) / other.name).write_bytes(other.read_bytes())
    text = path.read_text(encoding="utf-8")
    species = load_problem(observed(folder, text, ["1"], [0])).system.species

    def formula(name):
        if name in species and name in amounts and not species[name].is_amount:
            return f"{name} * {species[name].compartment}"
        if name in species and name in concentrations and species[name].is_amount:
            return f"{name} / {species[name].compartment}"
        return name

    ours = simulate(folder, text, list(map(formula, variables)), times)
    right = expected[variables].to_numpy(float).T
    allowed = float(settings["absolute"]) + float(settings["relative"]) * np.abs(right)
    with np.errstate(all="ignore"):
        errors = np.nan_to_num(np.abs(ours - right) / allowed, nan=np.inf, posinf=np.inf)
    errors[(ours == right) | (np.isnan(ours) & np.isnan(right))] = 0
    return _worst(errors, variables, times)


def named_times(text):
    """Those with which the model compares the time."""
    system, named = read_system(text), [0.0]
    for switch in switched(system).switches:
        if switch.is_comparison and switch.slope in (1, -1):
            at = expand(switch.argument.xreplace({TIME: number(0)}), system.initial | system.rules)
            named += [abs(float(at))] if at.is_Number and at.is_finite else []
    return np.array(named)


def roadrunner_course(text, names, times, relative, steps):
    """As (name, time). It would step over narrow windows, so it must take `steps` at least."""
    import roadrunner

    roadrunner.Logger.setLevel(roadrunner.Logger.LOG_FATAL)
    document = libsbml.readSBMLFromString(text)
    species = {s.getId(): s for s in document.getModel().getListOfSpecies()}
    runner = roadrunner.RoadRunner(text)
    runner.integrator.relative_tolerance = relative
    runner.integrator.absolute_tolerance = 1e-6 * relative
    runner.integrator.maximum_num_steps = 300_000
    runner.integrator.maximum_time_step = times[-1] / steps
    selections = [
        f"[{name}]" if name in species and not species[name].getHasOnlySubstanceUnits() else name
        for name in names
    ]
    # It fires an event such as `time == 2` only if it happens to report at that time.
    visited = np.union1d(times, np.arange(0, min(times[-1], 100), 0.5))
    visited = np.union1d(visited, np.minimum(named_times(text), times[-1]))
    course = np.array(runner.simulate(times=visited.tolist(), selections=selections))
    return course[np.searchsorted(visited, times)].T


def reference(text, names, times):
    """libroadrunner's course, and the variables on which two of its tolerances agree."""
    tighter = None
    for relative, steps in ((1e-12, 20_000), (1e-10, 5_000), (1e-8, 10_000), (1e-6, 20_000)):
        with contextlib.suppress(RuntimeError):
            course = roadrunner_course(text, names, times, relative, steps)
            if tighter is not None:
                sure = (np.abs(course - tighter) <= 0.3 * _allowed(tighter)).all(axis=1)
                if sure.any():
                    return tighter, sure
            tighter = course
    return None, None


def _allowed(course):
    return TOLERANCE * np.abs(course).max(axis=1, keepdims=True) + 1e-300


def against_roadrunner(text, names, times, folder):
    right, sure = reference(text, names, times)
    try:
        ours = simulate(folder, text, names, times)
    except SimulationError as error:
        if right is not None:
            raise
        return np.nan, f"libroadrunner has no answer, and we have none: {error}"
    if right is None:
        return np.nan, "libroadrunner has no answer"
    errors = np.nan_to_num(np.abs(ours - right) / _allowed(right), nan=np.inf)
    error, place = _worst(np.where(sure[:, None], errors, 0), names, times)
    return error, place + ("" if sure.all() else f"; {(~sure).sum()} of {len(sure)} unsure")


def against_biomodel(text, folder):
    """All states, for 100 units of time, or to beyond the last time that the model names."""
    system, named = read_system(text), named_times(text)
    # Irrational, so that none falls on a switch, where a simulator may take either side.
    times = np.clip(1.5 * max(named), 100, 1e5) * np.sqrt(np.arange(1, 41) ** 2 - 0.5) / 40
    return against_roadrunner(text, system.states or list(system.rules)[:20], times, folder)
