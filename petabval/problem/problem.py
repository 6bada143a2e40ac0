"""A PEtab problem, held as the text of its model and tables."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
import yaml

from petabval.errors import InputError
from petabval.model import System, names_in, read_system
from petabval.problem import cells, censoring, v1, v2
from petabval.problem.cells import Tables
from petabval.problem.design import Design, Parameter
from petabval.runtime import table_text, write_text

FORMATS: dict[int, ModuleType] = {1: v1, 2: v2}


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """Never changed in place. Cells stay text, so that what is written is what was read."""

    name: str
    version: int
    sbml: str
    tables: Tables
    warnings: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()  # the files that it was read from

    def __repr__(self) -> str:
        return f"<PEtab problem {self.name}: {len(self.tables['measurement'])} measurements>"

    @property
    def format(self) -> ModuleType:
        return FORMATS[self.version]

    @cached_property
    def system(self) -> System:
        return read_system(self.sbml)

    @cached_property
    def design(self) -> Design:
        table = self.tables["measurement"]
        observables = self.format.observables(self.tables)
        experiments, labels = self.format.experiments(self.tables)
        parameters = {p.id: p for p in self.format.parameters(self.tables)}
        unset, values = cells.MISSING - parameters.keys(), cells.list_of(cells.to_value)
        first, second = (
            cells.column(table, name, lambda cell: () if cell in unset else values(cell))
            for name in ("observableParameters", "noiseParameters")
        )
        lower, upper = censoring.bounds(table)
        rows = {
            "observable": cells.column(
                table, "observableId", cells.known_id(observables, "observable")
            ),
            "experiment": labels,
            "time": cells.column(table, "time", cells.to_number),
            "lower": lower,
            "upper": upper,
            "overrides": [a + b for a, b in zip(first, second, strict=True)],
        }
        aliases = self.format.aliases(self.tables)
        return Design(pd.DataFrame(rows), experiments, observables, parameters, aliases)

    @cached_property
    def files(self) -> dict[str, str]:
        """File name -> text."""
        tables = {
            kind: table for kind, table in self.tables.items() if len(table) or kind == "parameter"
        }
        names = {kind: f"{kind}s.tsv" for kind in tables} | {"model": "model.xml"}
        texts = {names[kind]: table_text(table) for kind, table in tables.items()}
        config = yaml.safe_dump(self.format.config(names), sort_keys=False)
        return texts | {"model.xml": self.sbml, "problem.yaml": config}

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(sorted(self.files.items())).encode()).hexdigest()

    @cached_property
    def model_parameters(self) -> frozenset[str]:
        """The ids that the model's own dynamics and initial values use."""
        system = self.system
        used = set(system.dynamic_ids).union(*map(names_in, system.initial.values()))
        used = used.union(*map(names_in, system.rules.values()))
        return frozenset(used | {k for k, v in self.design.aliases.items() if v in used})

    @property
    def ids(self) -> set[str]:
        """Every id in the tables, which new ids must avoid."""
        design = self.design
        return {*design.parameters, *design.observables, *design.experiments, *design.aliases}

    def write(self, directory: Path) -> Path:
        for name, text in self.files.items():
            write_text(directory / name, text)
        return directory / "problem.yaml"

    def to_petab(self) -> Any:
        """A new `petab.v1.Problem` or `petab.v2.Problem`."""
        return self.format.to_petab(self.sbml, self.tables)

    def measurements(self) -> pd.DataFrame:
        """The measurement table, with numbers for times and values. Censored values are NaN."""
        table = self.tables["measurement"].reset_index(drop=True).astype(str)
        return table.assign(time=self.design.rows["time"], measurement=self.design.data)

    def with_tables(self, **tables: pd.DataFrame) -> "Problem":
        return replace(self, tables={**self.tables, **tables})

    def with_data(self, values: np.ndarray) -> "Problem":
        """Other values, censored at the problem's own limits."""
        table = self.tables["measurement"]
        return self.with_tables(measurement=censoring.with_values(table, np.asarray(values)))

    def with_known_noise(self, sigma: np.ndarray) -> "Problem":
        """Give each measurement a fixed sigma, in place of the problem's own noise formulas."""
        observables = self.tables["observable"]
        placeholders = "noiseParameter1_" + observables["observableId"]
        columns = dict.fromkeys(self.format.NOISE_COLUMNS, placeholders)
        measurements = self.tables["measurement"].assign(noiseParameters=list(map(str, sigma)))
        changed = self.with_tables(
            observable=observables.assign(**columns), measurement=measurements
        )
        return changed.subset(np.arange(len(sigma)))

    def with_observable(self, name: str, **texts: str) -> "Problem":
        """With these cells in its row of the observable table."""
        table = self.tables["observable"]
        own = (table["observableId"] == name).to_numpy()
        changed = {k: np.where(own, text, table.get(k, "")) for k, text in texts.items()}
        return self.with_tables(observable=table.assign(**changed).astype(object))

    def with_noise(self, name: str, sigma: str, transformation: str) -> "Problem":
        """Give an observable normal noise with this formula, in place of its own."""
        table = self.tables["measurement"]
        kept = np.where(table["observableId"] == name, "", table.get("noiseParameters", ""))
        texts = self.format.noise_cells(transformation)
        changed = self.with_observable(name, noiseFormula=sigma, **texts)
        return changed.with_tables(measurement=table.assign(noiseParameters=kept).astype(object))

    def with_wider_noise(self, row: int, factor: float) -> "Problem":
        """Multiply one measurement's sigma, through a new placeholder of its observable."""
        table, name = self.tables["measurement"], self.design.rows["observable"].iloc[row]
        given = cells.column(table, "noiseParameters", str)
        count = 0 if given[row] in cells.MISSING else len(given[row].split(";"))
        observable, new = self.design.observables[name], f"noiseParameter{count + 1}_{name}"
        placeholders = [*observable.placeholders[len(observable.placeholders) - count :], new]
        for index in np.flatnonzero(table["observableId"] == name):
            own = f"{factor:g}" if index == row else "1"
            given[index] = f"{given[index]};{own}" if count else own
        formula = f"({self.observable_cell(name, 'noiseFormula')}) * {new}"
        texts = self.format.placeholder_cells(placeholders)
        changed = self.with_observable(name, noiseFormula=formula, **texts)
        return changed.with_tables(measurement=table.assign(noiseParameters=given).astype(object))

    def observable_cell(self, name: str, column: str) -> str:
        table = self.tables["observable"]
        return str(table[column][(table["observableId"] == name).to_numpy()].iloc[0])

    def with_fixed(self, values: Mapping[str, float]) -> "Problem":
        known = self.design.parameters
        return self.with_parameters(
            replace(known[k], nominal=float(v), estimate=False) for k, v in values.items()
        )

    def with_parameters(self, parameters: Iterable[Parameter]) -> "Problem":
        """Add parameters, or replace the value, bounds and status of those of the same id."""
        rows = {
            p.id: (
                {"parameterId": p.id, "lowerBound": p.lower, "upperBound": p.upper}
                | {"nominalValue": p.nominal, **self.format.parameter_row(p)}
            )
            for p in parameters
        }
        table = self.tables["parameter"]
        merged = [row | rows.pop(row["parameterId"], {}) for row in table.to_dict("records")]
        frame = pd.DataFrame(merged + list(rows.values()), dtype=object)
        return self.with_tables(
            parameter=cells.as_text(frame, "parameters") if len(frame) else table
        )

    def without_parameters(self, names: Iterable[str]) -> "Problem":
        table = self.tables["parameter"]
        return self.with_tables(parameter=table[~table["parameterId"].isin(list(names))])

    @cached_property
    def used_parameters(self) -> frozenset[str]:
        """The ids that the model or the tables use."""
        return self.model_parameters | self.design.referenced(np.arange(len(self.design.rows)))

    def with_nominal(self, values: Mapping[str, float]) -> "Problem":
        known = self.design.parameters
        return self.with_parameters(replace(known[k], nominal=float(v)) for k, v in values.items())

    def subset(self, rows: np.ndarray) -> "Problem":
        """These measurements, without what they do not use, which the linter would refuse."""
        if not len(rows):
            raise InputError("A problem needs at least one measurement.")
        design, tables = self.design, dict(self.tables)
        tables.pop("visualization", None)
        tables["measurement"] = tables["measurement"].iloc[rows]
        observed = tables["observable"]["observableId"].isin(tables["measurement"]["observableId"])
        tables["observable"] = tables["observable"][observed]
        kept = [design.observables[name] for name in tables["observable"]["observableId"]]
        targets = set(self.system.ids | design.aliases.keys())
        targets = targets.union(*(names_in(o.formula) | names_in(o.sigma) for o in kept))
        targets |= {v for row in design.rows["overrides"].iloc[rows] for v in row}
        tables |= self.format.used_conditions(tables, targets)
        used = replace(self, tables=tables).design.referenced(np.arange(len(rows)))
        needed = tables["parameter"]["parameterId"].isin(used | self.model_parameters)
        return replace(self, tables=tables | {"parameter": tables["parameter"][needed]})
