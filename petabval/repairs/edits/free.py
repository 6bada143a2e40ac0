"""A fixed parameter has another value, or a bound holds an estimated one back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from petabval.fitting import on_bound
from petabval.model import names_in
from petabval.problem import Parameter
from petabval.repairs.draft import Writer
from petabval.repairs.edits.base import Edit, Texts, about_flux, about_states
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen
from petabval.simulate import Accuracy, Predictor, SimulationError, Simulator

_WIDER = 1e3


@dataclass(frozen=True)
class Free(Edit):
    value: float | None  # where it is fixed

    kind = "free"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        problem, system = network.problem, network.problem.system
        design, used = problem.design, problem.used_parameters
        observed = frozenset().union(*(names_in(own.sigma) for own in design.observables.values()))
        for name, parameter in design.parameters.items():
            if (
                name in used
                and parameter.prior is None
                and (parameter.estimate or name not in observed)
            ):
                yield cls(name, None if parameter.estimate else parameter.nominal)
        taken = {*network.targets, *design.parameters, *design.aliases.values(), *system.rhs}
        for name, value in system.initial.items():
            is_parameter = name in system.names.keys() - system.species.keys() - system.compartments
            if is_parameter and name in used - taken and value.is_Number and value.is_finite:
                yield cls(name, float(value))

    def __str__(self) -> str:
        return f"free {self.target}"

    @property
    def choices(self) -> int:
        return int(self.value is None)

    def family(self, network: Network) -> str:
        return "bound" if self.value is None else self.kind

    def limits(self, network: Network) -> set[str]:
        """A constant can switch its reaction off, or a modifier's effect on it."""
        own = [p for p in network.processes.values() if self.target in names_in(p.rate)]
        lifted = {f"remove {state} from {p.id}" for p in own for state in network.modifiers(p)}
        return lifted | {f"remove {process.id}" for process in own}

    def screen(self, screen: Screen) -> Promise:
        if self.value is None:
            return self._screen_bound(screen)
        slope = screen.kept(Free, lambda: self._slopes(screen)).get(self.target, 0 * screen.y)
        value = self.value
        limits = sorted([-value, 30 * value]) if value else [0, np.inf]
        gain, shift = screen.explain(slope, *limits)
        best = (value + shift) or 0.01 * value or 1.0
        return Promise(gain, [{"value": best * factor} for factor in (1, 10, 0.1)])

    def _screen_bound(self, screen: Screen) -> Promise:
        objective, x = screen.objective, screen.point.x
        slope, index = screen.per_decade(self.target), objective.space.index.get(self.target)
        if slope is None or not screen.kept("held", lambda: on_bound(objective.space, x))[index]:
            return Promise(0.0, [])
        outward = 1 if x[index] > objective.prior.centre[index] else -1
        value = objective.space.values(x)[self.target]
        return Promise(screen.explain(outward * slope, 0, 3)[0], [{"value": value}])

    def _slopes(self, screen: Screen) -> dict[str, np.ndarray]:
        """Of the values by each fixed parameter."""
        problem = screen.objective.simulator.problem
        fixed = {
            own.target: own.value for own in self.propose(screen.network) if own.value is not None
        }
        opened = [Parameter(k, v, True, -np.inf, np.inf, "lin") for k, v in fixed.items()]
        simulator = Simulator(problem.with_parameters(opened))
        space, values = simulator.space, screen.objective.space.values(screen.point.x)
        predictor, free = (
            Predictor(simulator, simulator.design.rows),
            np.isin(space.ids, list(fixed)),
        )
        try:
            slopes = predictor.predict(space.vector(values, space.nominal), free, Accuracy.PROBE).dy
        except SimulationError:
            return {}
        return dict(zip(np.array(space.ids)[free].tolist(), slopes.T, strict=True))

    def apply(self, writer: Writer) -> None:
        value = writer.guess["value"]
        if self.value is not None:
            problem = writer.problem
            if self.target not in problem.system.parameters | problem.design.parameters.keys():
                writer.editor.promote_local_parameters()
            writer.estimate("value", self.target, None if value > 0 else (_WIDER * value, 0.0))
            return
        own = writer.problem.design.parameters[self.target]
        is_upper = own.upper - value < value - own.lower
        if own.lower > 0:
            bounds = (
                (own.lower, own.upper * _WIDER) if is_upper else (own.lower / _WIDER, own.upper)
            )
        else:  # a rate or an amount does not turn negative
            reach = 10 * (own.upper - own.lower)
            lower = own.lower - reach if own.lower < 0 and not is_upper else own.lower
            bounds = (lower, own.upper + reach if is_upper else own.upper)
        writer.parameters["value"] = replace(own, nominal=value, lower=bounds[0], upper=bounds[1])

    def describe(self, network: Network, values: Texts) -> str:
        was = "beyond its bound" if self.value is None else f"not {self.value:g}"
        return f"{self.target} is {values['value']}, {was}"

    def advise(self, network: Network, values: Texts) -> str:
        if self.value is None:
            return f"Widen the bounds of {self.target}. The data say {values['value']}."
        fixed = f"which is fixed at {self.value:g}"
        return f"Estimate {self.target}, {fixed}. The data say {values['value']}."

    def claims(self, network: Network) -> list[str]:
        own = [p for p in network.processes.values() if self.target in names_in(p.rate)]
        claims = ["a parameter's value is wrong", *(f"the rate of {p.id} is wrong" for p in own)]
        for process in own:
            switched_on = about_flux(process.change) if self.value == 0 else []
            claims += switched_on + about_states(process.change)
        return claims
