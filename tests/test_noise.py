import numpy as np
import pytest
from scipy import integrate, stats

from petabval.noise import LOG_FACTORS, Noise, student_log_density

LN10 = np.log(10)
REFERENCES = {
    ("lin", False): lambda y, s: stats.norm(y, s),
    ("lin", True): lambda y, s: stats.laplace(y, s),
    ("log", False): lambda y, s: stats.lognorm(s, scale=y),
    ("log", True): lambda y, s: stats.loglaplace(1 / s, scale=y),
    ("log10", False): lambda y, s: stats.lognorm(s * LN10, scale=y),
    ("log10", True): lambda y, s: stats.loglaplace(1 / (s * LN10), scale=y),
}


@pytest.mark.parametrize(("transformation", "laplace"), REFERENCES)
def test_density_and_samples_are_scipys(transformation, laplace):
    rng, n = np.random.default_rng(0), 2000
    noise = Noise(np.full(n, LOG_FACTORS[transformation]), np.full(n, laplace))
    data, y, sigma = rng.uniform(0.2, 3, (3, n))
    reference = REFERENCES[transformation, laplace](y, sigma)
    assert noise.loglik(data, y, sigma) == pytest.approx(reference.logpdf(data))
    assert stats.kstest(reference.cdf(noise.sample(y, sigma, rng)), "uniform").pvalue > 0.001
    assert stats.kstest(reference.cdf(noise.sample(y, 1.5 * sigma, rng)), "uniform").pvalue < 0.001


def test_student_t_is_a_normal_with_its_variance_integrated_out():
    def marginal(error, sigma):
        variance = stats.invgamma(4, scale=4 * sigma**2)
        return np.log(
            integrate.quad(
                lambda v: stats.norm.pdf(error, 0, np.sqrt(v)) * variance.pdf(v), 0, np.inf
            )[0]
        )

    errors, sigmas = np.array([0.1, 1, 6]), np.array([0.5, 2, 1])
    gaps = student_log_density(errors / sigmas, sigmas, 4) - [
        marginal(*pair) for pair in zip(errors, sigmas, strict=True)
    ]
    assert np.ptp(gaps) < 1e-6
