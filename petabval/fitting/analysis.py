"""The best fit of one model to all its data, and how sure each estimate is."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from petabval.findings import Finding, Question, Reason
from petabval.fitting import tables
from petabval.fitting.attempt import run_start
from petabval.fitting.descent import POLISH
from petabval.fitting.fit import Fit
from petabval.fitting.information import undetermined_by_curvature
from petabval.fitting.objective import Objective, objective_for
from petabval.fitting.prepare import prepare
from petabval.fitting.profiles import Sides, profile
from petabval.fitting.rivals import effort_for, fit_all_data
from petabval.fitting.rules import FIT_RULES
from petabval.problem import Problem
from petabval.runtime import Context, Shared

SEARCH_SHARE = 0.85  # of a time budget. The profiles get the rest
_MAX_RESTARTS = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimation:
    problems: dict[str, Problem]  # fitted
    summary: pd.DataFrame
    estimates: pd.DataFrame
    profiles: pd.DataFrame
    fit: pd.DataFrame  # each measurement and its simulation
    starts: pd.DataFrame
    findings: list[Finding]  # on the optimum, and on the intervals

    def with_status(self, status: str) -> list[str]:
        return list(self.estimates["parameterId"][self.estimates["status"] == status])


def estimate(problem: Problem, context: Context, *, profiles: bool = True) -> Estimation:
    shared = objective_for(prepare([problem], context)[0])
    objective, sides = shared.value, Sides()
    profiles &= not objective.uses_adjoint  # each step would take as long as a whole start
    with context.share(SEARCH_SHARE if profiles else 1) as searching:
        fit = fit_all_data(shared, context, patient=True)
    if profiles:
        fit, sides = _with_profiles(shared, fit, context)
    x, ends = fit.best.x, np.tile(fit.best.x, (2, 1))
    ends[:, objective.prior.lower < objective.prior.upper] = np.nan
    for (index, sign), side in sides.items():
        ends[int(sign > 0), index] = side.end if side else np.nan
    is_open = np.isnan(ends).any(axis=0)
    undetermined = _is_wide(objective, ends)
    if is_open.any():
        undetermined |= is_open & undetermined_by_curvature(objective, x)
    table = tables.estimates_table(objective, x, undetermined)
    table.insert(2, "lower", objective.space.within_bounds(ends[0]))
    table.insert(3, "upper", objective.space.within_bounds(ends[1]))
    unconverged = Reason.CUT_SHORT if searching.was_cut_short else Reason.UNCONVERGED_FIT
    unprofiled = Reason.CUT_SHORT if profiles else Reason.SKIPPED
    return Estimation(
        problems={"fitted": problem.with_nominal(dict(table[["parameterId", "estimate"]].values))},
        summary=pd.DataFrame([tables.summary_row(objective, fit)]),
        estimates=table,
        profiles=_profiles_table(objective, sides),
        fit=tables.simulations_table(objective, x),
        starts=tables.starts_table(fit),
        findings=[
            Finding.of(Question.OPTIMUM, found=True, doubt=None if fit.converged else unconverged),
            Finding.of(
                Question.INTERVALS,
                *table["parameterId"][is_open],
                found=True,
                doubt=unprofiled if is_open.any() else None,
            ),
        ],
    )


def _with_profiles(shared: Shared[Objective], fit: Fit, context: Context) -> tuple[Fit, Sides]:
    """A profile that comes upon a better fit starts them all again from there."""
    n_sides = 2 * max(int(shared.value.free.sum()), 1)
    work = effort_for(context, FIT_RULES.profile_work, n_sides).work
    for _ in range(1 + _MAX_RESTARTS):
        sides = context.run("Profiling", profile(shared, fit, work), n_sides)
        found = [s.better for s in sides.values() if s and s.better is not None]
        tasks = [partial(run_start, shared, "profile", x, 0, POLISH, None) for x in found[:4]]
        ends = list(filter(None, context.map("Refitting", tasks))) if tasks else []
        if not ends:
            return fit, sides
        best = replace(min(ends, key=lambda end: end.value), search=fit.best.search)
        is_same = best.value > fit.best.value - FIT_RULES.as_good / 2
        fit = Fit([best, *fit.starts], fit.converged and is_same)
    return fit, {}


def _is_wide(objective: Objective, ends: np.ndarray) -> np.ndarray:
    prior, (lower, upper) = objective.prior, objective.space.linear(ends)
    with np.errstate(all="ignore"):
        decades = np.where(objective.space.linear(prior.lower) >= 0, np.log10(upper / lower), 0)
    reaches_bound = (ends[0] == prior.lower) | (ends[1] == prior.upper)
    is_most = ends[1] - ends[0] > (prior.upper - prior.lower) / 2
    return is_most | (decades > np.where(reaches_bound, 0.5, 1) * FIT_RULES.wide)


def _profiles_table(objective: Objective, sides: Sides) -> pd.DataFrame:
    space, points = objective.space, dict[tuple[int, float], float]()
    for (index, _), side in sides.items():
        if side is not None:
            values = space.within_bounds(side.path)[:, index]
            points |= {(index, v): rise for v, rise in zip(values, side.rises, strict=True)}
    rows = [(space.ids[index], value, rise) for (index, value), rise in sorted(points.items())]
    kinds = {"parameterId": "str", "value": float, "rise": float}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)
