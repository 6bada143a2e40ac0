"""What the studies with a planted flaw share: the simulated case, and BDEN's answer to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from petabval.errors import require_at_least
from petabval.fitting import ALL_DATA, Estimate, fit_rivals, objective_for, prepare
from petabval.fitting import Effort as FitEffort
from petabval.hidden import Answer, Augmented, Breadth, Effort, Setup, infer, plan_inputs, sized
from petabval.problem import Parameter, Problem, ProblemLike, load_rivals
from petabval.runtime import Context, Shared
from petabval.simulate import SimulationError, Simulator, Trajectories
from petabval.studies.common import (
    Cases,
    relative_sigma,
    require_noise,
    require_nominal,
    true_values,
)

NOISES = (0.025, 0.075, 0.125)  # those of Engelhardt et al.
CASES = 50
AREAS = (0.1, 1.0)  # of a planted input, as shares of its state's size
REDRAWS = 30
_UNPLANTED_SHARE = 0.4
# Hundreds of cases average out the Monte Carlo error, so each asks for few samples. It may
# take long to get them, since a case whose chains do not agree is undecided.
_EFFORT = Effort(
    effective_samples=50,
    least_samples=50,
    error=0.07,
    breadth=Breadth(width=4),
    chains=2,
    warm_up=10,
    first_round=50,
    most_sweeps=1000,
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
        require_at_least(1, **{"the number of noise levels": len(self.noise)})
        require_at_least(0, parameter_error=self.parameter_error)

    @property
    def unplanted(self) -> int:
        """The cases without a flaw, which give the rate of false alarms."""
        return int(np.ceil(_UNPLANTED_SHARE * self.cases))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PlantedCases(Cases):
    planting: Planting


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
    def of(cls, problem: Problem, context: Context) -> "Subject":
        known = problem.with_known_noise(np.ones(len(problem.design.rows)))
        spline, states = plan_inputs(known, None, None)
        simulator = prepare([known], context)[0].value
        y, nominal = true_values(simulator), simulator.space.nominal
        augmented = sized(simulator, simulator.space.values(nominal), spline, states, context)
        return cls(known, augmented, y, Trajectories(simulator, augmented.spline.grid)(nominal))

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
        """On the subject's own sizes of the states, so that all cases share one prior."""
        augmented = self.subject.augmented
        augmented = replace(augmented, problem=self.applied_to(augmented.problem))
        objective = objective_for(Shared(Simulator, self.applied_to(self.subject.problem)))
        context = Context()
        effort = FitEffort(None if self.options.estimate else 1)
        (fit,) = context.run("", fit_rivals([objective], context, ALL_DATA, effort))
        if fit.failed:
            raise SimulationError("the model cannot be simulated at the wrong parameters")
        return Setup.of(augmented, objective.value, Estimate.of(fit, objective.value.space))

    def answer(self, method: str, seed: int) -> Answer:
        """By the rule that `hidden` applies, from short chains."""
        return infer(self.setup, method, Context(seed), _EFFORT)


def auc(scores: np.ndarray, planted: np.ndarray) -> float:
    """The chance that a planted item outranks another. Ties count half."""
    positives, negatives = planted.sum(), (~planted).sum()
    if not positives or not negatives:
        return np.nan
    return float(
        (rankdata(scores)[planted].sum() - positives * (positives + 1) / 2)
        / (positives * negatives)
    )
