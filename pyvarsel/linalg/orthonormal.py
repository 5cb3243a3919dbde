"""Columns that span a model matrix and are orthonormal under weights. Sparse ones stay unformed."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyvarsel.arrays import Design, Mask, Matrix, Vector, scaled
from pyvarsel.linalg.sparse_basis import SparseBasis
from pyvarsel.linalg.sparse_qr import SparseQR, decompose


@dataclass(frozen=True)
class Unformed:
    """Multiplies as the columns would: they are the directions of `basis`, over `root`."""

    basis: SparseBasis
    root: Vector
    sparse: Any  # the model matrix's columns behind `basis.sparse`, by rows

    __array_ufunc__ = None  # so that `array @ unformed` comes here

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.root), self.basis.rank

    @property
    def full(self) -> Matrix:
        """Those that the dense columns add."""
        return scaled(self.basis.rest, 1 / self.root)

    def __matmul__(self, coef: Matrix) -> Matrix:
        return (coef.T @ self.basis / self.root).T

    def __rmatmul__(self, V: Matrix) -> Matrix:
        return (self.basis @ (V / self.root).T).T

    def form(self, inner: Matrix, applied: Matrix) -> Matrix:
        """X' M X for a symmetric M, from `sparse.T @ M @ sparse` and `M @ full`."""
        return self.basis.form(inner, scaled(applied, 1 / self.root))


class Span(NamedTuple):
    X: Any  # a matrix, or `Unformed`
    T: Matrix  # X = Z T
    aliased: Mask

    @classmethod
    def of(cls, Z: Design, weights: Vector, raw: Any = None) -> Span:
        """`raw` is `Z` before a shift to which the likelihood is blind, such as centring."""
        qr, root = decompose(Z, weights), np.sqrt(weights)
        if not isinstance(qr, SparseQR):
            return cls(qr.orthonormal / root[:, None], qr.covariance_root(), qr.aliased)
        thin = np.flatnonzero(~qr.aliased)[~qr.X.is_full]
        X = Unformed(qr.basis, root, qr.X.sparse if raw is None else raw[:, thin].tocsr())
        return cls(X, qr.covariance_root(), qr.aliased)
