"""Have AMICI turn a kernel into a Python extension, and say why if it cannot."""

import contextlib
import io
import logging
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from petabval.errors import SetupError
from petabval.simulate.kernel import Kernel

_COMPLAINT = re.compile(r"CMake Error|error:|Error:|not found|No such file|No space|Killed")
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


def require_compiler() -> None:
    candidates = os.environ.get("CXX", "").split()[:1] or ["c++", "g++", "clang++"]
    if sys.platform != "win32" and not any(map(shutil.which, candidates)):
        raise SetupError(
            f"Models are compiled, but there is no C++ compiler ({', '.join(candidates)}). Install "
            "one: `apt install g++` on Debian or Ubuntu, `dnf install gcc-c++` on Fedora, "
            "`xcode-select --install` on macOS."
        )


def build(kernel: Kernel, package: Path) -> None:
    """The folder `package` must not exist, and gives the module its name."""
    import amici
    from amici.exporters.sundials.compile import build_model_extension

    # Not in the cache, whose path may hold characters that CMake's commands do not quote.
    with TemporaryDirectory(prefix="petabval-") as folder, _build_environment():
        work, document = Path(folder), kernel.document()
        outputs = [
            amici.MeasurementChannel(f"output_{i}", formula=formula)
            for i, formula in enumerate(kernel.output_formulas)
        ]
        amici.SbmlImporter(document.getModel()).sbml2amici(
            package.name,
            work,
            fixed_parameters=kernel.fixed_ids,
            observation_model=outputs,
            compute_conservation_laws=False,  # inputs and conditions may break them
            simplify=None,
            compile=False,
            verbose=logging.ERROR,
        )
        with (work / "CMakeLists.txt").open("a") as recipe:
            recipe.write(_FASTER_BUILD)
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                build_model_extension(work)
        except subprocess.CalledProcessError as error:
            log = package.parent.with_suffix(".log")
            log.write_bytes(error.output)
            cause = _first_complaint(error.output.decode(errors="replace"))
            raise SetupError(f"Compiling failed:\n{cause}\nThe whole log is {log}.") from None
        shutil.move(work / package.name, package)


def _first_complaint(log: str) -> str:
    """With the lines after it, which is where CMake gives its reasons."""
    lines = [line[:300] for line in log.splitlines() if line.strip()]
    first = next((i for i, line in enumerate(lines) if _COMPLAINT.search(line)), len(lines) - 5)
    return "\n".join(lines[max(first, 0) : first + 5])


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
