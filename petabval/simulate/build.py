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

# Every model has this name and one Python wrapper, so each process keeps a workshop in which only
# its first build configures CMake and compiles that wrapper. It is not in the cache, whose path may
# hold characters that CMake's commands do not quote.
MODULE = "kernel"
_workshops: dict[int, TemporaryDirectory[str]] = {}
_COMPLAINT = re.compile(r"CMake Error|error:|Error:|not found|No such file|No space|Killed")
# Most of a default build goes on parsing AMICI's headers once for each of its 30 files, and
# on optimising the Python wrapper, where no time is spent.
_FASTER_BUILD = """
set_target_properties(${PROJECT_NAME} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# The code of events defines macros that clash with names in the other files.
file(GLOB EVENT_SOURCES delta*.cpp *tau*.cpp)
set_source_files_properties(${EVENT_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT MSVC)
  target_compile_options(${PROJECT_NAME} PRIVATE -O2 -fvisibility=hidden)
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


def build(kernel: Kernel, directory: Path) -> None:
    """Put the package `MODULE` into this folder."""
    from amici.exporters.sundials.compile import build_model_extension

    # A build that fails takes its workshop with it.
    workshop = _workshops.pop(os.getpid(), None) or TemporaryDirectory(prefix="petabval-")
    work, tree = Path(workshop.name), Path(workshop.name, "build_model_ext")
    try:
        with _build_environment(), contextlib.redirect_stdout(io.StringIO()):
            _generate(kernel, work)
            if tree.exists():
                command = ["cmake", "--build", str(tree), "--target", "install"]
                subprocess.run(
                    command, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
                )
            else:
                build_model_extension(work)
    except subprocess.CalledProcessError as error:
        workshop.cleanup()
        log = directory.with_suffix(".log")
        log.write_bytes(error.output)
        cause = _first_complaint(error.output.decode(errors="replace"))
        raise SetupError(f"Compiling failed:\n{cause}\nThe whole log is {log}.") from None
    shutil.move(work / MODULE, directory / MODULE)
    _workshops[os.getpid()] = workshop


def _generate(kernel: Kernel, work: Path) -> None:
    """Files that would not change keep their dates, so that they are not compiled again."""
    import amici

    document = kernel.document()
    outputs = [
        amici.MeasurementChannel(f"output_{i}", formula=formula)
        for i, formula in enumerate(kernel.output_formulas)
    ]
    with TemporaryDirectory(prefix="petabval-") as folder:
        amici.SbmlImporter(document.getModel()).sbml2amici(
            MODULE,
            folder,
            fixed_parameters=kernel.fixed_ids,
            observation_model=outputs,
            compute_conservation_laws=False,  # inputs and conditions may break them
            simplify=None,
            compile=False,
            verbose=logging.ERROR,
        )
        with Path(folder, "CMakeLists.txt").open("a") as recipe:
            recipe.write(_FASTER_BUILD)
        files = {
            p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()
        }
    for old in work.glob("*.*"):
        if old.relative_to(work) not in files:
            old.unlink()
    for name, content in files.items():
        (path := work / name).parent.mkdir(exist_ok=True)
        if not path.exists() or path.read_bytes() != content:
            path.write_bytes(content)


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
