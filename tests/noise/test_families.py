"""Every family on every scale, censored or not, against SciPy and finite differences."""

import pickle

import mpmath
import numpy as np
import pytest
from scipy import integrate, stats

from petabval.problem.noise import FAMILIES, LOG_FACTORS, Noise, Scales, Student

EVERY = FAMILIES | {"student": Student(8)}
SCIPY = {"normal": stats.norm(), "laplace": stats.laplace(), "student": stats.t(8)}
TRANSFORM = {"lin": lambda v: v, "log": np.log, "log10": np.log10}
families = pytest.mark.parametrize("family", EVERY)
scales = pytest.mark.parametrize("scale", LOG_FACTORS)


def noise_of(family, scale, lower, upper):
    n = len(lower)
    factors = Scales(np.full(n, LOG_FACTORS[scale]))
    return Noise(factors, np.full(n, EVERY[family]), np.array(lower), np.array(upper))


def mixed(family, scale, n=400):
    """Plain, left-, right- and interval-censored rows in turn."""
    rng, kind = np.random.default_rng(0), np.arange(n) % 4
    value, y, sigma = rng.uniform(0.5, 3, (3, n))
    y = np.where(np.abs(y - value) < 0.02, y + 0.05, y)  # Laplace's cusp is rounded off
    lower = np.where(kind == 1, -np.inf, value)
    upper = np.select([kind == 2, kind == 3], [np.inf, value + rng.uniform(0.01, 2, n)], value)
    return noise_of(family, scale, lower, upper), np.where(kind, np.nan, value), y, sigma / 2


def cdf(family, scale, values, y, sigma):
    with np.errstate(invalid="ignore"):
        z = (TRANSFORM[scale](values) - TRANSFORM[scale](y)) / sigma
    return np.where(values == -np.inf, 0, SCIPY[family].cdf(z))


@families
@scales
def test_the_likelihood_is_scipys(family, scale):
    noise, data, y, sigma = mixed(family, scale)
    half = 1e-5 * ~noise.censored
    high, low = (cdf(family, scale, v, y, sigma) for v in (noise.upper + half, noise.lower - half))
    expected = (high - low) / np.where(noise.censored, 1, 2e-5)
    assert np.exp(noise.loglik(data, y, sigma)) == pytest.approx(expected, rel=1e-4, abs=1e-10)


@families
@scales
def test_derivatives_are_those_of_finite_differences(family, scale):
    noise, data, y, sigma = mixed(family, scale)

    def loglik(shift=0, log_factor=0):
        moved = noise.scales.untransform(noise.transform(y) + shift * sigma)
        return noise.loglik(data, moved, sigma * np.exp(log_factor))

    rows, h = noise.derivatives(data, y, sigma), 1e-4
    assert rows.score == pytest.approx((loglik(h) - loglik(-h)) / (2 * h), abs=1e-4)
    assert rows.squares - 1 == pytest.approx((loglik(0, h) - loglik(0, -h)) / (2 * h), abs=1e-4)
    curvature = (2 * loglik() - loglik(h) - loglik(-h)) / h**2
    assert (rows.weights > np.maximum(curvature - 1e-3, 0)).all()
    if family == "normal":
        assert rows.weights == pytest.approx(curvature, abs=1e-4)
    moved = noise.scales.untransform(noise.transform(y) + 0.7 * sigma)
    assert noise.derivatives(data, y, sigma, 0.7).score == pytest.approx(
        noise.derivatives(data, moved, sigma).score
    )


def test_families_and_scales_mix_row_by_row_in_any_process():
    parts = [mixed(family, scale, 8) for family in FAMILIES for scale in LOG_FACTORS]
    order = np.random.default_rng(0).permutation(8 * len(parts))

    def joined(read):
        return np.concatenate([read(*part) for part in parts])[order]

    noise = Noise(
        Scales(joined(lambda noise, *_: noise.scales.log_factor)),
        *(joined(lambda n, *_, k=k: getattr(n, k)) for k in ("family", "lower", "upper")),
    )
    noise = pickle.loads(pickle.dumps(noise))
    fit = [joined(lambda *part, i=i: part[i]) for i in (1, 2, 3)]
    assert noise.loglik(*fit) == pytest.approx(joined(Noise.loglik))
    assert noise.derivatives(*fit).score == pytest.approx(
        joined(lambda *part: Noise.derivatives(*part).score)
    )
    assert np.isfinite(noise.sample(*fit[1:], np.random.default_rng(0))).all()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("distance", [0.0, 8, 40, 250, 1e3, 1e6, 1e17])
@pytest.mark.parametrize("width", [1e-12, 1e-5, 1e-3, 1, np.inf])
def test_far_tails_and_narrow_intervals_keep_their_digits(family, distance, width):
    def tail(z):
        return mpmath.ncdf(-z) if family == "normal" else mpmath.exp(-z) / 2

    def density(z):
        return mpmath.npdf(z) if family == "normal" else tail(z)

    with mpmath.workdps(120):
        a, b = mpmath.mpf(distance + 0.5), mpmath.mpf(distance + 0.5) + width
        mass = tail(a) - tail(b)
        expected, score = float(mpmath.log(mass)), float((density(a) - density(b)) / mass)
    noise = noise_of(family, "lin", [0, -width], [width, 0])
    fit = (np.full(2, np.nan), (distance + 0.5) * np.array([-1, 1]), np.ones(2))
    assert noise.loglik(*fit) == pytest.approx(expected, rel=1e-8)
    rows = noise.derivatives(*fit)
    assert rows.score == pytest.approx([score, -score], rel=1e-4)
    assert ((rows.weights > 0) & (rows.weights < 3)).all()
    assert np.isfinite([*rows, noise.residuals(*fit), noise.residual_slopes(*fit[1:])]).all()


@families
@pytest.mark.parametrize("y", [0, -1e-12, 1e-300])
def test_a_prediction_of_zero_is_below_any_limit_on_a_log_scale(family, y):
    noise = noise_of(family, "log", [-np.inf, 0, 1], [0.1, 0.1, np.inf])
    fit = (np.full(3, np.nan), np.full(3, y), np.full(3, 0.2))
    loglik = noise.loglik(*fit)
    assert loglik[:2] == pytest.approx(0, abs=1e-12)
    assert not loglik[2] > -50
    assert (noise.derivatives(*fit).score * noise.slope(fit[1]))[:2] == pytest.approx(0)


@scales
def test_chi_square_moves_as_the_normal_likelihood(scale):
    noise, data, y, sigma = mixed("normal", scale)
    residuals, h = noise.residuals(data, y, sigma), 1e-5
    gain = noise.loglik(data, y + 1, sigma) - noise.loglik(data, y, sigma)
    assert residuals**2 - noise.residuals(data, y + 1, sigma) ** 2 == pytest.approx(2 * gain)
    moved = noise.scales.untransform(noise.transform(y) + h * sigma)
    fall = (residuals - noise.residuals(data, moved, sigma)) / h
    assert noise.residual_slopes(y, sigma) == pytest.approx(fall, abs=3e-3)


@pytest.mark.parametrize("family", FAMILIES)
@scales
def test_samples_and_imputed_values_have_the_noises_distribution(family, scale):
    rng, n = np.random.default_rng(0), 2000
    y, sigma = rng.uniform(0.5, 3, (2, n))
    plain = noise_of(family, scale, y, y)

    def p(values):
        return stats.kstest(cdf(family, scale, values, y, sigma), "uniform").pvalue

    values = plain.sample(y, sigma, rng)
    assert p(values) > 0.001 > p(plain.sample(y, 1.5 * sigma, rng))
    edges, bins = np.array([-np.inf, 1, 2, np.inf]), np.digitize(values, [1, 2])
    binned, nothing = noise_of(family, scale, edges[bins], edges[bins + 1]), np.full(n, np.nan)
    imputed = binned.impute(nothing, y, sigma, rng)
    assert (np.digitize(imputed, [1, 2]) == bins).all()
    assert p(imputed) > 0.001 > p(binned.impute(nothing, y, sigma / 3, rng))
    assert stats.kstest(plain.normal_scores(values, y, sigma), "norm").pvalue > 0.001
    inside = np.abs(plain.distances(values, y, 1)) < plain.reach(plain.sd(sigma), 0.95)
    assert inside.mean() == pytest.approx(0.95, abs=0.015)


def test_student_t_is_a_normal_with_its_variance_integrated_out():
    variance = stats.invgamma(4, scale=4)
    for z in (0.1, 6):
        marginal, _ = integrate.quad(
            lambda v, z=z: stats.norm.pdf(z, 0, np.sqrt(v)) * variance.pdf(v), 0, np.inf
        )
        assert Student(8).log_density(z) == pytest.approx(np.log(marginal), abs=1e-5)
