"""The column store: the few questions that the numerical code may ask of X."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector


class Moments(NamedTuple):
    """Weighted means of the columns, and their weighted sums of squares about those means.

    `squares` is exactly zero for a constant column, and not finite if any value is not.
    """

    mean: Vector
    squares: Vector

    @classmethod
    def from_sums(cls, sums: Matrix, origin: Vector, total_weight: float) -> Moments:
        """From weighted sums of `x - origin` and of its square.

        With a row of X as the origin, a shift of 1e8 costs no digits and a constant gives zeros.
        """
        with np.errstate(invalid="ignore", over="ignore"):
            mean = sums[0] / total_weight
            return cls(origin + mean, np.maximum(sums[1] - sums[0] * mean, 0))


class Store(ABC):
    """An n by p matrix that is never changed or copied whole. Answers are in float64."""

    shape: tuple[int, int]

    @abstractmethod
    def moments(self, weights: Vector) -> Moments:
        """One pass over X, with positive row weights."""

    @abstractmethod
    def cross(self, V: Matrix) -> Matrix:
        """One pass over X: the k by p product `V @ X`, for a few rows `V`."""

    @abstractmethod
    def take(self, columns: Indices) -> Matrix:
        """A few columns, as a new n by k array."""

    @abstractmethod
    def rows(self, rows: Indices) -> Store:
        """A view of these rows, in increasing order. The others may hold anything."""


class Joined(Store):
    """Several stores side by side, showing only `columns` of the whole, in that order."""

    def __init__(self, parts: Sequence[Store], columns: Indices) -> None:
        self.parts, self.columns = parts, columns
        self.shape = (parts[0].shape[0], len(columns))

    def moments(self, weights: Vector) -> Moments:
        both = np.hstack([part.moments(weights) for part in self.parts])
        return Moments(*both.take(self.columns, axis=1))

    def cross(self, V: Matrix) -> Matrix:
        return np.hstack([part.cross(V) for part in self.parts]).take(self.columns, axis=1)

    def take(self, columns: Indices) -> Matrix:
        wanted = self.columns[columns]
        taken = np.empty((self.shape[0], len(wanted)), order="F")
        for part in self.parts:
            here = (wanted >= 0) & (wanted < part.shape[1])
            if here.any():
                taken[:, here] = part.take(wanted[here])
            wanted = wanted - part.shape[1]
        return taken

    def rows(self, rows: Indices) -> Store:
        return Joined([part.rows(rows) for part in self.parts], self.columns)
