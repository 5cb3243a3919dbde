"""The column store: the few questions that the numerical code may ask of X."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, hstack

from pyvarsel.arrays import Indices, Mask, Matrix, Vector, compressed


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
    narrowest = 2  # a term of fewer columns is quicker dense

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

    @property
    def sparse(self) -> Mask:
        """The columns that are held without their zeros."""
        return np.zeros(self.shape[1], bool)

    def take_sparse(self, columns: Indices) -> csc_array:
        """As `take`, but columns that are held sparse are never made dense."""
        return compressed(self.take(columns))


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
        taken = np.empty((self.shape[0], len(columns)), order="F")
        for part, here, own in self._found(columns):
            taken[:, here] = part.take(own)
        return taken

    def rows(self, rows: Indices) -> Store:
        return Joined([part.rows(rows) for part in self.parts], self.columns)

    @property
    def sparse(self) -> Mask:
        return np.concatenate([part.sparse for part in self.parts])[self.columns]

    def take_sparse(self, columns: Indices) -> csc_array:
        blocks, places = [csc_array((self.shape[0], 0))], [np.empty(0, np.intp)]
        for part, here, own in self._found(columns):
            blocks.append(part.take_sparse(own))
            places.append(np.flatnonzero(here))
        return hstack(blocks, format="csc")[:, np.concatenate(places).argsort()]

    def _found(self, columns: Indices) -> Iterator[tuple[Store, Mask, Indices]]:
        """Each part that has some of `columns`, which they are, and their numbers there."""
        wanted = self.columns[columns]
        for part in self.parts:
            here = (wanted >= 0) & (wanted < part.shape[1])
            if here.any():
                yield part, here, wanted[here]
            wanted = wanted - part.shape[1]
