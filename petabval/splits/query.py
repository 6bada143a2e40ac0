"""Queries on conditions, such as `NaCl >= 0.4 and not Sho1_active == 0`.

The text is parsed to a syntax tree and interpreted here. It is never run.
"""

import ast
import math
import operator
import re
from collections.abc import Mapping
from typing import Any

from petabval.errors import InputError, listing
from petabval.problem import Design

MAX_LENGTH = 10_000
_ORDER = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_SYNTAX = "Use columns, numbers, 'text', == != < <= > >=, in [...], and, or, not."


def matching(design: Design, query: str) -> set[str]:
    """The experiments that the query matches. None at all is an error."""
    settings = {label: e.settings for label, e in design.experiments.items()}
    columns = list(dict.fromkeys(name for cells in settings.values() for name in cells))
    texts = {
        value for cells in settings.values() for value in cells.values() if isinstance(value, str)
    }
    text, quoted = _normalise(query)
    try:
        if len(query) > MAX_LENGTH:
            raise ValueError(f"it is longer than {MAX_LENGTH:,} characters")
        tree = ast.parse(text, mode="eval").body
        found = {
            k
            for k, cells in settings.items()
            if _Interpreter(cells, columns, texts, quoted).test(tree)
        }
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise InputError(f"The query {query[:200]!r} cannot be read: {reason}. {_SYNTAX}") from None
    if not found:
        raise InputError(f"The query {query!r} matches none of the {len(settings)} conditions.")
    return found


def _normalise(query: str) -> tuple[str, dict[str, str]]:
    """Accept & | and a single =, and hide names, which may be words of Python such as `lambda`."""
    names: dict[str, str] = {}
    words = {"&": " and ", "&&": " and ", "|": " or ", "||": " or ", "=": "=="}

    def replace(match: re.Match[str]) -> str:
        if (name := match["name"]) is None or name in ("and", "or", "not", "in"):
            return words.get(match[0], match[0])
        names[f"name{len(names)}"] = name.strip("`")
        return f"name{len(names) - 1}"

    token = r"""'[^']*'|"[^"]*"|\d[\w.]*|[<>!=]=|&&?|\|\|?|=|(?P<name>`[^`]*`|[^\W\d][\w.]*)"""
    return re.sub(token, replace, query).strip(), names


class _Interpreter:
    def __init__(
        self, cells: Mapping[str, Any], columns: list[str], texts: set[str], names: dict[str, str]
    ) -> None:
        self._cells, self._columns, self._texts, self._names = cells, columns, texts, names

    def test(self, node: ast.expr) -> bool:
        match node:
            case ast.BoolOp(op, values):
                results = [self.test(value) for value in values]  # all, so that no typo hides
                return all(results) if isinstance(op, ast.And) else any(results)
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                return not self.test(operand)
            case ast.Compare(left, ops, comparators):
                values = [self._value(side) for side in (left, *comparators)]
                return all(map(_compare, ops, values, values[1:]))
        raise ValueError("it is not a comparison")

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() | int() | float() as value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
                return -value
            case ast.List(items) | ast.Tuple(items):
                return [self._value(item) for item in items]
            case ast.Name(key):
                name = self._names[key]
                if name in self._columns:
                    return self._cells.get(name, math.nan)
                if name in self._texts:
                    return name
                raise ValueError(f"{name} is none of the columns {listing(self._columns, 20)}")
        raise ValueError("it holds something other than a column, a number or text")


def _compare(op: ast.cmpop, left: Any, right: Any) -> bool:
    if isinstance(op, ast.In | ast.NotIn):
        if not isinstance(right, list):
            raise ValueError("`in` needs a list")
        return (left in right) == isinstance(op, ast.In)
    if isinstance(op, ast.Eq | ast.NotEq):
        return bool(left == right) == isinstance(op, ast.Eq)
    numbers = all(isinstance(side, int | float) for side in (left, right))
    return numbers and bool(_ORDER[type(op)](left, right))
