"""Compile kernels once, and keep them by their content."""

import hashlib
import os
import shutil
import sysconfig
import threading
from collections.abc import Callable
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from petabval.errors import SetupError
from petabval.simulate.build import MODULE, build, require_compiler
from petabval.simulate.kernel import Kernel

_RECIPE = 3  # raise it when the generated code changes for the same equations
_MARKER = "complete"
_BUILDING = threading.Lock()  # a build borrows the process's environment and stdout


def cache_directory() -> Path:
    return Path(os.environ.get("PETABVAL_CACHE") or user_cache_path("petabval")).absolute()


def _location(kernel: Kernel) -> Path:
    parts = (kernel.digest, _RECIPE, _versions(), sysconfig.get_config_var("EXT_SUFFIX"))
    return cache_directory() / f"model_{hashlib.sha256(repr(parts).encode()).hexdigest()[:20]}"


@cache
def _versions() -> tuple[str, str]:
    try:
        return version("amici"), version("swig")
    except PackageNotFoundError as error:
        raise SetupError(
            f"Models are compiled with {error.name}, which is missing: `pip install {error.name}`."
        ) from None


def _checksum(directory: Path) -> str:
    """Tells a whole module from one that a crash or a full disk cut short."""
    digest = hashlib.sha256()
    for path in sorted((directory / MODULE).glob("*.*")):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def load_module(kernel: Kernel, announce: Callable[[str], None] = lambda _: None) -> Any:
    """Compile it unless the cache holds a whole one that can be imported.

    Before a compile, `announce` is told what is wrong with the cached one, or "" if there is none.
    """
    directory = _location(kernel)
    module, fault = _import(directory)
    if module is not None:
        return module
    require_compiler()
    announce(fault)
    directory.parent.mkdir(parents=True, exist_ok=True)
    with _BUILDING, FileLock(directory.with_suffix(".lock")):
        module, _ = _import(directory)  # another process may have built it while we waited
        if module is None:
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            build(kernel, directory)
            (directory / _MARKER).write_text(_checksum(directory))
            module, fault = _import(directory)
    if module is None:
        raise SetupError(
            f"A model was compiled into {directory.parent}, but {fault}. If that disk does not let "
            "programs run (noexec), set PETABVAL_CACHE to a folder on another."
        )
    return module


def _import(directory: Path) -> tuple[Any, str]:
    import amici.sim.sundials

    marker = directory / _MARKER
    if not marker.is_file():
        return None, ""
    if marker.read_text(errors="replace") != _checksum(directory):
        return None, "it is damaged"
    try:
        return amici.import_model_module(MODULE, directory), ""
    except Exception as error:  # such as a library that has moved since it was linked
        return None, f"it cannot be imported ({error})"
