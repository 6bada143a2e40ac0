"""Get the compiled models and the workers ready."""

import importlib
import time
from collections.abc import Sequence
from functools import partial

from petabval.problem import Problem
from petabval.runtime import Context, Shared, postpone
from petabval.simulate import Simulator, engine_for


def prepare(problems: Sequence[Problem], context: Context) -> list[Shared[Simulator]]:
    """Remote workers compile for themselves, into their own cache, when they first need to."""
    simulators = [Shared(Simulator, problem) for problem in problems]
    context.warm_up(partial(_import, "amici.sim.sundials", "petabval.fitting"))
    for simulator in simulators:
        if simulator.value.system.states:
            _compile(simulator.value, context)
    return simulators


def _compile(simulator: Simulator, context: Context) -> None:
    name, began = simulator.problem.name, list[float]()

    def announce(fault: str) -> None:
        if fault:
            context.warn(f"The cached build of {name} is made again, since {fault}.")
        context.say(f"Compiling {name}")
        began.append(time.time())

    engine_for(simulator.kernel, announce)
    if began:
        seconds = time.time() - began[0]
        postpone(seconds)  # a time budget is for searching
        context.timings["compile"] = round(context.timings.get("compile", 0) + seconds, 3)


def _import(*modules: str) -> None:
    for module in modules:
        importlib.import_module(module)
