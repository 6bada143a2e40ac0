"""Small problems with closed-form solutions. Those of one function share a compile."""

import numpy as np
from builder import parameter, sbml, write_problem
from scipy.integrate import solve_ivp

from petabval.problem import load_problem
from petabval.simulate import Predictor, Simulator

TIMES = (0.5, 1, 2, 3, 5, 8)
DOSES = (0.5, 1, 2, 3, 5, 8, 12, 16, 20)
CHAIN = sbml(
    "chain",
    species={"A": "dose", "B": 0},
    parameters={"dose": 1, "k1": 0.8, "k2": 0.3, "k3": 0},
    reactions={
        "convert": ("A -> B", "k1 * A"),
        "lose_B": ("B ->", "k2 * B"),
        "lose_A": ("A ->", "k3 * A"),
    },
)


def chain_solution(dose, t, k1=0.8, k2=0.3, k3=0.0):
    a = np.exp(-(k1 + k3) * t)
    return {"A": dose * a, "B": dose * k1 * (a - np.exp(-k2 * t)) / (k2 - k1 - k3)}


def rate(key, value):
    return parameter(key, value, (1e-3, 1e2))


def chain_tables(seed=0, doses=DOSES, sigma=0.1, truth=None, times=TIMES):
    """A -> B -> nothing at several doses, with both measured."""
    rng = np.random.default_rng(seed)
    return {
        "conditions": [{"conditionId": f"d{i}", "dose": dose} for i, dose in enumerate(doses)],
        "observables": [
            {"observableId": f"obs_{s}", "observableFormula": s, "noiseFormula": sigma}
            for s in "AB"
        ],
        "measurements": [
            {"observableId": f"obs_{s}", "simulationConditionId": f"d{i}", "time": t}
            | {"measurement": chain_solution(dose, t, **truth or {})[s] + sigma * rng.normal()}
            for i, dose in enumerate(doses)
            for s in "AB"
            for t in times
        ],
        "parameters": [rate("k1", 0.8), rate("k2", 0.3), parameter("k3", 0)],
    }


def chain(path, model=CHAIN, *, seed=0, doses=DOSES, **changes):
    return write_problem(path, model, **chain_tables(seed, doses) | changes)


def integrate(rhs, x0, times):
    """SciPy's solution, as (state, time)."""
    return solve_ivp(
        rhs,
        (0, max(times)),
        x0,
        t_eval=times,
        method="LSODA",
        rtol=1e-10,
        atol=1e-12,
        max_step=max(times) / 200,
    ).y


def measured(values, times, sigma, seed=0, condition="c", log=False):
    """Rows for `values`, which maps each observable to its true course."""
    rng = np.random.default_rng(seed)
    return [
        {"observableId": key, "simulationConditionId": condition, "time": t}
        | {"measurement": y * np.exp(sigma * rng.normal()) if log else y + sigma * rng.normal()}
        for key, course in values.items()
        for t, y in zip(times, course, strict=True)
    ]


def at_nominal(source, *, jacobian=False):
    """The problem, and its prediction at the nominal values as the table has them."""
    problem = load_problem(source)
    simulator = Simulator(problem)
    x = simulator.space.scaled(np.array([p.nominal for p in simulator.space.parameters]))
    free = np.ones(len(x), dtype=bool) if jacobian else None
    return problem, Predictor(simulator, problem.design.rows).predict(x, free)


def loglik(source):
    problem, prediction = at_nominal(source)
    return problem.design.noise.loglik(problem.design.data, prediction.y, prediction.sigma).sum()
