import os
from pathlib import Path

import pytest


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


@pytest.fixture
def no_compile(monkeypatch, tmp_path):
    """Fails the test if anything is compiled."""
    monkeypatch.setenv("PETABVAL_CACHE", str(tmp_path / "cache"))
    yield
    assert not (tmp_path / "cache").exists()
