"""Run chains until they agree and have enough effective samples, or the work is spent."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import cycle, islice

import numpy as np

from petabval.hidden.mcmc.chain import SWEEP, Chain, advance
from petabval.hidden.mcmc.diagnostics import Diagnostics, diagnose
from petabval.hidden.mcmc.draws import Draws
from petabval.hidden.mcmc.guide import Guide
from petabval.hidden.model import InputModel
from petabval.hidden.modes import Mode
from petabval.hidden.posterior import Position, Posterior, White
from petabval.hidden.rules import INPUT_RULES
from petabval.hidden.scan import Scan
from petabval.hidden.search import Breadth
from petabval.runtime import Plan, Shared, out_of_time, seed_for
from petabval.simulate import SimulationError

_ROUNDS = 12
_TRIALS = 3  # the rounds that may be dropped
_STUCK = 0.12  # effective samples of the parameters for each draw
_SPLINES = 1.4  # they make each of the solver's steps dearer
_RIVAL = 4.0  # in log mass below the best
_HOPELESS_MODE = 15.0
_FAR = 9.0  # in log weight
_HOPELESS = 1.5  # the draws that it would take, over those that can be had


@dataclass(frozen=True)
class Effort:
    effective_samples: int = INPUT_RULES.effective_samples
    least_samples: int = INPUT_RULES.least_samples
    error: float = INPUT_RULES.error
    breadth: Breadth = field(default_factory=Breadth)
    chains: int = 4
    warm_up: int = 12  # sweeps
    first_round: int = 50
    most_sweeps: int = 1_000  # of each chain
    # In seconds, as `_sweep_seconds` reckons them: what the wanted samples may take, and the least.
    ample: float = 15.0
    work: float = 240.0

    def most_tasks(self, n_modes: int) -> int:
        return n_modes + self.chains * (1 + _ROUNDS)


@dataclass(frozen=True)
class Sample:
    chains: list[Draws]  # of one length
    diagnostics: Diagnostics
    converged: bool
    scan: Scan  # at the best mode
    work: float


def sample(
    posterior: Shared[Posterior], effort: Effort, seed: int, *, may_give_up: bool = False
) -> Plan[Sample]:
    """With `may_give_up`, it ends early where the parameters mix badly."""
    modes = posterior.value.modes
    near = [i for i, mode in enumerate(modes) if mode.log_mass > modes[0].log_mass - _HOPELESS_MODE]
    surveys = yield [partial(_survey, posterior, i, seed_for(seed, "modes")) for i in near]
    if not (found := {i: own for i, own in zip(near, surveys, strict=True) if own}):
        raise SimulationError("the linearised posterior is degenerate")
    scans, parts, masses = zip(*found.values(), strict=True)
    # Chains would never see a rival that its linear model cannot propose.
    losses = {i: modes[i].log_mass - mass for i, mass in zip(found, masses, strict=True)}
    is_blind = any(losses[i] > min(losses.values()) + _FAR for i in found if _matters(modes, i))
    guide = Shared(Guide.joined, list(parts), np.array(masses))
    # Chains start in every mode that could matter, so that R-hat shows if they cannot cross.
    ranked = sorted(zip(masses, found, strict=True), reverse=True)
    rivals = [i for mass, i in ranked if mass >= ranked[0][0] - _RIVAL]
    begun = enumerate(islice(cycle(rivals), effort.chains))
    chains = yield [
        partial(_warm_up, posterior, guide, i, effort.warm_up, seed_for(seed, c)) for c, i in begun
    ]
    kept, diagnostics, converged, work = yield from _run(
        posterior, guide, chains, effort, may_give_up
    )
    return Sample(kept, diagnostics, converged and not is_blind, scans[0], work)


def _run(
    posterior: Shared[Posterior],
    first_guide: Shared[Guide],
    chains: list[Chain],
    effort: Effort,
    may_give_up: bool,
) -> Plan[tuple[list[Draws], Diagnostics, bool, float]]:
    """In rounds, after each of which the guide learns. Early ones that went badly are dropped."""
    model, best, guide = posterior.value.model, posterior.value.modes[0], first_guide
    if not all(chains):
        raise SimulationError("a chain cannot be simulated, or was lost with its worker")
    kept, seen = list[Draws](), list[Draws]()
    cost, spent = _sweep_seconds(model, best, chains, effort.warm_up), 0.0
    sweeps = int(np.clip(effort.work / cost / 6, 16, effort.first_round))
    for number in range(1, _ROUNDS + 1):
        results = yield [partial(advance, posterior, guide, c, sweeps, tune=False) for c in chains]
        if not all(results):
            raise SimulationError("a chain was lost with its worker")
        chains, new = map(list, zip(*results, strict=True))
        kept = [Draws.joined(pair) for pair in zip(kept, new, strict=True)] if kept else new
        kept, seen = [draws[: min(map(len, kept))] for draws in kept], seen + new
        cost = _sweep_seconds(model, best, chains, sweeps)
        spent, done, diagnostics = spent + cost * sweeps, len(kept[0]), diagnose(kept, model.bounds)
        least = diagnostics.shortfall(effort.least_samples, effort.least_samples, effort.error)
        # A probability of one half has this error at the wanted number of samples.
        error = (4 * effort.effective_samples) ** -0.5
        wanted = diagnostics.shortfall(effort.effective_samples, 0, error)
        converged = least <= 1 and diagnostics.agree
        left = min(
            (effort.work - spent) / cost, effort.most_sweeps - sum(map(len, seen)) / len(kept)
        )
        is_bad = least * done > _HOPELESS * (done + left) or (least > 3 and not diagnostics.agree)
        if converged:
            is_done = wanted <= 1 or spent + (wanted - 1) * done * cost > effort.ample
        else:
            is_done = number > _TRIALS and least * done > _HOPELESS * (done + left)
        is_stuck = is_bad and diagnostics.parameter_ess < _STUCK * done * len(kept)
        if (
            is_done
            or (is_stuck and may_give_up)
            or left < max(done / 10, 8)
            or number == _ROUNDS
            or out_of_time()
        ):
            break
        guide = Shared(_taught, first_guide, replace(Draws.joined(seen), knots_on=np.zeros(0)))
        if is_bad and number <= _TRIALS and left > 3 * done:
            kept, sweeps = [], int(1.3 * done)
        else:
            growth = 1.1 * (wanted if converged else least) - 1
            sweeps = int(min(left, done * np.clip(growth, 0.2 + number / 20, 1.0)))
    return kept, diagnostics, converged, spent


def _matters(modes: Sequence[Mode], index: int) -> bool:
    return not modes[index].inputs or modes[index].log_mass > modes[0].log_mass - _RIVAL


def _taught(guide: Shared[Guide], draws: Draws) -> Guide:
    return guide.value.taught(draws)


def _sweep_seconds(model: InputModel, mode: Mode, chains: Sequence[Chain], sweeps: int) -> float:
    """Of all the chains, from counts and not a clock, so that a seed gives one result anywhere."""
    (_, n_conditions, n_knots), n_rows = model.shape, len(model.design.rows)
    own = max(len(mode.inputs), 1) * n_knots
    algebra = n_conditions * (30 + 1e-4 * own * (own + len(model.parameters)) ** 2)
    return (
        sum(_SPLINES * chain.work / sweeps + 4e-6 * (300 + n_rows + algebra) for chain in chains)
        or 1.0
    )


def _survey(shared: Shared[Posterior], index: int, seed: int) -> tuple[Scan, Guide, float] | None:
    posterior = shared.value
    mode = posterior.modes[index]
    try:
        scan = Scan.of(posterior.model, mode, posterior.tether)
    except SimulationError:
        return None
    guide = Guide.around(posterior, mode, scan)
    return scan, guide, guide.log_mass(posterior, mode, np.random.default_rng(seed))


def _warm_up(
    posterior: Shared[Posterior], guide: Shared[Guide], mode: int, sweeps: int, seed: int
) -> Chain | None:
    rng = np.random.default_rng(seed)
    modes = posterior.value.modes
    starts = (_start(posterior.value, own, rng) for own in [modes[mode], *modes])
    if (position := next(filter(None, starts), None)) is None:
        return None
    return advance(
        posterior,
        guide,
        Chain(position, rng, dict.fromkeys((kind.__name__ for kind in SWEEP), 1.0)),
        sweeps,
        tune=True,
    )[0]


def _start(posterior: Posterior, mode: Mode, rng: np.random.Generator) -> Position | None:
    """A draw of the linear model, or failing that one nearer to its mean. A chain that begins where
    that model is far off would take long to come back."""
    white = vars(White.draw(posterior.model, rng)).values()
    shares = (1.0, 0.7, 0.4, 0.2, 0.0)
    tried = [posterior.at(mode.inputs, White(*(share * own for own in white))) for share in shares]
    found = [position for position in tried if position and position.log_weight > -np.inf]
    return next((own for own in found if own.log_weight > found[-1].log_weight - _FAR), None)
