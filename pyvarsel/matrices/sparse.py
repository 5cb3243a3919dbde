"""The store for scipy's sparse matrices. Only the columns taken are ever made dense."""

from typing import Any

import numpy as np
from scipy.sparse import csc_array

from pyvarsel.arrays import Indices, Mask, Matrix, Vector, dense
from pyvarsel.matrices.store import Moments, Store


class Sparse(Store):
    def __init__(self, matrix: Any) -> None:
        self.matrix, self.shape = csc_array(matrix, dtype=float), matrix.shape
        if not self.matrix.has_canonical_format:
            self.matrix = self.matrix.copy()  # the caller's matrix stays as it is
            self.matrix.sum_duplicates()

    def moments(self, weights: Vector) -> Moments:
        X, total = self.matrix, weights.sum()
        stored = np.diff(X.indptr)

        def sum_stored(values: Vector) -> Vector:
            return weights @ csc_array((values, X.indices, X.indptr), shape=X.shape)

        origin = X[[weights.argmax()]].toarray()[0]
        with np.errstate(invalid="ignore", over="ignore"):
            shifted = X.data - np.repeat(origin, stored)
            of_zeros = np.where(stored < len(weights), total - sum_stored(np.ones(X.nnz)), 0)
            first = sum_stored(shifted) - of_zeros * origin
            second = sum_stored(np.square(shifted, out=shifted)) + of_zeros * origin**2
        return Moments.from_sums(np.array([first, second]), origin, total)

    def cross(self, V: Matrix) -> Matrix:
        return V @ self.matrix

    def take(self, columns: Indices) -> Matrix:
        return dense(self.take_sparse(columns))

    def rows(self, rows: Indices) -> Store:
        return Sparse(self.matrix[rows])

    @property
    def sparse(self) -> Mask:
        return np.ones(self.shape[1], bool)

    def take_sparse(self, columns: Indices) -> csc_array:
        return self.matrix[:, columns]
