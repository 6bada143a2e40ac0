"""Could this design name a missing or wrong interaction? Plant one, and see.

The truth is edited and the analysed model is left as it is, so all cases share one truth.
A missing interaction is one that the truth has in addition; a wrong one is one that it lacks.
"""

import contextlib
from collections.abc import Sequence
from functools import partial
from itertools import chain, permutations
from typing import Any

import numpy as np
import pandas as pd

from petabval.errors import InputError
from petabval.fitting import prepare
from petabval.model import expand, names_in
from petabval.problem import Problem
from petabval.repairs import (
    Add,
    Edit,
    EditOptions,
    Network,
    Remove,
    Union,
    confirmation_layout,
    mend,
    parse_edit,
)
from petabval.runtime import Context, Shared, seed_for
from petabval.simulate import Predictor, SimulationError, Simulator, Trajectories, state_sizes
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
_ON_NETWORK = ("add", "remove", "activate", "inhibit")
Pairs = dict[tuple[str, str], int]  # source and target -> 1 for stimulating, -1 for inhibiting


def require_interactions(problems: Sequence[Problem], inputs: int) -> None:
    for problem in problems:
        EditOptions().checked(problem)
        flaws = _flaws(Network(problem))
        if min(map(len, flaws.values())) < inputs:
            raise InputError(
                f"{problem.name} has too few interactions between states to plant {inputs}."
            )
        confirmation_layout(StratifiedSplit(), problem)


def plant_flaws(problems: Sequence[Problem], options: Planting, context: Context) -> PlantedCases:
    worlds = [Shared(_World, Subject.of(p, context)) for p in problems]
    prepare([world.value.truths.problem for world in worlds], context)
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
    modifier = getattr(edit, "modifier", "")
    if isinstance(edit, Add):
        sources, change, flip = set(edit.factors), edit.net, 1
    else:
        process = network.processes[edit.target]
        in_rate = names_in(expand(process.rate, network.problem.system.rules))
        sources, change = {modifier} if modifier else set(in_rate), process.change
        is_lifted = isinstance(edit, Remove) and modifier and not edit.leaves_a_level(network)
        flip = -1 if edit.kind == "inhibit" or is_lifted else 1
    sources &= set(network.states)
    return {
        (s, t): flip * int(np.sign(n)) for s in sorted(sources) for t, n in change.items() if s != t
    }


def _flaws(network: Network) -> dict[str, list[Edit]]:
    """One plain conversion for each pair of states, and each driven source and loss."""
    missing: dict[object, Edit] = {}
    for edit in Add.propose(network):
        is_plain = not (edit.modifier and edit.reactants and edit.products)
        if is_plain and len({*edit.net, *edit.factors}) == 2 and pairs_of(network, edit):
            signs = frozenset((state, amount > 0) for state, amount in edit.net.items())
            missing.setdefault((signs, edit.modifier), edit)
    removals: list[Edit] = [Remove(name) for name in network.processes]
    return {
        "missing": list(missing.values()),
        "wrong": [e for e in removals if pairs_of(network, e)],
    }


class _World:
    def __init__(self, subject: Subject) -> None:
        self.subject, self.network = subject, Network(subject.problem)
        self._flaws = _flaws(self.network)
        guesses = {
            e: {"k": 1.0} if kind == "missing" else {} for kind in KINDS for e in self._flaws[kind]
        }
        self.truths = Union(self.network, guesses)

    def plant(
        self, kind: str, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, list[Edit]]:
        subject = self.subject
        for _ in range(REDRAWS):
            edits = [
                self._flaws[kind][i]
                for i in rng.choice(len(self._flaws[kind]), count, replace=False)
            ]
            constants = {
                self.truths.parameters(edit)["k"].id: rng.uniform(*AREAS) * self._emptying(edit)
                for edit in edits
                if isinstance(edit, Add)
            }
            simulator = Simulator(self.truths.with_edits(*edits).with_fixed(constants))
            x = simulator.space.nominal
            with contextlib.suppress(SimulationError):
                y = Predictor(simulator, simulator.design.rows).predict(x).y
                courses = Trajectories(simulator, subject.augmented.spline.grid)(x)
                is_defined = np.isfinite(subject.problem.design.noise.transform(y)).all()
                if is_defined and subject.stays_physical(courses):
                    return y, edits
        raise SimulationError("no planted flaw keeps the states positive")

    def _emptying(self, edit: Add) -> float:
        """The constant at which its flux would move a whole pool, on the unedited trajectory."""
        subject, system = self.subject, self.subject.problem.system
        sizes, weights = state_sizes(system, subject.courses), subject.augmented.spline.grid_weights
        courses = dict(zip(system.states, subject.courses.transpose(2, 0, 1), strict=True))
        area = np.mean(np.prod([courses[s] / sizes[s] for s in edit.factors], axis=0) @ weights)
        pool = min(sizes[state] / amount for state, amount in edit.reactants or edit.products)
        duration = np.ptp(subject.augmented.spline.grid)
        return float(pool / np.prod([sizes[s] for s in edit.factors]) / duration / max(area, 1e-4))


def _run_case(
    shared: Shared[_World], options: Planting, noise: float, kind: str, number: int
) -> Rows:
    world, network = shared.value, shared.value.network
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
    table = summaries.interactions(summaries.simulate(20), answer.weights, case.setup.starts[0])
    table = table[table["kind"] != "exogenous"]
    correlations = [
        ({(r.source, r.target): r.sign}, r.score, f"{r.source} on {r.target}")
        for r in table.itertuples()
    ]

    problem = case.applied_to(world.subject.problem)
    layout = confirmation_layout(StratifiedSplit(seed=options.seed), problem)
    one_edit, estimate = EditOptions(max_edits=1), case.setup.estimate
    repairs = mend(problem, one_edit, layout, Context(options.seed), estimate)
    refits = [
        (
            pairs_of(network, parse_edit(r.candidate, network)) if r.edit in _ON_NETWORK else {},
            r.evidence,
            r.candidate,
        )
        for r in repairs.candidates.itertuples()
    ]
    is_advised = repairs.findings[0].is_found and len(repairs.repairs) > 0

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
    rows[1]["found"] = float(is_advised and bool(refits[0][0].keys() & planted.keys()))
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
