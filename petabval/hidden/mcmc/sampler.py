"""Survey the modes, start chains in those that matter, and run them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice

import numpy as np

from petabval.hidden.mcmc.chain import SWEEP, Chain, advance
from petabval.hidden.mcmc.guide import Guide
from petabval.hidden.mcmc.rounds import Effort, Rounds, run_rounds
from petabval.hidden.modes import Mode
from petabval.hidden.posterior import Position, Posterior, White
from petabval.hidden.scan import Scan
from petabval.runtime import Plan, Shared, seed_for
from petabval.simulate import SimulationError

_RIVAL, _HOPELESS = 4.0, 15.0  # in log mass below the best
_FAR = 9.0  # in log weight


@dataclass(frozen=True)
class Sample:
    rounds: Rounds
    scan: Scan  # at the best mode
    # Chains would never see a rival that its linear model cannot propose.
    is_blind: bool

    @property
    def converged(self) -> bool:
        return self.rounds.converged and not self.is_blind


def sample(
    posterior: Shared[Posterior], effort: Effort, seed: int, *, may_give_up: bool = False
) -> Plan[Sample]:
    """With `may_give_up`, it ends early where the parameters mix badly."""
    modes = posterior.value.modes
    near = [i for i, mode in enumerate(modes) if mode.log_mass > modes[0].log_mass - _HOPELESS]
    surveys = yield [partial(_survey, posterior, i, seed_for(seed, "modes")) for i in near]
    if not (found := {i: own for i, own in zip(near, surveys, strict=True) if own}):
        raise SimulationError("the linearised posterior is degenerate")
    scans, parts, masses = zip(*found.values(), strict=True)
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
    if not all(chains):
        raise SimulationError("a chain cannot be simulated, or was lost with its worker")
    if is_blind:  # no length of chain would do
        effort = replace(effort, most_sweeps=effort.first_round)
    rounds = yield from run_rounds(posterior, guide, chains, effort, may_give_up=may_give_up)
    return Sample(rounds, scans[0], is_blind)


def _matters(modes: Sequence[Mode], index: int) -> bool:
    return not modes[index].inputs or modes[index].log_mass > modes[0].log_mass - _RIVAL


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
    chain = Chain(position, rng, {kind.__name__: 1.0 for kind in SWEEP})
    return advance(posterior, guide, chain, sweeps, tune=True)[0]


def _start(posterior: Posterior, mode: Mode, rng: np.random.Generator) -> Position | None:
    """A draw of the linear model, or failing that one nearer to its mean. A chain that begins where
    that model is far off would take long to come back."""
    white = vars(White.draw(posterior.model, rng)).values()
    shares = (1.0, 0.7, 0.4, 0.2, 0.0)
    tried = [posterior.at(mode.inputs, White(*(share * own for own in white))) for share in shares]
    found = [position for position in tried if position and position.log_weight > -np.inf]
    return next((own for own in found if own.log_weight > found[-1].log_weight - _FAR), None)
