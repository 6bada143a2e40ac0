"""A result directory belongs to one analysis, which its run.json describes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from petabval.errors import InputError, SetupError
from petabval.store.files import PARTIAL, json_bytes, write_bytes

FORMAT_VERSION = 1
RECORD = "run.json"
JOURNAL = ".journal"
_LOCK = ".lock"


def read_record(directory: Path) -> dict[str, Any] | None:
    """The directory's run.json, if it has one of ours."""
    try:
        record = json.loads((directory / RECORD).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and "fingerprint" in record else None


@contextmanager
def claim(directory: Path, record: dict[str, Any], *, overwrite: bool) -> Iterator[bool]:
    """Hold the directory for this analysis, and yield whether it is already finished there."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file. Choose a directory for the output.")
    _check_owner(directory, record, overwrite)
    directory.mkdir(parents=True, exist_ok=True)
    lock = FileLock(directory / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise SetupError(
            f"Another run is writing to {directory}. Wait, or choose another."
        ) from None
    try:
        held = _check_owner(directory, record, overwrite)
        if held and overwrite:
            _remove_results(directory, held)
        finished = bool(held and not overwrite and held["finished"])
        if not finished:
            kept = (
                held if held and not overwrite else record
            )  # it may list files that are half written
            write_bytes(directory / RECORD, json_bytes(kept | {"finished": False}))
        yield finished
        for path in directory.glob(f"{JOURNAL}*"):
            path.unlink()
    finally:
        lock.release()
        (directory / _LOCK).unlink(missing_ok=True)


def _check_owner(directory: Path, record: dict[str, Any], overwrite: bool) -> dict[str, Any] | None:
    held = read_record(directory)
    if held is None:
        if any(p.name != _LOCK and p.suffix != PARTIAL for p in directory.glob("*")):
            raise InputError(f"{directory} holds other files. Choose an empty or new directory.")
    elif held["fingerprint"] != record["fingerprint"] and not overwrite:
        raise InputError(
            f"{directory} holds other work ({_difference(held, record)}). "
            "Choose another directory, or pass --overwrite to replace it."
        )
    return held


def _difference(held: dict[str, Any], record: dict[str, Any]) -> str:
    if held["command"] != record["command"]:
        return f"a run of `{held['command']}`"
    for part in ("inputs", "options", "versions"):
        old, new = held[part], record[part]
        if changed := sorted(k for k in old.keys() | new.keys() if old.get(k) != new.get(k)):
            return f"these {part} differ: {', '.join(changed)}"
    return "another run"


def _remove_results(directory: Path, held: dict[str, Any]) -> None:
    """Remove what the earlier run wrote, and nothing that the user has put beside it."""
    for path in directory.glob(f"{JOURNAL}*"):
        path.unlink()
    for name in held.get("files", []):
        path = directory / name
        if path.resolve().is_relative_to(directory.resolve()):
            path.unlink(missing_ok=True)
            for parent in path.relative_to(directory).parents[:-1]:
                if (directory / parent).is_dir() and not any((directory / parent).iterdir()):
                    (directory / parent).rmdir()
