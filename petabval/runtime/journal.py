"""The finished tasks of a run, so that a repeated command does none of them again."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

from petabval.runtime.codec import decode, encode


class Journal:
    """A line for each task: a checksum, its key and its result, with tabs between them.

    Lines are only ever added, so a kill or a damaged line costs that one task.
    """

    def __init__(self, path: Path) -> None:
        self.reused = 0
        self._file = path.open("a+b")
        self._offsets: dict[bytes, int] = {}
        self._file.seek(0)
        offset = 0
        for line in self._file:
            checksum, _, entry = line.rstrip(b"\n").partition(b"\t")
            if checksum == _checksum(entry):
                self._offsets[entry.partition(b"\t")[0]] = offset
            offset += len(line)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, key: str) -> Any:
        self._file.seek(self._offsets[_json(key)])
        try:
            result = decode(json.loads(self._file.readline().split(b"\t")[2]))
        except Exception:  # whatever is wrong with the entry, its task can be run again
            raise KeyError(key) from None
        self.reused += 1
        return result

    def __setitem__(self, key: str, result: Any) -> None:
        entry = _json(key) + b"\t" + _json(encode(result))
        end = self._file.seek(0, os.SEEK_END)
        # The line break comes first, since the last line may have been cut off.
        self._file.write(b"\n" + _checksum(entry) + b"\t" + entry)
        self._file.flush()
        self._offsets[_json(key)] = end + 1

    def close(self) -> None:
        self._file.close()


def _json(data: Any) -> bytes:
    return json.dumps(data, separators=(",", ":")).encode()


def _checksum(entry: bytes) -> bytes:
    return b"%08x" % zlib.crc32(entry)
