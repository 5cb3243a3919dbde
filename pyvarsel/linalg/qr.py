"""Weighted least squares on a few columns, by the QR decomposition."""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from pyvarsel.arrays import Mask, Matrix, Vector

ALIASED = 1e-7  # R's lm: the share of a column's length that earlier columns must leave over


class QR:
    """The columns of `Z` that are not aliased, as `X`, and the R factor of those beside `y`.

    After a leading column of ones the others are centred, so that a shift costs no digits.
    """

    def __init__(self, Z: Matrix, weights: Vector, y: Vector | float = 0.0) -> None:
        n, k = Z.shape
        both = np.empty((n, k + 1), order="F")
        both[:, :k], both[:, k] = Z, y
        self.shift = np.zeros(k + 1)
        if k and (both[:, 0] == 1).all():
            self.shift[1:] = weights @ both[:, 1:] / weights.sum()
            both -= self.shift
        self.root = np.sqrt(weights)[:, None]
        self.X, self.R = both[:, :k], _triangle(both * self.root)

        lengths = np.sqrt(np.einsum("ij,ij->j", self.R, self.R))
        rounding = 1e-15 * np.abs(self.shift * self.R[0, 0])
        # lm measures a column before centring. Followed all the way, a mere shift would alias.
        raw = np.minimum(np.hypot(lengths, self.shift * self.R[0, 0]), 10 * lengths)
        floor = np.maximum(ALIASED * raw, rounding)[:k]
        self.aliased = np.abs(self.R.diagonal()[:k]) <= floor
        if self.aliased.any():
            self.aliased = _spanned(self.R[:, :k], floor)
            self.X = self.X[:, ~self.aliased]
            self.R = _triangle(self.R[:, np.append(~self.aliased, True)])
        self.rank = self.X.shape[1]

    def least_squares(self) -> Vector:
        coef = back_solve(self.R)
        coef[:1] += self.shift[-1]
        return coef

    def covariance_root(self) -> Matrix:
        """L with L L' = (Z' W Z)^-1. An aliased column has a row of zeros."""
        return self.restore(np.linalg.inv(self.R[:-1, :-1]).astype(float, copy=False))

    def standard_errors(self) -> Vector:
        return np.where(self.aliased, np.nan, np.linalg.norm(self.covariance_root(), axis=1))

    @cached_property
    def orthonormal(self) -> Matrix:
        """The Q factor."""
        return self.root * self.X @ np.linalg.inv(self.R[:-1, :-1])

    def leverages(self) -> Vector:
        return np.vecdot(self.orthonormal, self.orthonormal)

    def restore(self, coef: Matrix) -> Matrix:
        """Coefficients of `X` as coefficients of `Z`."""
        full = np.zeros((len(self.aliased), *coef.shape[1:]))
        full[~self.aliased] = coef
        full[:1] -= self.shift[:-1] @ full
        return full


def _triangle(A: Matrix) -> Matrix:
    """The square R of `A = QR`, with rows of zeros below if `A` is wide."""
    k = A.shape[1]
    packed = lapack.dgeqrf(A, lwork=32 * k, overwrite_a=True)[0][:k]
    R = np.zeros((k, k), order="F")
    R[: len(packed)] = np.triu(packed)
    return R


def back_solve(R: Matrix) -> Vector:
    """The coefficients of the last column on the others, from their QR factor."""
    k = R.shape[1] - 1
    return lapack.dtrtrs(R[:k, :k], R[:k, k])[0] if k else np.zeros(0)


def _spanned(R: Matrix, floor: Vector) -> Mask:
    """The columns that earlier ones span, by Gram-Schmidt that passes over each one it finds."""
    left, spanned = R.copy(), np.ones(R.shape[1], bool)
    for j in range(R.shape[1]):
        column, later = left[: j + 1, j], left[: j + 1, j + 1 :]
        if np.linalg.norm(column) > floor[j]:
            spanned[j] = False
            later -= np.outer(column, column @ later / (column @ column))
    return spanned
