"""Published problems with a known truth: their data are redrawn from their own nominal values."""

from functools import cache

import numpy as np
from common import locate
from scipy import optimize

from petabval.fitting import (
    Goal,
    Objective,
    Uncertainty,
    local_fit,
    on_bound,
    prepare,
    standardised_jacobians,
)
from petabval.problem import load_problem
from petabval.runtime import Context

DETECTABLE = 20  # in BIC


def objective(problem):
    return Objective(prepare([problem], Context())[0].value)


def truth(problem):
    """The simulation at the nominal values."""
    own = objective(problem)
    return own.exact(own.space.nominal)


def redrawn(problem, seed, source=None):
    """With data from its own nominal values and noise, or from those of `source`."""
    point = truth(source or problem)
    noise = (source or problem).design.noise
    return problem.with_data(noise.sample(point.y, point.sigma, np.random.default_rng(seed)))


def clone(name, seed):
    return redrawn(load_problem(locate(name)), seed)


def nearest_fit(problem):
    own = objective(problem)
    return local_fit(own, own.space.nominal, Goal())[0]


def knock_out(problem, seed):
    """Without a random one of the rates whose loss a local fit cannot make up for, and its id."""
    own, best = objective(problem), nearest_fit(problem).loglik
    rates = [name for name in own.space.ids if name in problem.system.dynamic_ids]
    for name in np.random.default_rng(seed).permutation(rates).tolist():
        rival = problem.with_fixed({name: 0})
        if DETECTABLE < 2 * (best - nearest_fit(rival).loglik) - np.log(len(own.rows)) < np.inf:
            return rival, name
    raise ValueError(f"{problem.name} has no detectable knock-out.")


@cache
def equally_wrong(name, loss=8.0):
    """The best determined parameter of the ODE, and two values of it that lose this much
    log-likelihood on average: one too low and one too high."""
    problem = load_problem(locate(name))
    point = truth(problem)
    exact = problem.with_data(point.y).with_known_noise(point.sigma)
    own = objective(exact)
    x, best = own.space.nominal, nearest_fit(exact).loglik
    sd = np.full(len(x), np.inf)
    sd[own.free] = Uncertainty.of(own, x, *standardised_jacobians(own, x)).sd
    usable = own.predictor.dynamic & ~on_bound(own.space, x)
    index = np.argmin(np.where(usable, sd / own.space.decade(x), np.inf))
    parameter = own.space.ids[index]

    def value(sds):
        return float(own.space.linear(x + sds * sd[index])[index])

    def excess(sds):
        rise = best - nearest_fit(exact.with_fixed({parameter: value(sds)})).loglik
        return np.sqrt(np.clip(rise, 0, 1e6)) - np.sqrt(loss)

    ends = []
    for sign in (-1, 1):
        far = next(sign * sds for sds in (6, 12, 24, 48, 96) if excess(sign * sds) > 0)
        ends.append(value(optimize.brentq(excess, 0, far, xtol=0.02)))
    return parameter, ends
