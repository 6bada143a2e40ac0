from dataclasses import replace

import numpy as np
import pytest
import toys
import yaml
from scipy import stats

import petabval as pv
from petabval.simulate import Simulator
from petabval.validation import Evidence, Standing, compare, model_space, recommend, separations
from petabval.validation.comparison import holm, sign_flip_p


def evidence(score):
    score = np.array(score, dtype=float)
    return Evidence(score, score, *np.zeros((2, len(score)), dtype=bool))


@pytest.mark.parametrize("n", [3, 8, 17])
def test_sign_flip_is_scipys_permutation_test(n):
    losses = np.random.default_rng(n).standard_t(2, n) + 0.5
    exact = stats.permutation_test(
        (losses,), np.sum, permutation_type="samples", n_resamples=np.inf
    )
    assert sign_flip_p(losses) == pytest.approx(exact.pvalue, abs=0.01 if n > 16 else 1e-12)


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_a_heavy_tailed_loss_is_worse_where_a_t_test_sees_a_tie():
    losses = np.array([5, 9, 14, 30, 60, 1600])
    assert stats.ttest_1samp(losses, 0).pvalue > 0.05
    assert compare([evidence(0 * losses), evidence(-losses)], np.arange(6))[1].worse


def test_what_makes_a_tie_or_leaves_it_undecided():
    best, rival, blocks = evidence([0] * 6), evidence([-3] * 6), np.arange(6)
    half = blocks < 3

    def verdict(other, blocks=blocks):
        comparison = compare([best, other], blocks)[1]
        return comparison.doubt or ("worse" if comparison.worse else "tied")

    assert verdict(rival) == "worse"
    assert verdict(evidence([-0.5] * 6)) == "tied"  # consistent, but within the margin
    assert verdict(evidence([-9, 8, -9, 8, -7, 0])) == "tied"
    assert verdict(evidence([-900, 1, -1, 1, -1, 1])) == "too_few_data"
    # Even in the scores, and small beside what the rows do in the fits.
    assert verdict(replace(evidence([-1] * 6), fitted=np.array([-9, 8, -9, 8, -7, 3]))) == "tied"
    assert verdict(replace(rival, unconverged=half)) == "unconverged_fit"
    assert verdict(replace(rival, failed=half)) == "failed_simulation"
    assert verdict(rival, blocks // 2) == "too_few_data"  # three blocks cannot reach 0.05


@pytest.mark.parametrize("n_models", [2, 4])
def test_equal_models_are_told_apart_at_the_stated_rate(n_models):
    rng, apart, one_sided = np.random.default_rng(0), 0, 0
    for _ in range(600):
        scores = 10 * rng.standard_t(3, (n_models, 10))
        comparisons = compare(list(map(evidence, scores)), np.arange(10))
        apart += any(own.worse for own in comparisons)
        top = scores[scores.sum(axis=1).argmax()]
        one_sided += min(sign_flip_p(top - own) for own in scores) / 2 * (n_models - 1) <= 0.05
    limit = stats.binom.ppf(0.99, 600, 0.05)
    assert 10 < apart <= limit < one_sided


@pytest.mark.parametrize("seed", range(40))
def test_what_is_recommended(seed):
    rng, blocks = np.random.default_rng(seed), np.arange(8)
    poor, failed = rng.uniform(size=(2, 4)) < [[0.5], [0.3]]
    models = [
        replace(evidence(rng.normal(rng.choice([0, -5]), 0.2, 8)), failed=(blocks == 0) & lost)
        for lost in failed
    ]
    standings = [Standing(int(rng.integers(3)), bool(own)) for own in poor]
    chosen = recommend(models, blocks, standings)
    if failed.all():
        assert chosen is None
        return
    alike = [m for m, own in enumerate(models) if not failed[m] and poor[m] == poor[chosen]]
    assert not failed[chosen]
    assert not poor[chosen] or poor[~failed].all()
    assert models[chosen].score.sum() > max(models[m].score.sum() for m in alike) - 10


def test_a_tie_goes_to_the_simpler_model_unless_the_rows_that_always_train_reject_it():
    models, blocks = [evidence([0] * 6), evidence([-0.1] * 6)], np.arange(6)
    assert recommend(models, blocks, [Standing(3, bic=0), Standing(2, bic=5)]) == 1
    assert recommend(models, blocks, [Standing(3, bic=0), Standing(2, bic=200)]) == 0


def test_separation_is_the_area_over_the_largest_datum():
    times = np.array([0, 2, 4.0])
    area = separations(np.zeros(3), times, np.array([1, 5, 2]), times, np.zeros(3))
    assert area.tolist() == [8 / 5]


@pytest.mark.parametrize("stepwise", [False, True])
def test_a_model_space_gives_the_rivals(tmp_path, monkeypatch, stepwise):
    toys.chain(
        tmp_path / "p.yaml", parameters=[toys.rate(name, 0.5) for name in ("k1", "k2", "k3")]
    )
    (tmp_path / "space.tsv").write_text(
        "model_subspace_id\tpetab_yaml\tk1\tk2\tk3\nM\tp.yaml\testimate\t0;estimate\t0;estimate\n"
    )
    (tmp_path / "select.yaml").write_text(
        yaml.safe_dump(
            {"criterion": "BIC", "method": "forward", "model_space_files": ["space.tsv"]}
        )
    )
    monkeypatch.setattr(model_space, "MAX_ENUMERATED", 2 if stepwise else 16)
    result = pv.cross_validate(tmp_path / "select.yaml", jobs=1)
    assert result.recommended == "M-010"
    assert len(result.ranking) == (3 if stepwise else 4)
    charges = result.ranking.set_index("model")["search_charge"]
    assert charges["M-010"] == (np.log(2) if stepwise else 0)  # it was the better of two steps
    net = result.ranking["score"] - result.ranking["search_charge"]
    assert result.ranking["difference"].tolist() == pytest.approx((net - net[0]).tolist())
    assert len({Simulator(problem).kernel.digest for problem in result.models.values()}) == 1
