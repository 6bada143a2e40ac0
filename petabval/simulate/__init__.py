"""Compile, cache and run models with AMICI.

AMICI only integrates. Initial values, conditions and observables are evaluated here, so
one compiled model serves every fold and every table, in both PEtab formats.
"""

from petabval.simulate.engine import Accuracy, SimulationError
from petabval.simulate.predictor import Prediction, Predictor
from petabval.simulate.simulator import Simulator

__all__ = ["Accuracy", "Prediction", "Predictor", "SimulationError", "Simulator"]
