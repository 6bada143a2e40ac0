"""Could this design name a missing or wrong interaction? Plant one, and see.

The truth is edited and the analysed model is left as it is, so all cases share its compiles.
A missing interaction is one that the truth has in addition; a wrong one is one that it lacks.
"""

import contextlib
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import chain, permutations
from typing import Any

import numpy as np
import pandas as pd

from petabval.errors import InputError
from petabval.fitting import prepare
from petabval.model import expand, names_in
from petabval.problem import Problem
from petabval.repairs import (
    Edit,
    EditOptions,
    Network,
    Scales,
    Screen,
    Supermodel,
    confirmation_layout,
    read_clues,
    search_edits,
    weigh,
)
from petabval.runtime import Context, Shared, seed_for
from petabval.simulate import SimulationError, Trajectories
from petabval.splits import StratifiedSplit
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

KINDS = ("missing", "wrong")
Pairs = dict[tuple[str, str], int]  # source and target -> 1 for stimulating, -1 for inhibiting


def require_interactions(problems: Sequence[Problem], inputs: int) -> None:
    for problem in problems:
        flaws = _flaws(Network(problem), EditOptions().edits(problem)[0])
        if min(map(len, flaws.values())) < inputs:
            raise InputError(
                f"{problem.name} has too few interactions between states to plant {inputs}."
            )
        confirmation_layout(StratifiedSplit(), problem)


def plant_flaws(problems: Sequence[Problem], options: Planting, context: Context) -> PlantedCases:
    worlds = [Shared(_World, Subject.of(p, context), options.inputs) for p in problems]
    prepare([world.value.supermodel.problem for world in worlds], context)
    tasks = [
        partial(_run_case, worlds[n % len(worlds)], options, level, kind, n)
        for n in range(options.cases)
        for level in options.noise
        for kind in KINDS
    ]
    rows = chain(*run_cases("Analysing simulated cases", tasks, context))
    table = pd.DataFrame(rows).sort_values(["method", "kind", "noise", "case"], ignore_index=True)
    summary = table.groupby(["method", "kind", "noise"], as_index=False).agg(
        cases=("case", "size"), auc_median=("auc", "median"), auc_mean=("auc", "mean"),
        found_first=("first", "mean"), right_sign=("right_sign", "mean"),
        exact=("exact", "mean"), found=("found", "mean"),
    )  # fmt: skip
    return PlantedCases(cases=table, summary=summary, planting=options)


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
        self.subject, self.supermodel = subject, Supermodel(subject.problem, slots=slots)
        self.levels = EditOptions().edits(subject.problem)[0]
        self._flaws = _flaws(self.supermodel.network, self.levels)

    @cached_property
    def scales(self) -> Scales:
        return self.supermodel.scales(self.supermodel.plain({}))

    @cached_property
    def _trajectories(self) -> Trajectories:
        return Trajectories(self.supermodel.simulator, self.subject.augmented.spline.grid)

    def plant(
        self, kind: str, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, list[Edit]]:
        """On the unedited trajectory, an added flux has an area of 10 to 100 % of its pool."""
        supermodel, subject = self.supermodel, self.subject
        states = dict(
            zip(subject.problem.system.states, subject.courses.transpose(2, 0, 1), strict=True)
        )
        for _ in range(REDRAWS):
            edits = [
                self._flaws[kind][i]
                for i in rng.choice(len(self._flaws[kind]), count, replace=False)
            ]
            x = supermodel.plain({})
            for slot, edit in enumerate(edits):
                shape = np.prod(
                    [states[s] / self.scales.sizes[s] for s in edit.factors]
                    or [np.ones(subject.courses.shape[:2])],
                    axis=0,
                )
                area = np.mean(shape @ subject.augmented.spline.grid_weights)
                x = supermodel.with_edit(
                    x, edit, self.scales, rng.uniform(*AREAS) / max(area, 1e-4), slot
                )
            with contextlib.suppress(SimulationError):
                y = supermodel.predictor.predict(x).y
                if (
                    subject.stays_physical(self._trajectories(x))
                    and np.isfinite(subject.problem.design.noise.transform(y)).all()
                ):
                    return y, edits
        raise SimulationError("no planted flaw keeps the states positive")


def _run_case(
    shared: Shared[_World], options: Planting, noise: float, kind: str, number: int
) -> Rows:
    world, network = shared.value, shared.value.supermodel.network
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

    answer = case.answer("bden", seed_for(options.seed, kind, number, noise, "chains"))
    summaries = answer.summaries
    table = summaries.interactions(summaries.simulate(20), answer.weights, network.problem.system)
    table = table[table["kind"] != "exogenous"]
    correlations = [
        ({(r.source, r.target): r.sign}, r.score, f"{r.source} on {r.target}")
        for r in table.itertuples()
    ]

    supermodel = world.supermodel.with_problem(case.applied_to(world.supermodel.problem))
    setup, context = case.search.setup, Context(options.seed)
    x = supermodel.plain(setup.model.value.plain.free_values(setup.starts[0]))
    screen = Shared(Screen, Shared(lambda: supermodel), x, world.scales)
    shortlist = context.run("", search_edits([screen], world.levels))
    layout = confirmation_layout(StratifiedSplit(seed=options.seed), supermodel.problem)
    support = weigh(supermodel, shortlist, read_clues(case.search).single, layout, context)
    advised = support.edits[0].edit if support.edits and setup.estimate.converged else None
    refits = [
        (pairs_of(network, r.edit), shortlist.evidence(r), str(r.edit))
        for r in shortlist.refits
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
    rows[1]["found"] = float(bool(advised and pairs_of(network, advised).keys() & planted.keys()))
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
