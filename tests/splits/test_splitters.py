from collections import Counter

import numpy as np
import petab.v1 as petab
import petab.v2 as petab_v2
import pytest
import toys

import petabval as pv
from petabval.problem import load_problem
from petabval.report import describe_split
from petabval.splits import Factor
from petabval.splits.dealing import deal
from petabval.splits.query import matching

pytestmark = pytest.mark.usefixtures("no_compile")
HOG = load_problem("hog/full")
SPLITTERS = [
    pv.StratifiedSplit(),
    pv.StratifiedSplit(6, stratify=["NaCl"], repeats=2, seed=3),
    pv.HoldoutSplit("NaCl >= 0.4"),
    pv.LeaveOneConditionOut(),
    pv.LeaveOneLevelOut(["Sln1_active", "Sho1_active"]),
    pv.TimeSplit(4),
    pv.ObservableSplit(),
]


def held_out(fold):
    return set(fold.problem.design.rows["experiment"].iloc[fold.test_rows])


@pytest.mark.parametrize("splitter", SPLITTERS, ids=repr)
def test_folds_partition_the_rows_whatever_their_values(splitter):
    folds = splitter.split(HOG)
    for fold, same in zip(folds, splitter.split(HOG.with_data(HOG.design.data[::-1])), strict=True):
        assert sorted([*fold.train_rows, *fold.test_rows]) == list(range(252))
        assert min(len(fold.train_rows), len(fold.test_rows)) > 0
        assert np.array_equal(fold.test_rows, same.test_rows)
    assert (
        max(Counter((fold.repeat, row) for fold in folds for row in fold.test_rows).values()) == 1
    )
    assert not petab.lint_problem(folds[0].train)
    assert not petab.lint_problem(folds[0].test)


def test_every_hog_fold_tests_each_cell_type_twice_and_each_dose_once():
    deals = set()
    for seed in range(40):
        for fold in pv.StratifiedSplit(seed=seed).split(HOG):
            types, doses = zip(*(name.split("_") for name in held_out(fold)), strict=True)
            assert Counter(types) == {"WT": 2, "Sln1": 2, "Sho1": 2}
            assert sorted(doses) == sorted(f"{dose}mM" for dose in (70, 100, 200, 400, 600, 800))
            deals.add(frozenset(held_out(fold)))
    assert len(deals) > 40


def test_random_factorial_designs_are_balanced_in_every_factor():
    rng = np.random.default_rng(0)
    for _ in range(30):
        shape = rng.integers(2, 5, size=rng.integers(2, 4))
        factors = [
            Factor("", [""] * n, c.ravel(), False)
            for n, c in zip(shape, np.indices(shape), strict=True)
        ]
        folds = deal(factors, shape.prod(), 3, rng)
        assert np.ptp(np.bincount(folds)) <= 1
        for factor in factors:
            counts = np.array(
                [
                    np.bincount(factor.codes[folds == k], minlength=len(factor.levels))
                    for k in range(3)
                ]
            )
            assert np.ptp(counts, axis=0).max() <= 1


def test_neighbouring_doses_go_to_different_folds(tmp_path):
    for fold in pv.StratifiedSplit().split(toys.chain(tmp_path / "p.yaml")):
        assert sorted(int(name[1]) // 3 for name in held_out(fold)) == [0, 1, 2]


def test_conditions_with_the_same_settings_stay_together(tmp_path):
    path = toys.chain(tmp_path / "p.yaml", doses=(1, 2, 3, 4, 1.0))
    for splitter in (
        pv.StratifiedSplit(),
        pv.LeaveOneConditionOut(),
        pv.HoldoutSplit("conditionId == d4"),
    ):
        assert all(
            ("d0" in held_out(fold)) == ("d4" in held_out(fold)) for fold in splitter.split(path)
        )


def test_always_train_and_the_share_never_tested():
    layout = pv.StratifiedSplit(always_train="NaCl < 0.1").layout(HOG)
    assert not any(
        name.endswith(("_70mM", "_500mM")) for fold in layout.folds for name in held_out(fold)
    )
    assert "57 of 252 measurements (23%)" in describe_split(layout)[-1]


def test_too_few_conditions_fall_back_unless_the_user_asked(tmp_path):
    one, two = (load_problem(toys.chain(tmp_path / f"p{n}.yaml", doses=(1, 2)[:n])) for n in (1, 2))
    assert len(pv.StratifiedSplit().split(two)) == 2
    layout = pv.StratifiedSplit().layout(one)
    assert layout.by == "time"
    assert [sorted(set(one.design.rows["time"][f.test_rows])) for f in layout.folds] == [
        [0.5, 1],
        [2, 3],
        [5, 8],
    ]
    with pytest.raises(pv.InputError, match="3 folds, but only 2 conditions"):
        pv.StratifiedSplit(3).split(two)


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("NaCl >= 0.4", 10),
        ("0.1 < NaCl <= .4 and not Sho1_active = 0", 4),
        ("(NaCl == 7e-2) | (Sln1_active != 1)", 8),
        ("conditionId in ['WT_70mM', WT_100mM]", 2),
        ("`NaCl` not in (0.5,) && conditionName != 'WT, 0.2 M'", 17),
    ],
)
def test_queries(query, count):
    assert len(matching(HOG.design, query)) == count


@pytest.mark.parametrize(
    "query",
    [
        "__import__('pathlib').Path('ran').touch() == 1",
        "NaCl.real > 0",
        "Nacl > 0",
        "NaCl >",
        "NaCl",
        "9**9**9 > 1",
        "NaCl > 5",
        "(" * 500,
    ],
)
def test_bad_queries_are_refused_and_never_run(query, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(pv.InputError, match="The query"):
        matching(HOG.design, query)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "author", ["Bruno", "Brannmark", "Fiedler", "Schwen", "Blasi", "Bachmann", "Liu"]
)
def test_written_folds_of_published_problems_pass_the_linter(published, author, tmp_path):
    pv.split(published(author), out=tmp_path / "out")
    written = list(tmp_path.glob("out/folds/*/*/*/problem.yaml"))
    assert len(written) >= 4
    assert not any(petab.lint_problem(petab.Problem.from_yaml(path)) for path in written)


def test_format_2_is_written_back(shared, tmp_path):
    for case in ("0002", "0005", "0016", "0018", "0022", "0027", "0031", "0032"):
        pv.split(shared / f"corpus/conformance/v2/{case}/_{case}.yaml", out=tmp_path / case)
    written = list(tmp_path.glob("*/folds/*/*/*/problem.yaml"))
    assert len(written) >= 32
    assert not any(petab_v2.Problem.from_yaml(path).validate().has_errors() for path in written)


def test_a_seed_keeps_its_folds():
    expected = ["Sho1_200mM", "Sho1_600mM", "Sln1_400mM", "Sln1_70mM", "WT_100mM", "WT_800mM"]
    assert sorted(held_out(pv.StratifiedSplit(seed=1).split(HOG)[0])) == expected


@pytest.mark.timeout(10)
def test_thousands_of_doses_are_dealt_quickly_evenly_and_at_random():
    rng = np.random.default_rng(0)
    doses, types = rng.permutation(2000), rng.integers(4, size=2000)
    factors = [Factor("", [""] * 2000, doses, True), Factor("", [""] * 4, types, False)]
    folds = deal(factors, 2000, 3, rng)
    members = folds[:, None] == np.arange(3)
    assert np.ptp(members.sum(axis=0)) == 1
    assert max(np.ptp(members[types == t].sum(axis=0)) for t in range(4)) <= 1
    assert np.ptp(members[np.argsort(doses)].cumsum(axis=0), axis=1).max() <= 4
    other = deal(factors, 2000, 3, rng)
    assert np.bincount(3 * folds + other).max() < 300  # of 2000 / 9 by chance
