"""BDEN from end to end: find the modes, sample, and say what each state's draws show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from petabval.hidden.mcmc import Draws, Effort, Sample, sample
from petabval.hidden.model import InputModel, Place
from petabval.hidden.modes import Mode
from petabval.hidden.posterior import Posterior
from petabval.hidden.prior import draw_hyperparameters, log_tau2
from petabval.hidden.rules import INPUT_RULES
from petabval.hidden.scan import LEVELS
from petabval.hidden.search import find_modes
from petabval.hidden.spline import by_steps
from petabval.hidden.tether import choose_tether
from petabval.runtime import Context, Shared, out_of_time

_KEPT_KNOTS = 10_000_000  # of all the draws that are saved


@dataclass(frozen=True)
class Bden:
    """The arrays of draws begin with chain and draw."""

    best: Mode
    tether: float
    sample: Sample
    parameters: np.ndarray
    knots: np.ndarray  # visible state, condition, knot
    hyperparameters: dict[str, np.ndarray]
    columns: dict[str, np.ndarray]  # for each visible state
    n_on: np.ndarray  # in every draw, kept or not


def run_bden(
    shared: Shared[InputModel], starts: Sequence[Place], context: Context, effort: Effort
) -> Bden:
    model = shared.value
    with context.share(1 / 2):
        plan = find_modes(shared, starts, effort.breadth)
        modes = context.run("Searching for inputs", plan, effort.breadth.most_tasks)
        tethers = choose_tether(shared, modes)
    for tether in tethers:
        posterior, is_last = Shared(Posterior, shared, modes, tether), tether is tethers[-1]
        chains_plan = sample(posterior, effort, context.seed, may_give_up=not is_last)
        found = context.run("Sampling", chains_plan, effort.most_tasks(len(modes)))
        if found.converged or found.rounds.work > effort.work / 2 or out_of_time():
            break
        effort = replace(effort, work=effort.work - found.rounds.work)
    every, diagnostics = Draws.joined(found.rounds.chains), found.rounds.diagnostics
    tau2, lambda1, lambda2 = draw_hyperparameters(
        every.log_variances, np.random.default_rng(context.seed)
    )
    is_likely = every.active.mean(axis=0) >= INPUT_RULES.monitored
    columns = {
        "probability": every.active.mean(axis=0),
        "probability_narrow": _under_slab(every, tau2, 1 / INPUT_RULES.slab_factor),
        "probability_wide": _under_slab(every, tau2, INPUT_RULES.slab_factor),
        "probability_error": diagnostics.error,
        "ess": diagnostics.ess,
        "rhat": diagnostics.rhat,
        "ruled_out": np.where(is_likely, np.nan, _ruled_out(model, found)),
        "conditions": np.array([_conditions(model, every, s) for s in range(len(model.states))]),
    }
    kept = slice(None, None, 1 + len(every) * int(np.prod(model.shape)) // _KEPT_KNOTS)
    chains, states = [chain[kept] for chain in found.rounds.chains], range(len(model.states))
    hyperparameters = {"active": every.active.astype("int8"), "tau2": tau2}
    hyperparameters |= {"lambda1": lambda1, "lambda2": lambda2}
    return Bden(
        modes[0],
        tether.width,
        found,
        np.array([chain.parameters for chain in chains]),
        np.array([np.stack([chain.knots(s) for s in states], axis=1) for chain in chains]),
        {k: np.array(np.split(own, len(chains)))[:, kept] for k, own in hyperparameters.items()},
        columns,
        every.active.sum(axis=1),
    )


def _under_slab(draws: Draws, tau2: np.ndarray, width: float) -> np.ndarray:
    """The probabilities under a slab `width` times as wide, by reweighting the draws."""
    weights = np.exp(((log_tau2(tau2, width) - log_tau2(tau2)) * draws.active).sum(axis=1))
    return weights @ draws.active / weights.sum()


def _ruled_out(model: InputModel, found: Sample) -> np.ndarray:
    """The relative area of inputs, alike in all conditions, above which the data speak against
    every size. It is infinite if they never do."""
    is_open = found.scan.factors[:, 0] > -np.log(INPUT_RULES.ruling_odds)
    first = len(LEVELS) - is_open[:, ::-1].argmax(axis=1)
    levels = np.append(LEVELS, np.inf)[np.where(is_open.any(axis=1), first, 0)]
    spline = model.augmented.spline
    sds = np.linalg.norm(by_steps(spline.basis(spline.grid)), axis=1)
    area = np.sqrt(2 / np.pi) * sds @ spline.grid_weights
    return np.exp(levels / 2) * area * model.augmented.natural[model.visible]


def _conditions(model: InputModel, draws: Draws, state: int) -> str:
    """Those in which its input stands out, if it is likely to have one."""
    is_on, names = draws.active[:, state], np.array(model.augmented.conditions)
    if is_on.mean() < INPUT_RULES.monitored:
        return ""
    confined = np.bincount(model.prior.conditions[draws.patterns[is_on, state]] + 1)
    if confined[1:].max(initial=0) > is_on.sum() / 2:
        return str(names[confined[1:].argmax()])
    knots = draws.knots_on[np.nonzero(draws.active)[1] == state]
    # An input can be clear in its running total, and at no single knot.
    courses = np.concatenate([knots, knots.cumsum(axis=2)], axis=2)
    is_clear = np.abs(courses.mean(axis=0)) > INPUT_RULES.clear_sds * courses.std(axis=0)
    return "; ".join(names[is_clear.any(axis=1)])
