"""An input's time course: a cubic Hermite spline through its values at the knots.

Slopes are central differences, so the curve is linear in the knot values and, unlike a
natural spline, does not ring where the knots are unevenly spaced.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp

from petabval.errors import InputError
from petabval.model import TIME, number
from petabval.problem import Problem

DEFAULT_KNOTS = 12
MAX_KNOTS = 200
Knots = float | Sequence[float] | None  # how many, or when


@dataclass(frozen=True, eq=False)
class Spline:
    knots: np.ndarray
    start: float  # of the experiments
    end: float

    @classmethod
    def for_problem(cls, problem: Problem, knots: Knots = None) -> "Spline":
        """By default the knots follow the measurement times."""
        design = problem.design
        start = design.start
        times = design.rows["time"].to_numpy()
        times = np.unique(np.append(times[np.isfinite(times)], start))
        if len(times) < 2:
            return cls._constant(problem, knots)
        if knots is None or np.ndim(knots) == 0:
            count = min(DEFAULT_KNOTS, len(times)) if knots is None else float(np.asarray(knots))
            if not (2 <= count <= MAX_KNOTS and count == int(count)):
                raise InputError(
                    f"The number of knots is {count:g}, but must be a whole number from 2 to"
                    f" {MAX_KNOTS}."
                )
            ranks = np.linspace(0, len(times) - 1, int(count))
            chosen = np.interp(
                ranks.round() if count <= len(times) else ranks, np.arange(len(times)), times
            )
        else:
            chosen = np.unique(np.asarray(knots, dtype=float))
            if not (
                2 <= len(chosen) <= MAX_KNOTS
                and start <= chosen[0] < times[-1]
                and np.isfinite(chosen[-1])
            ):
                raise InputError(
                    f"Give 2 to {MAX_KNOTS} distinct knots within the experiments, from {start:g}"
                    f" to {times[-1]:g}."
                )
        return cls(chosen, float(start), float(times[-1]))

    @classmethod
    def _constant(cls, problem: Problem, knots: Knots) -> "Spline":
        """For steady states. Its duration stands in for the model's own time scale."""
        design = problem.design
        if np.isfinite(design.rows["time"]).all():
            raise InputError(
                f"{problem.name} has only initial measurements, on which no input has had time to"
                " act. Use `petabval repair`, which can do with those."
            )
        if knots is not None:
            raise InputError(
                f"{problem.name} has only steady-state measurements, so an input is a constant and"
                " has no knots."
            )
        return cls(np.array([design.start]), design.start, design.start + 1.0)

    @property
    def duration(self) -> float:
        return self.end - self.start

    @cached_property
    def coefficients(self) -> np.ndarray:
        """Of s, s^2 and s^3 in each interval, where s runs from 0 to 1: knot, interval, power."""
        n, widths = len(self.knots), np.diff(self.knots)
        values, index = np.eye(n), np.arange(n)
        after, before = np.minimum(index + 1, n - 1), np.maximum(index - 1, 0)
        spans = np.where(after > before, self.knots[after] - self.knots[before], 1.0)
        slopes = (values[:, after] - values[:, before]) / spans
        rise, left, right = np.diff(values), slopes[:, :-1] * widths, slopes[:, 1:] * widths
        return np.stack([left, 3 * rise - 2 * left - right, left + right - 2 * rise], axis=-1)

    def basis(self, times: np.ndarray) -> np.ndarray:
        """Time by knot. The spline is constant before its first knot and after its last."""
        progress = np.clip((times[:, None] - self.knots[:-1]) / np.diff(self.knots), 0, 1)
        powers = progress[:, :, None] ** np.arange(1, 4)
        return np.einsum("tip,kip->tk", powers, self.coefficients) + (
            np.arange(len(self.knots)) == 0
        )

    def symbolic_basis(self, progress: Sequence[sp.Expr]) -> list[sp.Expr]:
        """The same, given the `ramp` of each interval."""
        return [
            int(knot == 0)
            + sp.Add(
                *(
                    s * (number(a) + s * (number(b) + s * number(c)))
                    for s, (a, b, c) in zip(progress, rows, strict=True)
                )
            )
            for knot, rows in enumerate(self.coefficients)
        ]

    @cached_property
    def grid(self) -> np.ndarray:
        """Times for output and integrals: even ones, and more where the knots are close."""
        fine = np.interp(
            np.arange(0, len(self.knots) - 0.9, 0.25), np.arange(len(self.knots)), self.knots
        )
        times = np.sort(
            np.concatenate([np.linspace(self.start, self.end, 101), fine[fine <= self.end]])
        )
        return times[np.append(True, np.diff(times) > 1e-9 * self.duration)]

    @cached_property
    def grid_weights(self) -> np.ndarray:
        """Of the trapezoid rule, as shares of the duration."""
        return np.convolve(np.diff(self.grid), [0.5, 0.5]) / self.duration


def by_steps(by_knots: np.ndarray) -> np.ndarray:
    """A step of an input moves every knot from there on. The knots are the last axis."""
    return by_knots[..., ::-1].cumsum(axis=-1)[..., ::-1]


def ramp(start: float, end: float) -> sp.Expr:
    """0 before the start, 1 after the end. `abs` is in every SBML level, and causes no events."""
    position = (TIME - number(start)) / number(end - start)
    return (sp.Abs(position, evaluate=False) - sp.Abs(position - 1, evaluate=False) + 1) / 2
