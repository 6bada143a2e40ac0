"""One model that can become any edit by the values of its parameters, so that all share a compile.

A slot holds a rate `strength * factor * factor * factor * volume`, in which selectors pick
each factor among the states. It adds that rate to any states, or scales any process by it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy as sp

from petabval.fitting import Objective, joint_prior, tied_parameters
from petabval.model import expand, numeric, symbol
from petabval.problem import Parameter, Problem
from petabval.repairs.edits import Edit, apply_edit
from petabval.repairs.network import Network, ProcessEditor
from petabval.simulate import Predictor, Simulator, Trajectories, state_sizes

STRENGTH_BOUNDS = (1e-4, 1e6)  # 1 is a rate that moves a whole pool in the course of an experiment
Key = tuple[object, ...]


@dataclass(frozen=True)
class Scales:
    """The typical values that make a strength free of units."""

    duration: float
    sizes: dict[str, float]  # of states and compartments
    extents: dict[str, float]  # the amount of reaction that would change a state by its size


class Supermodel:
    def __init__(self, problem: Problem, order: int = 2, slots: int = 1) -> None:
        """`order` is the largest number of factors in an added rate."""
        self.network, self._order = (network := Network(problem)), order
        self._ids: dict[Key, str] = {}
        editor = ProcessEditor(network)

        def selector(*key: object) -> sp.Symbol:
            self._ids[key] = (made := editor.add_parameter("edit_" + "_".join(map(str, key)))).name
            return made

        def pick(*key: object, among: Sequence[str]) -> sp.Expr:
            return selector(*key, "") + sp.Add(
                *(selector(*key, name) * symbol(name) for name in among)
            )

        strengths, rates = [selector("strength", slot) for slot in range(slots)], []
        for slot, strength in enumerate(strengths):
            factors = [pick("factor", slot, i, among=network.states) for i in range(order)]
            volume = pick("volume", slot, among=sorted(problem.system.compartments))
            rates.append(editor.add_rule("edit_rate", strength * sp.Mul(*factors) * volume))
        for name, process in network.processes.items():
            for state in network.modifiers(process):
                level = sp.Add(
                    *(
                        selector("level", slot, name, state) * rate
                        for slot, rate in enumerate(rates)
                    )
                )
                editor.replace(
                    process, state, symbol(state) * (1 - selector("without", name, state)) + level
                )
            up, down = (
                1 + sp.Add(*(selector(kind, slot, name) * r for slot, r in enumerate(rates)))
                for kind in ("activate", "inhibit")
            )
            editor.scale(process, (1 - selector("remove", name)) * up / down)
        for state in network.states:
            editor.add_flux(
                "edit_flux",
                {state: 1},
                sp.Add(*(selector("change", slot, state) * r for slot, r in enumerate(rates))),
            )
        parameters = [
            (
                Parameter(name, 1.0, True, *STRENGTH_BOUNDS, "log10")
                if key[0] == "strength"
                else Parameter(name, 0.0, True, -1, 1, "lin")
            )
            for key, name in self._ids.items()
        ]
        self.problem = replace(problem, sbml=editor.text()).with_parameters(parameters)

    def with_problem(self, problem: Problem) -> "Supermodel":
        """The same model under other tables, without building it again."""
        other = object.__new__(Supermodel)
        other.network = self.network
        other._order = self._order
        other._ids = self._ids
        other.problem = problem
        return other

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.problem)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.simulator, self.problem.design.rows)

    @cached_property
    def own(self) -> np.ndarray:
        """A mask of the problem's own free parameters."""
        tied = tied_parameters(self.simulator, np.arange(len(self.problem.design.rows)))
        return tied & ~self.mask(list(self._ids))

    def index(self, *key: object) -> int:
        return self.simulator.space.index[self._ids[key]]

    def mask(self, keys: Sequence[Key]) -> np.ndarray:
        return np.isin(np.arange(len(self.simulator.space)), [self.index(*key) for key in keys])

    def plain(self, values: dict[str, float]) -> np.ndarray:
        """The vector of the unedited model at these values, and otherwise the nominal ones."""
        space = self.simulator.space
        return space.vector(
            values, np.where(np.isnan(space.nominal), joint_prior(space).centre, space.nominal)
        )

    def scales(self, x: np.ndarray) -> Scales:
        design, system = self.problem.design, self.network.problem.system
        times = design.rows["time"].to_numpy()
        start = design.start
        duration = float(times[np.isfinite(times)].max(initial=start) - start) or 1.0
        values = Trajectories(
            self.simulator, np.union1d(times, start + np.linspace(0, duration, 30))
        ).symbols(x)
        sizes = state_sizes(system, np.column_stack([values[state] for state in system.states]))

        def typical(formula: sp.Expr) -> float:
            function, names = numeric((expand(formula, system.rules),))
            return (
                float(np.abs(function.values(*(values[name] for name in names))[0]).mean()) or 1.0
            )

        per_extent = {name: typical(s.per_extent) for name, s in system.species.items()}
        extents = {
            state: sizes[state] / per_extent.get(state, 1.0) for state in self.network.states
        }
        return Scales(
            duration, sizes | {name: typical(symbol(name)) for name in system.compartments}, extents
        )

    def unit(self, edit: Edit, scales: Scales) -> float:
        """The edit's constant at a strength of 1."""
        if edit.kind != "add":
            return scales.sizes.get(edit.modifier, 1.0) ** (1 if edit.kind == "remove" else -1)
        extent = min(
            scales.extents[state] / amount for state, amount in edit.reactants or edit.products
        )
        factors = np.prod(
            [
                scales.sizes[name]
                for name in filter(None, (*edit.factors, edit.volume(self.network)))
            ]
        )
        return float(extent / scales.duration / factors)

    def with_rate(
        self,
        x: np.ndarray,
        factors: Sequence[str],
        constant: float,
        volume: str = "",
        slot: int = 0,
    ) -> np.ndarray:
        """Set a slot's rate, at a strength of 1. It acts on nothing yet."""
        x = x.copy()
        for i, name in enumerate([*factors, *[""] * self._order][: self._order]):
            x[self.index("factor", slot, i, name)] = 1
        x[self.index("volume", slot, volume)], x[self.index("strength", slot)] = constant, 0
        return x

    def with_edit(
        self, x: np.ndarray, edit: Edit, scales: Scales, strength: float = 1.0, slot: int = 0
    ) -> np.ndarray:
        """`x` must have nothing in that slot."""
        factors = edit.factors * (edit.kind != "remove")
        volume = edit.volume(self.network) if edit.kind == "add" else ""
        x = self.with_rate(x, factors, self.unit(edit, scales), volume, slot)
        x[self.index("strength", slot)] = np.log10(np.clip(strength, *STRENGTH_BOUNDS))
        for state, amount in edit.change.items():
            x[self.index("change", slot, state)] = amount
        if edit.kind in ("activate", "inhibit"):
            x[self.index(edit.kind, slot, edit.process)] = 1
        elif edit.kind == "remove" and edit.modifier:
            x[self.index("without", edit.process, edit.modifier)] = 1
            x[self.index("level", slot, edit.process, edit.modifier)] = edit.has_constant(
                self.network
            )
        elif edit.kind == "remove":
            x[self.index("remove", edit.process)] = 1
        return x

    def unfitted(self, x: np.ndarray, free: np.ndarray) -> np.ndarray:
        """The edit in x at its natural strength, and the problem's own nominal values."""
        return np.where(free, np.where(self.own, self.simulator.space.nominal, 0.0), x)

    def strength(self, x: np.ndarray) -> float:
        return float(10 ** x[self.index("strength", 0)])

    def objective(self, edit: Edit | None) -> Objective:
        """With the edit's constant free, and those own parameters that the edit leaves in use."""
        free = self.own.copy()
        if edit and edit.kind == "remove" and free.any():
            kept = apply_edit(self.network, edit).problem.design.parameters
            free &= ~np.isin(
                self.simulator.space.ids, list(self.network.problem.design.parameters.keys() - kept)
            )
        free[self.index("strength", 0)] = bool(edit and edit.has_constant(self.network))
        return Objective(self.simulator, free=free, predictor=self.predictor)

    def as_problem(self, name: str, x: np.ndarray, free: np.ndarray) -> Problem:
        """An ordinary problem on the same compiled model, with `x` as its nominal values."""
        values = zip(
            self.simulator.space.parameters, self.simulator.space.linear(x), free, strict=True
        )
        changed = self.problem.with_parameters(
            replace(p, nominal=float(value), estimate=bool(on)) for p, value, on in values
        )
        return replace(changed, name=name)
