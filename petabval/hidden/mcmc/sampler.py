"""Run chains until they agree and have enough effective samples, or the work is spent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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

_ROUNDS = 10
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
    work: float = 300.0

    def most_tasks(self, n_modes: int) -> int:
        return n_modes + self.chains * (1 + _ROUNDS)


@dataclass(frozen=True)
class Sample:
    chains: list[Draws]  # of one length
    diagnostics: Diagnostics
    converged: bool
    scan: Scan  # at the best mode


def sample(posterior: Shared[Posterior], effort: Effort, seed: int) -> Plan[Sample]:
    modes, model = posterior.value.modes, posterior.value.model
    near = [i for i, mode in enumerate(modes) if mode.log_mass > modes[0].log_mass - _HOPELESS_MODE]
    surveys = yield [partial(_survey, posterior, i, seed_for(seed, "modes")) for i in near]
    if not (found := {i: own for i, own in zip(near, surveys, strict=True) if own}):
        raise SimulationError("the linearised posterior is degenerate")
    scans, parts, masses = zip(*found.values(), strict=True)
    # Chains would never see a fit without inputs that the linear model cannot propose.
    losses = {i: modes[i].log_mass - mass for i, mass in zip(found, masses, strict=True)}
    is_blind = any(
        not modes[i].inputs and own > min(losses.values()) + _FAR for i, own in losses.items()
    )
    guide = Shared(Guide.joined, list(parts), np.array(masses))
    # Chains start in every mode that could matter, so that R-hat shows if they cannot cross.
    ranked = sorted(zip(masses, found, strict=True), reverse=True)
    rivals = [i for mass, i in ranked if mass >= ranked[0][0] - _RIVAL]
    begun = enumerate(islice(cycle(rivals), effort.chains))
    results = yield [
        partial(_warm_up, posterior, guide, i, effort.warm_up, seed_for(seed, c)) for c, i in begun
    ]
    chains, kept, sweeps, spent = list(filter(None, results)), list[Draws](), effort.warm_up, 0.0
    cost = _sweep_seconds(model, modes[0], chains, sweeps)
    sweeps = int(np.clip(effort.work / cost / 4, 16, effort.first_round))
    for number in range(1, _ROUNDS + 1):
        results = yield [partial(advance, posterior, guide, c, sweeps, tune=False) for c in chains]
        if not (results and all(results)):
            raise SimulationError("a chain cannot be simulated, or was lost with its worker")
        chains, new = map(list, zip(*results, strict=True))
        kept = [Draws.joined(pair) for pair in zip(kept, new, strict=True)] if kept else new
        kept = [draws[: min(map(len, kept))] for draws in kept]
        cost = _sweep_seconds(model, modes[0], chains, sweeps)
        spent, done, diagnostics = spent + cost * sweeps, len(kept[0]), diagnose(kept, model.bounds)
        least = diagnostics.shortfall(effort.least_samples, effort.least_samples, effort.error)
        # A probability of one half has this error at the wanted number of samples.
        wanted = diagnostics.shortfall(
            effort.effective_samples, 0, (4 * effort.effective_samples) ** -0.5
        )
        converged = least <= 1 and diagnostics.agree
        affordable = min((effort.work - spent) / cost, effort.most_sweeps - done)
        if converged:
            is_done = wanted <= 1 or spent + (wanted - 1) * done * cost > effort.ample
        else:
            is_done = number > 1 and least * done > _HOPELESS * (done + affordable)
        if is_done or affordable < done / 10 or out_of_time():
            break
        growth = 1.1 * (wanted if converged else least) - 1
        sweeps = int(min(affordable, done * np.clip(growth, 0.2 + number / 10, 1.5)))
    return Sample(kept, diagnostics, converged and not is_blind, scans[0])


def _sweep_seconds(model: InputModel, mode: Mode, chains: Sequence[Chain], sweeps: int) -> float:
    """Of all the chains, from counts and not a clock, so that a seed gives one result anywhere."""
    (_, n_conditions, n_knots), n_rows = model.shape, len(model.design.rows)
    own = max(len(mode.inputs), 1) * n_knots
    splines = 1.5 + 1e-3 * model.all_knots.size  # they make each of the solver's steps dearer
    algebra = n_conditions * (30 + 1e-4 * own * (own + len(model.parameters)) ** 2)
    return (
        sum(splines * chain.work / sweeps + 4e-6 * (300 + n_rows + algebra) for chain in chains)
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
