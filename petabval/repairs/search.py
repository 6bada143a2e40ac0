"""Screen the candidates, refit a shortlist, and weigh the evidence for each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from petabval.fitting import Goal, Point, local_fit
from petabval.repairs.edits import Edit
from petabval.repairs.rules import REPAIR_RULES
from petabval.repairs.screening import Lead, Screen, screen_candidates
from petabval.runtime import Plan, Shared, out_of_time, together
from petabval.simulate import Accuracy, SimulationError

_PER_LIST = 6  # of the shortlist, from each way of ranking
_REFINED = 8


@dataclass(frozen=True)
class Refit:
    edit: Edit | None
    x: np.ndarray  # on the supermodel
    free: np.ndarray
    loglik: float
    y: np.ndarray
    sigma: np.ndarray

    @property
    def bic(self) -> float:
        return float(self.free.sum() * np.log(len(self.y)) - 2 * self.loglik)


@dataclass(frozen=True)
class Shortlist:
    original: Refit
    refits: list[Refit]  # by falling evidence
    levels: dict[Edit, int]

    @property
    def threshold(self) -> float:
        return float(2 * np.log(max(len(self.levels), 1)) + REPAIR_RULES.beyond_chance)

    def delta_bic(self, refit: Refit) -> float:
        return self.original.bic - refit.bic

    def level(self, refit: Refit) -> int:
        assert refit.edit is not None
        return self.levels[refit.edit]

    def evidence(self, refit: Refit) -> float:
        return self.delta_bic(refit) - REPAIR_RULES.per_level * self.level(refit)

    def passes(self, refit: Refit) -> bool:
        """Saving parameters is not mending, so the fit itself must improve too."""
        return (
            min(self.delta_bic(refit), 2 * (refit.loglik - self.original.loglik)) > self.threshold
        )

    def contenders(self) -> list[Refit]:
        """Those that pass, and that no simpler edit matches."""
        passed = list(filter(self.passes, self.refits))
        return [
            r
            for i, r in enumerate(passed)
            if all(self.level(other) >= self.level(r) for other in passed[:i])
        ]

    def ranked(self) -> "Shortlist":
        return replace(self, refits=sorted(self.refits, key=lambda refit: -self.evidence(refit)))


def refit(
    screen: Shared[Screen],
    edit: Edit | None,
    starts: Sequence[tuple[np.ndarray, float]],
    goal: Goal,
) -> Refit | None:
    """Each start is the unedited model's vector and the edit's strength."""
    own, supermodel = screen.value, screen.value.shared.value
    if edit and out_of_time():
        return None
    objective, points = supermodel.objective(edit), list[Point]()
    for x, strength in starts:
        start = np.where(supermodel.own, x, own.x)
        start = supermodel.with_edit(start, edit, own.scales, strength) if edit else start
        if objective.free.any():
            points.append(
                local_fit(
                    objective,
                    start,
                    replace(goal, to_beat=min([p.value for p in points], default=goal.to_beat)),
                )[0]
            )
        else:
            points.append(objective.evaluate(start, Accuracy.FINE))
    best = min(points, key=lambda point: point.value)
    return (
        None
        if best.y is None or best.sigma is None
        else Refit(edit, best.x, objective.free, best.loglik, best.y, best.sigma)
    )


def search_edits(
    screens: Sequence[Shared[Screen]],
    levels: dict[Edit, int],
    given: Sequence[Edit] = (),
    suspects: Callable[[Edit], bool] = lambda _: False,
) -> Plan[Shortlist]:
    """The first screen is at the best fit. `suspects` tells the edits that would supply an input.

    The fit of a wrong model can be degenerate, so it pays to screen at the nominal values too.
    """
    first, points = screens[0], [screen.value.x for screen in screens]
    ranked = yield from together([screen_candidates(screen, levels) for screen in screens])
    listed: dict[Edit, float] = dict.fromkeys(given, 1.0)

    def enlist(leads: Iterable[Lead]) -> None:
        for lead in islice(leads, _PER_LIST):
            listed.setdefault(lead.edit, lead.strength)

    for linear, probed in ranked:
        enlist(probed)
        enlist(linear)
        enlist(lead for lead in probed if levels[lead.edit] == 0 and lead.edit not in listed)
        enlist(lead for lead in probed if lead.edit.kind == "remove")
        enlist(lead for lead in probed if levels[lead.edit] == 0 and suspects(lead.edit))
    quick = Goal(0.2, max_jacobians=20)
    tasks = [
        partial(refit, first, edit, [(x, strength) for x in points], quick)
        for edit, strength in listed.items()
    ]
    original, *refits = yield [partial(refit, first, None, [(points[0], 1.0)], quick), *tasks]
    if original is None:
        raise SimulationError("the fitted model cannot be simulated")
    shortlist = Shortlist(original, list(filter(None, refits)), levels).ranked()
    # An edit's fit may have found a better basin, which its rivals and the original deserve too.
    leaders, supermodel = shortlist.refits[:_REFINED], first.value.shared.value
    borrowed, exact = [r.x for r in leaders[:2]], Goal()
    tasks = [
        partial(
            refit,
            first,
            r.edit,
            [(x, supermodel.strength(r.x)) for x in [r.x, *(b for b in borrowed if b is not r.x)]],
            exact,
        )
        for r in [original, *leaders]
        if r.free.any()
    ]
    better: dict[Edit | None, Refit] = {r.edit: r for r in filter(None, (yield tasks))}
    every = [shortlist.original, *shortlist.refits]
    final, *others = (max(r, better.get(r.edit, r), key=lambda r: r.loglik) for r in every)
    return Shortlist(final, others, levels).ranked()
