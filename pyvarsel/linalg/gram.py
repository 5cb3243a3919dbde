"""Square roots of large Gram matrices, which may be sparse and singular."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from pyvarsel.arrays import Design, Indices, Matrix, Vector, dense, scaled
from pyvarsel.compiled import kernel
from pyvarsel.composed import Composed
from pyvarsel.threads import interruptible

SPANNED = 1e-11  # the share of a squared length below which what is left over is rounding
_CLEAR = 1e-5  # a share that cannot be rounding, even if nothing is pivoted
_PANEL = 256  # columns factorised at a time: Ctrl-C is seen between panels
_INFLATION = 10**4  # variance inflation factors that add up to less leave 12 digits

product = interruptible(np.dot)


def of(F: Any) -> Design:
    """F'F, which is dense if that makes it quicker to use."""
    if isinstance(F, np.ndarray):
        return F.T @ F
    if isinstance(F, Composed):
        G = F.right.T @ (F.right.T @ of(F.left)).T
        return G if isinstance(G, np.ndarray) or 3 * G.nnz < G.shape[0] ** 2 else G.toarray()
    if 4 * F.nnz > F.shape[0] * F.shape[1]:
        return of(F.toarray())
    F, k = F.tocsr(), F.shape[1]
    if 3 * np.square(np.diff(F.indptr), dtype=float).sum() < k * k:
        return F.T @ F
    G, starts, columns = np.zeros((k, k)), F.indptr.astype(np.intp), F.indices.astype(np.intp)
    for first in range(0, F.shape[0], 2**14):
        _add_products(starts[first : first + 2**14 + 1], columns, F.data, G)
    G += G.T
    G.flat[:: k + 1] /= 2
    return G


def part(G: Design, rows: Indices, columns: Indices) -> Design:
    if isinstance(G, np.ndarray):
        return G.take(rows, axis=0).take(columns, axis=1)
    return G[rows][:, columns]


@kernel
def _add_products(starts: Indices, columns: Indices, values: Vector, G: Matrix) -> None:
    for row in range(len(starts) - 1):
        for a in range(starts[row], starts[row + 1]):
            for b in range(a, starts[row + 1]):
                G[columns[a], columns[b]] += values[a] * values[b]


def root(G: Matrix, squares: Vector) -> tuple[Matrix, Indices]:
    """L with L L' = G and a column for each unit of rank, and the rows that form its triangle.

    What is left of a column of G is measured against its entry in `squares`. Columns with much
    left go first, since a small pivot magnifies the rounding in all later ones.
    """
    scale = np.where(squares > 0, squares, np.inf) ** -0.5
    L, pivots, left = np.zeros(G.shape), list[int](), G.diagonal() * scale**2
    while len(waiting := np.flatnonzero(left > SPANNED)):
        waiting, rank = waiting[np.argsort(-left[waiting], kind="stable")], len(pivots)
        panel, earlier = waiting[:_PANEL], L[waiting, :rank]
        block = G[panel][:, waiting] * scale[panel, None] * scale[waiting]
        block -= earlier[:_PANEL] @ earlier.T
        least = max(left.max() / 1000, SPANNED)
        lower, order, new, _ = lapack.dpstrf(block[:, :_PANEL], tol=least, lower=True)
        order = order[:new] - 1
        L[waiting, rank : rank + new] = found = solved(lower[:new, :new], block[order]).T
        left[waiting] -= np.vecdot(found, found)
        left[panel[order if new else 0]] = 0
        pivots += panel[order].tolist()
    L = L[:, : len(pivots)]
    L *= np.sqrt(squares.clip(0))[:, None]
    return L, np.array(pivots, np.intp)


def triangle(G: Matrix, squares: Vector, least: float = _CLEAR) -> tuple[Matrix, Indices]:
    """The triangle of `root`, and its rows. Pivoting is spared if each column keeps `least`."""
    with suppress(np.linalg.LinAlgError):
        lower: Any = interruptible(np.linalg.cholesky)(G)  # scipy's would hold the interpreter
        if (lower.diagonal() ** 2 > least * squares).all():
            return lower, np.arange(len(G))
    L, pivots = root(G, squares)
    return L[pivots], pivots


def repays(n: int, k: int) -> bool:
    """Whether `k` columns of `n` rows are factorised faster through their Gram matrix."""
    return 24 <= k <= n and n * k * k > 10**6


def safe_root(V: Matrix) -> Matrix | None:
    """L with L L' = V V', unless the rows of `V` are so alike that it would lose digits.

    A row of zeros gives one in L.
    """
    G = product(V, V.T)
    lengths = np.sqrt(G.diagonal())
    scale = np.where(lengths > 0, lengths, 1)
    G /= scale * scale[:, None]
    np.fill_diagonal(G, 1)
    lower, failed = lapack.dpotrf(G, lower=True)
    safe = not failed and np.square(lapack.dtrtri(lower, lower=True)[0]).sum() < _INFLATION
    return lower * lengths[:, None] if safe else None


def log_determinant(G: Design) -> float:
    if isinstance(G, np.ndarray) and len(G) < _PANEL:
        return float(np.linalg.slogdet(G)[1])
    cholesky = SparseCholesky(G)
    return float(2 * (np.log(cholesky.lower.diagonal()).sum() - np.log(cholesky.scale).sum()))


def quadratic_form(G: Matrix, x: Vector) -> float:
    """x' G^-1 x, by a generalised inverse."""
    lower, pivots = triangle(G, G.diagonal())
    along = solved(lower, x[pivots, None])[:, 0]
    return float(along.dot(along))


def solution(G: Matrix, x: Vector, ridge: float) -> Vector:
    """(G + ridge I)^-1 x for a small G, which is overwritten. numpy's checks would take longer."""
    for j in range(len(G)):
        G[j, j] += ridge
    return lapack.dgesv(G, x)[2]


def orthonormal(V: Matrix) -> Matrix:
    """Orthonormal rows with the span of those of `V`."""
    lower, pivots = triangle(V @ V.T, np.vecdot(V, V))
    return solved(lower, V[pivots])


class SparseCholesky:
    """The factor L of the Gram matrix of sparse columns, with those that others span left out.

    The levels of one factor share no row, so their block is diagonal and needs no factorising.
    The longest such run of columns goes first, and only what it leaves of the others is dense.
    A `ridge` adds that share to their squares.
    """

    def __init__(self, G: Design, ridge: float = 0.0) -> None:
        squares, self.size, run = G.diagonal(), G.shape[0], _longest_diagonal_run(G)
        rest = np.delete(np.arange(self.size), run)
        self.run = np.arange(self.size)[run][squares[run] > 0]
        self.squares, self.scale = squares, squares[self.run, None] ** -0.5
        links: Any = scaled(part(G, self.run, rest), self.scale[:, 0])
        left = dense(part(G, rest, rest)) - dense(of(links))
        left.flat[:: len(rest) + 1] += ridge * squares[rest]
        self.lower, pivots = triangle(left, squares[rest], ridge / 2 or _CLEAR)
        self.rest, self.links = rest[pivots], links[:, pivots]
        self.rank = len(self.run) + len(self.rest)

    def forward(self, products: Matrix) -> Matrix:
        """L^-1 `products`: from products with the columns to orthonormal coordinates."""
        first = products[self.run] * self.scale
        return np.vstack([first, solved(self.lower, products[self.rest] - self.links.T @ first)])

    def back(self, coordinates: Matrix) -> Matrix:
        """L'^-1 `coordinates`: the columns' coefficients, with zeros for those left out."""
        coef, split = np.zeros((self.size, coordinates.shape[1])), len(self.run)
        coef[self.rest] = later = solved(self.lower, coordinates[split:], transposed=True)
        coef[self.run] = (coordinates[:split] - self.links @ later) * self.scale
        return coef


def _longest_diagonal_run(G: Design) -> slice:
    start = np.zeros(G.shape[0] + 1, np.intp)  # of the run that ends before each column
    if isinstance(G, np.ndarray):
        start[1:] = (np.tril(G != 0, -1) * np.arange(1, len(G) + 1, dtype=np.int32)).max(
            1, initial=0
        )
    else:
        i, j = np.array(G.nonzero(), np.intp)
        np.maximum.at(start, j[i < j] + 1, i[i < j] + 1)
    start = np.maximum.accumulate(start)
    end = int((np.arange(len(start)) - start).argmax())
    return slice(start[end], end)


def solved(lower: Matrix, B: Matrix, transposed: bool = False) -> Matrix:
    """`lower`^-1 B, or with its transpose, a panel of columns at a time."""
    X, upper = np.array(B, order="F"), np.asfortranarray(lower.T)
    for first in range(0, X.shape[1] if len(X) else 0, _PANEL):
        part = X[:, first : first + _PANEL]
        part[:] = blas.dtrsm(1.0, upper, part, trans_a=not transposed, overwrite_b=True)
    return X
