"""The sampler against exact answers. A broken acceptance rule must fail each of them."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import toys
from builder import parameter
from scipy import special, stats

from petabval.hidden import Breadth, Effort, Spline, augment
from petabval.hidden.linear import Linearisation
from petabval.hidden.mcmc import Draws, chain, sample
from petabval.hidden.mcmc.diagnostics import diagnose
from petabval.hidden.mcmc.guide import Guide
from petabval.hidden.model import InputModel, Place
from petabval.hidden.modes import Mode
from petabval.hidden.posterior import Posterior, Tether, White
from petabval.hidden.prior import (
    LAMBDA1_RATE,
    LAMBDA2_RATE,
    LAMBDA2_SHAPE,
    Input,
    draw_hyperparameters,
    variance_densities,
)
from petabval.hidden.scan import Scan
from petabval.hidden.search import find_modes
from petabval.problem import load_problem
from petabval.runtime import Shared
from petabval.runtime.runner import Runner
from petabval.simulate import Accuracy, SimulationError

TIMES = np.array(toys.TIMES)
TETHER = 0.2
SETS = [(), (0,), (1,), (0, 1)]
# A half for nothing hidden, and beta-binomial(1, 2) for the rest.
SET_PRIOR = np.array(
    [stats.betabinom.pmf(len(s), 2, 1, 2) / len(list(combinations("AB", len(s)))) for s in SETS]
)


@pytest.fixture(params=[True, False], ids=["right", "broken"])
def right(request, monkeypatch):
    if not request.param:
        accepts = chain.accepts
        monkeypatch.setattr(chain, "accepts", lambda ratio, rng: accepts(-np.asarray(ratio), rng))
    return request.param


def input_model(problem, states="AB", **options):
    return InputModel(augment(problem, Spline.for_problem(problem), list(states)), **options)


def posterior_at(model, centre):
    """Tethered to parameters that the data had no part in."""
    states, size = tuple(range(len(model.states))), len(model.parameters)
    linear = Linearisation.at(model, model.simulate(centre), states, Accuracy.PROBE, robust=False)
    mode = Mode((), linear, np.zeros(12), np.zeros(size, dtype=bool), np.ones(size), 0.0)
    return Posterior(Shared(lambda: model), [mode], Tether(TETHER, np.full(size, TETHER)))


def draws_of(posterior, seed=0, **effort):
    plan = sample(Shared(lambda: posterior), Effort(10**4, 10**4, **effort), seed)
    return Draws.joined(Runner().run("", plan).rounds.chains)


def prior_variances(rng, count):
    """Through the hierarchy as the paper states it."""
    lambda1 = rng.exponential(1 / LAMBDA1_RATE, (count, 2))
    lambda2 = rng.gamma(LAMBDA2_SHAPE, 1 / LAMBDA2_RATE, (count, 1))
    return 1 / (1 / rng.exponential(2 / lambda1) + lambda2)


def test_the_prior_is_the_papers_hierarchy():
    variances = prior_variances(np.random.default_rng(0), 5000)
    levels = np.linspace(-14, 8.4, 4000)
    cumulative = np.cumsum(variance_densities(levels).mean(axis=1)) * (levels[1] - levels[0])
    assert cumulative[-1] == pytest.approx(1, abs=1e-3)

    def p(values):
        return stats.kstest(np.log(values), lambda x: np.interp(x, levels, cumulative)).pvalue

    assert p(variances[:, 0]) > 0.01 > p(1.3 * variances[:, 0])
    tau2, lambda1, lambda2 = draw_hyperparameters(np.log(variances), np.random.default_rng(1))
    assert 1 / (1 / tau2 + lambda2[:, None]) == pytest.approx(variances)
    assert stats.kstest(lambda1[:, 0] * LAMBDA1_RATE, "expon").pvalue > 0.01
    assert stats.kstest(tau2[:, 0] * lambda1[:, 0] / 2, "expon").pvalue > 0.01


@pytest.fixture(scope="module")
def exact(tmp_path_factory):
    """B is made from a dose of A, in two conditions. The data are linear in the input on B and in
    an estimated offset. The noise is estimated too. Gives the posterior, and exact draws of it."""
    tables = toys.chain_tables(seed=3, doses=(1, 2), sigma=0.1, truth={"k2": 0.2})
    tables["observables"] = [
        {"observableId": "obs_B", "observableFormula": "B + offset", "noiseFormula": "sd"}
    ]
    tables["measurements"] = [r for r in tables["measurements"] if r["observableId"] == "obs_B"]
    tables["parameters"] = [parameter(k, v) for k, v in {"k1": 0.8, "k2": 0.3, "k3": 0}.items()]
    tables["parameters"] += [parameter("offset", 0, (-99, 99), "lin"), toys.rate("sd", 0.1)]
    problem = load_problem(toys.chain(tmp_path_factory.mktemp("exact") / "p.yaml", **tables))
    model = input_model(problem, "B", shape=1e7)
    posterior = posterior_at(model, model.without_inputs({"offset": 0, "sd": 0.1}))
    (mode,), spline, rng = posterior.modes, model.augmented.spline, np.random.default_rng(0)
    centre, widths = mode.linear.place.parameters, mode.widths(TETHER)

    def response(knot):
        def rhs(t, b):
            return -0.3 * b + spline.basis(np.array([t]))[0, knot] / 8

        return toys.integrate(rhs, [0], TIMES)[0]

    n = len(spline.knots)
    design = np.kron(np.eye(2), np.column_stack([response(k) for k in range(n)]))
    design = np.column_stack([design, np.ones(12)])
    clean = np.concatenate([toys.chain_solution(dose, TIMES)["B"] for dose in (1, 2)])
    residuals = problem.design.data - clean - centre[0]
    walk = np.minimum.outer(np.arange(1, n + 1), np.arange(1, n + 1))
    across = [np.ones((2, 2)) * (1 - own**2) + own**2 * np.eye(2) for own in (0, 0.25, 0.8)]
    across += [np.diag(only) for only in np.eye(2)]
    count = 60_000  # of the prior's draws, which the data then weigh
    patterns = rng.choice(5, count, p=[0.25, 0.25, 0.25, 0.125, 0.125])
    variances = prior_variances(rng, count)[:, 0] * (rng.uniform(size=count) < 0.5)
    log_sd = centre[1] + widths[1] * rng.normal(size=count)
    covariances = np.zeros((5, 2 * n + 1, 2 * n + 1))
    covariances[:, :-1, :-1] = [np.kron(own, walk) for own in across]
    of_offset = np.diag(np.append(np.zeros(2 * n), widths[0] ** 2))
    of_data = variances[:, None, None] * (design @ covariances @ design.T)[patterns]
    of_data += widths[0] ** 2 + 100 ** log_sd[:, None, None] * np.eye(12)
    logs = -np.linalg.slogdet(of_data)[1] - np.linalg.solve(of_data, residuals) @ residuals
    positions = []
    for i in rng.choice(count, 700, p=special.softmax(logs / 2)):
        before = variances[i] * covariances[patterns[i]] + of_offset
        gain = before @ design.T @ np.linalg.inv(of_data[i])
        after = before - gain @ design @ before
        drawn = rng.multivariate_normal(gain @ residuals, after, check_valid="ignore")
        place = Place(np.array([centre[0] + drawn[-1], log_sd[i]]), drawn[:-1].reshape(1, 2, n))
        inputs = (Input(0, int(patterns[i]), np.log(variances[i])),) if variances[i] else ()
        positions.append((inputs, place))
    return posterior, positions


def features(inputs, place):
    level = inputs[0].log_variance if inputs else -20
    knots = place.knots[0]
    return [level, *place.parameters, knots[0, 3], knots[1, 3] - knots[0, 3], knots[1, 5]]


def whitened(posterior, inputs, place, rng):
    """The position of a place, by solving for its coordinates, which it is linear in once the
    noise is given. Those that it leaves open are standard normal."""
    white, model = White.draw(posterior.model, rng), posterior.model
    (mode,) = posterior.modes
    (mean, root), shift = (
        posterior._noise_gaussian(mode),
        place.parameters - mode.linear.place.parameters,
    )
    white.parameters[1] = (shift[1] / TETHER - mean[1]) / root[1, 1]
    gaussian = posterior._given_noise(inputs, white)[0]
    sizes = [gaussian.n_shared, model.shape[1] * gaussian.n_own]

    def flat(z):
        shared, own = np.split(z, sizes[:1])
        there = gaussian.place(*gaussian.unknowns(shared, own.reshape(model.shape[1], -1)))
        return np.append(there.knots, there.parameters[0])

    z, origin = rng.normal(size=sum(sizes)), flat(np.zeros(sum(sizes)))
    slopes = np.column_stack([flat(unit) - origin for unit in np.eye(len(z))])
    wanted = np.append(place.knots, place.parameters[0]) - origin
    z += np.linalg.lstsq(slopes, wanted - slopes @ z, rcond=1e-9)[0]
    white.parameters[0] = z[sizes[0] - 2]
    if inputs:
        white.shared[0] = z[: sizes[0] - 2]
    if gaussian.n_own:
        white.own[:, 0] = z[sizes[0] :].reshape(model.shape[1], -1)
    return posterior.at(inputs, white)


@pytest.mark.parametrize("kind", sorted(set(chain.SWEEP), key=lambda kind: kind.__name__))
def test_each_move_alone_keeps_a_posterior_that_has_a_closed_form(exact, kind, right):
    """The linear model is made wrong, or it would propose the posterior itself."""
    posterior, drawn = exact
    (mode,), rng = posterior.modes, np.random.default_rng(1)
    linear = replace(
        mode.linear,
        by_knots=1.25 * mode.linear.by_knots,
        residuals=0.7 * mode.linear.residuals,
        _blocks={},
    )
    mode = replace(mode, linear=linear)
    posterior = Posterior(Shared(lambda: posterior.model), [mode], Tether(TETHER, posterior.tether))
    guide = Guide.around(posterior, mode, Scan.of(posterior.model, mode, TETHER))
    move = kind(posterior, replace(guide, centre=0.5, spread=1.3))
    assert 0.2 < np.mean([bool(inputs) for inputs, _ in drawn]) < 0.9
    before, after = [], []
    # Each move is tried where it has something to do.
    useful = [
        own for own in drawn if not kind.is_by_condition or any(i.pattern in (1, 2) for i in own[0])
    ]
    for inputs, place in useful[:250]:
        position = whitened(posterior, inputs, place, rng)
        assert position.place.knots == pytest.approx(place.knots, abs=1e-5)
        before.append([*features(inputs, place), position.log_weight])
        for _ in range(5):
            position = chain.step(move, position, 1.0, rng)[0]
        after.append([*features(position.inputs, position.place), position.log_weight])
    before, after = np.array(before), np.array(after)
    assert (before != after).any(axis=1).mean() > 0.3
    # A reversible move leaves a start and its end exchangeable.
    squares = (before - before.mean(axis=0)) ** 2, (after - before.mean(axis=0)) ** 2
    changes = np.hstack([after - before, squares[1] - squares[0]]).T
    p = min(
        stats.wilcoxon(own[np.abs(own) > 1e-6]).pvalue
        for own in changes
        if np.abs(own).max() > 1e-4
    )
    assert (p > 0.001) == right


def test_the_chains_find_a_posterior_that_has_a_closed_form(exact):
    """With the search. The problem's own priors are the tether of the exact draws."""
    posterior, drawn = exact
    problem = posterior.model.augmented.original
    priors = {"objectivePriorType": "parameterScaleNormal"}
    priors["objectivePriorParameters"] = ["0;1"] * 3 + [f"0;{TETHER}", f"-1;{TETHER}"]
    table = problem.tables["parameter"].assign(**priors)
    shared = Shared(lambda: input_model(problem.with_tables(parameter=table), "B", shape=1e7))
    modes = Runner().run("", find_modes(shared, [posterior.modes[0].linear.place], Breadth()))
    widths = 5 / modes[0].decades
    posterior = Posterior(
        shared, [replace(m, decades=modes[0].decades) for m in modes], Tether(5.0, widths)
    )
    draws = draws_of(posterior, first_round=250, most_sweeps=250)
    expected = np.array([features(*own) for own in drawn])
    assert draws.active.mean() == pytest.approx(np.mean(expected[:, 0] > -20), abs=0.07)
    found = np.column_stack([draws.parameters, draws.knots(0)[:, 0, 3]])
    expected = expected[:, 1:4]
    assert np.abs((found.mean(axis=0) - expected.mean(axis=0)) / expected.std(axis=0)).max() < 0.2
    assert found.std(axis=0) == pytest.approx(expected.std(axis=0), rel=0.2)


def test_matches_importance_sampling_on_censored_data(tmp_path, right):
    tables = toys.chain_tables(seed=1, doses=[2], sigma=0.15, truth={"k2": 0.15})
    tables["parameters"] = [parameter(k, v) for k, v in {"k1": 0.8, "k2": 0.3, "k3": 0}.items()]
    data = np.array([row["measurement"] for row in tables["measurements"]])
    for row in tables["measurements"]:
        if not 0.3 < row["measurement"] < 1:
            side, limit = ("left", 0.3) if row["measurement"] < 1 else ("right", 1)
            row |= {"measurementType": f"{side}-censored", "censoringBounds": limit}
    model = input_model(load_problem(toys.chain(tmp_path / "p.yaml", **tables)))
    linear = model.predictor.predict(model.space.nominal, np.ones(len(model.space), dtype=bool))
    rng, count, noise = np.random.default_rng(0), 100_000, stats.t(8)
    steps = rng.normal(size=(count, 2, model.shape[2]))
    knots = steps.cumsum(axis=2) * np.sqrt(prior_variances(rng, count))[:, :, None]
    weights = []
    for active, chance in zip(SETS, SET_PRIOR, strict=True):
        y = linear.y + (knots * np.isin([0, 1], active)[:, None]).reshape(count, -1) @ linear.dy.T
        z = (np.clip(data, 0.3, 1) - y) / 0.15
        rows = noise.pdf(z)
        rows[:, data < 0.3] = noise.cdf(z[:, data < 0.3])
        rows[:, data > 1] = noise.sf(z[:, data > 1])
        weights.append(chance * rows.prod(axis=1).mean())
    probabilities = np.array([weights[1] + weights[3], weights[2] + weights[3]]) / sum(weights)
    draws = draws_of(
        posterior_at(model, model.without_inputs({})), chains=2, first_round=500, most_sweeps=500
    )
    assert (draws.active.mean(axis=0) == pytest.approx(probabilities, abs=0.05)) == right


def test_simulation_based_calibration(tmp_path, right):
    """With a rate and the noise estimated: the truth must rank uniformly among the draws.

    The search runs too. The tether is too wide to matter beside the problem's own priors.
    """
    tables = toys.chain_tables(doses=[1])
    for row in tables["observables"]:
        row["noiseFormula"] = "sd"
    tables["parameters"] = [parameter("k2", 0.3), parameter("k3", 0)] + [
        toys.rate(name, value)
        | {"objectivePriorType": "parameterScaleNormal"}
        | {"objectivePriorParameters": f"{np.log10(value)};0.2"}
        for name, value in (("k1", 0.8), ("sd", 0.05))
    ]
    template = input_model(load_problem(toys.chain(tmp_path / "p.yaml", **tables)))
    centre = template.without_inputs({"k1": 0.8, "sd": 0.05})
    rng, ranks, errors = np.random.default_rng(0), [], []
    for seed in range(70 if right else 50):
        on = np.isin([0, 1], SETS[rng.choice(4, p=SET_PRIOR)])
        sd = (on * np.sqrt(prior_variances(rng, 1)[0]))[:, None, None]
        knots = sd * rng.normal(size=template.shape).cumsum(axis=2)
        true = Place(centre.parameters + 0.2 * rng.normal(size=2), knots)
        truth = template.simulate(true)
        problem = template.augmented.problem.with_data(
            truth.y + truth.sigma * rng.standard_t(8, 12)
        )
        model = InputModel(replace(template.augmented, problem=problem))
        shared = Shared(lambda model=model: model)
        modes = Runner().run("", find_modes(shared, [centre], Breadth(width=2)))
        effort = {"chains": 1, "first_round": 45, "most_sweeps": 45}
        draws = draws_of(
            Posterior(shared, modes, Tether(5.0, np.full(2, 5.0), seed % 2 == 1)), seed, **effort
        )[4::5]
        every = np.stack([draws.knots(0), draws.knots(1)], axis=1)
        # Draws from the prior would rank uniformly too, but not by their fit to the data.
        first, *others = (
            [*place.parameters, *place.knots[:, 0, 3], model.logliks(model.simulate(place)).sum()]
            for place in [true, *map(Place, draws.parameters, every)]
        )
        below, equal = (compare(others, first).sum(axis=0) for compare in (np.less, np.equal))
        ranks.append(below + rng.integers(equal + 1))
        errors.append(draws.active.mean(axis=0) - on)
    counts = [np.bincount(column // 2, minlength=5) for column in np.array(ranks).T]
    uniform = min(stats.chisquare(own).pvalue for own in counts)
    unbiased = stats.ttest_1samp(np.sum(errors, axis=1), 0).pvalue
    assert (min(uniform, unbiased) > 0.003) == right


def frozen(values, noise=0.0):
    rng, off = np.random.default_rng(0), np.full((200, 1), -1)
    return [
        Draws(
            value + noise * rng.normal(size=(200, 1)),
            0 * off,
            off,
            np.nan * off,
            np.zeros((0, 1, 3)),
        )
        for value in values
    ]


@pytest.mark.parametrize(
    ("chains", "converged"),
    [
        (frozen([0, 0, 0, 0], 1), True),
        (frozen([0, 1, 2, 3]), False),
        (frozen([1, 1, 1, 1]), False),
        (frozen([0, 0, 0, 2], 1), False),
        (frozen([-9, -9, -9, -9]), True),  # held on its bound
    ],
)
def test_chains_must_agree_on_the_parameters(chains, converged):
    found = diagnose(chains, (np.array([-9]), np.array([9])))
    assert (found.agree and found.shortfall(100, 100, 0.03) <= 1) == converged


def test_a_condition_that_fails_leaves_the_others_their_likelihood(tmp_path):
    model = input_model(load_problem(toys.chain(tmp_path / "p.yaml", doses=(1, 2, 3))))
    place = model.without_inputs({"k1": 0.8, "k2": 0.3})
    whole = model.logliks(model.simulate(place))
    place.knots[0, 1] = np.nan
    assert model.logliks(model.simulate(place, tolerant=True)).tolist() == [
        whole[0],
        -np.inf,
        whole[2],
    ]
    with pytest.raises(SimulationError):
        model.simulate(place)
