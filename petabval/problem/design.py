"""What a PEtab problem means, whatever its format version."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import sympy as sp

from petabval.model import names_in
from petabval.problem import censoring
from petabval.problem.noise.model import FAMILIES, Noise
from petabval.problem.noise.scales import LOG_FACTORS, Scales
from petabval.problem.priors import Prior

Changes = tuple[tuple[str, sp.Expr], ...]


@dataclass(frozen=True)
class Period:
    start: float  # -inf for pre-equilibration
    changes: Changes
    # Format 1 starts each condition from the model's own parameters; format 2 carries them on.
    resets_parameters: bool = False


Protocol = tuple[Period, ...]


@dataclass(frozen=True)
class Observable:
    name: str
    formula: sp.Expr
    sigma: sp.Expr
    transformation: str
    distribution: str
    placeholders: tuple[str, ...]  # the observable's, then the noise's


@dataclass(frozen=True)
class Parameter:
    id: str
    nominal: float
    estimate: bool
    lower: float
    upper: float
    scale: str
    prior: Prior | None = None
    start_prior: Prior | None = None

    @property
    def support(self) -> tuple[float, float]:
        """The bounds, less the values at which the prior is zero."""
        if self.prior is None:
            return self.lower, self.upper
        ends = np.array(self.prior.distribution().support(), dtype=float)
        if self.prior.on_scale:
            ends = Scales(np.array(LOG_FACTORS[self.scale])).untransform(ends)
        # Just inside, since the density at an end may be zero, or rounding may step over it.
        inset = np.where(np.isfinite(ends), 1e-12 * np.abs(ends) + 1e-300, 0)
        return max(self.lower, ends[0] + inset[0]), min(self.upper, ends[1] - inset[1])


@dataclass(frozen=True)
class Experiment:
    """A pre-equilibration and simulation condition, or an experiment of format 2."""

    condition: str  # simulationConditionId or experimentId
    name: str
    protocol: Protocol
    settings: dict[str, float | str]  # the condition table's cells, for strata and queries

    @property
    def start(self) -> float:
        """The time at which it begins, after any pre-equilibration."""
        return min(period.start for period in self.protocol if period.start > -np.inf)


@dataclass(frozen=True, eq=False)
class Design:
    # Columns: observable, experiment, time, lower and upper (which are both the measurement,
    # unless it is censored), and overrides (a tuple of numbers and ids, one for each placeholder).
    rows: pd.DataFrame
    experiments: dict[str, Experiment]
    observables: dict[str, Observable]
    parameters: dict[str, Parameter]
    aliases: dict[str, str]  # PEtab id -> model id

    @cached_property
    def estimated(self) -> list[Parameter]:
        return [p for p in self.parameters.values() if p.estimate]

    @property
    def start(self) -> float:
        return min(experiment.start for experiment in self.experiments.values())

    @cached_property
    def data(self) -> np.ndarray:
        """The measurements, with NaN for those that are censored."""
        return np.where(self.noise.censored, np.nan, self.noise.lower)

    @cached_property
    def reported(self) -> np.ndarray:
        """The measurements, with limits for those that are censored. It gives sizes, not fits."""
        return censoring.reported(self.noise.lower, self.noise.upper)

    @cached_property
    def spread(self) -> np.ndarray:
        """For each row, the SD of its observable's measurements on their transformed scale."""
        values = pd.Series(self.noise.transform(self.reported))
        return values.groupby(self.rows["observable"]).transform("std").fillna(np.inf).to_numpy()

    @cached_property
    def noise(self) -> Noise:
        observables = [self.observables[name] for name in self.rows["observable"].tolist()]
        return Noise(
            Scales(np.array([LOG_FACTORS[o.transformation] for o in observables])),
            np.array([FAMILIES[o.distribution] for o in observables]),
            self.rows["lower"].to_numpy(float),
            self.rows["upper"].to_numpy(float),
        )

    @cached_property
    def conditions(self) -> np.ndarray:
        """For each row, the number of its condition. Experiments with the same settings are one."""
        numbers: dict[Protocol, int] = {}
        condition = {
            k: numbers.setdefault(e.protocol, len(numbers)) for k, e in self.experiments.items()
        }
        return self.rows["experiment"].map(condition).to_numpy(int)

    @cached_property
    def series(self) -> np.ndarray:
        """For each row, its series: one observable in one experiment."""
        return self.rows.groupby(["experiment", "observable"], sort=False).ngroup().to_numpy()

    @cached_property
    def _references(self) -> tuple[np.ndarray, list[frozenset[str]]]:
        columns = (self.rows[name].tolist() for name in ("experiment", "observable", "overrides"))
        kinds: dict[tuple[str, str, tuple[str, ...]], int] = {}
        kind = [
            kinds.setdefault((e, o, tuple(v for v in values if isinstance(v, str))), len(kinds))
            for e, o, values in zip(*columns, strict=True)
        ]
        set_by = {
            label: frozenset().union(*(names_in(v) for p in e.protocol for _, v in p.changes))
            for label, e in self.experiments.items()
        }
        read_by = {k: names_in(o.formula) | names_in(o.sigma) for k, o in self.observables.items()}
        return np.array(kind), [set_by[e] | read_by[o] | set(ids) for e, o, ids in kinds]

    def referenced(self, rows: np.ndarray) -> set[str]:
        """The ids that the tables name for these rows."""
        kind, names = self._references
        return set().union(*(names[k] for k in np.unique(kind[rows])))

    def refers_to(self, name: str) -> np.ndarray:
        """For each row, whether the tables name this id for it."""
        kind, names = self._references
        return np.array([name in found for found in names])[kind]
