"""Cut thousands of candidates to a shortlist, without fitting any.

An added reaction is a hidden input of known shape, so one set of sensitivities for each
shape scores every edit that has it. The promising ones are then simulated at a few strengths,
since a large flaw is far from linear.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from petabval.fitting import Nuisance, Objective
from petabval.repairs.edits import Edit
from petabval.repairs.supermodel import Scales, Supermodel
from petabval.runtime import Plan, Shared, out_of_time
from petabval.simulate import Accuracy, SimulationError

_PROBED = 60
_STRENGTHS = (0.3, 3.0, 30.0, 1000.0)
_BATCH = 20


@dataclass(frozen=True)
class Lead:
    edit: Edit
    gain: float  # the expected fall in chi-square
    strength: float


@dataclass(frozen=True, eq=False)
class Screen:
    """The unedited model at one point."""

    shared: Shared[Supermodel]
    x: np.ndarray
    scales: Scales

    @cached_property
    def objective(self) -> Objective:
        return self.shared.value.objective(None)

    @cached_property
    def _linear(self) -> tuple[np.ndarray, np.ndarray, Nuisance]:
        """Values, sigmas, and the directions in which a refit could absorb a misfit."""
        objective = self.objective
        point = objective.exact(self.x)
        if point.y is None or point.sigma is None:
            raise SimulationError("the unedited model cannot be simulated here")
        reach = np.minimum(objective.prior.sd, 0.5 * objective.space.decade(self.x))[objective.free]
        jacobian, _ = objective.standardised_jacobians(point, Accuracy.SEARCH)
        slopes = objective.noise.residual_slopes(point.y, point.sigma)
        return point.y, point.sigma, Nuisance(slopes[:, None] * jacobian * reach)

    def _misfit(self, y: np.ndarray) -> np.ndarray:
        _, sigma, refit = self._linear
        return refit.beyond(self.objective.noise.residuals(self.objective.data, y, sigma))

    @np.errstate(all="ignore")
    def score(self, edits: Sequence[Edit]) -> list[Lead]:
        """For edits of one shape: added reactions with the same factors, or one modifier's."""
        supermodel, scales, first = self.shared.value, self.scales, edits[0]
        network, is_added = supermodel.network, first.kind == "add"
        names = network.states if is_added else list(network.processes)
        keys = [("change" if is_added else "activate", 0, name) for name in names]

        def constant(edit: Edit) -> float:
            return supermodel.unit(edit, scales) * (
                scales.sizes.get(edit.volume(network), 1.0) if is_added else 1.0
            )

        y, sigma, refit = self._linear
        dy = supermodel.predictor.predict(
            supermodel.with_rate(self.x, first.factors, constant(first)),
            supermodel.mask(keys),
            Accuracy.PROBE,
        ).dy
        noise = self.objective.noise
        slopes = noise.residual_slopes(y, sigma) * noise.slope(y) / sigma
        responses = dict(zip(names, refit.beyond(dy * slopes[:, None]).T, strict=True))
        misfit, leads = self._misfit(y), []
        for edit in edits:
            change = edit.change or {edit.process: 1 if edit.kind == "activate" else -1}
            column = (
                sum(amount * responses[name] for name, amount in change.items())
                * constant(edit)
                / constant(first)
            )
            strength = float(np.dot(column, misfit) / (np.dot(column, column) + 1e-6))
            leads.append(
                Lead(edit, strength * float(np.dot(column, misfit)), strength)
                if strength > 0
                else Lead(edit, 0.0, 0.1)
            )
        return leads

    @np.errstate(all="ignore")
    def probe(self, leads: Sequence[Lead]) -> list[Lead]:
        supermodel, before, probed = (
            self.shared.value,
            (self._misfit(self._linear[0]) ** 2).sum(),
            [],
        )
        for lead in leads:
            tried = [Lead(lead.edit, -np.inf, lead.strength)]
            for strength in (
                (lead.strength, *_STRENGTHS)
                if lead.edit.has_constant(supermodel.network)
                else (1.0,)
            ):
                try:
                    y = supermodel.predictor.predict(
                        supermodel.with_edit(self.x, lead.edit, self.scales, strength),
                        accuracy=Accuracy.SAMPLE,
                    ).y
                except SimulationError:
                    break
                tried.append(
                    Lead(
                        lead.edit,
                        float(np.nan_to_num(before - (self._misfit(y) ** 2).sum(), nan=-np.inf)),
                        strength,
                    )
                )
            probed.append(max(tried, key=lambda option: option.gain))
        return probed


def _call(screen: Shared[Screen], method: str, items: Sequence[object]) -> list[Lead]:
    try:
        return [] if out_of_time() else getattr(screen.value, method)(items)
    except SimulationError:
        return []


def screen_candidates(
    screen: Shared[Screen], levels: dict[Edit, int]
) -> Plan[tuple[list[Lead], list[Lead]]]:
    """The leads by their sensitivities, and by simulation, each best first."""
    shapes = defaultdict(list)
    for edit in levels:
        if edit.kind != "remove":
            shapes[edit.kind == "add", edit.factors].append(edit)
    results = yield [partial(_call, screen, "score", edits) for edits in shapes.values()]
    linear = sorted(
        (lead for leads in results for lead in leads or ()), key=lambda lead: -lead.gain
    )
    plain = [
        lead
        for lead in linear[_PROBED:]
        if levels[lead.edit] < 2 and lead.edit.change and not lead.edit.modifier and lead.gain > 0
    ][:_PROBED]
    chosen = (
        [Lead(edit, 0.0, 1.0) for edit in levels if edit.kind == "remove"]
        + linear[:_PROBED]
        + plain
    )
    results = yield [
        partial(_call, screen, "probe", chosen[i : i + _BATCH])
        for i in range(0, len(chosen), _BATCH)
    ]
    return linear, sorted(
        (lead for leads in results for lead in leads or ()), key=lambda lead: -lead.gain
    )
