"""The columns of a least-squares problem in which each row has several linear predictors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import bsr_array, csr_array, eye_array, hstack, kron, vstack

from pyvarsel.arrays import Indices, Mask, Matrix
from pyvarsel.composed import Composed
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.mapped import Mapped


class Stacked(Mapped):
    """Row i of `base` becomes the q rows `kron(x_i, roots[i])`, less their fit by the intercepts.

    So each column becomes q neighbours, and `roots[i]' roots[i]` is the row's q by q weight.
    """

    def __init__(self, base: Columns, roots: Matrix) -> None:
        self.base, self.roots, (n, self.q, _) = base, roots, roots.shape
        self.store, self.copies = base.store, self.q
        self.shape = (n * self.q, self.store.shape[1] * self.q)
        self._intercepts = np.linalg.qr(roots.reshape(-1, self.q)[:, : self.q * base.intercept])[0]

    def cleared(self, V: Matrix) -> Matrix:
        """Vectors over the stacked rows, less their fit by the intercepts."""
        return V - V @ self._intercepts @ self._intercepts.T

    def scores(self, V: Matrix) -> Matrix:
        """For each of those vectors, the q by n multipliers of the base's rows."""
        return np.einsum("kia,iab->kbi", V.reshape(len(V), -1, self.q), self.roots)

    def map(self, X: Matrix) -> Matrix:
        rows = (X - self.base.intercept * X[:1]).T.repeat(self.q, axis=1)
        flat = np.ascontiguousarray(self.roots.reshape(-1, self.q).T)
        return self.cleared((rows[:, None] * flat).reshape(-1, self.shape[0])).T

    def composed(self, F: csr_array) -> Composed:
        n, q = self.base.n, self.q
        blocks = bsr_array((self.roots, np.arange(n), np.arange(n + 1))).tocsr()
        own = blocks @ kron(F, eye_array(q), "csr")
        right = vstack([eye_array(own.shape[1]), csr_array(-self._intercepts.T @ own)], "csr")
        return Composed(hstack([own, csr_array(self._intercepts)], "csr"), right)

    def take(self, columns: Indices) -> Matrix:
        sources, place = np.unique(columns // self.q, return_inverse=True)
        return self.map(self.store.take(sources))[:, place * self.q + columns % self.q]

    def cross(self, V: Matrix) -> Matrix:
        products = self.store.cross(self.scores(self.cleared(V)).reshape(-1, self.base.n))
        return products.reshape(len(V), self.q, -1).transpose(0, 2, 1).reshape(len(V), -1)


@dataclass(frozen=True, eq=False)
class StackedColumns(Columns):
    store: Stacked

    @classmethod
    def over(cls, base: Columns, roots: Matrix) -> StackedColumns:
        store = Stacked(base, roots)
        return cls(store, base.starts * store.q, np.ones(store.shape[0]), intercept=False)

    @cached_property
    def constant(self) -> Mask:
        return self.store.base.constant
