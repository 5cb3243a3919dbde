"""Stores whose rows are linear combinations of another store's rows."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.matrices.dense import Dense
from pyvarsel.matrices.store import Moments, Store

_CELLS = 2**18  # mapped at a time


class Groups:
    """Rows that belong together, such as a cluster's. `codes` use every number from 0 up."""

    def __init__(self, codes: Indices, weights: Vector) -> None:
        n, self.codes, self.weights = len(codes), codes, weights
        self.sizes = np.bincount(codes, weights)
        self._adding = csr_array((np.ones(n), codes, np.arange(n + 1))).T
        self._first = np.empty(len(self.sizes), np.intp)
        self._first[codes] = np.arange(n)

    def sums(self, X: Matrix) -> Matrix:
        return self._adding @ X

    @cached_property
    def previous(self) -> Indices:
        """The row before each in its group; for the first, itself."""
        order = np.argsort(self.codes, kind="stable")
        later, found = np.diff(self.codes[order]) == 0, np.arange(len(order))
        found[order[1:][later]] = order[:-1][later]
        return found

    def split(self, X: Matrix) -> tuple[Matrix, Matrix]:
        """Each group's weighted means, and each row less them: exactly 0 if the group is level."""
        origin = X[self._first]
        shifted = X - origin[self.codes]
        means = self.sums(shifted * self.weights[:, None]) / self.sizes[:, None]
        return origin + means, shifted - means[self.codes]


class Mapped(Store):
    """It serves one working problem, which is never subsampled."""

    def moments(self, weights: Vector) -> Moments:
        p, step = self.shape[1], max(_CELLS // self.shape[0], 1)
        blocks = (self.take(np.arange(j, min(j + step, p))) for j in range(0, max(p, 1), step))
        return Moments(*np.hstack([Dense(block).moments(weights) for block in blocks]))

    @abstractmethod
    def take(self, columns: Indices) -> Matrix: ...

    def rows(self, rows: Indices) -> Store:
        return Dense(self.take(np.arange(self.shape[1]))[rows])


class Regrouped(Mapped):
    """`between` times the mean of a row's group, plus `within[group]` times the rest of it."""

    def __init__(self, store: Store, groups: Groups, between: float, within: Vector) -> None:
        self.store, self.groups, self.shape = store, groups, store.shape
        self.between, self.within = between, within[groups.codes][:, None]

    def map(self, X: Matrix) -> Matrix:
        means, rest = self.groups.split(X)
        return self.between * means[self.groups.codes] + self.within * rest

    def take(self, columns: Indices) -> Matrix:
        return self.map(self.store.take(columns))

    def cross(self, V: Matrix) -> Matrix:
        weights = self.groups.weights[:, None]  # under which the map is symmetric
        return self.store.cross((weights * self.map(V.T / weights)).T)


class Differenced(Mapped):
    """Each row less `rho` times the row `previous` to it, scaled so that a constant stays one."""

    def __init__(self, store: Store, previous: Indices, rho: float) -> None:
        self.store, self.previous, self.shape, self.gain = (
            store,
            previous,
            store.shape,
            rho / (1 - rho),
        )

    def map(self, X: Matrix) -> Matrix:
        return X + self.gain * (X - X[self.previous])

    def take(self, columns: Indices) -> Matrix:
        return self.map(self.store.take(columns))

    def cross(self, V: Matrix) -> Matrix:
        passed = np.array([np.bincount(self.previous, v, len(v)) for v in V])
        return self.store.cross(V + self.gain * (V - passed))


class GroupMeans(Mapped):
    """A row for each group."""

    def __init__(self, store: Store, groups: Groups) -> None:
        self.store, self.groups, self.shape = store, groups, (len(groups.sizes), store.shape[1])

    def map(self, X: Matrix) -> Matrix:
        return self.groups.split(X)[0]

    def take(self, columns: Indices) -> Matrix:
        return self.map(self.store.take(columns))

    def cross(self, V: Matrix) -> Matrix:
        groups = self.groups
        return self.store.cross((V / groups.sizes)[:, groups.codes] * groups.weights)
