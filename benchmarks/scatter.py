"""The baseline of search.py: pyscat's scatter search with Fides, on pyPESTO's own import."""

import logging
import os
import sysconfig
import time
import warnings

import numpy as np
import pypesto.optimize
import pypesto.petab
from common import RESULTS
from filelock import FileLock
from pyscat import ESSOptimizer


class Ended(BaseException):
    """It passes the handlers with which pyPESTO survives a failed start."""


def pesto_problem(name, problem):
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    folder = RESULTS.absolute() / "baseline_models" / name
    importer = pypesto.petab.PetabImporter(
        problem.to_petab(), model_name=name, output_folder=str(folder), validate_petab=False
    )
    with FileLock(RESULTS / f"{name}.lock"):
        return importer.create_problem(verbose=False)


def time_to_target(name, problem, target, seed, cap):
    """CPU seconds until any evaluation is under the target, or None; and the lowest value."""
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    pesto = pesto_problem(name, problem)
    kind, lowest, began = type(pesto.objective), np.inf, time.process_time()
    plain = kind.call_unprocessed

    def watched(*arguments, **options):
        nonlocal lowest
        result = plain(*arguments, **options)
        lowest = np.fmin(lowest, result.get("fval", np.inf))
        if lowest < target or time.process_time() - began > cap:
            raise Ended
        return result

    np.random.seed(seed)  # noqa: NPY002 - pyscat draws from the global generator
    # The reference set has no default size. This is that of the first worker in pyscat's saCeSS.
    size = max(5, int(np.ceil((1 + np.sqrt(4 * pesto.dim)) / 2)))
    local = pypesto.optimize.FidesOptimizer(verbose=logging.CRITICAL)
    search = ESSOptimizer(dim_refset=size, local_optimizer=local, max_walltime_s=100 * cap)
    kind.call_unprocessed = watched
    try:
        search.minimize(pesto)
    except Ended:
        pass
    finally:
        kind.call_unprocessed = plain
    return time.process_time() - began if lowest < target else None, float(lowest)
