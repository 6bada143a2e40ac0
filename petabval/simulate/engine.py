"""Integrate a kernel with AMICI, from given values to given times."""

import ctypes
import threading
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from petabval.simulate.cache import load_module
from petabval.simulate.kernel import Kernel

_MAX_SECONDS = 120.0  # a last resort: the step limit, which is reproducible, comes first


class SimulationError(RuntimeError):
    """The model cannot be simulated at these parameters."""


@dataclass(frozen=True)
class Accuracy:
    relative: float
    absolute: float  # as a share of the smallest initial value
    sensitivity: float | None  # None leaves the sensitivities out of the error test
    max_steps: int

    ROUGH: ClassVar["Accuracy"]
    SAMPLE: ClassVar["Accuracy"]
    SEARCH: ClassVar["Accuracy"]
    FINE: ClassVar["Accuracy"]
    PROBE: ClassVar["Accuracy"]


Accuracy.ROUGH = Accuracy(1e-3, 1e-7, None, 2_000)  # enough for the direction of a step
Accuracy.SAMPLE = Accuracy(2e-4, 1e-5, None, 2_000)
Accuracy.SEARCH = Accuracy(1e-5, 1e-9, None, 2_000)
Accuracy.FINE = Accuracy(1e-8, 1e-12, None, 30_000)
# For sensitivities that move while the states rest, as those to an input of zero do.
Accuracy.PROBE = Accuracy(1e-6, 1e-9, 1e-3, 30_000)


class Engine:
    def __init__(self, kernel: Kernel) -> None:
        from amici.sim import sundials

        self._amici = sundials
        self._model = model = load_module(kernel).get_model()
        self.n_states = len(kernel.system.states)
        layout = [list(model.get_fixed_parameter_ids()), list(model.get_free_parameter_ids())]
        if layout != [kernel.fixed_ids, kernel.free_ids]:
            raise RuntimeError("AMICI has reordered the model's parameters.")
        # AMICI puts the targets of events first.
        ours = [kernel.names[name].name for name in kernel.system.states]
        self._to_amici = np.array([ours.index(name) for name in model.get_state_ids()])
        self._from_amici = np.argsort(self._to_amici)
        # Newton's method fails on conserved totals, and may find an unstable state.
        model.set_steady_state_computation_mode(sundials.SteadyStateComputationMode.integrationOnly)
        model.set_steady_state_sensitivity_mode(sundials.SteadyStateSensitivityMode.integrationOnly)
        self._solvers: dict[tuple[Accuracy, str], Any] = {}
        self._columns: list[int] | None = None

    def _solver(self, accuracy: Accuracy, method: str, smallest: float, largest: float) -> Any:
        amici = self._amici
        if (solver := self._solvers.get((accuracy, method))) is None:
            solver = self._solvers[accuracy, method] = self._model.create_solver()
            solver.set_relative_tolerance(accuracy.relative)
            solver.set_relative_tolerance_fsa(accuracy.sensitivity or 1.0)
            solver.set_relative_tolerance_steady_state(min(1e-7, 10 * accuracy.relative))
            solver.set_relative_tolerance_steady_state_sensi(1e-6)
            solver.set_max_steps(accuracy.max_steps)
            solver.set_max_time(_MAX_SECONDS)
            if method != "none":
                solver.set_sensitivity_order(amici.SensitivityOrder.first)
                solver.set_sensitivity_method(getattr(amici.SensitivityMethod, method))
        solver.set_absolute_tolerance(accuracy.absolute * smallest)
        if method == "forward":
            loose = accuracy.sensitivity
            solver.set_absolute_tolerance_fsa(1e-2 * loose * smallest if loose else 1e30 * largest)
        return solver

    def _prepare(
        self, constants: np.ndarray, x0: np.ndarray, start: float, times: np.ndarray
    ) -> None:
        model = self._model
        if not (np.isfinite(x0).all() and np.isfinite(constants).all()):
            raise SimulationError("an initial value or a constant is not finite")
        model.set_fixed_parameters(constants.tolist())
        model.set_initial_state(x0[self._to_amici].tolist())
        model.set_t0(start)
        model.set_timepoints(times.tolist())

    def _seed(self, columns: list[int], sx0: np.ndarray) -> None:
        if columns != self._columns:
            self._model.set_parameter_list(columns)
            self._columns = columns
        self._model.set_unscaled_initial_state_sensitivities(
            sx0[:, self._to_amici].ravel().tolist()
        )

    def _run(self, solver: Any, data: Any = None) -> Any:
        # The call below the Python wrapper, which would log every failed trial step.
        result = self._amici.amici_swig_py.run_simulation(solver.get(), data, self._model.get())
        # A failed run does not report its steps, and most have run to the limit.
        _local.steps = steps_taken() + (
            solver.get_max_steps() if result.status else result.numsteps.back()
        )
        if result.status != 0:
            # A failed run still returns arrays, some of them zeros that look like a fit.
            raise SimulationError(self._amici.simulation_status_to_str(result.status))
        return result

    def integrate(
        self, run: "Run", accuracy: Accuracy, columns: list[int], sx0: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """States as (time, state), and sensitivities as (time, column, state)."""
        self._prepare(run.constants, run.x0, run.start, run.times)
        solver = self._solver(accuracy, "forward" if columns else "none", *run.sizes)
        if np.isinf(run.times[-1]):
            solver.set_absolute_tolerance_steady_state(1e-10 * run.sizes[0])
            solver.set_absolute_tolerance_steady_state_sensi(1e-7 * run.sizes[0])
        if sx0 is not None and columns:
            self._seed(columns, sx0)
        result = self._run(solver)
        shape = (len(run.times), len(columns), self.n_states)
        x = as_array(result.x).reshape(shape[0], shape[2])[:, self._from_amici]
        sx = np.zeros(shape)
        if columns:
            sx = as_array(result.sx).reshape(shape)[..., self._from_amici]
        if not (np.isfinite(x).all() and np.isfinite(sx).all()):
            raise SimulationError("the solution is not finite")
        return x, sx

    def pull_back(
        self, run: "Run", accuracy: Accuracy, columns: list[int], sx0: np.ndarray,
        outputs: np.ndarray, weights: np.ndarray,
    ) -> np.ndarray:  # fmt: skip
        """The derivative of sum(weights * outputs) by each column, from one adjoint solve.

        AMICI only differentiates its own likelihood. Against the data `outputs - weights / c`
        with variance 1 / c that has the wanted slope, and a small c hides the solver's error.
        """
        self._prepare(run.constants, run.x0, run.start, run.times)
        self._seed(columns, sx0)
        solver = self._solver(accuracy, "adjoint", *run.sizes)
        scale = np.abs(weights).max() or 1.0
        solver.set_absolute_tolerance_b(1e-3 * accuracy.relative)
        solver.set_absolute_tolerance_quadratures(1e-3 * accuracy.relative * run.sizes[1])
        solver.set_relative_tolerance_quadratures(1e-4)
        variance = 1e6 * (np.abs(outputs).max() or 1.0)
        data = self._amici.ExpData(self._model.get())
        data.set_measurements((outputs - variance * weights / scale).ravel().tolist())
        data.set_noise_scales(float(np.sqrt(variance)))
        result = self._run(solver, data)  # it owns the memory that is read next
        return -scale * np.array(result.sllh)


def as_array(vector: Any) -> np.ndarray:
    """Copy a C++ vector of doubles in one piece. Element by element takes a third of a solve.

    AMICI's own `stdVec2ndarray` allocates without the GIL, which crashes Python 3.12.
    """
    begin, end = (ctypes.c_size_t * 2).from_address(int(vector.this))
    if end - begin != 8 * len(vector):  # a standard library that lays its vectors out otherwise
        return np.array(vector)
    return np.frombuffer(ctypes.string_at(begin, end - begin))


@dataclass(frozen=True)
class Run:
    constants: np.ndarray  # the kernel's values, then its units
    x0: np.ndarray
    start: float
    times: np.ndarray
    sizes: tuple[float, float]  # the smallest and largest state, for the absolute tolerances


_local = threading.local()  # an AMICI model holds the state of its run


def steps_taken() -> int:
    """The solver's steps in this thread so far: a measure of work that no clock disturbs."""
    return int(getattr(_local, "steps", 0))


def engine_for(kernel: Kernel) -> Engine:
    engines = _local.__dict__.setdefault("engines", {})
    if kernel.digest not in engines:
        engines[kernel.digest] = Engine(kernel)
    return engines[kernel.digest]
