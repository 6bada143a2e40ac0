"""Run chains until they agree and have enough effective samples, or the budget ends."""

import contextlib
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice

import numpy as np

from petabval.hidden.anchor import Anchor
from petabval.hidden.atlas import Atlas
from petabval.hidden.chain import Chain, ChainState
from petabval.hidden.explore import explore
from petabval.hidden.modes import Mode
from petabval.hidden.posterior import InputModel
from petabval.hidden.rules import INPUT_RULES
from petabval.runtime import Plan, Shared, out_of_time, seed_for
from petabval.simulate import SimulationError, steps_taken

_SOLVES_PER_SWEEP = 6
_MAX_ANCHOR_ENTRIES = 4_000_000
_MAX_DRAW_ENTRIES = 10_000_000


@dataclass(frozen=True)
class Effort:
    effective_samples: int = INPUT_RULES.effective_samples
    max_rhat: float = INPUT_RULES.max_rhat
    chains: int = 4
    warm_up: int = 30  # sweeps in each phase
    phases: int = 3  # each adds some of the chains' positions to the atlas
    anchors: int = 160
    first_round: int = 250
    width: int = 6  # sets of states that the search for modes fits at a time
    max_sweeps: int = 4_000  # of each chain
    seconds: float = 150.0  # of CPU time in all, as `sweep_seconds` reckons it


@dataclass(frozen=True)
class Draws:
    """Each array begins with chain and draw."""

    parameters: np.ndarray  # on their scales
    knots: np.ndarray  # visible state, condition, knot
    active: np.ndarray
    tau2: np.ndarray
    lambda1: np.ndarray
    lambda2: np.ndarray


@dataclass(frozen=True)
class Diagnostics:
    converged: bool
    shortfall: float  # the samples needed, over those in hand
    ess: np.ndarray  # of each visible state: the least of its knots
    rhat: np.ndarray
    error: np.ndarray  # the Monte Carlo standard error of its probability
    sweeps: int  # of each chain, after the warm-up


def sweep_seconds(model: InputModel, n_active: int, solver_steps: float) -> float:
    """From counts and not a clock, so that a seed gives one result on any machine."""
    n_states = len(model.simulator.system.states)
    n_experiments = len(model.simulator.design.experiments)
    unknowns, n_rows = len(model.parameters) + (n_active + 1) * model.n_steps, len(model.data)
    solving = solver_steps * (2.5 + 0.1 * n_states) + 400 * n_experiments + 10 * n_rows
    return 1e-6 * (1500 + solving + 1e-3 * unknowns**2 * (unknowns + n_rows))


def _sweeps(chain: Chain, count: int) -> Iterator[None]:
    """Yield after each sweep, and keep the chain's state up to date."""
    state = chain.state
    for done in range(count):
        if done >= 8 and out_of_time():
            return
        before = steps_taken()
        with contextlib.suppress(SimulationError):  # a degenerate linearisation proposes nothing
            chain.sweep()
        state.x, state.hyper = chain.position.x, chain.hyper
        state.sweeps = state.sweeps + 1
        state.solver_steps = state.solver_steps + steps_taken() - before
        yield


def warm_up(
    atlas: Shared[Atlas], state: ChainState, sweeps: int, n_anchors: int
) -> tuple[ChainState, list[Anchor]]:
    """Tune the moves, and linearise along the way."""
    state, anchors = copy.deepcopy(state), []
    state.tried["hop"] = state.accepted["hop"] = 0
    stops = np.linspace(sweeps - 1, 0, n_anchors, endpoint=False).astype(int)
    chain = Chain(atlas.value, state, adapt=True, scout=n_anchors > 0)
    for done, _ in enumerate(_sweeps(chain, sweeps)):
        if done in stops:
            with contextlib.suppress(SimulationError):
                anchors.append(Anchor.at(chain.model, state.x, state.hyper))
    state.choose_moves()
    return state, anchors


def advance(
    atlas: Shared[Atlas], state: ChainState, count: int, thin: int
) -> tuple[ChainState, list[tuple[np.ndarray, ...]]]:
    state, draws = copy.deepcopy(state), list[tuple[np.ndarray, ...]]()
    chain = Chain(atlas.value, state, adapt=False, scout=False)
    for _ in islice(_sweeps(chain, count), 0, None, thin):
        model, x, hyper = chain.model, state.x, state.hyper
        on = np.zeros(len(model.states), dtype=bool)
        on[list(hyper.active)] = True
        lambda1 = model.net.draw_lambda1(hyper.tau2, state.rng)
        draws.append(
            (x[model.parameters], x[model.knots], on, hyper.tau2, lambda1, np.array(hyper.lambda2))
        )
    state.choose_moves()
    return state, draws


def sample(
    shared: Shared[InputModel], modes: list[Mode], effort: Effort, seed: int
) -> Plan[tuple[Draws, Diagnostics]]:
    model = shared.value

    def affordable_sweeps(solver_steps: float) -> int:
        cost = effort.chains * sweep_seconds(model, len(modes[0].active), solver_steps)
        return int(np.clip(effort.seconds / cost, 40, effort.max_sweeps))

    before = steps_taken()
    model.plain.evaluate(modes[0].anchor.x, model.accuracy)
    budget = affordable_sweeps(_SOLVES_PER_SWEEP * (steps_taken() - before))
    # Chains start in every mode that could matter, so that R-hat shows if they cannot cross.
    rivals = [mode for mode in modes if mode.log_mass > modes[0].log_mass - 4]
    begun = list(islice(cycle(rivals), effort.chains))
    states = [
        ChainState(m.anchor.x, m.anchor.hyper, np.random.default_rng(seed_for(seed, c)))
        for c, m in enumerate(begun)
    ]
    # An anchor costs about one plain solve for each sensitivity.
    sweeps_each = (len(model.parameters) + model.knots[:, 0].size) / 6
    affordable = min(
        0.2 * budget * effort.chains / sweeps_each, _MAX_ANCHOR_ENTRIES / modes[0].anchor.of_y.size
    )
    share = min(effort.anchors, affordable) / effort.chains
    visited: list[Anchor] = []
    if model.predictor.dynamic[model.parameters].any() and share >= 4:
        walks = yield [
            partial(explore, shared, mode, int(share), seed_for(seed, "walk", c))
            for c, mode in enumerate(begun)
        ]
        visited = [anchor for walk in walks for anchor in walk or ()]
    n_anchors = round(share / 2 / effort.phases)
    atlas, sweeps = Shared(Atlas, shared, modes, visited), min(effort.warm_up, budget // 6)
    for phase in range(effort.phases + 1):
        # The last phase only tunes the moves to the finished atlas.
        results = yield [
            partial(warm_up, atlas, state, sweeps, n_anchors * (phase < effort.phases))
            for state in states
        ]
        states = [
            result[0] if result else state for result, state in zip(results, states, strict=True)
        ]
        if new := [anchor for result in filter(None, results) for anchor in result[1]]:
            visited = visited + new
            atlas = Shared(Atlas, shared, modes, visited)
    budget = affordable_sweeps(
        sum(s.solver_steps for s in states) / max(sum(s.sweeps for s in states), 1)
    )
    thin = 1 + budget * effort.chains * model.knots.size // _MAX_DRAW_ENTRIES
    kept: list[list[tuple[np.ndarray, ...]]] = [[] for _ in states]
    done, sweeps = 0, min(effort.first_round, budget)
    while True:
        sweeps = max(sweeps, 8 * thin)
        results = yield [partial(advance, atlas, state, sweeps, thin) for state in states]
        if not any(results):
            raise SimulationError("every chain was lost with its worker")
        kept = [old + result[1] for old, result in zip(kept, results, strict=True) if result]
        states, done = [result[0] for result in filter(None, results)], done + sweeps
        length = min(map(len, kept))
        draws = Draws(
            *(np.array([[draw[i] for draw in chain[:length]] for chain in kept]) for i in range(6))
        )
        diagnostics = diagnose(draws, effort, length * thin)
        if diagnostics.converged or done >= budget or out_of_time():
            return draws, diagnostics
        wanted = np.clip(diagnostics.shortfall - 1, 0.1, 1) * done
        sweeps = int(min(wanted, budget - done, max(effort.first_round, done // 4)))


@np.errstate(all="ignore")
def diagnose(draws: Draws, effort: Effort, sweeps: int) -> Diagnostics:
    """A likely input needs enough samples of every knot, and every probability a small error."""
    from arviz_stats.base import array_stats  # slow to import

    probabilities = draws.active.mean(axis=(0, 1))
    ess, rhat, error = np.full((3, len(probabilities)), np.nan)
    for state, p in enumerate(probabilities):
        if 0 < p < 1:
            error[state] = np.sqrt(
                p * (1 - p) / array_stats.ess(1.0 * draws.active[:, :, state], method="mean")
            )
        if p >= INPUT_RULES.monitored:
            series = np.moveaxis(
                draws.knots[:, :, state].reshape(*draws.active.shape[:2], -1), 2, 0
            )
            ess[state] = np.nan_to_num(array_stats.ess(series), nan=1).min()
            rhat[state] = np.nan_to_num(
                array_stats.rhat(series, method="z_scale"), nan=np.inf
            ).max()
    # A probability of one half has this error at the wanted number of samples.
    needed = np.fmax(
        effort.effective_samples / ess, (error * 2 * np.sqrt(effort.effective_samples)) ** 2
    )
    shortfall = float(np.nanmax(needed, initial=0))
    return Diagnostics(
        shortfall <= 1 and not (rhat > effort.max_rhat).any(), shortfall, ess, rhat, error, sweeps
    )
