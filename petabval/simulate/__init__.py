"""Compile, cache and run models with AMICI.

AMICI only integrates. Initial values, conditions and observables are evaluated here, so
one compiled model serves every fold and every table, in both PEtab formats.
"""

from petabval.simulate.engine import Accuracy, SimulationError, engine_for, steps_taken, work_done
from petabval.simulate.predictor import Predictor, Solution
from petabval.simulate.responses import Responses
from petabval.simulate.simulator import Simulator
from petabval.simulate.space import Space
from petabval.simulate.trajectories import Trajectories, state_sizes

__all__ = [
    "Accuracy",
    "Predictor",
    "Responses",
    "SimulationError",
    "Simulator",
    "Solution",
    "Space",
    "Trajectories",
    "engine_for",
    "state_sizes",
    "steps_taken",
    "work_done",
]
