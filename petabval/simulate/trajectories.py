"""The states of every experiment on a grid of times, and their sizes."""

import numpy as np

from petabval.model import TIME, System, influence
from petabval.simulate.engine import Accuracy
from petabval.simulate.predictor import Predictor, Solution
from petabval.simulate.simulator import Simulator


class Trajectories:
    def __init__(self, simulator: Simulator, times: np.ndarray) -> None:
        design = simulator.design
        first = design.rows.drop_duplicates("experiment")
        self.experiments: list[str] = first["experiment"].tolist()
        starts = [design.experiments[e].start for e in self.experiments]
        rows = first.loc[first.index.repeat(len(times))]
        rows = rows.assign(time=np.maximum(times, np.array(starts)[:, None]).ravel())
        self.predictor = Predictor(simulator, rows, all_states=True)
        self._times = rows["time"].to_numpy()

    def __call__(self, x: np.ndarray, accuracy: Accuracy = Accuracy.FINE) -> np.ndarray:
        """Experiment, time, state."""
        return self.states(self.predictor.solve(x, accuracy))

    def states(self, solution: Solution) -> np.ndarray:
        states = self.predictor.states(solution)
        return states.reshape(len(self.experiments), -1, states.shape[1])

    def symbols(self, solution: Solution) -> dict[str, np.ndarray]:
        """Every state and constant, and the time, each over all experiments and times."""
        values = self.predictor.symbols(solution)
        return dict(zip(self.predictor.simulator.symbols, values.T, strict=True)) | {
            TIME.name: self._times
        }


def state_sizes(system: System, courses: np.ndarray) -> dict[str, float]:
    """The largest value of each state, which carries its units.

    A state that stays empty, or is emptied as fast as it fills, borrows from its neighbours.
    """
    own = dict(
        zip(
            system.states,
            np.abs(courses).reshape(-1, len(system.states)).max(axis=0).tolist(),
            strict=True,
        )
    )
    causes = influence(system).causes
    linked = {s: {n for n in own if n != s and (n in causes[s] or s in causes[n])} for s in own}
    sizes = dict(own)
    for _ in range(2):
        smallest = {s: min((sizes[n] for n in linked[s] if sizes[n] > 0), default=0.0) for s in own}
        sizes = {s: max(sizes[s], 0.1 * smallest[s]) if sizes[s] > 0 else smallest[s] for s in own}
    typical = float(np.median([size for size in sizes.values() if size > 0] or [1.0]))
    return {state: size or typical for state, size in sizes.items()}
