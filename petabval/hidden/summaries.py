"""From draws to the result's tables. DEN's one fit counts as a single draw."""

import contextlib
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from petabval.hidden.interactions import effect_signs, find_interactions
from petabval.hidden.model import InputModel, Place
from petabval.problem import censoring
from petabval.simulate import Accuracy, SimulationError, Solution, Trajectories, work_done

_SIMULATED_DRAWS = (20, 160)
_SIMULATING = 10.0  # seconds of solver work
_SIMULATED_VALUES = 4_000_000
_INTERVAL = (0.025, 0.975)


@dataclass(frozen=True)
class Summaries:
    model: InputModel
    parameters: np.ndarray  # draw, parameter
    knots: np.ndarray  # draw, visible state, condition, knot

    @cached_property
    def _basis(self) -> np.ndarray:
        spline = self.model.augmented.spline
        return spline.basis(spline.grid)

    @cached_property
    def _scales(self) -> np.ndarray:
        return self.model.augmented.scales[self.model.visible]

    def per_state(self, values: np.ndarray, missing: float = np.nan) -> np.ndarray:
        """Values of the visible states, spread over all states."""
        every = np.full(len(self.model.visible), missing)
        every[self.model.visible] = values
        return every

    @cached_property
    def relative_areas(self) -> np.ndarray:
        """Under the mean input's absolute value, over the state's size, averaged by condition."""
        mean = self.knots.mean(axis=0) @ self._basis.T
        return self.per_state(
            (np.abs(mean) @ self.model.augmented.spline.grid_weights).mean(axis=1), 0.0
        )

    def _interval(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """Over the first axis, without the draws that failed. A single draw has none."""
        quantile = np.nanquantile if np.isnan(values).any() else np.quantile
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # if all have
            (lower, upper), mean = quantile(values, _INTERVAL, axis=0), np.nanmean(values, axis=0)
        factor = np.nan if len(self.knots) == 1 else 1
        return {"mean": mean, "lower": factor * lower, "upper": factor * upper}

    def inputs(self) -> pd.DataFrame:
        augmented, parts = self.model.augmented, []
        for c, condition in enumerate(augmented.conditions):
            for s, state in enumerate(self.model.states):
                values = self._scales[s] * self.knots[:, s, c] @ self._basis.T
                key = {
                    "simulationConditionId": condition,
                    "stateId": state,
                    "time": augmented.spline.grid,
                }
                parts.append(pd.DataFrame(key | self._interval(values)))
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def _trajectories(self) -> Trajectories:
        return Trajectories(self.model.simulator, self.model.augmented.spline.grid)

    def place(self, draw: int) -> Place:
        return Place(self.parameters[draw], self.knots[draw])

    def _solve(self, place: Place, accuracy: Accuracy) -> Solution:
        """Past an experiment's last measurement nothing holds its input, which may blow up."""
        return self.model.solve(place, self._trajectories.predictor, accuracy, tolerant=True)

    def simulate(self, most: int = _SIMULATED_DRAWS[1]) -> "Simulated":
        """Draws from all over the chains, as many as work and memory allow."""
        model, limit, kept = self.model, work_done() + 1e6 * _SIMULATING, []
        size = self._trajectories.predictor.n_rows * len(model.simulator.system.states)
        order = np.random.default_rng(0).permutation(len(self.knots))[:most]
        for done, draw in enumerate(order):
            is_spent = work_done() > limit or done * size > _SIMULATED_VALUES
            if is_spent and done >= _SIMULATED_DRAWS[0]:
                break
            with contextlib.suppress(SimulationError):  # a draw on the brink of blowing up
                fitted = model.simulate(self.place(draw))
                courses = self._trajectories.states(
                    self._solve(fitted.place, model.fitting_accuracy)
                )
                kept.append((draw, courses, fitted.y, fitted.sigma))
        if not kept:
            raise SimulationError("no draw can be simulated")
        return Simulated(*map(np.array, zip(*kept, strict=True)))

    def fit(self, simulated: "Simulated", before: Place) -> pd.DataFrame:
        """`before` is the best fit without inputs."""
        plain, after = self.model.simulate(before, Accuracy.FINE), self._interval(simulated.y)
        table = self.model.augmented.original.measurements()
        kept = ("time", "measurement", *censoring.COLUMNS)
        table = table[[name for name in table if name.endswith("Id") or name in kept]]
        sigmas = {"sigma_before": plain.sigma, "sigma": simulated.sigma.mean(axis=0)}
        return table.assign(
            simulation_before=plain.y, simulation=after.pop("mean"), **after, **sigmas
        )

    def trajectories(self, simulated: "Simulated", before: Place) -> pd.DataFrame:
        augmented, states = self.model.augmented, self.model.simulator.system.states
        index = pd.MultiIndex.from_product(
            [self._trajectories.experiments, augmented.spline.grid, states],
            names=["experiment", "time", "stateId"],
        )
        plain = self._trajectories.states(self._solve(before, Accuracy.FINE))
        columns = {"before": plain, **self._interval(simulated.courses)}
        table = pd.DataFrame(
            {name: values.ravel() for name, values in columns.items()}, index
        ).reset_index()
        return table[["experiment", "stateId", "time", *columns]]

    def interactions(
        self, simulated: "Simulated", weights: np.ndarray, before: Place
    ) -> pd.DataFrame:
        """`weights` are the inputs' chances."""
        model, trajectories = self.model, self._trajectories
        augmented, experiments = model.augmented, model.simulator.design.experiments
        conditions = [
            augmented.conditions.index(experiments[label].condition)
            for label in trajectories.experiments
        ]
        some = slice(None, None, 1 + len(simulated.draws) // 50)
        inputs = np.zeros(
            (len(simulated.draws[some]), len(augmented.states), len(conditions), len(self._basis))
        )
        inputs[:, model.visible] = (
            self.knots[simulated.draws[some]][:, :, conditions] @ self._basis.T
        )
        own = [model.simulator.system.states.index(state) for state in augmented.states]
        courses = np.nan_to_num(simulated.courses[some][..., own]).transpose(0, 3, 1, 2)
        solution = model.solve(before, trajectories.predictor, Accuracy.FINE)
        system = augmented.original.system
        signs = effect_signs(system, augmented.states, trajectories.symbols(solution))
        return find_interactions(
            augmented.states, inputs, courses, np.nan_to_num(weights), self._basis, signs
        )


@dataclass(frozen=True)
class Simulated:
    draws: np.ndarray
    courses: np.ndarray  # draw, experiment, time, state
    y: np.ndarray
    sigma: np.ndarray
