"""From draws to the result's tables. DEN's one fit counts as a single draw."""

import contextlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from petabval.hidden.interactions import effect_signs, find_interactions
from petabval.hidden.posterior import InputModel
from petabval.hidden.sampler import Draws
from petabval.model import System
from petabval.problem import censoring
from petabval.simulate import SimulationError, Trajectories

_SIMULATED_DRAWS = 200
_SIMULATED_VALUES = 4_000_000
_INTERVAL = (0.025, 0.975)


def slab_probabilities(model: InputModel, draws: Draws, width: float) -> np.ndarray:
    """The probabilities under a slab `width` times as wide, by reweighting the draws."""
    change = (model.net.log_tau2(draws.tau2, width) - model.net.log_tau2(draws.tau2)) * draws.active
    weights = np.exp(change.sum(axis=2, keepdims=True))
    return (weights * draws.active).sum(axis=(0, 1)) / weights.sum()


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
        """Over the first axis. A single draw has none."""
        lower, upper = np.quantile(values, _INTERVAL, axis=0) * (
            np.nan if len(self.knots) == 1 else 1
        )
        return {"mean": values.mean(axis=0), "lower": lower, "upper": upper}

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

    def vector(self, draw: int) -> np.ndarray:
        x = self.model.restrict(self.model.prior.centre, ())
        x[self.model.parameters], x[self.model.knots] = self.parameters[draw], self.knots[draw]
        return x

    def simulate(self, most: int = _SIMULATED_DRAWS) -> "Simulated":
        model, predictor = self.model, self._trajectories.predictor
        count = np.clip(
            _SIMULATED_VALUES // (predictor.n_rows * len(model.simulator.system.states)), 20, most
        )
        accuracy = model.fitting_accuracy
        kept = []
        for draw in np.unique(np.linspace(0, len(self.knots) - 1, count).astype(int)):
            with contextlib.suppress(SimulationError):  # a draw on the brink of blowing up
                x = self.vector(draw)
                prediction = model.predictor.predict(x, accuracy=accuracy)
                kept.append((draw, self._trajectories(x, accuracy), prediction.y, prediction.sigma))
        if not kept:
            raise SimulationError("no draw can be simulated")
        return Simulated(*map(np.array, zip(*kept, strict=True)))

    def fit(self, simulated: "Simulated", before: np.ndarray) -> pd.DataFrame:
        """`before` is the best fit without inputs."""
        plain, after = self.model.predictor.predict(before), self._interval(simulated.y)
        table = self.model.augmented.problem.measurements()
        kept = ("time", "measurement", *censoring.COLUMNS)
        table = table[[name for name in table if name.endswith("Id") or name in kept]]
        sigmas = {"sigma_before": plain.sigma, "sigma": simulated.sigma.mean(axis=0)}
        return table.assign(
            simulation_before=plain.y, simulation=after.pop("mean"), **after, **sigmas
        )

    def trajectories(self, simulated: "Simulated", before: np.ndarray) -> pd.DataFrame:
        augmented, states = self.model.augmented, self.model.simulator.system.states
        index = pd.MultiIndex.from_product(
            [self._trajectories.experiments, augmented.spline.grid, states],
            names=["experiment", "time", "stateId"],
        )
        columns = {"before": self._trajectories(before), **self._interval(simulated.courses)}
        table = pd.DataFrame(
            {name: values.ravel() for name, values in columns.items()}, index
        ).reset_index()
        return table[["experiment", "stateId", "time", *columns]]

    def interactions(
        self, simulated: "Simulated", weights: np.ndarray, system: System
    ) -> pd.DataFrame:
        """`system` is the model without inputs, and `weights` are the inputs' chances."""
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
        courses = simulated.courses[some][..., own].transpose(0, 3, 1, 2)
        values = trajectories.symbols(self.vector(simulated.draws[0]), model.accuracy)
        signs = effect_signs(system, augmented.states, values)
        return find_interactions(
            augmented.states, inputs, courses, np.nan_to_num(weights), self._basis, signs
        )


@dataclass(frozen=True)
class Simulated:
    draws: np.ndarray
    courses: np.ndarray  # draw, experiment, time, state
    y: np.ndarray
    sigma: np.ndarray
