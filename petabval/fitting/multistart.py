"""Add starts until the best value has been reached twice, or the budget is spent."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from petabval.fitting.descent import POLISH, Goal
from petabval.fitting.fit import Fit, Start, Values, require_success
from petabval.fitting.objective import Objective, Point
from petabval.fitting.rules import FIT_RULES
from petabval.runtime import Context, Plan, Shared, Task, out_of_time, together
from petabval.simulate import Accuracy

TYPICAL_TASKS = 12
_ROUND = 4
_MAX_OFFERS = 3  # so that the work grows with the number of rivals, not its square
_DRAWS = 6  # a random start is the best of this many, since a simulation is cheap beside a fit
_SCATTER = 0.15  # in decades


def local_fit(
    objective: Objective, x0: np.ndarray, goal: Goal, optimizer: Any = None
) -> tuple[Point, int]:
    """Return the end point, simulated exactly, and the gradients that it took."""
    from petabval.fitting import pypesto_bridge  # only workers need to import pyPESTO

    try:
        x, gradients = pypesto_bridge.minimize(objective, x0, goal, optimizer)
    except Exception as error:
        if optimizer is None and not isinstance(error, ArithmeticError | np.linalg.LinAlgError):
            raise
        cause = objective.evaluate(x0, Accuracy.FINE).failure or f"the optimiser raised {error!r}"
        return Point(x0, np.inf, failure=cause), 0  # it costs this start only
    point = objective.evaluate(x, Accuracy.FINE)
    loose = point if goal.accuracy == Accuracy.FINE else objective.evaluate(x, goal.accuracy)
    if (
        loose.value < goal.to_beat + FIT_RULES.as_good
        and point.value > loose.value + FIT_RULES.same_optimum
    ):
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
    if out_of_time() and kind not in ("nominal", "centre"):
        return None
    objective, x0 = shared.value, guesses[0]
    if len(guesses) > 1:
        x0 = min(guesses, key=lambda guess: objective.evaluate(guess, Accuracy.ROUGH).value)
    point, gradients = local_fit(objective, x0, goal, optimizer)
    return Start(kind, x0, point.x, point.value, point.loglik, gradients, point.failure)


class _Multistart:
    def __init__(
        self, shared: Shared[Objective], context: Context, starts: int | None, seed: int
    ) -> None:
        self.shared, self.objective, self._optimizer = shared, shared.value, context.optimizer
        self._wanted, self._most = starts, starts or FIT_RULES.max_starts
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
        goal = Goal(to_beat=self.fit.best.value)
        return partial(run_start, self.shared, kind, self._complete(guesses), goal, self._optimizer)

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
        kinds = kinds[: self._most - self.issued]
        self.issued += len(kinds)
        tasks = [self._fresh(kind) for kind in kinds]
        for values in borrowed:
            guess = self.objective.space.vector(values, self.fit.best.x)
            if not any(np.array_equal(guess, x) for x in [self.fit.best.x, *self._offered]):
                self._offered.append(guess)
                tasks.append(self._task("borrowed", guess))
        before = self.fit.best.value
        self.starts += filter(None, (yield tasks))
        self.improved = self.fit.best.value < before - FIT_RULES.same_optimum

    def next_kinds(self) -> list[str]:
        # Restarts around a local optimum return to it, so they alone do not end the search early.
        independent = sum(s.kind != "scattered" for s in self.fit.within(FIT_RULES.same_optimum))
        explored = independent > 1 or self.issued >= FIT_RULES.thorough_starts
        settled = self._wanted is None and self.fit.converged and explored and not self.improved
        if settled or out_of_time():
            return []
        left = self._most - self.issued
        return ["scattered", "random", "scattered", "random"][: min(left, _ROUND)]

    def polish(self) -> Plan[Fit]:
        best, *others = self.fit.starts
        if best.value < np.inf:
            (end,) = yield [partial(run_start, self.shared, best.kind, best.x[None], POLISH, None)]
            if end is not None and end.value <= best.value:
                best = replace(end, x0=best.x0, gradients=best.gradients + end.gradients)
        return Fit([best, *others])


def fit_rivals(
    objectives: Sequence[Shared[Objective]],
    context: Context,
    name: str | None = None,
    known: Sequence[Sequence[Values]] = (),
    starts: int | None = None,
) -> Plan[list[Fit]]:
    """Fit several models to the same rows. Each also starts from the others' best fits.

    Fits of different `name` draw different starts. `known` gives good starts for each model; the
    search then goes on only if they disagree. `starts` holds unless the context has its own.
    """
    seed = context.seed if name is None else context.seed_for(name)
    runs = [_Multistart(own, context, context.starts or starts, seed) for own in objectives]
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
    fits = yield from together([run.polish() for run in runs])
    for fit in fits:
        context.failures.update(fit.failures)
    return fits


def fit_as_it_is(objective: Shared[Objective], context: Context) -> Fit:
    """The fit to all the data, from which a diagnosis starts."""
    with context.share(1 / 3):
        plan = fit_rivals([objective], context, "all")
        (fit,) = context.run("Fitting the model as it is", plan, context.starts or TYPICAL_TASKS)
    require_success({objective.value.simulator.problem.name: [fit]})
    return fit
