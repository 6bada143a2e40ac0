"""Files that are either whole or absent."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

PARTIAL = ".partial"


def write_bytes(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}{PARTIAL}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def json_bytes(content: Any) -> bytes:
    return (json.dumps(content, indent=2) + "\n").encode()


def table_text(table: pd.DataFrame) -> str:
    return str(table.to_csv(sep="\t", index=False, lineterminator="\n"))


def column_types(table: pd.DataFrame) -> dict[str, str]:
    kinds = {"f": "float64", "i": "int64", "b": "bool"}
    return {name: kinds.get(dtype.kind, "str") for name, dtype in table.dtypes.items()}


def read_saved_table(path: Path, types: dict[str, str]) -> pd.DataFrame:
    """Read with the recorded types, so that ids such as `NA` or `007` stay text."""
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    parsers = {
        "float64": lambda cells: cells.replace("", "nan").astype(object).astype(float),
        "int64": lambda cells: cells.astype(int),
        "bool": lambda cells: cells == "True",
    }
    return table.assign(**{k: parsers[v](table[k]) for k, v in types.items() if v in parsers})
