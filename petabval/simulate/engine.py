"""Integrate a kernel with AMICI, over one segment in which no switch changes."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from petabval.simulate.cache import load_module
from petabval.simulate.kernel import FAR, Kernel

_MAX_SECONDS = 120.0  # a last resort: the step limit, which is reproducible, comes first
_ADJOINT_DIRECTIONS = 10  # the forward sensitivities that cost as much


class SimulationError(RuntimeError):
    """The model cannot be simulated at these parameters. The message is the cause."""


class SolverError(SimulationError):
    """The solver gave up at the time `last`, perhaps `at_limit` of its steps."""

    def __init__(self, cause: str, last: float = np.nan, at_limit: bool = False) -> None:
        super().__init__(cause)
        self.last, self.at_limit = last, at_limit

    def corner(self, start: float, times: np.ndarray) -> int:
        """How many of the times it reached, if it tripped right after one of them. Otherwise 0.

        After a long rest it cannot shorten its step enough for a corner. A new start can.
        """
        at = int(np.searchsorted(times, self.last))
        is_corner = at < len(times) - 1 and start < self.last == times[at]
        return at + 1 if is_corner and not self.at_limit else 0


@dataclass(frozen=True)
class Accuracy:
    relative: float
    absolute: float  # as a share of the smallest state
    sensitivity: float | None  # None leaves the sensitivities out of the error test
    max_steps: int  # in one segment, beside those that its stops force
    refines: bool = False  # whether a run is repeated where it shows that it needs finer tolerances

    ROUGH: ClassVar["Accuracy"]
    SAMPLE: ClassVar["Accuracy"]
    SEARCH: ClassVar["Accuracy"]
    FINE: ClassVar["Accuracy"]
    PROBE: ClassVar["Accuracy"]


Accuracy.ROUGH = Accuracy(1e-3, 1e-7, None, 2_000)  # enough for the direction of a step
Accuracy.SAMPLE = Accuracy(2e-4, 1e-5, None, 2_000)
Accuracy.SEARCH = Accuracy(1e-5, 1e-9, None, 2_000)
Accuracy.FINE = Accuracy(1e-8, 1e-12, None, 30_000, refines=True)
# For sensitivities that move while the states rest, as those to an input of zero do.
Accuracy.PROBE = Accuracy(1e-6, 1e-9, 1e-3, 30_000)


@dataclass(frozen=True)
class Tolerance:
    accuracy: Accuracy
    sizes: tuple[float, float]  # the smallest and largest state
    settles: bool = False  # on the way to a steady state

    @property
    def absolute(self) -> float:
        # A state that decays like 1 / t would overshoot zero under a looser tolerance.
        return (Accuracy.FINE if self.settles else self.accuracy).absolute * self.sizes[0]


@dataclass(frozen=True)
class Shifts:
    """What the sensitivities are taken by."""

    units: np.ndarray  # of the tunable constants' shifts
    indices: list[int]  # for each sensitivity, that of its shift


class Engine:
    """A moment is an array in the order of `Kernel.pool`. Sensitivities are (shift, state)."""

    def __init__(self, kernel: Kernel, module: Any) -> None:
        from amici.sim import sundials

        self._amici, self._kernel = sundials, kernel
        # AMICI allocates a vector for each listed parameter at each output, wanted or not. So runs
        # without sensitivities have a model of their own, and `_model` is the one in use.
        self._model = self._plain = model = module.get_model()
        self._plain.set_parameter_list([0])
        self._with_slopes = module.get_model()
        self._n = n = len(kernel.system.states)
        layout = [list(model.get_fixed_parameter_ids()), list(model.get_free_parameter_ids())]
        if layout != [kernel.fixed_ids, kernel.free_ids]:
            raise RuntimeError("AMICI has reordered the model's parameters.")
        ours = {name: i for i, name in enumerate(kernel.state_ids)}
        self._to_amici = np.array([ours[name] for name in model.get_state_ids()])
        self._from_amici = np.argsort(self._to_amici)
        self._own = self._from_amici[:n]
        self._read = np.array(
            [i for i, name in enumerate(kernel.pool) if i < n or name in kernel.compiled_inputs]
        )
        self._unbounded = [-FAR] * len(kernel.switched.watched)
        self._unbounded += [FAR] * len(kernel.switched.watched)
        self._nothing_carried = [0.0] * kernel.n_carried
        self._solvers: dict[tuple[Accuracy, str], Any] = {}
        self._shifts: list[int] | None = None
        self._scratch = sundials.ExpData(0, 0, 0, [0.0])
        self._no_shifts = Shifts(np.zeros(kernel.n_tunable), [])

    def _solver(self, tolerance: Tolerance, method: str) -> Any:
        amici, accuracy, (smallest, largest) = self._amici, tolerance.accuracy, tolerance.sizes
        if (solver := self._solvers.get((accuracy, method))) is None:
            solver = self._solvers[accuracy, method] = self._model.create_solver()
            solver.set_relative_tolerance(accuracy.relative)
            solver.set_relative_tolerance_fsa(accuracy.sensitivity or 1.0)
            solver.set_max_time(_MAX_SECONDS)
            if method != "none":
                solver.set_sensitivity_order(amici.SensitivityOrder.first)
                solver.set_sensitivity_method(getattr(amici.SensitivityMethod, method))
        solver.set_absolute_tolerance(tolerance.absolute)
        solver.set_max_steps(accuracy.max_steps + self._model.nt())
        if method == "forward":
            loose = accuracy.sensitivity
            solver.set_absolute_tolerance_fsa(1e-2 * loose * smallest if loose else 1e30 * largest)
        return solver

    def _prepare(
        self,
        moment: np.ndarray,
        times: np.ndarray,
        shifts: Shifts,
        bounds: list[float] | None = None,
        carried: list[float] | None = None,
    ) -> None:
        self._model = model = self._plain if shifts is self._no_shifts else self._with_slopes
        n = self._n
        if not np.isfinite(moment).all():
            for at in self._read[~np.isfinite(moment[self._read])]:
                raise SimulationError(f"{self._describe(self._kernel.pool[at])} is {moment[at]}")
        values = moment.tolist()
        extra = (bounds or self._unbounded) + (carried or self._nothing_carried)
        model.set_fixed_parameters([*values[n:-1], *shifts.units.tolist(), *extra, 1.0])
        x0 = np.array([*values[:n], 1.0, values[-1]]) if self._unbounded else moment
        model.set_initial_state(x0[self._to_amici].tolist())
        model.set_t0(values[-1])
        model.set_timepoints(times.tolist())

    def _seed(self, shifts: list[int], sx0: np.ndarray) -> None:
        if shifts != self._shifts:
            self._model.set_parameter_list(shifts)
            self._shifts = shifts
        seed = np.zeros((len(shifts), len(self._to_amici)))
        seed[:, self._own] = sx0
        self._model.set_unscaled_initial_state_sensitivities(seed.ravel().tolist())

    def _run(self, solver: Any, directions: int = 0, data: Any = None) -> Any:
        # The Python wrapper around this call logs each of a failed solve's warnings, which takes
        # several times as long as the solve, and adds 15 % to a small one that succeeds.
        result = self._amici.amici.run_simulation(solver.get(), data, self._model.get())
        # A failed run does not report its steps, and most have run to the limit.
        steps = solver.get_max_steps() if result.status else result.numsteps.back()
        _local.steps = steps_taken() + steps
        _local.work = work_done() + _reckon(steps, self._n, directions)
        if result.status != 0:
            # A failed run still returns arrays, some of them zeros that look like a fit.
            at_limit = result.status == self._amici.AMICI_TOO_MUCH_WORK
            raise SolverError(self._cause(result), result.t_last, at_limit)
        return result

    def _cause(self, result: Any) -> str:
        status = self._amici.simulation_status_to_str(result.status)
        for item in islice(result.messages, 20):
            if found := re.search(r"(NaN|Inf) value for .*?\(((?:state|rule)_\d+)", item.message):
                name = next(k for k, v in self._kernel.names.items() if str(v) == found[2])
                what = f"the rate of {name}" if found[2].startswith("state") else name
                return f"{what}, or its derivative, is not finite ({status})"
        if result.status == self._amici.AMICI_TOO_MUCH_WORK:
            return f"the solver needs too many steps ({status})"
        return f"the solver cannot go on ({status})"

    def _describe(self, name: str) -> str:
        written = {s.flag.name: str(s.written) for s in self._kernel.switched.switches}
        return written.get(name, name)

    def _array(self, vector: Any) -> np.ndarray:
        """NumPy would fetch each element by a call of its own, which takes a third of a solve.
        A getter converts the whole vector at once, so it is passed through one."""
        self._scratch.timepoints = vector
        values = self._scratch.get_timepoints()
        return np.fromiter(values, float, len(values))

    def states(
        self,
        moment: np.ndarray,
        times: np.ndarray,
        tolerance: Tolerance,
        bounds: list[float] | None,
    ) -> tuple[np.ndarray, float]:
        """The states as (time, state), and when a watched switch left its bounds, if one did.

        `bounds` are all the lower ones, then all the upper. After that time the states stay.
        """
        self._prepare(moment, times, self._no_shifts, bounds)
        result = self._run(self._solver(tolerance, "none"))  # it owns the memory that is read next
        x = self._finite(result.x).reshape(len(times), -1)
        running, clock = x[-1, self._from_amici[self._n :]] if bounds else (1.0, 0.0)
        return x[:, self._own], np.inf if running > 0.5 else float(clock)

    def sensitivities(
        self,
        moment: np.ndarray,
        times: np.ndarray,
        tolerance: Tolerance,
        shifts: Shifts,
        sx0: np.ndarray,
    ) -> np.ndarray:
        """As (time, shift, state)."""
        self._prepare(moment, times, shifts)
        self._seed(shifts.indices, sx0)
        result = self._run(self._solver(tolerance, "forward"), len(sx0))
        return self._finite(result.sx).reshape(len(times), len(sx0), -1)[..., self._own]

    def _finite(self, vector: Any) -> np.ndarray:
        values = self._array(vector)
        if not np.isfinite(values).all():
            raise SimulationError("the solution is not finite")
        return values

    def _at(self, moment: np.ndarray) -> Any:
        self._prepare(moment, moment[-1:], self._no_shifts)
        return self._run(self._solver(Tolerance(Accuracy.FINE, (1.0, 1.0)), "none"))

    def rates(self, moment: np.ndarray) -> np.ndarray:
        result = self._at(moment)
        return self._array(result.xdot)[self._own]

    def fastest_rate(self, moment: np.ndarray) -> float:
        """The largest entry on the Jacobian's diagonal, which is per time in any units."""
        result = self._at(moment)
        diagonal = self._array(result.J)[:: len(self._to_amici) + 1]
        return float(np.abs(diagonal[np.isfinite(diagonal)]).max(initial=0))

    def pull_back(
        self, moment: np.ndarray, times: np.ndarray, tolerance: Tolerance, shifts: Shifts,
        sx0: np.ndarray, states: np.ndarray, weights: np.ndarray, carried: np.ndarray,
    ) -> np.ndarray:  # fmt: skip
        """The derivative of sum(weights * states) + carried @ states[-1] by each shift.

        AMICI only differentiates its own likelihood. Against the data `outputs - weights / c`
        with variance 1 / c that has the wanted slope, and a small c hides the solver's error.
        """
        kernel, relative = self._kernel, tolerance.accuracy.relative
        scale = max(np.abs(weights).max(), np.abs(carried).max()) or 1.0
        read = [kernel.system.states.index(name) for name in kernel.outputs]
        outputs, slopes = states[:, read], weights[:, read] / scale
        if kernel.n_carried:
            outputs = np.column_stack([outputs, states @ carried / scale])
            slopes = np.column_stack([slopes, np.arange(len(times)) == len(times) - 1])
        self._prepare(moment, times, shifts, None, (carried / scale).tolist()[: kernel.n_carried])
        self._seed(shifts.indices, sx0)
        solver = self._solver(tolerance, "adjoint")
        solver.set_absolute_tolerance_b(1e-3 * relative)
        solver.set_absolute_tolerance_quadratures(1e-3 * relative * tolerance.sizes[1])
        solver.set_relative_tolerance_quadratures(1e-4)
        variance = 1e6 * (np.abs(outputs).max() or 1.0)
        data = self._amici.ExpData(self._model)
        data.t_start = float(moment[-1])  # it overrides the model's own
        data.set_measurements((outputs - variance * slopes).ravel().tolist())
        data.set_noise_scales(float(np.sqrt(variance)))
        result = self._run(solver, _ADJOINT_DIRECTIONS, data)
        return -scale * self._array(result.sllh)


_local = threading.local()  # an AMICI model holds the state of its run


def steps_taken() -> int:
    """The solver's steps in this thread so far: a measure of work that no clock disturbs."""
    return int(getattr(_local, "steps", 0))


def work_done() -> int:
    """The same, in the microseconds that it takes on a usual core."""
    return int(getattr(_local, "work", 0))


def _reckon(steps: int, states: int, directions: int) -> int:
    """Whole numbers, so that a difference does not depend on what a worker has done before."""
    per_step = 0.9 + 0.04 * states + directions * (0.55 + 0.027 * states)
    return round((1000 if directions else 400) + steps * per_step)


def engine_for(kernel: Kernel, announce: Callable[[str], None] = lambda _: None) -> Engine:
    """`announce` is called before a compile, as by `load_module`."""
    engines = _local.__dict__.setdefault("engines", {})
    if kernel.digest not in engines:
        engines[kernel.digest] = Engine(kernel, load_module(kernel, announce))
    return engines[kernel.digest]
