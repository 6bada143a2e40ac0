"""A result's tables: safe to open in a spreadsheet, and read back as they were.

Text that a spreadsheet would take for a formula gets a leading apostrophe. The recorded type
of a column says whether it has any, so an apostrophe in any other column is the user's own.
"""

import csv
import re
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

# No spreadsheet can read `-> A` as a formula, and users pass that text on as a candidate.
_FORMULA = re.compile(r"'*\s*(?!->)[=+\-@].", re.DOTALL)
_NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)"
_NUMBERS = re.compile(rf"{_NUMBER}(;{_NUMBER})*", re.IGNORECASE)


def _escape(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBERS.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _unescape(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def column_types(table: pd.DataFrame) -> dict[str, str]:
    return {name: _column_type(cells) for name, cells in table.items()}


def _column_type(cells: pd.Series) -> str:
    if kind := {"f": "float64", "i": "int64", "b": "bool"}.get(cells.dtype.kind):
        return kind
    return "escaped" if any(_escape(cell) is not cell for cell in cells.unique()) else "str"


def table_bytes(table: pd.DataFrame) -> bytes:
    escaped = {
        name: table[name].map(_escape)
        for name, kind in column_types(table).items()
        if kind == "escaped"
    }
    write = partial(
        table.assign(**escaped).rename(columns=_escape).to_csv,
        sep="\t",
        index=False,
        lineterminator="\n",
    )
    text: str = write()
    if "\r" in text:  # the csv module leaves it unquoted, and it would start a row
        text = write(quoting=csv.QUOTE_NONNUMERIC)
    return text.encode()


def read_saved_table(path: Path, types: dict[str, str]) -> pd.DataFrame:
    """Read with the recorded types, so that ids such as `NA` or `007` stay text."""
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    table = table.rename(columns={_escape(name): name for name in types})
    parsers = {
        "float64": lambda cells: cells.replace("", "nan").astype(object).astype(float),
        "int64": lambda cells: cells.astype(int),
        "bool": lambda cells: cells == "True",
        "escaped": lambda cells: cells.map(_unescape),
    }
    return table.assign(**{k: parsers[v](table[k]) for k, v in types.items() if v in parsers})
