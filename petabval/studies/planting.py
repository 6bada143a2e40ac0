"""What the studies with a planted flaw share: the simulated case, and BDEN's answer to it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from petabval.errors import InputError, require_at_least
from petabval.fitting import Search, fit_rivals, objective_for, prepare
from petabval.hidden.analysis import plan_inputs
from petabval.hidden.augment import Augmented, augment
from petabval.hidden.modes import find_modes
from petabval.hidden.posterior import InputModel
from petabval.hidden.sampler import Draws, Effort, sample
from petabval.hidden.setup import Setup, model_for_fit
from petabval.parallel import Runner, Shared
from petabval.problem import Problem, ProblemLike, load_rivals
from petabval.problem.design import Parameter
from petabval.simulate import SimulationError, Simulator
from petabval.simulate.trajectories import Trajectories, state_sizes
from petabval.studies.common import relative_sigma, require_noise, require_nominal, true_values

NOISES = (0.025, 0.075, 0.125)  # those of Engelhardt et al.
CASES = 50
AREAS = (0.1, 1.0)  # of a planted input, as shares of its state's size
REDRAWS = 30
# Hundreds of cases average out the Monte Carlo error, so each gets short chains.
_EFFORT = Effort(
    effective_samples=50,
    max_rhat=1.1,
    chains=2,
    warm_up=12,
    phases=1,
    anchors=8,
    first_round=80,
    width=4,
    max_sweeps=160,
)
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Planting:
    noise: Sequence[float]
    cases: int
    inputs: int
    parameter_error: float
    estimate: bool
    seed: int

    def __post_init__(self) -> None:
        require_noise(*self.noise)
        require_at_least(
            1,
            cases=self.cases,
            inputs=self.inputs,
            **{"the number of noise levels": len(self.noise)},
        )
        require_at_least(0, parameter_error=self.parameter_error)


def load_subjects(sources: ProblemLike) -> list[Problem]:
    problems = load_rivals(sources)
    for problem in problems:
        require_nominal(problem)
        plan_inputs(problem, None, None)
    return problems


@dataclass(frozen=True, eq=False)
class Subject:
    """A problem with placeholders for known noise, and what it does at its nominal values."""

    problem: Problem
    augmented: Augmented
    y: np.ndarray
    courses: np.ndarray  # experiment, time, state

    @classmethod
    def of(cls, problem: Problem, runner: Runner) -> "Subject":
        known = problem.with_known_noise(np.ones(len(problem.design.rows)))
        spline, states = plan_inputs(known, None, None)
        simulator = prepare([augment(known, spline, states).without_inputs()], runner)[0].value
        y = true_values(simulator)
        courses = Trajectories(simulator, spline.grid)(simulator.space.nominal)
        return cls(
            known, augment(known, spline, states, state_sizes(known.system, courses)), y, courses
        )

    def stays_physical(self, courses: np.ndarray) -> bool:
        """No amount that the model keeps positive turns clearly negative."""
        positive = (
            self.courses.min(axis=(0, 1)) > -1e-6 * np.abs(self.courses).max(axis=(0, 1)) - 1e-300
        )
        return bool(
            (courses.min(axis=(0, 1)) >= -0.01 * np.abs(courses).max(axis=(0, 1)))[positive].all()
        )


@dataclass(frozen=True, eq=False)
class Case:
    """Simulated data, and the parameter values that the analyst starts from or holds."""

    subject: Subject
    options: Planting
    data: np.ndarray
    sigma: np.ndarray
    values: dict[str, float]

    @classmethod
    def draw(
        cls,
        subject: Subject,
        options: Planting,
        truth: np.ndarray,
        noise: float,
        rng: np.random.Generator,
    ) -> "Case":
        problem = subject.problem
        design = problem.design
        means = [
            pd.Series(np.abs(y)).groupby(design.series).transform("mean").to_numpy()
            for y in (truth, subject.y)
        ]
        # A flaw can empty a series, which would leave it without noise.
        sigma = relative_sigma(problem, noise, np.maximum(means[0], 0.1 * means[1]))
        data = design.noise.sample(truth, sigma, rng)
        errors = np.exp(options.parameter_error * rng.normal(size=len(design.parameters)))
        values = {
            p.id: p.nominal * (e if p.id in problem.model_parameters else 1)
            for p, e in zip(design.parameters.values(), errors, strict=True)
        }
        return cls(subject, options, data, sigma, values)

    def applied_to(self, problem: Problem) -> Problem:
        """`problem` is the subject's, perhaps with more in its model."""
        table = problem.with_data(self.data).tables["measurement"]
        table = table.assign(noiseParameters=list(map(str, self.sigma)))
        problem = problem.with_tables(measurement=table)
        if not self.options.estimate:
            return problem.with_fixed(self.values)
        observables = problem.tables["observable"]
        factors = "noise_factor_" + observables["observableId"]
        problem = problem.with_nominal(self.values).with_parameters(
            Parameter(name, 3.0, True, 0.01, 1000, "log10") for name in factors
        )
        return problem.with_tables(
            observable=observables.assign(
                noiseFormula=factors + " * " + observables["noiseFormula"]
            )
        )

    @cached_property
    def setup(self) -> Setup:
        augmented = replace(
            self.subject.augmented, problem=self.applied_to(self.subject.augmented.problem)
        )
        objective = objective_for(Shared(Simulator, augmented.without_inputs()))
        (fit,) = Runner().run(
            "", fit_rivals([objective], Search(4 if self.options.estimate else 1), 0)
        )
        if fit.failed:
            raise SimulationError("the model cannot be simulated at the wrong parameters")
        return model_for_fit(augmented, objective.value, fit)

    @property
    def model(self) -> InputModel:
        return self.setup.model.value

    def sample(self, seed: int) -> Draws:
        effort = (
            replace(_EFFORT, chains=4, anchors=32, warm_up=25, phases=2, max_sweeps=500)
            if self.options.estimate
            else _EFFORT
        )
        modes = Runner().run(
            "", find_modes(self.setup.model, self.setup.starts, effort.width, np.inf)
        )
        return Runner().run("", sample(self.setup.model, modes, effort, seed, np.inf))[0]


def _guarded(task: Callable[[], Rows], deadline: float) -> Rows | None:
    try:
        return task() if time.time() < deadline else []
    except SimulationError:
        return None


def run_cases(tasks: Sequence[Callable[[], Rows]], runner: Runner) -> Rows:
    results = runner.map(
        "Analysing simulated cases",
        [partial(_guarded, task, runner.deadline if i else np.inf) for i, task in enumerate(tasks)],
    )
    if lost := sum(result is None for result in results):
        runner.warn(
            f"{lost} of {len(tasks)} cases could not be simulated or analysed, and are left out."
        )
    if not any(results):
        raise InputError(
            "No case could be simulated: every planted flaw made the model fail or turn negative."
        )
    return [row for result in results for row in result or ()]


def auc(scores: np.ndarray, planted: np.ndarray) -> float:
    """The chance that a planted item outranks another. Ties count half."""
    positives, negatives = planted.sum(), (~planted).sum()
    if not positives or not negatives:
        return np.nan
    return float(
        (rankdata(scores)[planted].sum() - positives * (positives + 1) / 2)
        / (positives * negatives)
    )


def describe(options: dict[str, Any]) -> str:
    """The methods paragraph's sentence on noise and parameters."""
    levels = ", ".join(f"{100 * level:g}" for level in options["noise"])
    handling = "estimated along with the noise, starting from" if options["estimate"] else "held at"
    error = f" with log-normal errors of {options['parameter_error']:.0%}" * bool(
        options["parameter_error"]
    )
    return (
        f"The noise was {levels} % of each series' mean, and the parameters were {handling} their"
        f" nominal values{error}."
    )
