import numpy as np
import pandas as pd
import pytest
import toys
import yaml

from petabval.fitting import Objective
from petabval.fitting.prior import JointPrior
from petabval.problem import load_problem
from petabval.simulate import Accuracy, Simulator

CASES = [f"v1/{n:04}" for n in range(1, 21)] + [f"v2/{n:04}" for n in range(1, 33) if n != 19]


@pytest.mark.parametrize("case", CASES)
def test_conformance(shared, case):
    folder = shared / "corpus/conformance" / case
    expected = yaml.safe_load((folder / f"_{folder.name}_solution.yaml").read_text())
    problem, prediction = toys.at_nominal(folder / f"_{folder.name}.yaml")
    noise, data = problem.design.noise, problem.design.data
    simulations = pd.read_csv(folder / expected["simulation_files"][0], sep="\t")["simulation"]
    assert prediction.y == pytest.approx(simulations, abs=expected["tol_simulations"])
    assert noise.loglik(data, prediction.y, prediction.sigma).sum() == pytest.approx(
        expected["llh"], abs=expected["tol_llh"]
    )
    assert (noise.residuals(data, prediction.y, prediction.sigma) ** 2).sum() == pytest.approx(
        expected["chi2"], abs=expected["tol_chi2"]
    )
    if "log_prior" in expected:
        space = Simulator(problem).space
        prior = JointPrior(space)
        densities = dict(
            zip(
                np.array(space.ids)[prior.informative],
                prior.log_densities(space.nominal)[prior.informative],
                strict=True,
            )
        )
        assert densities == pytest.approx({key: expected["log_prior"][key] for key in densities})


@pytest.mark.parametrize("author", ["Boehm", "Bruno", "Brannmark", "Fiedler", "Fujita", "Schwen"])
def test_log_likelihood_of_published_problems(shared, published, author):
    expected = pd.read_csv(
        shared / "corpus/published/loglik_at_nominal.tsv", sep="\t", index_col=0
    )["loglik"]
    assert toys.loglik(published(author)) == pytest.approx(
        expected[published(author).stem], abs=1e-3
    )


def assert_gradient_is_that_of_the_value(source):
    objective = Objective(Simulator(load_problem(source)))
    rng, space = np.random.default_rng(0), objective.space
    x = np.clip(
        space.nominal + 0.02 * rng.normal(size=len(space)), space.lower + 1e-3, space.upper - 1e-3
    )
    gradient = objective.linearise(
        objective.evaluate(x, Accuracy.FINE, profile=False), Accuracy.FINE
    ).gradient
    for step in 2e-4 * rng.normal(size=(3, len(x))) * objective.free:
        ahead, behind = (
            objective.evaluate(x + s, Accuracy.FINE, profile=False).value for s in (step, -step)
        )
        scale = np.linalg.norm(gradient * step[objective.free])
        assert gradient @ step[objective.free] == pytest.approx(
            (ahead - behind) / 2, abs=5e-3 * scale
        )


@pytest.mark.parametrize("author", ["Bruno", "Brannmark", "Fiedler", "Schwen", "Liu"])
def test_gradients_of_published_problems(published, author):
    assert_gradient_is_that_of_the_value(published(author))


@pytest.mark.parametrize(
    "case", ["v1/0010", "v1/0018", "v1/0019", "v2/0018", "v2/0021", "v2/0026", "v2/0031"]
)
def test_gradients_through_periods_and_initial_values(shared, case):
    assert_gradient_is_that_of_the_value(shared / f"corpus/conformance/{case}/_{case[3:]}.yaml")
