"""The values of all states and constants at the start of a period."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import sympy as sp

from petabval.model import TIME, System, expand, names_in, numeric, substitute, support, symbol
from petabval.problem import Changes, Period

# Prefixes for a value of the parameter table, and for one at the end of the previous period.
TABLE, OLD = "table:", "old:"


class Transition:
    """Each symbol is a number, a copy of another value, or a formula.

    Formulas depend only on which symbols a period sets, so conditions share them.
    """

    def __init__(
        self,
        system: System,
        symbols: list[str],
        table: Mapping[str, sp.Expr],
        period: Period,
        first: bool,
    ) -> None:
        """`table` gives what each id of the parameter table stands for."""
        self.sources = self._sources(system, symbols, table, period, first)
        self.computed = {k: v for k, v in self.sources.items() if not _is_plain(v)}
        for name in self.computed:
            del self.sources[name]
        self.computed = dict(_expanded(system, tuple(self.computed.items())))
        self.formulas, self.inputs = numeric(tuple(self.computed.values()))

    @staticmethod
    def _sources(
        system: System,
        symbols: list[str],
        table: Mapping[str, sp.Expr],
        period: Period,
        first: bool,
    ) -> dict[str, sp.Expr]:
        sources = {}
        for name in symbols:
            is_parameter = not (
                name in system.rhs or name in system.species or name in system.compartments
            )
            if first or (period.resets_parameters and is_parameter):
                sources[name] = table.get(name, system.initial.get(name, sp.nan))
            else:
                sources[name] = symbol(OLD + name)
        for name, value in period.changes:
            value = substitute(value, table)
            if not (first or period.resets_parameters or _is_plain(value)):
                # Format 2 evaluates all of a period's changes on the values before them.
                value = expand(value, system.rules)
                value = substitute(
                    value, {k: symbol(OLD + k) for k in names_in(value) if k in sources}
                )
            sources[name] = value
        return sources

    def zeros(self, old_zeros: frozenset[str]) -> frozenset[str]:
        zeros = {OLD + name for name in old_zeros}
        zeros |= {name for name, source in self.sources.items() if support(source, zeros) is None}
        computed = {k: support(v, zeros) is None for k, v in self.computed.items()}
        plain = self.sources.keys() & zeros
        return frozenset(plain | {name for name, is_zero in computed.items() if is_zero})

    def dependencies(
        self, old: Mapping[str, frozenset[str]], old_zeros: frozenset[str]
    ) -> dict[str, frozenset[str]]:
        """For each symbol, the estimated parameters that its value depends on."""
        zeros = {OLD + name for name in old_zeros}
        zeros |= {name for name, source in self.sources.items() if support(source, zeros) is None}
        found: dict[str, frozenset[str]] = {}

        def of(name: str) -> frozenset[str]:
            if name.startswith(TABLE):
                return frozenset({name.removeprefix(TABLE)})
            return (old if name.startswith(OLD) else found).get(name.removeprefix(OLD), frozenset())

        for formulas in (self.sources, self.computed):
            found |= {
                name: frozenset().union(*map(of, support(formula, zeros) or ()))
                for name, formula in formulas.items()
            }
        return found


def _is_plain(value: sp.Expr) -> bool:
    return bool(value.is_Number or (value.is_Symbol and value.name.startswith((TABLE, OLD))))


@lru_cache(maxsize=256)
def _expanded(system: System, computed: Changes) -> Changes:
    definitions = system.rules | dict(computed)
    return tuple((name, expand(value, definitions)) for name, value in computed)


class Evaluator:
    """A transition on arrays. All values sit in one pool: new, old, time, parameters."""

    def __init__(self, transition: Transition, symbols: list[str], parameters: list[str]) -> None:
        names = [*symbols, *(OLD + name for name in symbols), TIME.name]
        index = {name: i for i, name in enumerate(names + [TABLE + name for name in parameters])}
        self._n, self._formulas = len(symbols), transition.formulas
        self._numbers = np.zeros(self._n)
        copies = []
        for name, source in transition.sources.items():
            if source.is_Symbol:
                copies.append((index[name], index[source.name]))
            else:
                self._numbers[index[name]] = float(source)
        self._copies, self._originals = np.array(copies, dtype=int).reshape(-1, 2).T
        self._inputs = np.array([index[name] for name in transition.inputs], dtype=int)
        self._computed = np.array([index[name] for name in transition.computed], dtype=int)

    def __call__(
        self, old: np.ndarray, time: float, parameters: np.ndarray,
        d_old: np.ndarray | None = None, d_parameters: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray | None]:  # fmt: skip
        """The new values, and their derivatives if those of the inputs are given."""
        pool = np.concatenate([self._numbers, old, [time], parameters])
        pool[self._copies] = pool[self._originals]
        inputs = pool[self._inputs]
        if len(self._computed):
            pool[self._computed] = self._formulas.values(*inputs)
        if d_old is None or d_parameters is None:
            return pool[: self._n], None
        blank = np.zeros_like(d_old)
        d_pool = np.concatenate([blank, d_old, np.zeros((1, d_old.shape[1])), d_parameters])
        d_pool[self._copies] = d_pool[self._originals]
        if len(self._computed):
            d_pool[self._computed] = self._formulas.jacobian(inputs) @ d_pool[self._inputs]
        return pool[: self._n], d_pool[: self._n]
