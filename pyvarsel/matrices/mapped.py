"""Stores whose rows are linear combinations of another store's rows."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack, kron, vstack

from pyvarsel.arrays import Indices, Mask, Matrix, Vector, beside, dense, filled, scaled
from pyvarsel.composed import Composed
from pyvarsel.matrices.dense import Dense
from pyvarsel.matrices.store import Moments, Store

_CELLS = 2**18  # mapped at a time


class Groups:
    """Rows that belong together, such as a cluster's. `codes` use every number from 0 up."""

    def __init__(self, codes: Indices, weights: Vector) -> None:
        n, self.codes, self.weights = len(codes), codes, weights
        self.sizes = np.bincount(codes, weights)
        index = np.int32 if n < 2**31 else np.int64  # which all that is made from them inherits
        self.dummies = csr_array((np.ones(n), codes.astype(index), np.arange(n + 1, dtype=index)))
        self._first = np.empty(len(self.sizes), np.intp)
        self._first[codes] = np.arange(n)

    def sums(self, X: Matrix) -> Matrix:
        return self.dummies.T @ X

    @cached_property
    def previous(self) -> Indices:
        """The row before each in its group; for the first, itself."""
        order = np.argsort(self.codes, kind="stable")
        later, found = np.diff(self.codes[order]) == 0, np.arange(len(order))
        found[order[1:][later]] = order[:-1][later]
        return found

    def split(self, X: Matrix) -> tuple[Matrix, Matrix]:
        """Each group's weighted means, and each row less them: exactly 0 if the group is level."""
        origin, shifted, means = self.from_origin(X)
        return origin + means, shifted - means[self.codes]

    def from_origin(self, X: Any) -> tuple[Any, Any, Any]:
        """One row of each group, every row less that, and their means. Sparse rows stay sparse."""
        origin = X[self._first]
        shifted = X - origin[self.codes]
        return origin, shifted, scaled(self.sums(scaled(shifted, self.weights)), 1 / self.sizes)


class Mapped(Store):
    """It serves one working problem, which is never subsampled."""

    store: Store
    copies = 1  # the columns here for each one there

    def moments(self, weights: Vector) -> Moments:
        p, step = self.shape[1], max(_CELLS // self.shape[0], 1)
        blocks = (self.take(np.arange(j, min(j + step, p))) for j in range(0, max(p, 1), step))
        return Moments(*np.hstack([Dense(block).moments(weights) for block in blocks]))

    @abstractmethod
    def map(self, X: Matrix) -> Matrix: ...

    def composed(self, F: csr_array) -> Composed:
        """As `map`, for sparse columns."""
        return Composed.of(self.map(F))

    def take(self, columns: Indices) -> Matrix:
        return self.map(self.store.take(columns))

    @property
    def sparse(self) -> Mask:
        return self.store.sparse.repeat(self.copies)

    def take_sparse(self, columns: Indices) -> Any:
        sources, place = np.unique(columns // self.copies, return_inverse=True)
        is_full = filled(Z := self.store.take_sparse(sources))
        thin = Composed.of(Z[:, ~is_full])
        mapped = self.composed(thin.left)
        right = mapped.right @ kron(thin.right, eye_array(self.copies), "csr")
        both = beside([Composed(mapped.left, right), self.map(dense(Z[:, is_full]))])
        place = is_full.argsort(kind="stable").argsort()[place]
        return both[:, place * self.copies + columns % self.copies]

    def rows(self, rows: Indices) -> Store:
        return Dense(self.take(np.arange(self.shape[1]))[rows])


class Regrouped(Mapped):
    """`between` times the mean of a row's group, plus `within[group]` times the rest of it."""

    narrowest = 32

    def __init__(self, store: Store, groups: Groups, between: float, within: Vector) -> None:
        self.store, self.groups, self.shape = store, groups, store.shape
        self.between, self.within, self._stretch = between, within, within[groups.codes]

    def map(self, X: Matrix) -> Matrix:
        means, rest = self.groups.split(X)
        return self.between * means[self.groups.codes] + scaled(rest, self._stretch)

    def composed(self, F: csr_array) -> Composed:
        origin, shifted, means = self.groups.from_origin(F)
        levels = self.between * (origin + means) - scaled(means, self.within)
        left = hstack([scaled(shifted, self._stretch), self.groups.dummies], format="csr")
        return Composed(left, vstack([eye_array(F.shape[1]), levels], format="csr"))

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

    def cross(self, V: Matrix) -> Matrix:
        passed = np.array([np.bincount(self.previous, v, len(v)) for v in V])
        return self.store.cross(V + self.gain * (V - passed))


class GroupMeans(Mapped):
    """A row for each group."""

    def __init__(self, store: Store, groups: Groups) -> None:
        self.store, self.groups, self.shape = store, groups, (len(groups.sizes), store.shape[1])

    def map(self, X: Matrix) -> Matrix:
        origin, _, means = self.groups.from_origin(X)
        return origin + means

    def cross(self, V: Matrix) -> Matrix:
        groups = self.groups
        return self.store.cross((V / groups.sizes)[:, groups.codes] * groups.weights)
