"""Compile kernels once, and keep them by their content."""

import contextlib
import hashlib
import io
import logging
import os
import shutil
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from petabval.errors import InputError, SetupError
from petabval.simulate.kernel import Kernel

_RECIPE = 2  # raise it when the generated code changes for the same equations
_MARKER = "complete"
_BUILDING = threading.Lock()  # a build borrows the process's environment and stdout
# Most of a default build goes on parsing AMICI's headers once for each of its 30 files, and
# on optimising the Python wrapper, where no time is spent.
_FASTER_BUILD = """
set_target_properties(${PROJECT_NAME} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# The code of events defines macros that clash with names in the other files.
file(GLOB EVENT_SOURCES delta*.cpp *tau*.cpp)
set_source_files_properties(${EVENT_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT MSVC)
  target_compile_options(${PROJECT_NAME} PRIVATE -O2)
  target_compile_options(_${PROJECT_NAME} PRIVATE -O0)
endif()
"""


def cache_directory() -> Path:
    return Path(os.environ.get("PETABVAL_CACHE") or user_cache_path("petabval")).absolute()


def _location(kernel: Kernel) -> Path:
    # AMICI reuses a module by its name, so the name must tell everything that went into it.
    parts = (kernel.digest, _RECIPE, _versions(), sysconfig.get_config_var("EXT_SUFFIX"))
    return cache_directory() / f"model_{hashlib.sha256(repr(parts).encode()).hexdigest()[:20]}"


@cache
def _versions() -> tuple[str, str]:
    return version("amici"), version("swig")


def is_compiled(kernel: Kernel) -> bool:
    directory = _location(kernel)
    marker = directory / _MARKER
    return marker.is_file() and marker.read_text(errors="replace") == _checksum(directory)


def is_damaged(kernel: Kernel) -> bool:
    return (_location(kernel) / _MARKER).exists() and not is_compiled(kernel)


def _checksum(directory: Path) -> str:
    """Tells a whole module from one that a crash or a full disk cut short."""
    digest = hashlib.sha256()
    for path in sorted((directory / directory.name).glob("*.*")):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def ensure_compiled(kernel: Kernel) -> None:
    if is_compiled(kernel):
        return
    directory = _location(kernel)
    directory.parent.mkdir(parents=True, exist_ok=True)
    with _BUILDING, FileLock(directory.with_suffix(".lock")):
        if not is_compiled(kernel):  # another process may have built it while we waited
            _build(kernel, directory)


def load_module(kernel: Kernel) -> Any:
    import amici.sim.sundials

    ensure_compiled(kernel)
    directory = _location(kernel)
    return amici.import_model_module(directory.name, directory)


def require_compiler() -> None:
    candidates = os.environ.get("CXX", "").split()[:1] or ["c++", "g++", "clang++"]
    if sys.platform != "win32" and not any(map(shutil.which, candidates)):
        raise SetupError(
            f"Models are compiled, but there is no C++ compiler ({', '.join(candidates)}). Install "
            "one: `apt install g++` on Debian or Ubuntu, `dnf install gcc-c++` on Fedora, "
            "`xcode-select --install` on macOS."
        )


def _build(kernel: Kernel, directory: Path) -> None:
    import amici
    from amici.exporters.sundials.compile import build_model_extension
    from amici.importers.utils import SBMLException

    require_compiler()
    for stale in directory.parent.glob(f"{directory.name}-*"):
        shutil.rmtree(stale, ignore_errors=True)
    # A killed run can leave its compiler running, so every attempt has a folder of its own.
    work = directory.with_name(f"{directory.name}-{os.getpid()}")
    document = kernel.document()
    try:
        with _build_environment(), contextlib.redirect_stdout(io.StringIO()):
            amici.SbmlImporter(document.getModel()).sbml2amici(
                directory.name,
                work,
                fixed_parameters=kernel.fixed_ids,
                observation_model=[
                    amici.MeasurementChannel(f"output_{i}", formula=formula)
                    for i, formula in enumerate(kernel.output_formulas)
                ],
                compute_conservation_laws=False,  # inputs and conditions may break them
                simplify=None,
                compile=False,
                verbose=logging.ERROR,
            )
            with (work / "CMakeLists.txt").open("a") as recipe:
                recipe.write(_FASTER_BUILD)
            build_model_extension(work)
        shutil.rmtree(directory, ignore_errors=True)
        shutil.move(work / directory.name, directory / directory.name)
        (directory / _MARKER).write_text(_checksum(directory))
    except SBMLException as error:
        raise InputError(f"AMICI cannot import the model: {error}") from None
    except subprocess.CalledProcessError as error:
        lines = error.output.decode(errors="replace").splitlines()
        causes = [line[:300] for line in lines if "error" in line.lower() or "No space" in line]
        detail = "\n".join(causes[:5] or lines[-5:])
        raise SetupError(f"Compiling the model in {directory.parent} failed:\n{detail}") from None
    finally:
        shutil.rmtree(work, ignore_errors=True)


@contextlib.contextmanager
def _build_environment() -> Iterator[None]:
    """Find swig, cmake and ninja without an activated environment, and leave no trace."""
    before = dict(os.environ)
    names = [name for name in logging.root.manager.loggerDict if name.startswith("amici")]
    levels = {name: logging.getLogger(name).level for name in names}
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), before.get("PATH", "")])
    os.environ.setdefault("AMICI_PARALLEL_COMPILE", "2")
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
        for name, level in levels.items():
            logging.getLogger(name).setLevel(level)
