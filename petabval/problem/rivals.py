"""Rivals are judged on the same measurements."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from petabval.errors import InputError
from petabval.problem.problem import Problem


def align(problems: Sequence[Problem]) -> list[Problem]:
    """Put the rivals' measurements in the order of the first's. They must be the same."""
    columns = ["observable", "experiment", "time", "lower", "upper"]
    first, *others = problems
    reference = first.design.rows[columns].sort_values(columns, kind="stable")
    aligned = [first]
    for other in others:
        rows = other.design.rows[columns].sort_values(columns, kind="stable")
        advice = "Rivals must have the same measurements."
        if len(rows) != len(reference):
            raise InputError(
                f"{first.name} has {len(reference)} measurements and {other.name} has {len(rows)}."
                f" {advice}"
            )
        same = (rows[columns[:2]].to_numpy() == reference[columns[:2]].to_numpy()).all(axis=1)
        same &= np.isclose(rows[columns[2:]], reference[columns[2:]], rtol=1e-12, atol=0).all(
            axis=1
        )
        if not same.all():
            at = np.flatnonzero(~same)[0]
            here, there = (
                p.tables["measurement"].index[t.index[at]]
                for p, t in ((first, reference), (other, rows))
            )
            raise InputError(
                f"{first.name} and {other.name} differ in their data: compare {here} with {there}."
                f" {advice}"
            )
        table = other.tables["measurement"].iloc[rows.index[np.argsort(reference.index)]]
        aligned.append(replace(other, tables={**other.tables, "measurement": table}))
    return aligned
