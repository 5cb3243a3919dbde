"""Weighted least squares on a sparse model matrix, with the answers of `QR`."""

from functools import cached_property
from typing import Any

import numpy as np

from pyvarsel.arrays import Design, Mask, Matrix, Vector, scaled
from pyvarsel.linalg import gram
from pyvarsel.linalg.qr import QR, least_left, triangle
from pyvarsel.linalg.sparse_basis import SparseBasis, Split

_RELIED_ON = 1e-6  # a smaller part of a unit vector is rounding


def decompose(Z: Design, weights: Vector, y: Vector | float | None = 0.0) -> QR:
    if isinstance(Z, np.ndarray):
        return QR(Z, weights, y)
    return SparseQR(Z, weights, 0.0 if y is None else y)


class SparseQR(QR):
    """Only the dense columns are centred, and `basis` stands for the factors Q and R."""

    X: Any

    def __init__(self, Z: Any, weights: Vector, y: Vector | float = 0.0) -> None:
        X, self.shift, self.Z = Split.of(Z), np.zeros(Z.shape[1] + 1), Z
        shift, total = np.zeros(X.full.shape[1]), weights.sum()
        if X.is_full[:1].any() and (X.full[:, 0] == 1).all():
            shift[1:], self.shift[-1] = weights @ X.full[:, 1:] / total, (weights * y).sum() / total
            X.full[:] -= shift
        self.shift[:-1][X.is_full], self.root = shift, np.sqrt(weights)
        self.y = (y - self.shift[-1]) * self.root
        floor = least_left(np.sqrt(weights @ X.full**2), shift * total**0.5)
        self.X, self.basis = X, SparseBasis(X, weights, floor)
        self.aliased = self.basis.left_out
        if self.aliased.any():
            self.aliased = self._last_of_each_dependency(weights)
            self.X = X.only(~self.aliased)
            self.basis = SparseBasis(self.X, weights, np.zeros(self.X.full.shape[1]))
        self.rank = len(self.X.is_full)

    def least_squares(self) -> Vector:
        coef = self.basis.solve(self.y)
        coef[:1] += self.shift[-1]
        return coef

    def regress(self, y: Vector, weights: Vector) -> Vector:
        # Weights that all but vanish would cost the Gram matrix its rank.
        basis = SparseBasis(self.X, weights, np.zeros(self.X.full.shape[1]), gram.SPANNED)
        return basis.solve(y * np.sqrt(weights))

    def covariance_root(self) -> Matrix:
        return self.restore(self._duals)

    @cached_property
    def orthonormal(self) -> Any:
        return self.basis

    def coefficients(self, U: Matrix) -> Matrix:
        return self.restore(self.basis.coefficients(U))

    def leverages(self) -> Vector:
        return self.basis.leverages()

    def leaving(self, columns: Mask) -> Matrix:
        """The orthonormal directions that only these columns provide, given in the basis."""
        duals = self._duals[columns[~self.aliased]]
        duals /= np.linalg.norm(duals, axis=1, keepdims=True).clip(1e-300)
        relied_on = duals @ self._aliases[:, ~columns[self.aliased]]
        if (np.abs(relied_on) > _RELIED_ON).any():  # another column can stand in for some
            left, singular, _ = np.linalg.svd(relied_on)
            duals = left[:, (singular > _RELIED_ON).sum() :].T @ duals
        return gram.solved(triangle(duals.T.copy()).T, duals) if len(duals) else duals

    @cached_property
    def _duals(self) -> Matrix:
        """A row for each column of `X`, which is orthogonal to all the others."""
        return self.basis.coefficients(np.eye(self.basis.rank))

    @cached_property
    def _aliases(self) -> Matrix:
        """The coordinates of the aliased columns, at unit length."""
        along = self._coordinates(self.aliased)
        return along / np.linalg.norm(along, axis=0).clip(1e-300)

    def _coordinates(self, columns: Mask) -> Matrix:
        full = self.shift[:-1][columns] != 0
        along = self.basis @ scaled(self.Z[:, columns], self.root)
        centred = self.Z[:, columns][:, full].toarray() - self.shift[:-1][columns][full]
        along[:, full] = self.basis @ (centred * self.root[:, None])
        return along

    def _last_of_each_dependency(self, weights: Vector) -> Mask:
        """The basis left columns out in its own order, and `lm` leaves out the latest it can."""
        X, lengths = self.X, np.empty(len(self.aliased))
        lengths[X.is_full], lengths[~X.is_full] = weights @ X.full**2, self.basis.cholesky.squares
        lengths, aliased = np.sqrt(lengths), lengths == 0
        spare = self.basis.left_out & ~aliased
        null = -self.basis.coefficients(self._coordinates(spare))
        null[spare] = np.eye(spare.sum())
        null = gram.orthonormal((null * lengths[:, None] / lengths[spare]).T)
        found, count = np.empty((len(null), len(null))), 0
        for j in np.flatnonzero(np.linalg.norm(null, axis=0) > _RELIED_ON)[::-1]:
            left = null[:, j]
            for _ in range(2):
                left = left - found[:count] @ left @ found[:count]
            if (length := np.linalg.norm(left)) > _RELIED_ON:
                aliased[j], found[count], count = True, left / length, count + 1
            if count == len(null):
                break
        return aliased
