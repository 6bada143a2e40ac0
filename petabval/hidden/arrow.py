"""Least squares whose unknowns are either shared or one condition's own, at a linear cost.

The precision has the shape of an arrow: a block for each condition, and a border.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from petabval.simulate import SimulationError

_ROUNDING = 1e-11  # on the diagonal, so that rounding leaves a precision positive


class Blocks(NamedTuple):
    """A precision and a gradient. The first axis of the last three is the condition."""

    shared: np.ndarray
    shared_gradient: np.ndarray
    border: np.ndarray  # own unknown, shared unknown
    own: np.ndarray
    own_gradient: np.ndarray

    @classmethod
    def of(
        cls, shared: np.ndarray, own: np.ndarray, target: np.ndarray, rows: list[np.ndarray]
    ) -> "Blocks":
        """From the two parts of a Jacobian, and the rows of each condition."""
        every = np.column_stack([shared, own, target])
        products, size = np.array([own[r].T @ every[r] for r in rows]), shared.shape[1]
        parts = products[:, :, :size], products[:, :, size:-1], products[:, :, -1]
        return cls(shared.T @ shared, target @ shared, *parts)


class Arrow:
    """The Gaussian of that precision, whose log density has that gradient at zero."""

    def __init__(self, blocks: Blocks) -> None:
        shared, gradient, self.log_det = blocks.shared, blocks.shared_gradient, 0.0
        self._roots, self._border, self._own = blocks.own, blocks.border, blocks.own_gradient
        if self._own.size:
            self._roots = np.array([_inverse_root(own) for own in blocks.own])
            self._border = self._roots @ blocks.border
            self._own = (self._roots @ blocks.own_gradient[:, :, None])[:, :, 0]
            stacked = self._border.reshape(self._own.size, -1)
            shared = shared - stacked.T @ stacked + np.diag(_ROUNDING * shared.diagonal())
            gradient = gradient - self._own.ravel() @ stacked
            self.log_det -= np.log(self._roots.diagonal(axis1=1, axis2=2)).sum()
        self._root = _inverse_root(shared)
        self._shared = self._root @ gradient
        self.log_det -= np.log(self._root.diagonal()).sum()  # half that of the precision
        # The rise of the log density from zero to the mean.
        self.gain = 0.5 * float(self._shared @ self._shared + (self._own**2).sum())

    def colour(self, shared: np.ndarray | float, own: np.ndarray | float) -> tuple[np.ndarray, ...]:
        """The unknowns that standard normal values stand for. Zeros give the mean."""
        first = (self._shared + shared) @ self._root
        rest = self._own + own - self._border @ first
        return first, (rest[:, None] @ self._roots)[:, 0]

    def nudge(self, shifts: np.ndarray) -> np.ndarray:
        """The change in the shared normal values that shifts the last unknowns by so much, and
        moves the others with their conditional mean."""
        first = len(self._root) - len(shifts)
        last = lapack.dtrtrs(self._root[first:, first:], shifts, lower=1, trans=1)[0]
        return np.concatenate([np.zeros(first), last])


def _inverse_root(precision: np.ndarray) -> np.ndarray:
    """Of its Cholesky factor. Straight to LAPACK, whose work is less than SciPy's checks."""
    if not len(precision):
        return precision
    factor, failed = lapack.dpotrf(precision + np.diag(_ROUNDING * precision.diagonal()), lower=1)
    if failed:
        raise SimulationError("the linearised posterior is degenerate")
    return lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
