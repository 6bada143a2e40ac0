"""The sampler against exact answers. A broken acceptance rule must fail each of them."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import toys
from builder import parameter
from scipy import stats

from petabval.hidden import Effort, Spline, augment, find_modes
from petabval.hidden.analysis import summarise
from petabval.hidden.atlas import Atlas
from petabval.hidden.chain import Chain, ChainState
from petabval.hidden.floors import Floor
from petabval.hidden.posterior import InputModel
from petabval.hidden.prior import ElasticNet
from petabval.hidden.sampler import sample
from petabval.problem import load_problem
from petabval.runtime import Shared
from petabval.runtime.runner import Runner
from petabval.simulate import Accuracy

NET = ElasticNet()
TIMES = np.array(toys.TIMES)


@pytest.fixture(params=[True, False], ids=["right", "broken"])
def right(request, monkeypatch):
    if not request.param:
        accepts = Chain.accepts
        monkeypatch.setattr(Chain, "accepts", lambda self, ratio: accepts(self, -np.asarray(ratio)))
    return request.param


def input_model(problem, **options):
    return InputModel(
        augment(problem, Spline.for_problem(problem), ["A", "B"]), Accuracy.SEARCH, **options
    )


def draws_of(model, effort, seed=0):
    shared = Shared(lambda: model)
    modes = Runner().run("", find_modes(shared, [model.space.nominal], 2))
    return Runner().run("", sample(shared, modes, effort, seed))[0]


def prior_variances(rng, count):
    """Through the hierarchy as the paper states it."""
    lambda1 = rng.exponential(1 / NET.lambda1_rate, (count, 2))
    lambda2 = rng.gamma(NET.lambda2_shape, 1 / NET.lambda2_rate, (count, 1))
    return 1 / (1 / rng.exponential(2 / lambda1) + lambda2)


SETS = [(), (0,), (1,), (0, 1)]
# A half for nothing hidden, and beta-binomial(1, 2) for the rest.
SET_PRIOR = np.array(
    [
        0.5,
        *(
            stats.betabinom.pmf(len(s), 2, 1, 2) / len(list(combinations("AB", len(s))))
            for s in SETS[1:]
        ),
    ]
)


def test_matches_the_closed_form_on_a_linear_model(tmp_path, right):
    """Given the step variances, the data are Gaussian. Those are then averaged over their prior."""
    tables = toys.chain_tables(seed=4, doses=(1, 2), sigma=0.12, truth={"k2": 0.22})
    tables["parameters"] = [parameter(k, v) for k, v in {"k1": 0.8, "k2": 0.3, "k3": 0}.items()]
    problem = load_problem(toys.chain(tmp_path / "p.yaml", **tables))
    model = input_model(problem, shape=1e7)
    spline, n = model.augmented.spline, len(model.augmented.spline.knots)

    def response(state, knot):
        def rhs(t, x):
            return (
                np.array([-0.8 * x[0], 0.8 * x[0] - 0.3 * x[1]])
                + np.eye(2)[state] * spline.basis(np.array([t]))[0, knot] / 8
            )

        return toys.integrate(rhs, [0, 0], TIMES).ravel()

    designs = [
        np.kron(np.eye(2), np.column_stack([response(s, k) for k in range(n)])) for s in range(2)
    ]
    walk = np.kron(np.eye(2), np.minimum.outer(np.arange(1, n + 1), np.arange(1, n + 1)))
    residuals = problem.design.data - np.concatenate(
        [v for d in (1, 2) for v in toys.chain_solution(d, TIMES).values()]
    )
    variances = prior_variances(np.random.default_rng(0), 4000)
    weights, means, squares = [], [], []
    for active, chance in zip(SETS, SET_PRIOR, strict=True):
        v = variances * np.isin([0, 1], active)
        inverse = np.linalg.inv(
            0.12**2 * np.eye(24)
            + sum(v[:, s, None, None] * (designs[s] @ walk @ designs[s].T) for s in range(2))
        )
        weights.append(
            chance
            * np.exp(-0.5 * residuals @ inverse @ residuals)
            * np.sqrt(np.linalg.det(inverse / 100))
        )
        gain = v[:, 1, None, None] * (walk @ designs[1].T)
        means.append(gain @ inverse @ residuals)
        squares.append(
            means[-1] ** 2 + v[:, 1, None] * walk.diagonal() - ((gain @ inverse) * gain).sum(axis=2)
        )
    weights = np.array(weights) / np.sum(weights)
    probabilities = [weights[[1, 3]].sum(), weights[[2, 3]].sum()]
    mean, square = (
        np.einsum("sd,sdk->k", weights, np.array(values)) for values in (means, squares)
    )
    assert 0.15 < probabilities[0] < probabilities[1] < 0.9  # so that both switches are in play

    draws = draws_of(model, Effort(effective_samples=10_000, first_round=1200, max_sweeps=1200))
    knots, sd = draws.knots[:, :, 1].reshape(-1, 2 * n), np.sqrt(square - mean**2)
    agrees = (
        draws.active.mean(axis=(0, 1)) == pytest.approx(probabilities, abs=0.04)
        and np.abs((knots.mean(axis=0) - mean) / sd).max() < 0.1
        and np.abs(knots.std(axis=0) / sd - 1).max() < 0.15
    )
    assert agrees == right


def test_matches_importance_sampling_on_censored_data(tmp_path, right):
    tables = toys.chain_tables(seed=1, doses=[2], sigma=0.15, truth={"k2": 0.15})
    tables["parameters"] = [parameter(k, v) for k, v in {"k1": 0.8, "k2": 0.3, "k3": 0}.items()]
    data = np.array([row["measurement"] for row in tables["measurements"]])
    for row in tables["measurements"]:
        if not 0.3 < row["measurement"] < 1:
            side, limit = ("left", 0.3) if row["measurement"] < 1 else ("right", 1)
            row |= {"measurementType": f"{side}-censored", "censoringBounds": limit}
    model = input_model(load_problem(toys.chain(tmp_path / "p.yaml", **tables)))
    linear = model.predictor.predict(model.space.nominal, model.mask((0, 1)))
    rng, count, noise = np.random.default_rng(0), 100_000, stats.t(8)
    steps = rng.normal(size=(count, 2, model.n_steps))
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
    draws = draws_of(model, Effort(effective_samples=10_000, first_round=500, max_sweeps=500))
    assert (draws.active.mean(axis=(0, 1)) == pytest.approx(probabilities, abs=0.05)) == right


def test_ridge_moves_keep_a_posterior_in_which_only_a_sum_of_rates_is_known(
    tmp_path, monkeypatch, right
):
    """In logarithms it is L-shaped, and a floor on k1 makes one arm the lighter."""
    for move in ("_move_jointly", "_switch", "_leap"):
        monkeypatch.setattr(Chain, move, lambda *_: None)
    monkeypatch.setattr(Chain, "_hop", lambda _, gaussian: gaussian)
    tables = toys.chain_tables(doses=[1], sigma=0.03)
    tables["observables"].pop()
    tables["measurements"] = tables["measurements"][: len(TIMES)]
    tables["parameters"] = [parameter(k, 0.4, (0.02, 2)) for k in ("k1", "k3")]
    problem = load_problem(toys.chain(tmp_path / "p.yaml", **tables))
    model = input_model(problem, shape=1e7, floors={"k1": Floor(0.2, 1)})
    shared, rng = Shared(lambda: model), np.random.default_rng(0)
    modes = Runner().run("", find_modes(shared, [model.space.nominal], 2))
    atlas, hyper = Atlas(shared, modes, []), next(m.anchor.hyper for m in modes if not m.active)

    logs = rng.uniform(*model.bounds, (300_000, 2))
    errors = (problem.design.data - np.exp(-(10**logs).sum(axis=1)[:, None] * TIMES)) / 0.03
    density = np.exp(-0.5 * (errors**2).sum(axis=1)) * np.minimum(10 ** logs[:, 0] / 0.2, 1)
    exact = logs[rng.uniform(size=len(logs)) < density / density.max()]
    starts, ends = exact[:600], []
    for start in starts:
        x = model.space.nominal.copy()
        x[model.parameters] = start
        chain = Chain(atlas, ChainState(x, hyper, rng), adapt=False, scout=False)
        for _ in range(12):
            chain.sweep()
        ends.append(chain.position.x[model.parameters])
    ends = np.array(ends)
    assert np.abs(ends - starts).mean() > 0.1
    drawn, expected = (np.diff(values).ravel() for values in (ends, exact))
    p = min(stats.ks_2samp(f(drawn), f(expected)).pvalue for f in (np.positive, np.abs))
    assert (p > 0.005) == right


def test_simulation_based_calibration(tmp_path, right):
    """With a rate and the noise estimated: the truth must rank uniformly among the draws."""
    tables = toys.chain_tables(doses=[1])
    for row in tables["observables"]:
        row["noiseFormula"] = "sd"
    tables["parameters"] = [
        parameter("k1", 0.8, (0.1, 3)),
        parameter("k2", 0.3),
        parameter("k3", 0),
        parameter("sd", 0.05, (0.02, 0.2)),
    ]
    template = input_model(load_problem(toys.chain(tmp_path / "p.yaml", **tables)))
    effort = Effort(
        effective_samples=10_000,
        chains=1,
        warm_up=10,
        phases=1,
        anchors=4,
        first_round=90,
        max_sweeps=90,
    )
    rng, ranks, errors = np.random.default_rng(0), [], []
    for seed in range(100 if right else 40):
        x, on = template.space.nominal.copy(), np.isin([0, 1], SETS[rng.choice(4, p=SET_PRIOR)])
        x[template.parameters] = rng.uniform(*template.bounds)
        x[template.knots] = (on * np.sqrt(prior_variances(rng, 1)[0]))[:, None, None] * rng.normal(
            size=template.knots.shape
        ).cumsum(axis=2)
        truth = template.predictor.predict(x)
        data = truth.y + truth.sigma * rng.standard_t(8, len(truth.y))
        model = InputModel(
            replace(template.augmented, problem=template.augmented.problem.with_data(data))
        )
        draws = draws_of(model, effort, seed)
        drawn = np.column_stack([draws.parameters[0], draws.knots[0, :, :, 0, 3]])[9::10]
        true = np.concatenate([x[template.parameters], x[template.knots][:, 0, 3]])
        # Draws from the prior would rank uniformly too, but not by their fit to the data.
        summaries = summarise(model, draws)
        fits = [model.plain.evaluate(summaries.vector(i), model.accuracy) for i in range(9, 90, 10)]
        drawn = np.column_stack([drawn, [fit.loglik for fit in fits]])
        true = np.append(true, model.plain.evaluate(x, model.accuracy).loglik)
        ranks.append((drawn < true).sum(axis=0) + rng.integers((drawn == true).sum(axis=0) + 1))
        errors.append(draws.active[0].mean(axis=0) - on)
    uniform = min(
        stats.chisquare(np.bincount(column // 2, minlength=5)).pvalue
        for column in np.array(ranks).T
    )
    unbiased = stats.ttest_1samp(np.sum(errors, axis=1), 0).pvalue
    assert (min(uniform, unbiased) > 0.003) == right


def test_without_data_the_hyperparameters_follow_their_prior(tmp_path):
    tables = toys.chain_tables(doses=[1], sigma=1e6)
    tables["parameters"] = [parameter(k, v) for k, v in {"k1": 0.8, "k2": 0.3, "k3": 0}.items()]
    draws = draws_of(
        input_model(load_problem(toys.chain(tmp_path / "p.yaml", **tables))),
        Effort(effective_samples=10_000, first_round=800, max_sweeps=800),
    )
    on = draws.active[:, ::8]
    assert on.any(axis=2).mean() == pytest.approx(0.5, abs=0.07)
    tau2, lambda1 = draws.tau2[:, ::8][on], draws.lambda1[:, ::8][on]
    assert stats.kstest(tau2 * lambda1 / 2, "expon").pvalue > 0.005
    assert stats.kstest(lambda1 * NET.lambda1_rate, "expon").pvalue > 0.005
    assert stats.kstest(lambda1 * NET.lambda1_rate * 2, "expon").pvalue < 0.005
