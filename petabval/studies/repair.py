"""Could this design name a missing or wrong interaction? Plant one, and see.

The truth is edited and the analysed model is left as it is, so all cases share its compiles.
A missing interaction is one that the truth has in addition; a wrong one is one that it lacks.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from itertools import permutations
from typing import Any, Unpack

import numpy as np
import pandas as pd

from petabval.errors import InputError
from petabval.fitting import prepare
from petabval.formulas import expand, names_in
from petabval.hidden.analysis import summarise
from petabval.parallel import Runner, Shared, seed_for
from petabval.problem import ProblemLike
from petabval.repairs.analysis import Wishes
from petabval.repairs.edits import Edit
from petabval.repairs.network import Network
from petabval.repairs.screening import Screen
from petabval.repairs.search import search_edits
from petabval.repairs.workbench import Scales, Workbench
from petabval.report import Page, Plot, Section
from petabval.results import Execution, checks_options, execute
from petabval.simulate import SimulationError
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

KINDS = ("missing", "wrong")
Pairs = dict[tuple[str, str], int]  # source and target -> 1 for stimulating, -1 for inhibiting


@dataclass(frozen=True, eq=False, repr=False)
class RepairStudy(Study):
    def verdict(self) -> list[str]:
        first = self.cases.groupby(["noise", "method"])["first"].mean()
        return [
            f"At {noise:.1%} noise repair put the planted interaction first in"
            f" {first[noise, 'repair']:.0%} of the cases, and the paper's correlations in"
            f" {first[noise, 'correlations']:.0%}."
            for noise in first.index.unique("noise")
        ]

    def page(self) -> Page:
        from petabval.plots.charts import bar_chart  # matplotlib is slow to import

        options = self.run["options"]
        first = 100 * self.summary.pivot_table("found_first", ["kind", "noise"], "method")
        names = [f"{kind}, {noise:.1%} noise" for kind, noise in first.index]
        draw = partial(
            bar_chart,
            names,
            {method: first[method].to_numpy() for method in first},
            "found first (%)",
            upto=100,
        )
        text = (
            "AUC is over the ordered pairs of states. The sign is judged where the first pair is a"
            " planted one."
        )
        trust = [
            "Planted flaws are among repair's own candidates, which a real flaw need not be.",
            "Edits are ranked by BIC here, without the confirmation on held-out data.",
        ]
        methods = (
            f"In each of {options['cases']} cases of each kind, data were simulated from the model"
            f" with {options['inputs']} random interaction(s) added or removed. The flaw was sought"
            " by correlating BDEN's hidden inputs with the states (Engelhardt et al. 2017), and by"
            f" refitting candidate edits. {describe(options)} {self.software()}"
        )
        sections = [
            Section(
                "Recovery",
                [text],
                self.summary,
                [Plot("recovery", "How often a planted interaction ranks first.", draw)],
            )
        ]
        return Page(
            "Could this design name a missing or wrong reaction?",
            self.verdict(),
            trust + self.run["warnings"],
            sections,
            methods,
        )


@checks_options
def study_repair(
    problem: ProblemLike,
    *,
    noise: float | Sequence[float] = NOISES,
    cases: int = CASES,
    inputs: int = 1,
    parameter_error: float = 0.0,
    estimate: bool = False,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> RepairStudy:
    """Plant `inputs` missing, or wrong, interactions in each of `cases` cases of each kind.

    The other options are those of `study_hidden`.
    """
    options = Planting(
        np.atleast_1d(noise).tolist(), cases, inputs, parameter_error, estimate, seed
    )
    problems = load_subjects(problem)
    for loaded in problems:
        if min(map(len, _flaws(Network(loaded), Wishes().edits(loaded)[0]).values())) < inputs:
            raise InputError(
                f"{loaded.name} has too few interactions between states to plant {inputs}."
            )

    def compute(runner: Runner, record: dict[str, Any]) -> RepairStudy:
        worlds = [Shared(_World, Subject.of(loaded, runner), inputs) for loaded in problems]
        prepare([world.value.bench.problem for world in worlds], runner)
        tasks = [
            partial(_run_case, worlds[n % len(worlds)], options, level, kind, n)
            for n in range(cases)
            for level in options.noise
            for kind in KINDS
        ]
        table = pd.DataFrame(run_cases(tasks, runner)).sort_values(
            ["method", "kind", "noise", "case"], ignore_index=True
        )
        summary = table.groupby(["method", "kind", "noise"], as_index=False).agg(
            cases=("case", "size"), auc_median=("auc", "median"), auc_mean=("auc", "mean"),
            found_first=("first", "mean"), right_sign=("right_sign", "mean"),
            exact=("exact", "mean"),
        )  # fmt: skip
        return RepairStudy(record, {}, table, summary)

    return execute(RepairStudy, "study repair", problems, asdict(options), execution, compute)


def pairs_of(network: Network, edit: Edit) -> Pairs:
    """Who acts on whom through the interaction that the edit adds or removes."""
    process, flip = network.processes.get(edit.process), -1 if edit.kind == "inhibit" else 1
    sources = set(edit.factors)
    if process and not edit.modifier:
        sources = set(network.states) & names_in(expand(process.rate, network.problem.system.rules))
    elif process and edit.kind == "remove" and not edit.has_constant(network):
        flip = -1
    change = process.change if process else edit.change
    return {
        (s, t): flip * int(np.sign(n)) for s in sorted(sources) for t, n in change.items() if s != t
    }


def _flaws(network: Network, levels: dict[Edit, int]) -> dict[str, list[Edit]]:
    between_two = [
        e
        for e in levels
        if e.kind == "add"
        and len({*e.change, *e.factors}) == 2
        and levels[e] <= 1 - (not e.modifier)
    ]
    removals = [
        edit
        for edit in levels
        if edit.kind == "remove" and not edit.modifier and pairs_of(network, edit)
    ]
    return {"missing": [edit for edit in between_two if pairs_of(network, edit)], "wrong": removals}


class _World:
    def __init__(self, subject: Subject, slots: int) -> None:
        self.subject, self.bench = subject, Workbench(subject.problem, slots=slots)
        self.levels = Wishes().edits(subject.problem)[0]
        self._flaws = _flaws(self.bench.network, self.levels)

    @cached_property
    def scales(self) -> Scales:
        return self.bench.scales(self.bench.plain({}))

    @cached_property
    def _trajectories(self) -> Trajectories:
        return Trajectories(self.bench.simulator, self.subject.augmented.spline.grid)

    def plant(
        self, kind: str, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, list[Edit]]:
        """On the unedited trajectory, an added flux has an area of 10 to 100 % of its pool."""
        bench, subject = self.bench, self.subject
        states = dict(
            zip(subject.problem.system.states, subject.courses.transpose(2, 0, 1), strict=True)
        )
        for _ in range(REDRAWS):
            edits = [
                self._flaws[kind][i]
                for i in rng.choice(len(self._flaws[kind]), count, replace=False)
            ]
            x = bench.plain({})
            for slot, edit in enumerate(edits):
                shape = np.prod(
                    [states[s] / self.scales.sizes[s] for s in edit.factors]
                    or [np.ones(subject.courses.shape[:2])],
                    axis=0,
                )
                area = np.mean(shape @ subject.augmented.spline.grid_weights)
                x = bench.with_edit(
                    x, edit, self.scales, rng.uniform(*AREAS) / max(area, 1e-4), slot
                )
            with contextlib.suppress(SimulationError):
                y = bench.predictor.predict(x).y
                if (
                    subject.stays_physical(self._trajectories(x))
                    and np.isfinite(subject.problem.design.noise.transform(y)).all()
                ):
                    return y, edits
        raise SimulationError("no planted flaw keeps the states positive")


def _run_case(
    shared: Shared[_World], options: Planting, noise: float, kind: str, number: int
) -> Rows:
    world, network = shared.value, shared.value.bench.network
    truth, edits = world.plant(
        kind, options.inputs, np.random.default_rng(seed_for(options.seed, kind, number))
    )
    case = Case.draw(
        world.subject,
        options,
        truth,
        noise,
        np.random.default_rng(seed_for(options.seed, kind, number, noise)),
    )
    planted = {pair: sign for edit in edits for pair, sign in pairs_of(network, edit).items()}

    draws = case.sample(seed_for(options.seed, kind, number, noise, "chains"))
    summaries = summarise(case.model, draws)
    weights = summaries.per_state(draws.active.mean(axis=(0, 1)))
    table = summaries.interactions(summaries.simulate(20), weights, network.problem.system).query(
        "kind != 'exogenous'"
    )
    correlations = [
        ({(r.source, r.target): r.sign}, r.score, f"{r.source} on {r.target}")
        for r in table.itertuples()
    ]

    bench = world.bench.with_problem(case.applied_to(world.bench.problem))
    x = bench.plain(case.model.plain.free_values(case.setup.starts[0]))
    findings = Runner().run(
        "", search_edits([Shared(Screen, Shared(lambda: bench), x, world.scales)], world.levels)
    )
    refits = [
        (pairs_of(network, r.edit), findings.evidence(r), str(r.edit))
        for r in findings.refits
        if r.edit
    ]

    key = {
        "kind": kind,
        "noise": noise,
        "case": number,
        "problem": network.problem.name,
        "planted": "; ".join(map(str, edits)),
    }
    rows = [
        {"method": method} | key | _judge(ranked, planted, network.states)
        for method, ranked in (("correlations", correlations), ("repair", refits))
    ]
    rows[1]["exact"] = float(rows[1]["top"] in list(map(str, edits)))
    return rows


def _judge(
    ranked: list[tuple[Pairs, float, str]], planted: Pairs, states: list[str]
) -> dict[str, Any]:
    """`ranked` holds what each answer claims, its score and its text, best first."""
    scores = dict.fromkeys(permutations(states, 2), -np.inf)
    for pairs, score, _ in reversed(ranked):
        scores |= dict.fromkeys(pairs, score)
    top, _, text = ranked[0] if ranked else ({}, 0, "")
    hits = [top[pair] == sign for pair, sign in planted.items() if pair in top]
    area = auc(np.array(list(scores.values())), np.array([pair in planted for pair in scores]))
    return {
        "top": text,
        "auc": area,
        "first": float(bool(hits)),
        "right_sign": float(all(hits)) if hits else np.nan,
        "exact": np.nan,
    }
