from dataclasses import replace

import numpy as np
import pytest
import toys
import yaml
from scipy import stats

import petabval as pv
from petabval.simulate import Simulator
from petabval.validation import Evidence, compare, model_space, separations
from petabval.validation.comparison import holm, sign_flip_p


def evidence(score):
    score = np.array(score, dtype=float)
    return Evidence(score, score, score, *np.zeros((2, len(score)), dtype=bool))


@pytest.mark.parametrize("n", [3, 8, 17])
def test_sign_flip_is_scipys_permutation_test(n):
    losses = np.random.default_rng(n).standard_t(2, n) + 0.5
    exact = stats.permutation_test(
        (losses,), np.sum, permutation_type="samples", alternative="greater", n_resamples=np.inf
    )
    assert sign_flip_p(losses) == pytest.approx(exact.pvalue, abs=0.01 if n > 16 else 1e-12)


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_a_heavy_tailed_loss_is_worse_where_a_t_test_sees_a_tie():
    losses = np.array([5, 9, 14, 30, 60, 1600])
    assert stats.ttest_1samp(losses, 0, alternative="greater").pvalue > 0.05
    assert compare([evidence(0 * losses), evidence(-losses)], np.arange(6))[1].worse


def test_what_makes_a_tie_or_leaves_it_undecided():
    best, rival, blocks = evidence([0] * 6), evidence([-3] * 6), np.arange(6)
    half = blocks < 3

    def verdict(other, blocks=blocks):
        comparison = compare([best, other], blocks)[1]
        return comparison.doubt or ("worse" if comparison.worse else "tied")

    assert verdict(rival) == "worse"
    assert verdict(evidence([-0.5] * 6)) == "tied"  # consistent, but within the margin
    assert verdict(evidence([-9, 8, -9, 8, -9, 0])) == "tied"
    assert verdict(replace(rival, unconverged=half)) == "unconverged_fit"
    assert verdict(replace(rival, failed=half)) == "failed_simulation"
    assert verdict(replace(rival, hopeful=np.zeros(6))) == "equal_fits"
    assert verdict(rival, blocks // 2) == "too_few_data"  # three blocks cannot reach 0.05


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
    assert any("stepwise" in warning for warning in result.run["warnings"]) == stepwise
    assert len({Simulator(problem).kernel.digest for problem in result.models.values()}) == 1
