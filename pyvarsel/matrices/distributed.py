"""The store for Dask arrays. Passes run where the chunks are, on the user's scheduler."""

from typing import Any

import dask.array as da
import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.matrices.dense import Dense
from pyvarsel.matrices.store import Moments, Store


class Distributed(Store):
    def __init__(self, matrix: Any) -> None:
        if np.isnan(matrix.shape).any():
            matrix = matrix.copy().compute_chunk_sizes()
        self.matrix, self.shape = matrix, matrix.shape

    def moments(self, weights: Vector) -> Moments:
        origin = self.matrix[int(weights.argmax())].astype(float)
        sums, origin = da.compute(self._total(_sums, weights[None], 2, origin, "j"), origin)
        return Moments.from_sums(sums, origin, weights.sum())

    def cross(self, V: Matrix) -> Matrix:
        return self._total(_cross, V, len(V)).compute()

    def take(self, columns: Indices) -> Matrix:
        if len(columns) == 0:
            return np.empty((self.shape[0], 0))
        distinct, place = np.unique(columns, return_inverse=True)
        return self.matrix[:, distinct].compute().astype(float)[:, place]

    def rows(self, rows: Indices) -> Store:
        return Distributed(self.matrix[rows])

    def _total(self, of_chunk: Any, V: Matrix, height: int, *more: Any) -> Any:
        """Apply `of_chunk` to each chunk and its part of `V`, and add over the row chunks."""
        parts = da.from_array(V, chunks=(-1, self.matrix.chunks[0]))
        return da.blockwise(
            *(of_chunk, "ikj", self.matrix, "ij", parts, "ki", *more),
            adjust_chunks={"i": 1, "k": height},
            meta=np.empty((0, 0, 0)),
        ).sum(axis=0)


def _sums(chunk: Matrix, weights: Matrix, origin: Vector) -> Matrix:
    return Dense(chunk).sums(weights[0], origin)[None]


def _cross(chunk: Matrix, V: Matrix) -> Matrix:
    return Dense(chunk).cross(V)[None]
