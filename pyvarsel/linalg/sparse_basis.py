"""An orthonormal basis for columns of which most are sparse. It is applied, and never formed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import eye_array

from pyvarsel.arrays import Design, Indices, Mask, Matrix, Vector, dense, filled, scaled
from pyvarsel.composed import Composed
from pyvarsel.linalg import gram
from pyvarsel.linalg.qr import spanned, triangle

_TILE = (1024, 128)  # rows and directions that are formed at a time: they stay in the cache


@dataclass(frozen=True)
class Split:
    """A matrix whose columns with few zeros are held dense."""

    sparse: Any  # by rows, or composed
    full: Matrix
    is_full: Mask

    @classmethod
    def of(cls, Z: Any) -> Split:
        thin = Z[:, ~(is_full := filled(Z))]
        by_rows = thin if isinstance(thin, Composed) else thin.tocsr()
        return cls(by_rows, Z[:, is_full].toarray(order="C"), is_full)

    def only(self, columns: Mask) -> Split:
        is_full = self.is_full
        sparse, full = self.sparse[:, columns[~is_full]], self.full[:, columns[is_full]]
        return Split(sparse, full, is_full[columns])

    def __matmul__(self, coef: Matrix) -> Matrix:
        return self.sparse @ coef[~self.is_full] + self.full @ coef[self.is_full]


class SparseBasis:
    """Spans the columns of `X` times root weights. It multiplies as if a row were a direction.

    The sparse columns go by their Gram matrix, which is well conditioned. The dense ones may not
    be, so those are cleared of the sparse ones row by row, and what is left goes by QR. Less than
    its `floor` leaves a dense column out.
    """

    __array_ufunc__ = None  # so that `coordinates @ basis` comes here

    def __init__(self, X: Split, weights: Vector, floor: Vector, ridge: float = 0.0) -> None:
        root, self.is_full = np.sqrt(weights), X.is_full
        self.sparse = F = scaled(X.sparse, root)
        self.cholesky = cholesky = gram.SparseCholesky(gram.of(F), ridge)
        left, self.links = X.full * root[:, None], np.zeros((cholesky.rank, len(floor)))
        for _ in range(2):  # the second pass removes the rounding of the first
            self.links += (along := cholesky.forward(F.T @ left))
            left -= F @ cholesky.back(along)
        R = triangle(np.array(left, order="F")) if len(floor) else np.zeros((0, 0))
        kept = ~spanned(R, floor)
        self.inverse = np.zeros((len(kept), kept.sum()))
        if kept.any():
            self.inverse[kept] = np.linalg.inv(triangle(R[:, kept]))
        self.rest = left @ self.inverse
        self.rank = cholesky.rank + int(kept.sum())
        self.left_out = np.ones(len(X.is_full), bool)
        self.left_out[X.is_full] = ~kept
        self.left_out[np.flatnonzero(~X.is_full)[np.append(cholesky.run, cholesky.rest)]] = False

    def __matmul__(self, V: Design) -> Matrix:
        """The coordinates of a vector, or of each column of a matrix."""
        if V.ndim == 1:
            return (self @ V[:, None])[:, 0]
        return np.vstack([self.cholesky.forward(dense(self.sparse.T @ V)), self.rest.T @ V])

    def __rmatmul__(self, U: Matrix) -> Matrix:
        """The vector with these coordinates, or one for each row of them."""
        if U.ndim == 1:
            return (U[None] @ self)[0]
        first, later = np.split(U.T, [self.cholesky.rank])
        return (self.sparse @ self.cholesky.back(first) + self.rest @ later).T

    def coefficients(self, U: Matrix) -> Matrix:
        """Those of `X` that give each column of coordinates, with zeros for what is left out."""
        first, later = np.split(U, [self.cholesky.rank])
        coef = np.empty((len(self.is_full), U.shape[1]))
        coef[self.is_full] = full = self.inverse @ later
        coef[~self.is_full] = self.cholesky.back(first - self.links @ full)
        return coef

    def solve(self, y: Vector) -> Vector:
        """The coefficients that come closest to `y`."""
        along = self @ y
        along += self @ (y - along @ self)
        return self.coefficients(along[:, None])[:, 0]

    def gram(self, weights: Vector) -> Matrix:
        """The products of the directions under further weights, none negative."""
        inner = gram.of(scaled(self.sparse, np.sqrt(weights)))
        return self.form(dense(inner), self.rest * weights[:, None])

    def form(self, inner: Matrix, applied: Matrix) -> Matrix:
        """A symmetric M in this basis, from `sparse.T @ M @ sparse` and `M @ rest`."""
        crossed, forward = self @ applied, self.cholesky.forward
        inner = np.vstack([forward(forward(inner).T), crossed[: self.cholesky.rank].T])
        return np.hstack([inner, crossed])

    def leverages(self) -> Vector:
        """Each row's sum of squares over all directions."""
        later = eye_array(self.rank, format="csr")[len(self.cholesky.run) : self.cholesky.rank]
        return (self._run**2).sum(axis=1) + self.squares(later) + np.vecdot(self.rest, self.rest)

    def on_rows(self, rows: Indices) -> tuple[Indices, Matrix]:
        """The directions that are not zero on these rows, and their values there."""
        run, first = self._run[rows], len(self.cholesky.run)
        used = np.unique(run.indices)
        values = [run[:, used].toarray(), self.sparse[rows] @ self._later, self.rest[rows]]
        return np.append(used, np.arange(first, self.rank)), np.hstack(values)

    @cached_property
    def _run(self) -> Any:
        """The directions of the diagonal run, which are sparse."""
        return scaled(self.sparse[:, self.cholesky.run].tocsr().T, self.cholesky.scale[:, 0]).T

    @cached_property
    def _later(self) -> Matrix:
        """The coefficients of `sparse` for its other directions."""
        rank, first = self.cholesky.rank, len(self.cholesky.run)
        return self.cholesky.back(np.eye(rank, rank - first, -first))

    def squares(self, U: Design) -> Vector:
        """Each row's sum of squares over the directions that the rows of `U` give."""
        total, width = np.zeros(len(self.rest)), _TILE[1]
        for start in range(0, U.shape[0], width):
            first, later = np.split(dense(U[start : start + width]).T, [self.cholesky.rank])
            coef, mixed = self._factors.right @ self.cholesky.back(first), later.any()
            for rows, band in self._bands:
                tile = band @ coef
                if mixed:
                    tile += self.rest[rows] @ later
                total[rows] += np.vecdot(tile, tile)
        return total

    @cached_property
    def _factors(self) -> Composed:
        return Composed.of(self.sparse)

    @cached_property
    def _bands(self) -> list[tuple[slice, Any]]:
        bands = (slice(i, i + _TILE[0]) for i in range(0, len(self.rest), _TILE[0]))
        return [(rows, self._factors.left[rows]) for rows in bands]


class CentredBasis:
    """What is orthogonal to the vector `ones` in a basis that spans it, in the same coordinates."""

    __array_ufunc__ = None

    def __init__(self, whole: SparseBasis, ones: Vector) -> None:
        self.whole, self.ones = whole, whole @ ones / (np.linalg.norm(ones) or 1)

    def __matmul__(self, V: Design) -> Matrix:
        return self._cleared(self.whole @ V)

    def __rmatmul__(self, U: Matrix) -> Matrix:
        return U @ self.whole

    def gram(self, weights: Vector) -> Matrix:
        return self._cleared(self._cleared(self.whole.gram(weights)).T)

    def _cleared(self, along: Matrix) -> Matrix:
        return along - np.multiply.outer(self.ones, self.ones @ along)
