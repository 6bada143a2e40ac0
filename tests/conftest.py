import os
import tarfile
from pathlib import Path

import pytest

from petabval.hidden import Effort


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("PETABVAL_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PETABVAL_SHARED does not name the folder with the corpus and the systems")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def published(shared):
    def locate(author):
        folder = next((shared / "corpus/published").glob(f"{author}_*"))
        return folder / f"{folder.name}.yaml"

    return locate


def unpacked(name, tmp_path_factory):
    folder = tmp_path_factory.mktemp(name)
    with tarfile.open(Path(__file__).parent / f"results/{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def format1(tmp_path_factory):
    """A result of each kind, as release 0.1.0 saved it."""
    return unpacked("format1", tmp_path_factory)


@pytest.fixture(scope="session")
def format2(tmp_path_factory):
    return unpacked("format2", tmp_path_factory)


@pytest.fixture
def no_compile(monkeypatch, tmp_path):
    """Fails the test if anything is compiled."""
    monkeypatch.setenv("PETABVAL_CACHE", str(tmp_path / "cache"))
    yield
    assert not (tmp_path / "cache").exists()


@pytest.fixture
def short_chains(monkeypatch):
    effort = Effort(effective_samples=100, most_sweeps=400)
    monkeypatch.setattr("petabval.hidden.analysis.Effort", lambda: effort)
