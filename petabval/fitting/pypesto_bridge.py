"""The objective for pyPESTO's optimisers, and fits as pyPESTO results."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pypesto
import pypesto.optimize
import pypesto.store
from pypesto.C import FVAL, GRAD, HESS, MODE_FUN

from petabval.errors import InputError
from petabval.fitting.fit import Values
from petabval.fitting.objective import Objective
from petabval.problem import LOG_FACTORS, Scales
from petabval.simulate import Accuracy, SimulationError


class PestoObjective(pypesto.ObjectiveBase):
    """The value, gradient and Gauss-Newton Hessian, with no parameter solved analytically."""

    def __init__(self, objective: Objective) -> None:
        super().__init__(x_names=objective.space.ids)
        self.inner = objective

    def __deepcopy__(self, memo: dict[int, Any]) -> "PestoObjective":
        copy = PestoObjective(self.inner)  # which holds no state of a run
        copy.pre_post_processor = self.pre_post_processor
        return copy

    def check_mode(self, mode: str) -> bool:
        return bool(mode == MODE_FUN)

    def check_sensi_orders(self, sensi_orders: tuple[int, ...], mode: str) -> bool:
        return self.check_mode(mode) and max(sensi_orders, default=0) <= 2

    def call_unprocessed(
        self,
        x: np.ndarray,
        sensi_orders: tuple[int, ...],
        mode: str,
        return_dict: bool = False,
        **_: Any,
    ) -> dict[str, Any]:
        objective, free = self.inner, self.inner.free
        point = objective.exact(np.array(x))
        gradient, hessian, value = np.zeros(len(x)), np.zeros((len(x), len(x))), point.value
        if max(sensi_orders) > 0 and value < np.inf:
            try:
                model = objective.linearise(point, Accuracy.FINE)
                gradient[free], hessian[np.ix_(free, free)] = model.gradient, model.hessian
            except SimulationError:
                value = np.inf
        parts = {0: (FVAL, value), 1: (GRAD, gradient), 2: (HESS, hessian)}
        return dict(parts[order] for order in sensi_orders)


def pesto_problem(objective: Objective, x: np.ndarray) -> pypesto.Problem:
    """`x` gives the values of the parameters that are not free."""
    fixed = np.flatnonzero(~objective.free)
    return pypesto.Problem(
        PestoObjective(objective),
        objective.prior.lower,
        objective.prior.upper,
        x_fixed_indices=fixed.tolist(),
        x_fixed_vals=x[fixed].tolist(),
        x_scales=[p.scale for p in objective.space.parameters],
        copy_objective=False,
    )


def minimize(objective: Objective, x0: np.ndarray, optimizer: Any) -> tuple[np.ndarray, int]:
    """One start of a pyPESTO optimiser: x and the gradients taken. What it raises is passed on."""
    result = optimizer.minimize(
        problem=pesto_problem(objective, x0),
        x0=x0[objective.free],
        id="0",
        optimize_options=pypesto.optimize.OptimizeOptions(allow_failed_starts=False),
    )
    if result.x is None:
        raise RuntimeError(result.message or "it returned no point")
    return np.array(result.x), int(result.n_grad or 0)


def pesto_result(objective: Objective, starts: Sequence[Any]) -> pypesto.Result:
    """`starts` are a fit's starts, best first."""
    result = pypesto.Result(pesto_problem(objective, starts[0].x))
    free = np.flatnonzero(objective.free)
    for number, start in enumerate(starts):
        entry = pypesto.OptimizerResult(id=str(number), x=start.x, x0=start.x0, fval=start.value)
        entry.update(free_indices=free, n_grad=start.gradients)
        result.optimize_result.append(entry, sort=False)
    result.optimize_result.sort()
    return result


def result_bytes(result: pypesto.Result) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder, "result.h5")
        pypesto.store.write_result(result, path, optimize=True)
        return path.read_bytes()


def read_result(path: Path) -> pypesto.Result:
    try:
        result = pypesto.store.OptimizationResultHDF5Reader(path, with_history=False).read()
        result.problem = pypesto.store.ProblemHDF5Reader(path).read()
    except (OSError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is not a pyPESTO result with its problem and its optimisation ({error})."
            " Save one with pypesto.store.write_result."
        ) from None
    return result


def best_values(result: pypesto.Result, most: int) -> list[Values]:
    """Of the best starts, on the linear scale."""
    problem = result.problem
    if problem is None:
        raise InputError("The pyPESTO result has no problem, which names its parameters.")
    scales = Scales(np.array([LOG_FACTORS[scale] for scale in problem.x_scales]))
    ends = [end for end in result.optimize_result.list if end.x is not None]
    ends = sorted((end for end in ends if np.isfinite(end.fval)), key=lambda end: end.fval)
    return [
        dict(zip(problem.x_names, scales.untransform(problem.get_full_vector(end.x)), strict=True))
        for end in ends[:most]
    ]


class _Call(pypesto.engine.Task):
    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        super().__init__()
        self._function, self._arguments = function, arguments

    def execute(self) -> Any:
        return self._function(*self._arguments)


class EngineExecutor(Executor):
    """Runs tasks on a pyPESTO engine, which takes them a list at a time."""

    def __init__(self, engine: Any) -> None:
        self._engine = engine
        self._waiting: list[tuple[Future[Any], _Call]] = []

    def submit(self, fn: Callable[..., Any], /, *args: Any, **_: Any) -> Future[Any]:
        self._waiting.append((Future(), _Call(fn, *args)))
        return self._waiting[-1][0]

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        results = (
            self._engine.execute([call for _, call in waiting], progress_bar=False)
            if waiting
            else []
        )
        for (future, _), result in zip(waiting, results, strict=True):
            future.set_result(result)
