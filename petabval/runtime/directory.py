"""A result directory belongs to one analysis, which its run.json describes.

A run keeps its journal in `.unfinished`, and writes its result there first. Only when that is
whole does it take the place of the old one, so one of the two can be loaded at every moment.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from petabval.errors import InputError, SetupError
from petabval.runtime.files import partial_path, write_bytes
from petabval.runtime.record import RECORD, Record, listed_files, read_record, record_bytes
from petabval.runtime.replace import clear_names, is_inside, plain_files, remove_result, unused

_WORK = ".unfinished"
_LOCK = f"{_WORK}/lock"
_STAGED = f"{_WORK}/result"
_READY = f"{_WORK}/ready"


def newest_result(directory: Path) -> Path:
    """The directory itself, unless a run was stopped while it put its result in place."""
    staged = directory / _STAGED
    if (record := read_record(staged)) is None:
        return directory
    names = listed_files(record)
    return staged if len(plain_files(staged, names)) == len(names) else directory


@dataclass(frozen=True)
class Claim:
    """A directory that no other run can write to."""

    directory: Path
    is_finished: bool  # it already holds the analysis that it was claimed for
    say: Callable[[str], None]

    def journal(self, fingerprint: str) -> Path:
        """Each analysis has its own, so that starting one does not lose another's work."""
        return self.directory / _WORK / f"{fingerprint[:16]}.journal"

    def commit(self, files: Mapping[str, bytes]) -> None:
        """Make these files, with their run.json, the directory's result."""
        check_names(files)
        staged = self.directory / _STAGED
        if staged.exists():
            shutil.rmtree(staged)
        for name in _record_last(files):
            write_bytes(staged / name, files[name])
        self.install()

    def install(self) -> None:
        """It copies, so that the staged result stays whole and this can be repeated."""
        directory, staged = self.directory, self.directory / _STAGED
        names = {*listed_files(read_record(staged) or {}), RECORD}
        with self._aside() as aside:
            remove_result(directory / _READY, aside)
            remove_result(directory, aside)
            for name, path in plain_files(directory, names).items():
                if path.read_bytes() == (staged / name).read_bytes():
                    names.remove(name)
            clear_names(directory, names, aside)
        for name in _record_last(names):
            write_bytes(directory / name, (staged / name).read_bytes())
        with suppress(OSError):
            (directory / _READY).rmdir()
        shutil.rmtree(staged)
        for journal in (directory / _WORK).glob("*.journal"):
            journal.unlink()

    def show(self, record: Record, files: Mapping[str, bytes]) -> Path:
        """Save the parts of a result that are ready, and return where they are.

        They go where they will stay, unless the result that is being replaced is there.
        """
        check_names(files)
        held = read_record(self.directory)
        target = self.directory / _READY if held and held["finished"] else self.directory
        with self._aside() as aside:
            remove_result(target, aside)
            write_bytes(target / RECORD, record_bytes(record, files, finished=False))
            clear_names(target, files, aside)
        for name in _record_last(files):
            write_bytes(target / name, files[name])
        return target

    def restore(self, files: Mapping[str, bytes]) -> None:
        """Write those of the finished result's files that are missing, and leave the others."""
        check_names(files)
        missing = [name for name in files if not (self.directory / name).is_file()]
        with self._aside() as aside:
            clear_names(self.directory, missing, aside)
        for name in missing:
            write_bytes(self.directory / name, files[name])

    @contextmanager
    def _aside(self) -> Iterator[Path]:
        folder = unused(self.directory / "kept")
        try:
            yield folder
        finally:
            if folder.exists():
                self.say(f"Files that may hold your work were in the way, and are now in {folder}.")


@contextmanager
def claim(
    directory: Path,
    record: Record,
    say: Callable[[str], None],
    *,
    overwrite: bool,
    inputs: Iterable[Path] = (),
) -> Iterator[Claim]:
    """Hold the directory for this analysis, which has read the files in `inputs`."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file. Choose a directory for the output.")
    _check_links(directory / _WORK)
    _check_owner(directory, record, overwrite)  # before the lock leaves a trace
    with _locked(directory):
        held = _check_owner(directory, record, overwrite)
        if overwrite:
            _check_inputs(directory, inputs)
        is_staged = newest_result(directory) != directory
        is_same = bool(held and held["finished"] and held["fingerprint"] == record["fingerprint"])
        claimed = Claim(directory, is_same and (is_staged or not overwrite), say)
        if is_staged:
            claimed.install()
        if held is None:
            write_bytes(directory / RECORD, record_bytes(record, {}, finished=False))
        yield claimed


def _record_last(names: Iterable[str]) -> list[str]:
    """A folder is finished once it has its run.json, so all else must be there by then."""
    return sorted(names, key=lambda name: (Path(name).name == RECORD, name == RECORD, name))


@contextmanager
def _locked(directory: Path) -> Iterator[None]:
    (directory / _WORK).mkdir(parents=True, exist_ok=True)
    lock = FileLock(directory / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise SetupError(
            f"Another run is writing to {directory}. Wait, or choose another."
        ) from None
    try:
        yield
    finally:
        (directory / _LOCK).unlink(missing_ok=True)
        lock.release()
        with suppress(OSError):  # it stays while it holds a journal
            (directory / _WORK).rmdir()


def _check_links(work: Path) -> None:
    for path in [work] if work.is_symlink() else work.rglob("*"):
        if path.is_symlink():
            raise InputError(f"{path} is a symbolic link, which petabval did not make. Remove it.")


def check_names(names: Iterable[str]) -> None:
    """Those of a loaded result come from its tables and its record."""
    for name in names:
        if not is_inside(name):
            raise InputError(f"The result has a file named {name}, outside its own directory.")


def _check_owner(directory: Path, record: Record, overwrite: bool) -> Record | None:
    held = read_record(newest_result(directory))
    if held is None:
        if set(directory.glob("*")) - {directory / _WORK, partial_path(directory / RECORD)}:
            raise InputError(f"{directory} holds other files. Choose an empty or new directory.")
    elif held["fingerprint"] != record["fingerprint"] and not overwrite:
        raise InputError(
            f"{directory} holds other work ({_difference(held, record)}). "
            "Choose another directory, or pass --overwrite to replace it."
        )
    return held


def _check_inputs(directory: Path, inputs: Iterable[Path]) -> None:
    records = filter(None, map(read_record, (directory, newest_result(directory))))
    replaced = {directory.resolve() / name for record in records for name in listed_files(record)}
    for path in inputs:
        if path.resolve() in replaced:
            raise InputError(
                f"The input {path} is part of the result in {directory}, which --overwrite would"
                " remove. Choose another directory for the output."
            )


def _difference(held: Record, record: Record) -> str:
    if held["command"] != record["command"]:
        return f"a run of `{held['command']}`"
    for part in ("inputs", "options", "versions"):
        old, new = held[part], record[part]
        if changed := sorted(k for k in old.keys() | new.keys() if old.get(k) != new.get(k)):
            return f"these {part} differ: {', '.join(changed)}"
    return "another run"
