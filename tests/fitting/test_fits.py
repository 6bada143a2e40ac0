import numpy as np
import pypesto.engine
import pypesto.optimize
import pytest
import toys
from builder import parameter
from scipy import optimize, stats

import petabval as pv
from petabval.fitting import FIT_RULES, fit_all_data, objective_for
from petabval.problem import load_problem
from petabval.runtime import Context, Shared
from petabval.simulate import Simulator


def fit(source, **effort):
    objective = objective_for(Shared(Simulator, load_problem(source)))
    result = fit_all_data(objective, Context(**effort))
    return result, objective.value.space.values(result.best.x)


@pytest.mark.parametrize("distribution", ["normal", "laplace"])
@pytest.mark.parametrize("transformation", ["lin", "log", "log10"])
def test_the_optimum_is_scipys_under_every_noise_model(tmp_path, transformation, distribution):
    times, rng = np.linspace(0.3, 8, 25), np.random.default_rng(1)
    data = 4 * toys.chain_solution(1, times)["B"] * np.exp(0.1 * rng.normal(size=25))
    observable = {"observableId": "y", "observableFormula": "scale * B", "noiseFormula": "sd"}
    path = toys.chain(
        tmp_path / "p.yaml",
        conditions=[{"conditionId": "c"}],
        observables=[
            observable
            | {"observableTransformation": transformation, "noiseDistribution": distribution}
        ],
        measurements=toys.measured({"y": data}, times, 0),
        parameters=[
            parameter("k1", 2, (0.5, 9)),
            toys.rate("k2", 0.1),
            parameter("k3", 0),
            toys.rate("scale", 1),
            toys.rate("sd", 1),
        ],
    )
    density = stats.norm if distribution == "normal" else stats.laplace
    transform = {"lin": lambda v: v, "log": np.log, "log10": np.log10}[transformation]
    jacobian = {"lin": 0, "log": -np.log(data).sum(), "log10": -np.log(data * np.log(10)).sum()}[
        transformation
    ]

    def minus_loglik(z):
        k1, k2, scale, sd = np.exp(z)
        y = scale * toys.chain_solution(1, times, k1, k2)["B"]
        return -density.logpdf(transform(data), transform(y), sd).sum() - jacobian

    reference = optimize.minimize(
        minus_loglik,
        np.log([0.8, 0.3, 4, 0.1]),
        method="Nelder-Mead",
        options={"maxfev": 4000, "fatol": 1e-8, "xatol": 1e-8},
    )
    result, _ = fit(path)
    assert result.best.loglik == pytest.approx(-reference.fun, abs=0.05)
    assert result.converged


@pytest.mark.parametrize(
    ("kind", "log_prior"),
    [
        ("normal", lambda k: stats.norm.logpdf(k, 0.5, 0.02)),
        ("laplace", lambda k: stats.laplace.logpdf(k, 0.5, 0.02)),
        ("logNormal", lambda k: stats.lognorm.logpdf(k, 0.02, scale=np.exp(0.5))),
        ("parameterScaleNormal", lambda k: stats.norm.logpdf(np.log10(k), 0.5, 0.02)),
    ],
)
def test_priors_move_the_estimate_as_they_should(tmp_path, kind, log_prior):
    tables = toys.chain_tables(doses=[1])
    prior = {"objectivePriorType": kind, "objectivePriorParameters": "0.5;0.02"}
    tables["parameters"][:2] = [toys.rate("k1", 0.8) | prior, parameter("k2", 0.3)]
    data = [row["measurement"] for row in tables["measurements"]]

    def minus_log_posterior(k):
        y = np.concatenate(list(toys.chain_solution(1, np.array(toys.TIMES), k).values()))
        return -stats.norm.logpdf(data, y, 0.1).sum() - log_prior(k)

    expected = optimize.minimize_scalar(
        minus_log_posterior, bounds=(0.35, 5), options={"xatol": 1e-8}
    ).x
    assert fit(toys.chain(tmp_path / "p.yaml", **tables))[1]["k1"] == pytest.approx(
        expected, rel=3e-3
    )


def test_jakstat_reaches_the_known_optima():
    for name, chi2 in {"nominal": 294.9, "cycling": 47.2}.items():
        result, _ = fit(f"jakstat/{name}")
        sigma = np.array(
            [row[0] for row in load_problem(f"jakstat/{name}").design.rows["overrides"]]
        )
        assert -2 * result.best.loglik - np.log(2 * np.pi * sigma**2).sum() < chi2 + 0.1


def test_a_start_that_fails_costs_only_itself(tmp_path):
    class Fragile(pypesto.optimize.ScipyOptimizer):
        calls = 0

        def minimize(self, *arguments, **options):
            Fragile.calls += 1
            if Fragile.calls == 2:
                raise FloatingPointError
            return super().minimize(*arguments, **options)

    result, values = fit(toys.chain(tmp_path / "p.yaml"), starts=4, optimizer=Fragile())
    assert len(result.starts) == 4
    assert values == pytest.approx({"k1": 0.8, "k2": 0.3}, rel=0.02)


def test_an_optimiser_that_always_raises_is_an_error(tmp_path):
    class Broken(pypesto.optimize.ScipyOptimizer):
        def minimize(self, *arguments, **options):
            raise RuntimeError("no licence")

    with pytest.raises(pv.InputError, match=r"Every fit of p failed: the optimiser .*no licence"):
        pv.cross_validate(toys.chain(tmp_path / "p.yaml"), starts=2, optimizer=Broken(), jobs=1)


def test_a_model_that_never_simulates_is_not_recommended(tmp_path):
    works = load_problem(toys.chain(tmp_path / "p.yaml"))
    explodes = works.with_fixed({"k1": -1e3, "k2": 0.3})  # and has the fewer parameters
    result = pv.cross_validate({"explodes": explodes, "works": works}, starts=2, jobs=1)
    assert result.recommended == "works"
    assert result.ranking["adequacy"].tolist() == ["predicts", "undecided"]
    assert len(result.run["failures"]) == 1  # one cause
    assert sum(result.run["failures"].values()) >= 4


def test_starts_are_added_until_the_best_repeats(tmp_path):
    result, _ = fit(toys.chain(tmp_path / "p.yaml"))
    assert result.converged
    assert len(result.starts) == FIT_RULES.least_starts
    assert not fit(toys.chain(tmp_path / "p.yaml"), starts=1)[0].converged


def test_pypestos_optimisers_and_engines_give_the_same_scores(tmp_path):
    path = toys.chain(tmp_path / "p.yaml")
    ours = pv.cross_validate(path, starts=2, jobs=1).scores["test_loglik"]
    ends = []

    class Fides(pypesto.optimize.FidesOptimizer):
        def minimize(self, *arguments, **options):
            ends.append(super().minimize(*arguments, **options))
            return ends[-1]

    fides = pv.cross_validate(path, starts=2, optimizer=Fides(verbose=50), jobs=1)
    assert sum(end.n_grad > 1 for end in ends) >= 8  # of three folds and the whole
    assert not fides.run["failures"]
    engine = pv.cross_validate(path, starts=2, engine=pypesto.engine.MultiThreadEngine(2))
    assert fides.scores["test_loglik"].tolist() == pytest.approx(ours.tolist(), abs=0.05)
    assert engine.scores["test_loglik"].tolist() == ours.tolist()


@pytest.mark.parametrize(
    ("kind", "arguments", "scale", "expected"),
    [
        ("normal", "0.2;0.01", "lin", 0.8),
        ("normal", "3;0.05", "log10", 0.8),
        ("logNormal", "-3;0.1", "lin", 0.8),
        ("laplace", "0.2;0.0005", "log10", 0.8),
        ("logLaplace", "-3;0.001", "log10", 0.8),
        ("uniform", "0.1;0.5", "log10", 0.5),
        ("parameterScaleUniform", "0;0.5", "log10", 1),
    ],
)
def test_data_can_overrule_a_prior_wherever_it_is_not_zero(
    tmp_path, kind, arguments, scale, expected
):
    tables = toys.chain_tables(doses=[1], sigma=1e-4)
    prior = {"objectivePriorType": kind, "objectivePriorParameters": arguments}
    tables["parameters"][:2] = [parameter("k1", 0.3, (0, 9), scale) | prior, parameter("k2", 0.3)]
    tables["parameters"][0]["lowerBound"] = 0 if scale == "lin" else 1e-3
    assert fit(toys.chain(tmp_path / "p.yaml", **tables))[1]["k1"] == pytest.approx(expected, 1e-3)


def test_a_prior_that_is_zero_within_the_bounds_is_refused(tmp_path):
    rows = toys.chain_tables()["parameters"]
    rows[0] |= {"objectivePriorType": "uniform", "objectivePriorParameters": "200;300"}
    with pytest.raises(pv.InputError, match="line 2: the prior of k1 is zero everywhere"):
        load_problem(toys.chain(tmp_path / "p.yaml", parameters=rows))
