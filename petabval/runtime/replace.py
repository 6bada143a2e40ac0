"""Make room for a result. Only what petabval wrote, and nobody has changed, is deleted."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from petabval.runtime.record import RECORD, is_as_written, listed_files, read_record


def is_inside(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts


def obstacle(directory: Path, name: str) -> Path | None:
    """What stands at this name, or a file or a link in place of one of its folders."""
    path = directory
    for part in Path(name).parts:
        path = path / part
        if path.is_symlink() or (path.exists() and not path.is_dir()):
            return path
    return path if path.exists() else None


def plain_files(directory: Path, names: Iterable[str]) -> dict[str, Path]:
    """Those of the names that are files in the directory, and are reached through no link."""
    paths = {name: directory / name for name in names if is_inside(name)}
    return {
        name: path
        for name, path in paths.items()
        if obstacle(directory, name) == path and path.is_file() and not path.is_symlink()
    }


def remove_result(directory: Path, aside: Path) -> None:
    """A result with any change moves aside whole, since an edited file needs those around it."""
    if (record := read_record(directory)) is None:
        return
    files = plain_files(directory, listed_files(record))
    is_disposable = is_as_written(record, files)
    # The record goes last, so that it still lists what is left after a kill.
    for path in dict.fromkeys([*files.values(), directory / RECORD]):
        if is_disposable:
            path.unlink()
        else:
            _move(path, aside / path.relative_to(directory))
        with suppress(OSError):  # at the first folder that still holds something
            for parent in path.relative_to(directory).parents[:-1]:
                (directory / parent).rmdir()


def clear_names(directory: Path, names: Iterable[str], aside: Path) -> None:
    for name in names:
        if path := obstacle(directory, name):
            target = aside / path.relative_to(directory)
            # The old result may have moved a folder of the same name there.
            _move(path, unused(target) if target.exists() else target)


def unused(stem: Path) -> Path:
    paths = (stem.with_name(f"{stem.name}-{number}") for number in count(1))
    return next(path for path in paths if not path.exists() and not path.is_symlink())


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)
