"""Files that are either whole or absent."""

from pathlib import Path

import pandas as pd


def partial_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


def write_bytes(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    partial.unlink(missing_ok=True)  # were it a link, writing would follow it
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def table_text(table: pd.DataFrame) -> str:
    return str(table.to_csv(sep="\t", index=False, lineterminator="\n"))
