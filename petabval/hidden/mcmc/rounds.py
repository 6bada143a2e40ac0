"""Run chains in rounds, until they agree and have enough effective samples or the work is spent."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from petabval.hidden.mcmc.chain import Chain, advance
from petabval.hidden.mcmc.diagnostics import Diagnostics, diagnose
from petabval.hidden.mcmc.draws import Draws
from petabval.hidden.mcmc.guide import Guide
from petabval.hidden.posterior import Posterior
from petabval.hidden.rules import INPUT_RULES
from petabval.hidden.search import Breadth
from petabval.runtime import Plan, Shared, out_of_time
from petabval.simulate import SimulationError

_ROUNDS = 12
_TRIALS = 3  # the rounds that may be dropped
_STUCK = 0.12  # effective samples of the parameters for each draw
_HOPELESS = 1.5  # the draws that it would take, over those that can be had
_SPLINES = 1.4  # they make each of the solver's steps dearer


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
class Rounds:
    """Where the chains stand after one."""

    chains: list[Draws]  # of one length
    diagnostics: Diagnostics
    effort: Effort
    work: float  # so far
    cost: float  # of a sweep of all the chains
    swept: float  # by each, with the draws that were dropped

    @property
    def done(self) -> int:
        return len(self.chains[0])

    @property
    def left(self) -> float:
        """The sweeps that can still be had."""
        return min((self.effort.work - self.work) / self.cost, self.effort.most_sweeps - self.swept)

    @property
    def shortfall(self) -> float:
        """The draws that convergence would take, over those in hand."""
        effort = self.effort
        return self.diagnostics.shortfall(effort.least_samples, effort.least_samples, effort.error)

    @property
    def wanting(self) -> float:
        """The same for the wanted samples, at which a probability of one half has this error."""
        wanted = self.effort.effective_samples
        return self.diagnostics.shortfall(wanted, 0, (4 * wanted) ** -0.5)

    @property
    def converged(self) -> bool:
        return self.shortfall <= 1 and self.diagnostics.agree

    @property
    def is_enough(self) -> bool:
        further = (self.wanting - 1) * self.done * self.cost
        return self.converged and (self.wanting <= 1 or self.work + further > self.effort.ample)

    @property
    def is_hopeless(self) -> bool:
        return self.shortfall * self.done > _HOPELESS * (self.done + self.left)

    @property
    def went_badly(self) -> bool:
        return self.is_hopeless or (self.shortfall > 3 and not self.diagnostics.agree)

    @property
    def is_stuck(self) -> bool:
        """In the parameters."""
        draws = self.done * len(self.chains)
        return self.went_badly and self.diagnostics.parameter_ess < _STUCK * draws


def run_rounds(
    posterior: Shared[Posterior],
    first_guide: Shared[Guide],
    chains: list[Chain],
    effort: Effort,
    *,
    may_give_up: bool,
) -> Plan[Rounds]:
    """After each the guide learns. Early ones that went badly are dropped."""
    kept, seen, guide, work = list[Draws](), list[Draws](), first_guide, 0.0
    cost = _sweep_seconds(posterior.value, chains, effort.warm_up)
    sweeps = int(np.clip(effort.work / cost / 6, 16, effort.first_round))
    for number in range(1, _ROUNDS + 1):
        results = yield [partial(advance, posterior, guide, c, sweeps, tune=False) for c in chains]
        if not all(results):
            raise SimulationError("a chain was lost with its worker")
        chains, new = map(list, zip(*results, strict=True))
        kept = [Draws.joined(pair) for pair in zip(kept, new, strict=True)] if kept else new
        kept, seen = [draws[: min(map(len, kept))] for draws in kept], seen + new
        cost = _sweep_seconds(posterior.value, chains, sweeps)
        work, swept = work + cost * sweeps, sum(map(len, seen)) / len(kept)
        now = Rounds(kept, diagnose(kept, posterior.value.model.bounds), effort, work, cost, swept)
        is_lost = (number > _TRIALS and now.is_hopeless) or (may_give_up and now.is_stuck)
        if now.is_enough or is_lost or now.left < max(now.done / 10, 8) or out_of_time():
            break
        guide = Shared(_taught, first_guide, replace(Draws.joined(seen), knots_on=np.zeros(0)))
        if now.went_badly and number <= _TRIALS and now.left > 3 * now.done:
            kept, sweeps = [], int(1.3 * now.done)
        else:
            growth = 1.1 * (now.wanting if now.converged else now.shortfall) - 1
            sweeps = int(min(now.left, now.done * np.clip(growth, 0.2 + number / 20, 1.0)))
    return now


def _taught(guide: Shared[Guide], draws: Draws) -> Guide:
    return guide.value.taught(draws)


def _sweep_seconds(posterior: Posterior, chains: Sequence[Chain], sweeps: int) -> float:
    """Of all the chains, from counts and not a clock, so that a seed gives one result anywhere."""
    model, n_on = posterior.model, max(len(posterior.modes[0].inputs), 1)
    (_, n_conditions, n_knots), n_rows = model.shape, len(model.design.rows)
    own = n_on * n_knots
    algebra = n_conditions * (30 + 1e-4 * own * (own + len(model.parameters)) ** 2)
    return sum(_SPLINES * chain.work / sweeps + 4e-6 * (300 + n_rows + algebra) for chain in chains)
