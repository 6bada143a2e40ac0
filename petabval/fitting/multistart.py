"""Add starts until the best value has been reached twice, or the budget is spent."""

import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from petabval.errors import InputError, listing
from petabval.fitting.descent import POLISH, Goal
from petabval.fitting.objective import Objective, Point
from petabval.parallel import Plan, Runner, Shared, Task, seed_for, together
from petabval.simulate import Accuracy

SAME_OPTIMUM = 0.3  # in units of log-likelihood
AS_GOOD = 2.0  # training cannot tell such fits from the best
MAX_STARTS = 32
TYPICAL_TASKS = 12
_ROUND = 4
_THOROUGH = 14
_MAX_OFFERS = 3  # so that the work grows with the number of rivals, not its square
_DRAWS = 6  # a random start is the best of this many, since a simulation is cheap beside a fit
_SCATTER = 0.15  # in decades

Values = dict[str, float]


@dataclass(frozen=True)
class Search:
    starts: int | None = None  # None: as many as it takes
    optimizer: Any = None  # a pyPESTO optimiser in place of ours
    deadline: float = np.inf

    def until(self, runner: Runner) -> "Search":
        return replace(self, deadline=runner.deadline)


@dataclass(frozen=True)
class Start:
    kind: str  # nominal, centre, random, scattered or borrowed
    x0: np.ndarray
    x: np.ndarray
    value: float  # of the objective; infinite if the start failed
    loglik: float
    gradients: int
    failure: str = ""


@dataclass(frozen=True)
class Fit:
    starts: list[Start]  # best first

    @property
    def best(self) -> Start:
        return self.starts[0]

    @property
    def failed(self) -> bool:
        return self.best.value == np.inf

    @property
    def failures(self) -> Counter[str]:
        """The failed starts by cause, whatever the time at which each failed."""
        causes = (re.sub(r" (at|near) time \S+$", "", start.failure) for start in self.starts)
        return Counter(filter(None, causes))

    def within(self, margin: float) -> list[Start]:
        return [s for s in self.starts if s.value <= self.best.value + margin and not self.failed]

    @property
    def starts_at_best(self) -> int:
        return len(self.within(SAME_OPTIMUM))

    @property
    def converged(self) -> bool:
        """An optimiser's own exit flag proves nothing, so ask for the same value twice."""
        return self.starts_at_best > 1


def local_fit(
    objective: Objective, x0: np.ndarray, goal: Goal, optimizer: Any = None
) -> tuple[Point, int]:
    """Return the end point, simulated exactly, and the gradients that it took."""
    from petabval.fitting.pypesto_bridge import minimize  # only workers need to import pyPESTO

    try:
        x, gradients = minimize(objective, x0, goal, optimizer)
    except Exception as error:
        if optimizer is None and not isinstance(error, ArithmeticError | np.linalg.LinAlgError):
            raise
        cause = objective.evaluate(x0, Accuracy.FINE).failure or f"the optimiser raised {error!r}"
        return Point(x0, np.inf, failure=cause), 0  # it costs this start only
    point = objective.evaluate(x, Accuracy.FINE)
    loose = point if goal.accuracy == Accuracy.FINE else objective.evaluate(x, goal.accuracy)
    if loose.value < goal.to_beat + AS_GOOD and point.value > loose.value + SAME_OPTIMUM:
        # The search has fitted the solver's error, so this model needs tight tolerances.
        again = min(point, objective.evaluate(x0, Accuracy.FINE), key=lambda p: p.value)
        exact = replace(
            goal, accuracy=Accuracy.FINE, jacobian_accuracy=Accuracy.FINE, begin_roughly=False
        )
        point, more = local_fit(objective, again.x, exact)
        return point, gradients + more
    return point, gradients


def run_start(
    shared: Shared[Objective], kind: str, guesses: np.ndarray, goal: Goal, optimizer: Any
) -> Start | None:
    """Fit from the most promising of the guesses."""
    if time.time() > goal.deadline and kind not in ("nominal", "centre"):
        return None
    objective, x0 = shared.value, guesses[0]
    if len(guesses) > 1:
        x0 = min(guesses, key=lambda guess: objective.evaluate(guess, Accuracy.ROUGH).value)
    point, gradients = local_fit(objective, x0, goal, optimizer)
    return Start(kind, x0, point.x, point.value, point.loglik, gradients, point.failure)


class _Multistart:
    def __init__(self, shared: Shared[Objective], search: Search, seed: int) -> None:
        self.shared, self.search, self.objective = shared, search, shared.value
        self.rng = np.random.default_rng(seed)
        self.starts: list[Start] = []
        self.issued = 0
        self.improved = True
        self._offered: list[np.ndarray] = []

    @property
    def fit(self) -> Fit:
        centre = self.objective.prior.centre
        lost = Start("centre", centre, centre, np.inf, -np.inf, 0, "its worker died")
        return Fit(sorted(self.starts, key=lambda start: start.value) or [lost])

    def _complete(self, guesses: np.ndarray) -> np.ndarray:
        """Parameters that these rows do not touch never see their nominal values."""
        prior = self.objective.prior
        usable = self.objective.free & ~np.isnan(guesses)
        return np.atleast_2d(
            np.clip(np.where(usable, guesses, prior.centre), prior.lower, prior.upper)
        )

    def _task(self, kind: str, guesses: np.ndarray) -> Task:
        goal = Goal(to_beat=self.fit.best.value, deadline=self.search.deadline)
        return partial(
            run_start, self.shared, kind, self._complete(guesses), goal, self.search.optimizer
        )

    def _fresh(self, kind: str) -> Task:
        objective, best = self.objective, self.fit.best
        if kind == "nominal" and np.isnan(objective.space.nominal[objective.free]).all():
            kind = "random"
        if kind in ("nominal", "centre"):
            return self._task(
                kind, objective.space.nominal if kind == "nominal" else objective.prior.centre
            )
        if kind == "random" or best.value == np.inf:
            return self._task("random", objective.prior.draw_starts(_DRAWS, self.rng))
        return self._task(kind, self._scattered(best.x, _DRAWS // 2))

    def _scattered(self, x: np.ndarray, count: int) -> np.ndarray:
        """Near x, with a few values drawn anew. Optima often differ in which rates are off."""
        prior, decades = self.objective.prior, self.objective.space.decade(x)
        at_bound = np.minimum(x - prior.lower, prior.upper - x) < 0.3 * decades
        chances = np.where(at_bound, 0.5, 0.25) * min(1, 40 / max(self.objective.free.sum(), 1))
        near = x + _SCATTER * decades * self.rng.normal(size=(count, len(x)))
        anew = self.rng.uniform(size=near.shape) < chances
        return np.where(anew, prior.draw_starts(count, self.rng), near)

    def round(self, kinds: Sequence[str], borrowed: Sequence[Values] = ()) -> Plan[None]:
        kinds = kinds[: (self.search.starts or MAX_STARTS) - self.issued]
        self.issued += len(kinds)
        tasks = [self._fresh(kind) for kind in kinds]
        for values in borrowed:
            guess = self.objective.space.vector(values, self.fit.best.x)
            if not any(np.array_equal(guess, x) for x in [self.fit.best.x, *self._offered]):
                self._offered.append(guess)
                tasks.append(self._task("borrowed", guess))
        before = self.fit.best.value
        self.starts += filter(None, (yield tasks))
        self.improved = self.fit.best.value < before - SAME_OPTIMUM

    def next_kinds(self) -> list[str]:
        # Restarts around a local optimum return to it, so they alone do not end the search early.
        independent = sum(s.kind != "scattered" for s in self.fit.within(SAME_OPTIMUM))
        explored = independent > 1 or self.issued >= _THOROUGH
        settled = (
            self.search.starts is None and self.fit.converged and explored and not self.improved
        )
        if settled or time.time() > self.search.deadline:
            return []
        left = (self.search.starts or MAX_STARTS) - self.issued
        return ["scattered", "random", "scattered", "random"][: min(left, _ROUND)]

    def polish(self) -> Plan[Fit]:
        best, *others = self.fit.starts
        if best.value < np.inf:
            goal = replace(POLISH, deadline=self.search.deadline)
            (end,) = yield [partial(run_start, self.shared, best.kind, best.x[None], goal, None)]
            if end is not None and end.value <= best.value:
                best = replace(end, x0=best.x0, gradients=best.gradients + end.gradients)
        return Fit([best, *others])


def fit_rivals(
    objectives: Sequence[Shared[Objective]],
    search: Search,
    seed: int,
    known: Sequence[Sequence[Values]] = (),
) -> Plan[list[Fit]]:
    """Fit several models to the same rows. Each also starts from the others' best fits.

    `known` gives good starts for each model. The search then goes on only if they disagree.
    """
    runs = [_Multistart(objective, search, seed) for objective in objectives]
    if known:
        yield from together(
            [run.round(["nominal"], own) for run, own in zip(runs, known, strict=True)]
        )
    else:
        yield from together([run.round(["nominal", "centre"]) for run in runs])
    for run in runs:
        run.improved = not known
    shared = len(runs) == 1
    while any(kinds := [run.next_kinds() for run in runs]) or not shared:
        shared = len(runs) == 1 or not any(kinds)
        if any(kinds):
            yield from together([run.round(k) for run, k in zip(runs, kinds, strict=True) if k])
        else:
            best = [run.objective.free_values(run.fit.best.x) for run in runs]
            order = sorted(range(len(runs)), key=lambda i: runs[i].fit.best.value)
            offers = [[best[j] for j in order if j != i][:_MAX_OFFERS] for i in range(len(runs))]
            yield from together(
                [run.round([], offer) for run, offer in zip(runs, offers, strict=True)]
            )
    return (yield from together([run.polish() for run in runs]))


def fit_as_it_is(
    objective: Shared[Objective], search: Search, seed: int, runner: Runner, known: Values | None
) -> Fit:
    """The fit from which a diagnosis starts. `known` is one that has been found already."""
    starts = [] if known is None else [[known]]
    with runner.share(1 / 3):
        search = (search if known is None else Search(1)).until(runner)
        plan = fit_rivals([objective], search, seed_for(seed, "all"), starts)
        (fit,) = runner.run("Fitting the model as it is", plan, search.starts or TYPICAL_TASKS)
    require_success({objective.value.simulator.problem.name: [fit]})
    return fit


def require_success(fits: Mapping[str, Sequence[Fit]]) -> None:
    """`fits` are those of each model. If every one has failed, there is nothing to report."""
    every = [fit for own in fits.values() for fit in own]
    if all(fit.failed for fit in every):
        causes = sum((fit.failures for fit in every), Counter[str]()).most_common(3)
        raise InputError(
            f"Every fit of {listing(fits)} failed: "
            + "; ".join(f"{cause} ({count} starts)" for cause, count in causes)
            + "."
        )
