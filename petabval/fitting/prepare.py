"""Get the compiled models and the workers ready."""

import importlib
import time
from collections.abc import Sequence
from functools import partial

from petabval.parallel import Runner, Shared
from petabval.problem import Problem
from petabval.simulate import Simulator
from petabval.simulate.cache import ensure_compiled, is_compiled, is_damaged, require_compiler


def prepare(problems: Sequence[Problem], runner: Runner) -> list[Shared[Simulator]]:
    """Remote workers compile for themselves, into their own cache, when they first need to."""
    simulators = [Shared(Simulator, problem) for problem in problems]
    runner.warm_up(partial(_import, "amici.sim.sundials", "petabval.fitting.pypesto_bridge"))
    for problem, simulator in zip(problems, simulators, strict=True):
        kernel = simulator.value.kernel
        if problem.system.states and not is_compiled(kernel):
            require_compiler()
            if is_damaged(kernel):
                runner.warn(f"The cached build of {problem.name} was damaged, and is made again.")
            runner.say(f"Compiling {problem.name}")
            began = time.time()
            ensure_compiled(kernel)
            runner.deadline += time.time() - began  # a time budget is for searching
            runner.timings["compile"] = round(
                runner.timings.get("compile", 0) + time.time() - began, 3
            )
    return simulators


def _import(*modules: str) -> None:
    for module in modules:
        importlib.import_module(module)
