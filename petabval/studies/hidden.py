"""Could this design detect a hidden input? Plant some, and see."""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from petabval.errors import InputError, listing
from petabval.fitting import prepare
from petabval.hidden.analysis import summarise
from petabval.hidden.augment import Augmented, augment, eligible_states
from petabval.hidden.den import fit_den
from petabval.hidden.result import DEN_AREA, LIKELY
from petabval.hidden.spline import Spline
from petabval.hidden.summaries import Summaries
from petabval.parallel import Runner, Shared, seed_for
from petabval.problem import ProblemLike
from petabval.report import Page, Plot, Section
from petabval.results import Execution, checks_options, execute
from petabval.simulate import Predictor, SimulationError, Simulator
from petabval.simulate.trajectories import Trajectories
from petabval.studies.common import Study
from petabval.studies.planting import (
    AREAS,
    CASES,
    NOISES,
    REDRAWS,
    Case,
    Planting,
    Rows,
    Subject,
    auc,
    describe,
    load_subjects,
    run_cases,
)

_TRUE_KNOTS = 25  # even ones, so that a planted input is not one that the analysis can draw exactly
_UNPLANTED_SHARE = 0.4
# Of the time as a share of the experiment, a position and a width.
SHAPES = {
    "pulse": lambda t, at, width: np.exp(-0.5 * ((t - at) / width) ** 2),
    "step": lambda t, at, width: 1 / (1 + np.exp(-4 * (t - at) / width)),
    "ramp": lambda t, at, width: t,
    "decay": lambda t, at, width: np.exp(-t / (3 * width)),
    "constant": lambda t, at, width: np.ones(len(t)),
    "wave": lambda t, at, width: 1 - np.cos(2 * np.pi * t / (0.4 + at)),
}


@dataclass(frozen=True, eq=False, repr=False)
class HiddenStudy(Study):
    def main_table(self) -> pd.DataFrame:
        return self.summary[
            [
                "method",
                "noise",
                "auc_median",
                "auc_mean",
                "brier_median",
                "brier_mean",
                "found",
                "false_alarms",
                "coverage",
            ]
        ]

    def verdict(self) -> list[str]:
        sentences = [
            f"At {r.noise:.1%} noise BDEN found {r.found:.0%} of the planted inputs, and raised a"
            f" false alarm in {r.false_alarms:.0%} of the cases without one."
            for r in self.summary[self.summary["method"] == "bden"].itertuples()
        ]
        if len(unseen := self.cases["stateId"][~self.cases["visible"]].unique()):
            sentences.append(f"The data cannot see {listing(unseen)}.")
        return sentences

    def page(self) -> Page:
        from petabval.plots.charts import bar_chart  # matplotlib is slow to import

        cases, options = self.cases, self.run["options"]
        planted = cases[(cases["method"] == "bden") & (cases["planted"] == 1)]
        found = (
            (100 * (planted["probability"] > LIKELY))
            .groupby([planted["stateId"], planted["noise"]])
            .mean()
            .unstack()
            .head(40)
        )
        groups = {f"{noise:.1%} noise": found[noise].to_numpy() for noise in found}
        label = "planted inputs found (%)"
        plot = Plot(
            "detection",
            "Where BDEN finds a planted input.",
            partial(bar_chart, list(found.index), groups, label, upto=100),
        )
        text = (
            "AUC and Brier score are over the states of each case, from BDEN's probabilities and"
            " DEN's areas. summary.tsv also has them by area, as in the paper, and over the visible"
            " states alone. Coverage is that of the 95 % intervals of planted inputs, found or not."
        )
        trust = [
            f"Each share rests on {options['cases']} planted cases, and each false-alarm rate on"
            f" {_unplanted(options['cases'])} unplanted ones."
        ]
        methods = (
            f"Following Engelhardt et al. 2017, {options['inputs']} hidden input(s) of random"
            " place, sign and shape, with an area of 10 to 100 % of the state's size, were planted"
            " in each case and sought with BDEN and with DEN (Engelhardt et al. 2016)."
            f" {describe(options)} {self.software()}"
        )
        sections = [Section("Detection", [text], self.main_table(), [plot])]
        return Page(
            "Could this design detect a hidden input?",
            self.verdict(),
            trust + self.run["warnings"],
            sections,
            methods,
        )


@checks_options
def study_hidden(
    problem: ProblemLike,
    *,
    noise: float | Sequence[float] = NOISES,
    cases: int = CASES,
    inputs: int = 1,
    parameter_error: float = 0.0,
    estimate: bool = False,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> HiddenStudy:
    """Plant `inputs` hidden inputs in each case, with noise as a share of each series' mean.

    Several problems take turns. Parameters are held at their nominal values, each with a relative
    `parameter_error`; with `estimate` they and the noise are estimated from there.
    """
    options = Planting(
        np.atleast_1d(noise).tolist(), cases, inputs, parameter_error, estimate, seed
    )
    problems = load_subjects(problem)
    for loaded in problems:
        if inputs > (count := len(eligible_states(loaded))):
            raise InputError(f"{inputs} inputs at once, but {loaded.name} has only {count} states.")

    def compute(runner: Runner, record: dict[str, Any]) -> HiddenStudy:
        worlds = [
            Shared(_World, *_compile_world(Subject.of(loaded, runner), runner))
            for loaded in problems
        ]
        numbers = range(cases + _unplanted(cases))
        tasks = [
            partial(_run_case, worlds[n % len(worlds)], options, level, n)
            for n in numbers
            for level in options.noise
        ]
        table = pd.DataFrame(run_cases(tasks, runner)).sort_values(
            ["method", "noise", "case"], kind="stable", ignore_index=True
        )
        return HiddenStudy(record, {}, table, summarise_cases(table))

    return execute(HiddenStudy, "study hidden", problems, asdict(options), execution, compute)


def _unplanted(cases: int) -> int:
    return int(np.ceil(_UNPLANTED_SHARE * cases))


def _compile_world(subject: Subject, runner: Runner) -> tuple[Subject, Augmented]:
    own = subject.augmented
    spline = Spline(
        np.linspace(own.spline.start, own.spline.end, _TRUE_KNOTS), own.spline.start, own.spline.end
    )
    truth = augment(
        subject.problem, spline, own.states, dict(zip(own.states, own.sizes, strict=True))
    )
    prepare([truth.problem], runner)
    return subject, truth


class _World:
    """The true system, in which inputs are planted."""

    def __init__(self, subject: Subject, truth: Augmented) -> None:
        self.subject, self.spline, simulator = subject, truth.spline, Simulator(truth.problem)
        self._predictor = Predictor(simulator, simulator.design.rows)
        self._nominal = simulator.space.nominal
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
            x[self._knots] = knots[:, None]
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
    model, draws = case.model, case.sample(seed_for(options.seed, number, noise, "chains"))
    x, bden = fit_den(model, case.setup.starts).x, summarise(model, draws)
    true_inputs = knots @ world.spline.basis(augmented.spline.grid).T
    lower, upper = np.quantile(
        bden.knots @ augmented.spline.basis(augmented.spline.grid).T, [0.025, 0.975], axis=0
    )
    inside = (lower <= true_inputs[model.visible, None]) & (
        true_inputs[model.visible, None] <= upper
    )
    coverage = bden.per_state((inside @ augmented.spline.grid_weights).mean(axis=1))
    answers = {
        "bden": (
            bden,
            bden.per_state(draws.active.mean(axis=(0, 1))),
            np.where(knots.any(axis=1), coverage, np.nan),
        ),
        "den": (Summaries(model, x[model.parameters][None], x[model.knots][None]), np.nan, np.nan),
    }
    rows: Rows = []
    for method, (summaries, probability, covered) in answers.items():
        columns = {
            "method": method,
            "noise": noise,
            "case": number,
            "stateId": augmented.states,
            "planted": 1 * knots.any(axis=1),
        }
        columns |= {
            "planted_area": np.abs(true_inputs) @ augmented.spline.grid_weights * augmented.sizes,
            "visible": model.visible,
        }
        columns |= {"probability": probability, "area": summaries.relative_areas * augmented.sizes}
        columns |= {
            "relative_area": summaries.relative_areas,
            "coverage": covered,
            "problem": world.subject.problem.name,
        }
        rows += pd.DataFrame(columns).to_dict("records")
    return rows


def _case_scores(case: pd.DataFrame, is_bden: bool) -> dict[str, float]:
    planted, visible, area = (case[name].to_numpy() for name in ("planted", "visible", "area"))
    planted, share = planted == 1, area / (area.max() or 1)
    belief = case["probability"].fillna(0).to_numpy() if is_bden else share
    called = (
        belief > LIKELY
        if is_bden
        else (share > LIKELY) & (case["relative_area"].to_numpy() > DEN_AREA)
    )
    if not planted.any():
        return {"false_alarms": float(called.any())}
    scores = {"found": called[planted].mean(), "coverage": case["coverage"].mean()}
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
    rows, rates = [], ["found", "false_alarms", "coverage", "coverage_found"]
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
