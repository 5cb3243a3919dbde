"""The columns of a least-squares problem in which each row has several linear predictors."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.mapped import Mapped


class Stacked(Mapped):
    """Row i of `base` becomes the q rows `kron(x_i, roots[i])`, less their fit by the intercepts.

    So each column becomes q neighbours, and `roots[i]' roots[i]` is the row's q by q weight.
    """

    def __init__(self, base: Columns, roots: Matrix) -> None:
        self.base, self.roots, (n, self.q, _) = base, roots, roots.shape
        self.shape = (n * self.q, base.store.shape[1] * self.q)
        self._intercepts = np.linalg.qr(roots.reshape(-1, self.q)[:, : self.q * base.intercept])[0]

    def cleared(self, V: Matrix) -> Matrix:
        """Vectors over the stacked rows, less their fit by the intercepts."""
        return V - V @ self._intercepts @ self._intercepts.T

    def scores(self, V: Matrix) -> Matrix:
        """For each of those vectors, the q by n multipliers of the base's rows."""
        return np.einsum("kia,iab->kbi", V.reshape(len(V), -1, self.q), self.roots)

    def take(self, columns: Indices) -> Matrix:
        own, predictor = np.divmod(columns, self.q)
        distinct, place = np.unique(own, return_inverse=True)
        X = self.base.store.take(distinct).T
        X = (X - self.base.intercept * X[:, :1]).repeat(self.q, axis=1)
        taken = np.ascontiguousarray(self.roots.reshape(-1, self.q).T).take(predictor, axis=0)
        taken *= X[place]
        taken -= taken @ self._intercepts @ self._intercepts.T
        return taken.T

    def cross(self, V: Matrix) -> Matrix:
        products = self.base.store.cross(self.scores(self.cleared(V)).reshape(-1, self.base.n))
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
