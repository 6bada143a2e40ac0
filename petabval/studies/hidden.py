"""Could this design detect a hidden input? Plant some, and see."""

import contextlib
from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from petabval.errors import InputError
from petabval.findings import Status
from petabval.fitting import prepare
from petabval.hidden import Augmented, Spline, Summaries, augment, eligible_states
from petabval.problem import Problem
from petabval.runtime import Context, Shared, seed_for
from petabval.simulate import Predictor, SimulationError, Simulator, Trajectories
from petabval.studies.driver import run_cases
from petabval.studies.planting import (
    AREAS,
    REDRAWS,
    Case,
    PlantedCases,
    Planting,
    Rows,
    Subject,
    auc,
)

_TRUE_KNOTS = 25  # even ones, so that a planted input is not one that the analysis can draw exactly
# Of the time as a share of the experiment, a position and a width.
SHAPES = {
    "pulse": lambda t, at, width: np.exp(-0.5 * ((t - at) / width) ** 2),
    "step": lambda t, at, width: 1 / (1 + np.exp(-4 * (t - at) / width)),
    "ramp": lambda t, at, width: t,
    "decay": lambda t, at, width: np.exp(-t / (3 * width)),
    "constant": lambda t, at, width: np.ones(len(t)),
    "wave": lambda t, at, width: 1 - np.cos(2 * np.pi * t / (0.4 + at)),
}


def require_states(problems: Sequence[Problem], inputs: int) -> None:
    for problem in problems:
        if inputs > (count := len(eligible_states(problem))):
            raise InputError(
                f"{inputs} inputs at once, but {problem.name} has only {count} states."
            )


def plant_inputs(problems: Sequence[Problem], options: Planting, context: Context) -> PlantedCases:
    worlds = [Shared(_World, *_compile_world(Subject.of(p, context), context)) for p in problems]
    tasks = [
        partial(_run_case, worlds[n % len(worlds)], options, level, n)
        for n in range(options.cases + options.unplanted)
        for level in options.noise
    ]
    rows = chain(*run_cases("Analysing simulated cases", tasks, context))
    table = pd.DataFrame(rows).sort_values(
        ["method", "noise", "case"], kind="stable", ignore_index=True
    )
    return PlantedCases(cases=table, summary=summarise_cases(table), planting=options)


def _compile_world(subject: Subject, context: Context) -> tuple[Subject, Augmented]:
    own = subject.augmented
    spline = Spline(
        np.linspace(own.spline.start, own.spline.end, _TRUE_KNOTS), own.spline.start, own.spline.end
    )
    truth = augment(
        subject.problem, spline, own.states, dict(zip(own.states, own.sizes, strict=True))
    )
    prepare([truth.problem], context)
    return subject, truth


class _World:
    """The true system, in which inputs are planted."""

    def __init__(self, subject: Subject, truth: Augmented) -> None:
        self.subject, self.spline, simulator = subject, truth.spline, Simulator(truth.problem)
        self._predictor = Predictor(simulator, simulator.design.rows)
        self._nominal = simulator.space.vector(subject.augmented.lasting, simulator.space.nominal)
        self._trajectories = Trajectories(simulator, subject.augmented.spline.grid)
        self._knots = np.vectorize(simulator.space.index.get)(truth.knot_ids)

    def plant(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The true values, and each state's knots. An input that is not physical is redrawn."""
        places = rng.choice(len(self._knots), count, replace=False)
        t, basis = np.linspace(0, 1, _TRUE_KNOTS), self.spline.basis(self.spline.grid)
        for _ in range(REDRAWS):
            knots, x = np.zeros((len(self._knots), _TRUE_KNOTS)), self._nominal.copy()
            for place in places:
                shape = list(SHAPES.values())[rng.integers(len(SHAPES))](
                    t, rng.uniform(0.15, 0.7), rng.uniform(0.07, 0.2)
                )
                knots[place] = (
                    rng.choice([-1, 1])
                    * rng.uniform(*AREAS)
                    * shape
                    / (np.abs(basis @ shape) @ self.spline.grid_weights)
                )
            x[self._knots] = knots
            with contextlib.suppress(SimulationError):
                y = self._predictor.predict(x).y
                if (
                    self.subject.stays_physical(self._trajectories(x))
                    and np.isfinite(self.subject.problem.design.noise.transform(y)).all()
                ):
                    return y, knots
        raise SimulationError("no planted input keeps the states positive")


def _run_case(shared: Shared[_World], options: Planting, noise: float, number: int) -> Rows:
    world, augmented = shared.value, shared.value.subject.augmented
    # A case has the same input at every noise level, and new noise.
    truth, knots = world.plant(
        options.inputs * (number < options.cases),
        np.random.default_rng(seed_for(options.seed, number)),
    )
    case = Case.draw(
        world.subject,
        options,
        truth,
        noise,
        np.random.default_rng(seed_for(options.seed, number, noise)),
    )
    seed = seed_for(options.seed, number, noise, "chains")
    true_inputs, rows = knots @ world.spline.basis(augmented.spline.grid).T, []
    is_planted = knots.any(axis=1)
    for method in ("bden", "den"):
        answer = case.answer(method, seed)
        states = answer.states
        columns = {
            "method": method,
            "noise": noise,
            "case": number,
            "stateId": augmented.states,
            "planted": 1 * is_planted,
            "planted_area": np.abs(true_inputs) @ augmented.spline.grid_weights * augmented.sizes,
            **states[["visible", "probability", "area", "relative_area"]],
            "coverage": np.where(is_planted, _coverage(answer.summaries, true_inputs), np.nan),
            "problem": world.subject.problem.name,
            "found": states["status"] == "found",
            "status": answer.finding.status.value,
        }
        rows += pd.DataFrame(columns).to_dict("records")
    return rows


def _coverage(summaries: Summaries, true_inputs: np.ndarray) -> np.ndarray:
    """For each state, the share of the time in which the 95 % interval holds the true input."""
    if len(summaries.knots) == 1:
        return np.full(len(true_inputs), np.nan)
    spline, truth = summaries.model.augmented.spline, true_inputs[summaries.model.visible, None]
    lower, upper = np.quantile(summaries.knots @ spline.basis(spline.grid).T, [0.025, 0.975], 0)
    inside = (lower <= truth) & (truth <= upper)
    return summaries.per_state((inside @ spline.grid_weights).mean(axis=1))


def _case_scores(case: pd.DataFrame, is_bden: bool) -> dict[str, float]:
    planted, visible, area = (case[name].to_numpy() for name in ("planted", "visible", "area"))
    planted, share = planted == 1, area / (area.max() or 1)
    belief = case["probability"].fillna(0).to_numpy() if is_bden else share
    called, status = case["found"].to_numpy(), case["status"].iloc[0]
    scores = {"undecided": float(status == Status.UNDECIDED)}
    if not planted.any():
        return scores | {"false_alarms": float(status == Status.FOUND)}
    scores |= {"found": called[planted].mean(), "coverage": case["coverage"].mean()}
    scores["coverage_found"] = case["coverage"][called].mean()
    for suffix, values, among in (
        ("", belief, ...),
        ("_visible", belief, visible),
        ("_area", share, ...),
        ("_area_visible", share, visible),
    ):
        if planted[among].any():
            scores[f"auc{suffix}"] = auc(values[among], planted[among])
            scores[f"brier{suffix}"] = np.mean((values - planted)[among] ** 2)
    return scores


def summarise_cases(cases: pd.DataFrame) -> pd.DataFrame:
    rows, rates = [], ["found", "false_alarms", "coverage", "coverage_found", "undecided"]
    for (method, noise), part in cases.groupby(["method", "noise"]):
        scores = pd.DataFrame(
            [_case_scores(case, method == "bden") for _, case in part.groupby("case")]
        )
        measures = [
            f"{m}{suffix}"
            for suffix in ("", "_visible", "_area", "_area_visible")
            for m in ("auc", "brier")
        ]
        scores = scores.reindex(columns=[*measures, *rates])
        row = {"method": method, "noise": noise, "cases": int(scores["found"].count())}
        row |= {
            f"{name}_{average}": scores[name].dropna().agg(average)
            for name in measures
            for average in ("median", "mean")
        }
        rows.append(row | scores[rates].mean().to_dict())
    return pd.DataFrame(rows)
