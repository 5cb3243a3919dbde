"""The store for numpy arrays and memory maps."""

from typing import Any

import numpy as np

from pyvarsel.design.arrays import Indices, Matrix, Vector
from pyvarsel.design.store import Moments, Store


class Dense(Store):
    def __init__(self, matrix: Any) -> None:
        self.matrix, self.shape = matrix, matrix.shape

    def moments(self, weights: Vector) -> Moments:
        with np.errstate(invalid="ignore"):
            shifted = self.matrix - self.matrix[0].astype(float)
            mean = weights @ shifted / weights.sum()
            return Moments(mean + self.matrix[0], weights @ (shifted - mean) ** 2)

    def cross(self, V: Matrix) -> Matrix:
        return V @ self.matrix

    def take(self, columns: Indices) -> Matrix:
        return self.matrix[:, columns].astype(float)

    def rows(self, rows: Indices) -> Store:
        return Dense(self.matrix[rows])
