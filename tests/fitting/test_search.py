import numpy as np
import pytest
import toys
from builder import parameter, sbml

from petabval.fitting import (
    FIT_RULES,
    Effort,
    Goal,
    Objective,
    descend,
    effort_for,
    fit_rivals,
    objective_for,
)
from petabval.fitting.guesses import GUESSES
from petabval.problem import load_problem
from petabval.runtime import Context, Shared
from petabval.simulate import Simulator


def shared_objective(source):
    problem = load_problem(source)
    blank = problem.with_nominal({p.id: np.nan for p in problem.design.estimated})
    return objective_for(Shared(Simulator, blank))


def search(objective, seed=0, **effort):
    context = Context(seed)
    return context.run("", fit_rivals([objective], context, "all", Effort(**effort)))[0]


def test_boehm_is_solved_from_nothing(published):
    fit = search(shared_objective(published("Boehm")))
    assert fit.best.loglik == pytest.approx(-138.222, abs=0.01)
    assert fit.converged
    assert fit.searches_at_best >= FIT_RULES.agreeing


def test_a_move_to_the_edge_leaves_a_plateau_that_holds_a_descent(tmp_path):
    rows = [parameter("k1", 1, (1e-12, 1e12)), parameter("k2", 0.3), parameter("k3", 0)]
    objective = shared_objective(toys.chain(tmp_path / "p.yaml", parameters=rows)).value
    stuck = descend(objective, np.array([9.0]), Goal())[0]
    assert stuck.x[0] > 2
    moved = [GUESSES["edge"](objective, stuck.x, np.random.default_rng(s)) for s in range(10)]
    ends = [10 ** descend(objective, x, Goal())[0].x[0] for x in moved]
    assert np.isclose(ends, 0.8, rtol=0.02).sum() >= 5


@pytest.mark.parametrize("seed", range(3))
def test_guesses_keep_to_the_bounds_and_leave_what_is_not_free(tmp_path, seed):
    rng = np.random.default_rng(seed)
    lower = 10 ** rng.uniform(-6, -1, 3)
    scales = rng.permutation(["lin", "log", "log10"])
    rows = [parameter(f"k{i + 1}", 1, (lower[i], 10), scales[i]) for i in range(3)]
    objective = shared_objective(toys.chain(tmp_path / "p.yaml", parameters=rows)).value
    objective = Objective(objective.simulator, free=np.array([True, True, False]))
    prior, x = objective.prior, objective.prior.draw_starts(1, rng)[0]
    for guess in GUESSES.values():
        moved = guess(objective, x, rng)
        assert ((prior.lower <= moved) & (moved <= prior.upper)).all()
        assert moved[2] == x[2]


def test_agreement_on_a_fit_that_explains_nothing_is_doubted(tmp_path):
    """All searches agree at once, both on the right model and on one held far too slow."""
    slow = [parameter(k, 1, (1e-9, 1e-7)) for k in ("k1", "k2")] + [parameter("k3", 0)]
    right = shared_objective(toys.chain(tmp_path / "a.yaml"))
    wrong = shared_objective(toys.chain(tmp_path / "b.yaml", parameters=slow))
    assert search(right, starts=4).converged
    hasty = search(wrong, starts=4)
    assert hasty.searches_at_best == 4
    assert not hasty.converged
    assert search(wrong).converged


def test_effort_is_counted_in_solver_work(published):
    objective = shared_objective(published("Boehm"))
    short, same, long = (search(objective, work=work, patience=99) for work in (1, 1, 2))
    assert [s.value for s in short.starts] == [s.value for s in same.starts]
    assert len(short.starts) < len(long.starts)
    assert sum(start.work for start in long.starts) == pytest.approx(2, rel=0.3)


def test_a_time_budget_only_ever_raises_the_effort():
    efforts = [effort_for(Context(budget=b), 60, patient=True) for b in (0, 10, 1200)]
    assert efforts[0] == efforts[1] == Effort(work=60)
    assert 900 < efforts[2].work < 1200
    assert efforts[2].patience > 10


def test_a_search_ends_though_the_model_has_no_ode_and_no_two_starts_agree(tmp_path):
    wave = " + ".join(f"sin(1000 * k{i} * time)" for i in (1, 2, 3))
    path = toys.chain(
        tmp_path / "p.yaml",
        sbml("none", species={}, parameters={"dose": 1}, reactions={}),
        observables=[
            {"observableId": f"obs_{s}", "observableFormula": wave, "noiseFormula": 0.1}
            for s in "AB"
        ],
        parameters=[toys.rate(f"k{i}", 1) for i in (1, 2, 3)],
    )
    fit = search(shared_objective(path), work=1)
    assert len(fit.starts) <= 21
    assert not fit.converged
