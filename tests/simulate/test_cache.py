import logging
import os
import subprocess
import sys

import numpy as np
import pytest
import toys

import petabval as pv
from petabval.problem import load_problem
from petabval.simulate import Simulator, cache


def test_cache_survives_a_race_an_edit_and_damage(tmp_path, monkeypatch):
    folder = tmp_path / "my cache (old)"
    monkeypatch.setenv("PETABVAL_CACHE", str(folder))
    path = toys.chain(tmp_path / "p.yaml", doses=[1])
    # The environment is not activated: nothing of it is on the PATH.
    bare = os.environ | {"PATH": os.defpath, "PYTHONPATH": os.pathsep.join(sys.path)}
    script = f"import toys; print(toys.at_nominal({str(path)!r})[1].y[0])"
    racers = [
        subprocess.Popen([sys.executable, "-c", script], env=bare, stdout=subprocess.PIPE)
        for _ in range(2)
    ]
    assert [float(racer.communicate()[0]) for racer in racers] == pytest.approx([np.exp(-0.4)] * 2)
    (module,) = folder.glob("*/*/*.so")
    module.write_bytes(module.read_bytes()[:1000])
    assert float(
        subprocess.check_output([sys.executable, "-c", script], env=bare)
    ) == pytest.approx(np.exp(-0.4))

    # Whole by its checksum, and yet no module.
    module.write_bytes(b"not a library")
    (module.parents[1] / "complete").write_text(cache._checksum(module.parents[1]))
    faults, environment = [], dict(os.environ)
    cache.load_module(Simulator(load_problem(path)).kernel, faults.append)
    assert "cannot be imported" in faults[0]
    assert dict(os.environ) == environment
    assert not logging.getLogger("amici.importers.sbml").isEnabledFor(logging.DEBUG)

    edited = toys.CHAIN.replace("<ci> k3 </ci>", "<ci> k2 </ci>")
    assert toys.at_nominal(toys.chain(path, edited, doses=[1]))[1].y[0] == pytest.approx(
        np.exp(-0.55)
    )


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("PETABVAL_CACHE", str(tmp_path / "cache"))
    return Simulator(load_problem(toys.chain(tmp_path / "p.yaml"))).kernel


def test_a_missing_compiler_says_what_to_install(kernel, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(pv.SetupError, match=r"apt install g\+\+"):
        cache.load_module(kernel)


def test_a_failed_build_gives_its_cause_and_its_log(kernel, monkeypatch, tmp_path):
    monkeypatch.setattr("petabval.simulate.build._workshops", {})
    monkeypatch.setenv("SWIG", str(tmp_path / "no-swig-here"))
    with pytest.raises(pv.SetupError, match=r"(?s)SWIG.*The whole log is") as failure:
        cache.load_module(kernel)
    (log,) = (tmp_path / "cache").glob("*.log")
    assert str(log) in str(failure.value)


def test_a_cache_that_cannot_run_programs_is_named(kernel, monkeypatch):
    def refuse(*_):
        raise ImportError("failed to map segment from shared object")

    monkeypatch.setattr(cache, "build", lambda *_: None)
    monkeypatch.setattr("amici.import_model_module", refuse)
    with pytest.raises(pv.SetupError, match=r"failed to map segment.*noexec.*PETABVAL_CACHE"):
        cache.load_module(kernel)
