"""Read the cells of PEtab tables. Tables hold text, indexed by the place of each row."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from petabval.errors import InputError, listing
from petabval.problem.priors import FAMILIES, Prior
from petabval.problem.spelling import likely_name

MAX_FILE_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN"})
NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.I | re.ASCII)
IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# A cell that starts with a quote is quoted only if the quote closes before it has swallowed other
# cells. Otherwise it is a ditto mark or the like.
_QUOTE_FIRST = re.compile(
    r"""(?<![^\t\n])(?:
        (?P<quoted> "(?:[^"\t]|"")*+" | "(?!\ *\t)(?:[^"\n]|"")*+" ) \ *(?![^\t\n])
        | "[^\t\n]*
    )""",
    re.VERBOSE,
)

Tables = Mapping[str, pd.DataFrame]
T = TypeVar("T")


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(f"{path} has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def read_table(path: Path, required: Iterable[str], optional: Iterable[str] = ()) -> pd.DataFrame:
    """A table that a person may have typed."""
    text = _QUOTE_FIRST.sub(
        lambda cell: cell["quoted"] or '"' + cell[0].replace('"', '""') + '"', read_text(path)
    )
    table = parse_table(text, path, required)
    check_columns(table, [*required, *optional], str(path))
    return table


def parse_table(text: str, path: Path, required: Iterable[str]) -> pd.DataFrame:
    if text.count("\n") > MAX_ROWS + 1:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows, which is the limit.")
    reader = csv.reader(io.StringIO(text), delimiter="\t", strict=True)
    try:
        lines = {f"{path}, line {reader.line_num}": [c.strip() for c in row] for row in reader}
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Check the quotes.") from None
    lines = {place: cells for place, cells in lines.items() if any(cells)}
    if not lines:
        raise InputError(f"{path} is empty.")
    header_place = next(iter(lines))
    header = lines.pop(header_place)
    _check_header(header_place, header, list(required))
    width = max(map(len, [header, *lines.values()]))
    padded = [cells + [""] * (width - len(cells)) for cells in lines.values()]
    table = pd.DataFrame(padded, index=list(lines), columns=range(width), dtype=object)
    named = [i for i, name in enumerate(header) if name]
    for place in table.index[(table.drop(columns=named) != "").any(axis=1)]:
        raise InputError(f"{place}: a cell stands in a column that has no header.")
    return table[named].set_axis([header[i] for i in named], axis=1)


def _check_header(place: str, header: list[str], required: list[str]) -> None:
    if len(set(filter(None, header))) < len(list(filter(None, header))):
        twice = {name for name in header if name and header.count(name) > 1}
        raise InputError(f"{place}: the column {listing(twice)} appears twice.")
    if missing := [name for name in required if name not in header]:
        for name in header:
            if name not in required and (right := likely_name(name, missing)):
                raise InputError(f"{place}: the column '{name}' must be spelled '{right}'.")
        raise InputError(
            f"{place}: the header lacks {listing(missing)}; it reads {' | '.join(header)[:120]!r}. "
            "The first line must name the columns, with tabs between them, in UTF-8."
        )


def check_columns(table: pd.DataFrame, known: list[str], source: str) -> None:
    """An optional column under a near name would be ignored, and its default used."""
    filled = [name for name in table if not table[name].isin(MISSING).all()]
    missing = [name for name in known if name not in filled]
    for name in filled:
        others = [other for other in filled if other != name]
        if name not in known and (right := likely_name(name, missing, others)):
            raise InputError(
                f"{source}: the column '{name}' must be spelled '{right}'. If it is a column of"
                " your own, give it a name that is less alike."
            )


def as_text(frame: pd.DataFrame, label: str) -> pd.DataFrame:
    """A table of typed values as a table of text."""
    if frame.index.name is not None:
        frame = frame.reset_index()
    text = frame.astype(object).map(
        lambda v: "" if pd.isna(v) else str(getattr(v, "value", v)).strip()
    )
    places = [f"{label}, row {i + 1}" for i in range(len(text))]
    return text.astype(object).set_axis(places, axis=0)


def append_rows(table: pd.DataFrame, rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.concat([table, as_text(pd.DataFrame(rows), "added")]).astype(object).fillna("")


def column(table: pd.DataFrame, name: str, parse: Callable[[str], T]) -> list[T]:
    """Parse each cell of a column, which may be absent. A bad cell is reported with its place."""
    cells = table[name].tolist() if name in table else [""] * len(table)
    parsed = {}
    for cell in dict.fromkeys(cells):
        try:
            parsed[cell] = parse(cell)
        except ValueError as error:
            place = table.index[cells.index(cell)]
            hint = " Use a point for decimals." if re.search(r"\d,\d", cell) else ""
            raise InputError(f"{place}, column {name}: '{cell[:80]}' {error}.{hint}") from None
    return [parsed[cell] for cell in cells]


def to_number(cell: str) -> float:
    if not NUMBER.fullmatch(cell):
        raise ValueError("is not a number")
    return float(cell)


def to_optional_number(cell: str) -> float:
    return np.nan if cell in MISSING else to_number(cell)


def to_id(cell: str) -> str:
    if not IDENTIFIER.fullmatch(cell):
        raise ValueError("is not an id (ASCII letters, digits and _, and no digit first)")
    return cell


def to_value(cell: str) -> float | str:
    if NUMBER.fullmatch(cell):
        return float(cell)
    if not IDENTIFIER.fullmatch(cell):
        raise ValueError("is neither a number nor an id")
    return cell


def to_flag(cell: str) -> bool:
    if cell.lower() not in ("1", "1.0", "true", "0", "0.0", "false"):
        raise ValueError("is not 0, 1, true or false")
    return cell.lower() in ("1", "1.0", "true")


def list_of(parse: Callable[[str], T]) -> Callable[[str], tuple[T, ...]]:
    return lambda cell: tuple(parse(part.strip()) for part in cell.split(";")) if cell else ()


def one_of(*choices: str) -> Callable[[str], str]:
    """The first choice is the default."""

    def parse(cell: str) -> str:
        if cell and cell not in choices:
            raise ValueError(f"is not one of {listing(filter(None, choices), 20)}")
        return cell or choices[0]

    return parse


def known_id(known: Iterable[str], kind: str) -> Callable[[str], str]:
    ids = set(known)

    def parse(cell: str) -> str:
        if cell not in ids:
            raise ValueError(f"is not in the {kind} table")
        return cell

    return parse


def unique_ids(table: pd.DataFrame, name: str) -> list[str]:
    for place, cell in table[name][table[name].duplicated()].items():
        raise InputError(f"{place}: the {name} '{cell}' appears twice.")
    return column(table, name, to_id)


def make_prior(place: str, family: str, arguments: tuple[float, ...], on_scale: bool) -> Prior:
    count = FAMILIES[family][0]
    if len(arguments) != count:
        raise InputError(f"{place}: a {family} prior takes {count} numbers, separated by ';'.")
    prior = Prior(family, arguments, on_scale)
    if not np.isfinite(prior.distribution().median()):
        raise InputError(f"{place}: {listing(arguments)} do not make a {family} prior.")
    return prior


def typed(table: pd.DataFrame, numeric: Iterable[str]) -> pd.DataFrame:
    """The table with the types that petab's readers give, except that an id `NA` stays one."""
    frame = table.reset_index(drop=True)
    for name in frame.columns:
        cells = [cell or np.nan for cell in frame[name].tolist()]
        if name in numeric:
            cells = [float(c) if isinstance(c, str) and NUMBER.fullmatch(c) else c for c in cells]
        frame[name] = pd.Series(cells, dtype=object).infer_objects()
    return frame
