"""A seeded sample of what benchmarks/simulation.py runs in full."""

import tarfile

import numpy as np
import pytest
import references

import petabval as pv


def unpacked(shared, name, folder):
    with tarfile.open(shared / f"corpus/{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / name


@pytest.fixture(scope="module")
def suite(shared, tmp_path_factory):
    return unpacked(shared, "sbml_semantic", tmp_path_factory.mktemp("suite"))


@pytest.fixture(scope="module")
def biomodels(shared, tmp_path_factory):
    return unpacked(shared, "biomodels", tmp_path_factory.mktemp("biomodels"))


def test_cases_of_the_sbml_test_suite(suite, tmp_path):
    cases, right = np.random.default_rng(0).permutation(sorted(suite.glob("0*")))[:8], 0
    for case in cases:
        try:
            error, place = references.against_test_suite(case, tmp_path)
        except pv.InputError as refusal:
            assert "are not supported" in str(refusal)
            continue
        assert error <= 1, f"{case.name}: {place}"
        right += 1
    assert right >= 5


def test_biomodels_with_events_against_roadrunner(biomodels, tmp_path):
    texts = [path.read_text(encoding="utf-8") for path in sorted(biomodels.glob("*.xml"))]
    texts = [text for text in texts if "<event " in text and "<delay>" not in text]
    for index in np.random.default_rng(0).choice(len(texts), 3, replace=False):
        error, place = references.against_biomodel(texts[index], tmp_path)
        assert error <= 1, place
