"""The objective and the optimiser as pyPESTO's own kinds, and fits as pyPESTO results."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
import pypesto
from pypesto.C import FVAL, GRAD, HESS, MODE_FUN
from pypesto.optimize import Optimizer

from petabval.fitting.descent import Goal, descend
from petabval.fitting.objective import Objective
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
        point = objective.evaluate(np.array(x), Accuracy.FINE, profile=False)
        gradient, hessian, value = np.zeros(len(x)), np.zeros((len(x), len(x))), point.value
        if max(sensi_orders) > 0 and value < np.inf:
            try:
                model = objective.linearise(point, Accuracy.FINE)
                gradient[free], hessian[np.ix_(free, free)] = model.gradient, model.hessian
            except SimulationError:
                value = np.inf
        parts = {0: (FVAL, value), 1: (GRAD, gradient), 2: (HESS, hessian)}
        return dict(parts[order] for order in sensi_orders)


class TrustRegionOptimizer(Optimizer):
    def __init__(self, goal: Goal) -> None:
        super().__init__()
        self.goal = goal

    def is_least_squares(self) -> bool:
        return False

    def minimize(
        self, problem: pypesto.Problem, x0: np.ndarray, id: str, **_: Any
    ) -> pypesto.OptimizerResult:
        point, jacobians = descend(problem.objective.inner, problem.get_full_vector(x0), self.goal)
        return pypesto.OptimizerResult(id=id, x=point.x, fval=point.value, n_grad=jacobians)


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


def minimize(
    objective: Objective, x0: np.ndarray, goal: Goal, optimizer: Any = None
) -> tuple[np.ndarray, int]:
    """One start with pyPESTO, by our optimiser or the user's. Returns x and the gradients taken.

    Whatever the optimiser raises is passed on.
    """
    if not objective.free.any():
        return x0, 0
    result = (optimizer or TrustRegionOptimizer(goal)).minimize(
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
