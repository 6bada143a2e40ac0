"""The finished tasks of a run, so that a repeated command does none of them again."""

import pickle
import sqlite3
from pathlib import Path
from typing import Any


class Journal:
    """SQLite commits whole or not at all, whenever the process is killed."""

    def __init__(self, path: Path) -> None:
        self.reused = 0
        self._path = path
        self._database = sqlite3.connect(path, isolation_level=None)
        self._execute("PRAGMA locking_mode = EXCLUSIVE")
        self._execute("PRAGMA journal_mode = WAL")
        self._execute("PRAGMA synchronous = NORMAL")
        self._execute("CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, result BLOB)")

    def _execute(self, statement: str, *values: object) -> Any:
        try:
            return self._database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise OSError(f"{self._path} cannot be written: {error}") from None

    def get(self, key: str) -> Any:
        if (row := self._execute("SELECT result FROM done WHERE key = ?", key)) is None:
            return None
        self.reused += 1
        return pickle.loads(row[0])

    def __setitem__(self, key: str, result: Any) -> None:
        self._execute("INSERT OR REPLACE INTO done VALUES (?, ?)", key, pickle.dumps(result))

    def close(self) -> None:
        self._database.close()
