"""The global search: independent searches, each of which moves from optimum to optimum.

A search begins at a guess, and keeps whichever move from its best point ends lower. Searches
share nothing, so their agreement is evidence. The better ones get most of the moves.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from petabval.fitting.attempt import run_start
from petabval.fitting.descent import POLISH, Goal
from petabval.fitting.fit import Fit, Start, Values
from petabval.fitting.information import undetermined_by_curvature
from petabval.fitting.objective import Objective, tied_parameters
from petabval.fitting.rules import FIT_RULES
from petabval.runtime import Plan, Shared, out_of_time

_ROUNDS = (4, 16)  # the fewest and most starts in one. Each waits for its slowest
_POLISHING = 0.1  # the most that the best fit then gets, as a share of the limit of work
_NO_SOLVER = 0.05  # the work of a start that never ran the solver, so that every search ends
_HOPELESS = 64  # starts that have all failed
_NEW = ("typical", "random")
_MOVES = ("edge", "redraw", "edge", "drift")
# A fit to a whole oscillation sees only its mean, so some searches fit the early times first.
_HORIZONS = (0.25, 0.4, 0.6, 0.8)  # as shares of the measurements
_LONG_SERIES = 20  # time points
_STALE = 8  # failed moves, after which a search goes on to the next horizon


@dataclass(frozen=True)
class Effort:
    starts: int | None = None  # exactly this many, whatever they cost
    work: float = FIT_RULES.work
    patience: float = 1.0  # a factor on the starts that must fail before the search ends
    least: int = FIT_RULES.least_starts  # the starts that are made even past the limit of work
    agreeing: int = FIT_RULES.agreeing
    margin: float = FIT_RULES.same_optimum  # within which searches agree
    start_work: float = np.inf  # the limit of each descent


@dataclass
class _Search:
    number: int
    horizon: int = len(_HORIZONS)  # all the data
    began_early: bool = False
    best: Start | None = None
    stale: int = 0  # its moves since it last gained

    @property
    def value(self) -> float:
        return self.best.value if self.best else np.inf

    @property
    def is_early(self) -> bool:
        return self.horizon < len(_HORIZONS)


_Order = tuple[_Search, str, np.ndarray]  # and the kind of its next start, and where that is from


class GlobalSearch:
    def __init__(
        self, shared: Shared[Objective], effort: Effort, seed: int, optimizer: Any
    ) -> None:
        self.objective, self._effort, self._optimizer = shared.value, effort, optimizer
        self._objectives = [*(Shared(_early_part, shared, share) for share in _HORIZONS), shared]
        self._rng = np.random.default_rng(seed)
        # Nominal, given and borrowed values may all stem from one fit, so they are one search.
        self._searches = [_Search(0)]
        self._starts: list[Start] = []
        self._offered: list[np.ndarray] = []
        self._issued = self._gained_at = 0
        self._work, self._record = 0.0, np.inf

    @property
    def best(self) -> Start:
        centre = self.objective.prior.centre
        lost = Start("centre", centre, centre, np.inf, -np.inf, 0, "its worker died")
        return min(self._starts, key=lambda start: start.value, default=lost)

    def begin(self, given: Sequence[Values], known: Sequence[Values]) -> Plan[None]:
        """From the nominal values, the user's, those of related fits, and the first guesses."""
        prior, nominal = self.objective.prior, self.objective.space.nominal
        own = self._complete(nominal)
        orders = [(self._new_search(), name, prior.centre) for name in ("centre", *_NEW, "typical")]
        if not np.isnan(nominal[self.objective.free]).all():
            orders.insert(0, (self._searches[0], "nominal", own))
        size = _ROUNDS[0] // 2 if known else _ROUNDS[0]
        orders = orders[: min(size, self._effort.starts or size)]
        self._issued += len(orders)
        offers = self._offers("given", given, own) + self._offers("borrowed", known, own)
        yield from self._run(offers + orders)

    def borrow(self, known: Sequence[Values]) -> Plan[None]:
        yield from self._run(self._offers("borrowed", known, self.best.x))

    def run(self) -> Plan[None]:
        while not self._is_done():
            size = self._round_size()
            early = self._early_orders(size // 2)[:size]
            self._issued += size
            yield from self._run(early + self._orders(size - len(early)))

    def _round_size(self) -> int:
        effort, size = self._effort, int(np.clip(self._issued // 8 * 4, *_ROUNDS))
        if effort.starts is not None:
            return min(size, effort.starts - self._issued)
        affordable = self._issued * (effort.work / max(self._work, 1e-9) - 1)
        return int(min(size, max(1, affordable, effort.least - self._issued)))

    def finish(self) -> Plan[Fit]:
        converged, best = self._has_converged(), self.best
        others = sorted((s for s in self._starts if s is not best), key=lambda start: start.value)
        if best.value < np.inf:
            # In a sloppy model the last digits could take as long as the whole search.
            each = self._work / max(sum(start.gradients for start in self._starts), 1)
            steps = np.clip(
                _POLISHING * self._effort.work / max(each, 1e-9), 8, POLISH.max_jacobians
            )
            goal = replace(POLISH, max_jacobians=int(steps), work=self._effort.start_work)
            (end,) = yield [partial(run_start, self._objectives[-1], "", best.x, 0, goal, None)]
            if end is not None and end.value <= best.value:
                best = replace(best, x=end.x, value=end.value, loglik=end.loglik)
        return Fit([best, *others], converged)

    def _complete(self, x: np.ndarray) -> np.ndarray:
        """Parameters that these rows do not touch never see their nominal values."""
        prior, usable = self.objective.prior, self.objective.free & ~np.isnan(x)
        return np.clip(np.where(usable, x, prior.centre), prior.lower, prior.upper)

    def _offers(self, kind: str, known: Sequence[Values], default: np.ndarray) -> list[_Order]:
        orders = []
        for values in known:
            x = self._complete(self.objective.space.vector(values, default))
            if not any(np.array_equal(x, seen) for seen in [default, *self._offered]):
                self._offered.append(x)
                orders.append((self._searches[0], kind, x))
        return orders

    def _new_search(self, horizon: int = len(_HORIZONS)) -> _Search:
        self._searches.append(_Search(len(self._searches), horizon, began_early=horizon == 0))
        return self._searches[-1]

    def _guess(self, horizon: int = len(_HORIZONS)) -> _Order:
        search = self._new_search(horizon)
        return search, _NEW[search.number % len(_NEW)], self.objective.prior.centre

    def _move(self, search: _Search) -> _Order:
        assert search.best is not None
        return search, str(self._rng.choice(_MOVES)), search.best.x

    @property
    def _whole_searches(self) -> list[_Search]:
        """Those that have a fit to all the rows."""
        return [s for s in self._searches if s.value < np.inf and not s.is_early]

    def _orders(self, count: int) -> list[_Order]:
        ranked = sorted(self._whole_searches, key=lambda search: search.value)
        n_moves = count - count // (2 if self._issued <= 32 else 4)
        if not ranked:
            return [self._guess() for _ in range(count)]
        weights = np.array([(1 + i) ** -1.5 / (1 + s.stale / _STALE) for i, s in enumerate(ranked)])
        chosen = self._rng.choice(len(ranked), n_moves, p=weights / weights.sum())
        return [self._move(ranked[i]) for i in chosen] + [
            self._guess() for _ in range(count - n_moves)
        ]

    @cached_property
    def _has_long_series(self) -> bool:
        design, rows = self.objective.simulator.design, self.objective.rows
        return (
            design.rows["time"].iloc[rows].groupby(design.series[rows]).nunique().max()
            >= _LONG_SERIES
        )

    def _early_orders(self, count: int) -> list[_Order]:
        """Four moves for each search that is under way, or its step to the next horizon."""
        if self._issued < 16 or not self._has_long_series:
            return []
        active = [s for s in self._searches if s.is_early and s.value < np.inf]
        orders: list[_Order] = []
        for search in active:
            assert search.best is not None
            if search.stale < _STALE:
                orders += [self._move(search) for _ in range(4)]
            else:
                orders.append((search, "extended", search.best.x))
                search.horizon, search.best = search.horizon + 1, None
        leader = self._searches[self.best.search]
        is_worthwhile = leader.began_early or self.best.misfit > FIT_RULES.plain_misfit
        if len(active) < count // 4 and is_worthwhile:
            orders.append(self._guess(0))
        return orders

    def _run(self, orders: Sequence[_Order]) -> Plan[None]:
        tasks, lowest = [], self.best.value
        for search, kind, x in orders:
            is_new = search.best is None and not search.is_early and kind != "extended"
            goal = Goal(work=self._effort.start_work, to_beat=lowest if is_new else search.value)
            shared, seed = self._objectives[search.horizon], int(self._rng.integers(2**63))
            tasks.append(partial(run_start, shared, kind, x, seed, goal, self._optimizer))
        for (search, _, _), end in zip(orders, (yield tasks), strict=True):
            self._work += end.work if end and end.work else _NO_SOLVER
            if end is None:
                continue
            search.stale = (
                0 if end.value < search.value - FIT_RULES.same_optimum else search.stale + 1
            )
            if end.value < search.value:
                search.best = end
            if not search.is_early:
                self._starts.append(replace(end, search=search.number))
        if self.best.value < self._record - FIT_RULES.same_optimum:
            self._record, self._gained_at = self.best.value, self._issued

    def _agreement(self) -> tuple[int, int]:
        """How many searches have reached the best value, and how many have reached any."""
        ends = [search.value for search in self._whole_searches]
        highest = self.best.value + self._effort.margin
        return sum(end <= highest for end in ends), len(ends)

    def _has_converged(self) -> bool:
        """An optimiser's own exit flag proves nothing."""
        best, rules = self.best, FIT_RULES
        if not self.objective.searched.any():
            return best.value < np.inf
        agreeing, total = self._agreement()
        if agreeing < min(max(total, 2), self._effort.agreeing):
            return False
        doubt = rules.doubt * (best.misfit - rules.plain_misfit)
        if self._unbeaten >= doubt * _ways_out(self._size):  # which spares a Jacobian
            return True
        idle = undetermined_by_curvature(self.objective, best.x) & self.objective.predictor.dynamic
        return bool(self._unbeaten >= doubt * _ways_out(int(idle.sum())))

    @property
    def _size(self) -> int:
        return int((self.objective.free & self.objective.predictor.dynamic).sum())

    @property
    def _unbeaten(self) -> int:
        return self._issued - self._gained_at

    def _is_done(self) -> bool:
        effort, rules = self._effort, FIT_RULES
        if out_of_time():
            return True
        if effort.starts is not None:
            return self._issued >= effort.starts
        if self._work >= effort.work and self._issued >= effort.least:
            return True
        if self._issued < rules.least_starts:
            return False
        if self.best.value == np.inf:
            return self._issued >= _HOPELESS
        agreeing, total = self._agreement()
        per_parameter = (
            rules.patience * (1 - agreeing / max(total, 1)) + rules.doubt * self.best.misfit
        )
        # An optimum that took long to find suggests that another may take as long again.
        wait = max(self._size * per_parameter, self._gained_at)
        return self._unbeaten >= effort.patience * wait and self._has_converged()


def _ways_out(n_idle: int) -> float:
    """A wide plateau is left only if several parameters move at once."""
    return n_idle * max(1, n_idle / 4)


def _early_part(shared: Shared[Objective], share: float) -> Objective:
    whole = shared.value
    times = whole.simulator.design.rows["time"].to_numpy()[whole.rows]
    rows = whole.rows[times <= np.quantile(times, share, method="higher")]
    return Objective(whole.simulator, rows, whole.free & tied_parameters(whole.simulator, rows))
