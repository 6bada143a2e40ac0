"""run.json: which analysis a directory holds, and which files that analysis wrote."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

FORMAT_VERSION = 3
RECORD = "run.json"
FILE_KEYS = ("finished", "files", "sha256", "checksum")  # they describe the files, not the run
_REQUIRED = {
    "format_version": int,
    "command": str,
    "inputs": dict,
    "options": dict,
    "versions": dict,
    "fingerprint": str,
    "finished": bool,
}

Record = dict[str, Any]


def read_record(directory: Path) -> Record | None:
    """The directory's run.json, if it has one of ours."""
    try:
        record = json.loads((directory / RECORD).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None
    if not isinstance(record, dict):
        return None
    is_ours = all(isinstance(record.get(key), kind) for key, kind in _REQUIRED.items())
    return record if is_ours else None


def record_bytes(run: Record, files: Mapping[str, bytes], *, finished: bool) -> bytes:
    names = sorted(files)
    record = run | {
        "format_version": FORMAT_VERSION,
        "finished": finished,
        "files": names,
        "sha256": {name: _digest(files[name]) for name in names},
    }
    return _json(record | {"checksum": _digest(_json(record))})


def listed_files(record: Record) -> list[str]:
    """A record need not have hashes. Anyone may have written it, so trust none of these names."""
    return [str(name) for name in record.get("sha256") or record.get("files") or ()]


def is_as_written(record: Record, files: Mapping[str, Path]) -> bool:
    """Whether the hashes show that nobody has changed the record or these files of it."""
    unsigned = {key: value for key, value in record.items() if key != "checksum"}
    return record.get("checksum") == _digest(_json(unsigned)) and all(
        record["sha256"].get(name) == _digest(path.read_bytes()) for name, path in files.items()
    )


def _json(record: Record) -> bytes:
    return (json.dumps(record, indent=2) + "\n").encode()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
