"""A chain of conversions of any length, at any number of doses."""

import sys
from pathlib import Path

import numpy as np
from common import RESULTS

from petabval.problem import load_problem

sys.path[:0] = [str(Path(__file__).parents[1] / name) for name in ("tests", "tools")]
import toys  # noqa: E402
from builder import sbml, write_problem  # noqa: E402


def cascade(n_states, n_conditions, pulse=0.0):
    """Every second state is measured, and a hidden pulse acts on the first."""
    names, times = [f"x{i}" for i in range(n_states)], np.linspace(1, 12, 12)
    rates = 0.3 * n_states * (1 + 0.3 * np.sin(np.arange(n_states)))
    doses = np.linspace(1, 4, n_conditions)
    measurements = []
    for c, dose in enumerate(doses):

        def rhs(t, x):
            flux = rates * x / (1 + x / 8)
            return np.append(pulse * np.exp(-((t - 6) ** 2)), flux[:-1]) - flux

        courses = toys.integrate(rhs, dose * np.eye(n_states)[0], times)
        measurements += toys.measured(
            {f"y_{n}": x for n, x in zip(names[::2], courses[::2], strict=True)},
            times,
            0.01,
            c,
            f"c{c}",
        )
    reactions = {
        f"r{i}": (f"{a} -> {b}", f"k{i} * {a} / (1 + {a} / 8)")
        for i, (a, b) in enumerate(zip(names, [*names[1:], ""], strict=True))
    }
    values = {f"k{i}": float(rate) for i, rate in enumerate(rates)}
    return load_problem(
        write_problem(
            RESULTS / "toys" / f"cascade_{n_states}_{n_conditions}.yaml",
            sbml(
                "cascade", species=dict.fromkeys(names, 0), parameters=values, reactions=reactions
            ),
            conditions=[{"conditionId": f"c{c}", "x0": dose} for c, dose in enumerate(doses)],
            observables=[
                {"observableId": f"y_{n}", "observableFormula": n, "noiseFormula": 0.01}
                for n in names[::2]
            ],
            measurements=measurements,
            parameters=[toys.rate(k, v) for k, v in values.items()],
        )
    )
