"""A PEtab Select model space as rivals. They differ in values alone, so they share a compile."""

import hashlib
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from petabval.errors import InputError
from petabval.fitting import Fit, Objective, fit_rivals, fold_effort, objective_for, prepare
from petabval.problem import Problem, ProblemLike, align, cells, load_problem, read_yaml
from petabval.runtime import Context, out_of_time

MAX_ENUMERATED = 16
_PATH_RIVALS = 6
ESTIMATE = "estimate"

Picks = tuple[str, ...]  # a value or "estimate" for each parameter of a subspace


def is_model_space(source: ProblemLike) -> bool:
    source = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    is_yaml = isinstance(source, str | os.PathLike) and Path(source).suffix in (".yaml", ".yml")
    return is_yaml and Path(source).is_file() and "model_space_files" in read_yaml(Path(source))


@dataclass(frozen=True)
class Subspace:
    id: str
    problem: Problem
    options: dict[str, tuple[str, ...]]

    def model(self, choice: Picks) -> Problem:
        known = self.problem.design.parameters
        pairs = list(zip(self.options.items(), choice, strict=True))
        changed = [
            (
                replace(known[name], estimate=True)
                if value == ESTIMATE
                else replace(known[name], estimate=False, nominal=float(value))
            )
            for (name, _), value in pairs
        ]
        # PEtab Select's own kind of name: the subspace, then the index of each option.
        digits = "".join(str(options.index(value)) for (_, options), value in pairs)
        single = all(len(options) == 1 for options in self.options.values())
        return replace(
            self.problem.with_parameters(changed), name=self.id if single else f"{self.id}-{digits}"
        )

    def extreme(self, *, estimated: bool) -> Picks:
        return tuple(
            min(options, key=lambda o: (o == ESTIMATE) != estimated)
            for options in self.options.values()
        )

    def neighbours(self, choice: Picks) -> Iterator[Picks]:
        for i, options in enumerate(self.options.values()):
            yield from (
                (*choice[:i], option, *choice[i + 1 :]) for option in options if option != choice[i]
            )


@dataclass(frozen=True)
class ModelSpace:
    subspaces: list[Subspace]
    criterion: str
    backward: bool

    @classmethod
    def read(cls, source: ProblemLike) -> "ModelSpace":
        path = Path(source[0] if isinstance(source, list | tuple) else source)
        config = read_yaml(path)
        subspaces = [
            s
            for name in config["model_space_files"] or ()
            for s in _read_subspaces(path.parent / name)
        ]
        if not subspaces:
            raise InputError(f"{path} lists no model.")
        problems = align([replace(s.problem, name=s.id) for s in subspaces])
        subspaces = [
            replace(s, problem=problem) for s, problem in zip(subspaces, problems, strict=True)
        ]
        criterion = "BIC" if config.get("criterion", "BIC") == "BIC" else "AIC"
        return cls(subspaces, criterion, config.get("method") == "backward")

    @property
    def largest(self) -> Problem:
        """It stands for the whole space in a run, so its sources are those of all subspaces."""
        first = self.subspaces[0]
        sources = tuple(path for s in self.subspaces for path in s.problem.sources)
        return replace(first.model(first.extreme(estimated=True)), sources=sources)

    @property
    def digest(self) -> str:
        parts = [(s.id, s.problem.digest, s.options) for s in self.subspaces]
        return hashlib.sha256(repr((parts, self.criterion, self.backward)).encode()).hexdigest()

    @property
    def size(self) -> int:
        return sum(math.prod(map(len, s.options.values())) for s in self.subspaces)

    @property
    def is_searched(self) -> bool:
        return self.size > max(MAX_ENUMERATED, len(self.subspaces))

    def rivals(self, context: Context) -> tuple[list[Problem], dict[str, float]]:
        """All the models of a small space. Of a large one, the last steps of a stepwise search.

        That search sees the held-out data, so each of its models comes with a charge.
        """
        if not self.is_searched:
            return [s.model(c) for s in self.subspaces for c in product(*s.options.values())], {}
        steps = [step for s in self.subspaces for step in self._search(s, context)]
        return [model for model, _ in steps], {model.name: charge for model, charge in steps}

    def _search(self, subspace: Subspace, context: Context) -> list[tuple[Problem, float]]:
        """Move to the best neighbour while that improves the criterion."""
        candidates, seen = [subspace.extreme(estimated=self.backward)], set[Picks]()
        path: list[tuple[Problem, float]] = []
        lowest, known = np.inf, list[dict[str, float]]()
        while candidates and not (path and out_of_time()):
            seen.update(candidates)
            models = [subspace.model(choice) for choice in candidates]
            objectives = [objective_for(simulator) for simulator in prepare(models, context)]
            effort = fold_effort(context, len(models) * len(subspace.options))
            plans = [
                fit_rivals([o], context, m.name, effort, [known])
                for o, m in zip(objectives, models, strict=True)
            ]
            fits = [fit for (fit,) in context.drive("Searching the model space", plans)]
            values = [
                self._criterion(o.value, fit) for o, fit in zip(objectives, fits, strict=True)
            ]
            best = int(np.argmin(values))
            charge = path[-1][1] + _luck(path[-1][0], models[best], len(models)) if path else 0.0
            path.append((models[best], charge))  # the first step that does not pay is a rival too
            if not values[best] < lowest:
                break
            lowest, known = values[best], [objectives[best].value.free_values(fits[best].best.x)]
            candidates = [
                choice for choice in subspace.neighbours(candidates[best]) if choice not in seen
            ]
        return path[:1] + path[1:][1 - _PATH_RIVALS :]

    def _criterion(self, objective: Objective, fit: Fit) -> float:
        price = np.log(len(objective.rows)) if self.criterion == "BIC" else 2
        return float(price * objective.free.sum() - 2 * fit.best.loglik)


def _luck(before: Problem, after: Problem, n_candidates: int) -> float:
    """What the best of so many useless steps gains in log-likelihood, beyond one taken blindly.

    A step that fixes a parameter can at best avoid the half unit that it would lose.
    """
    is_simpler = len(after.design.estimated) < len(before.design.estimated)
    return min(math.log(n_candidates), 0.5 if is_simpler else math.inf)


def _read_subspaces(path: Path) -> Iterator[Subspace]:
    table = cells.read_table(path, ["model_subspace_id"])
    table = table.rename(columns={"model_subspace_petab_yaml": "petab_yaml"})
    if "petab_yaml" not in table:
        raise InputError(f"{path} lacks the column model_subspace_petab_yaml.")
    problems = {
        name: load_problem(path.parent / name) for name in dict.fromkeys(table["petab_yaml"])
    }

    def option(cell: str) -> str:
        return cell if cell == ESTIMATE else str(cells.to_number(cell))

    names = [name for name in table if name not in ("model_subspace_id", "petab_yaml")]
    columns = {name: cells.column(table, name, cells.list_of(option)) for name in names}
    for row, name in enumerate(cells.unique_ids(table, "model_subspace_id")):
        problem = problems[table["petab_yaml"].iloc[row]]
        options = {key: values[row] for key, values in columns.items() if values[row]}
        for key, choices in options.items():
            parameter = problem.design.parameters.get(key)
            if parameter is None or (
                ESTIMATE in choices and not parameter.lower <= parameter.upper
            ):
                raise InputError(
                    f"{table.index[row]}: {key} needs a row with bounds in the parameter table."
                )
        yield Subspace(name, problem, options)
