"""Adding, dropping and swapping terms in least squares, without refitting.

ISIS, the r² selector and `step` all move through models with this engine. They differ in how
they score the residual sum of squares that it reports.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, compress, count
from operator import ne

import numpy as np
from scipy.linalg import lapack

from pyvarsel.arrays import Indices, Matrix, Terms, Vector, full, numbers
from pyvarsel.linalg import gram, kernels
from pyvarsel.linalg.standardised import Standardised
from pyvarsel.matrices.thin import inner

_NOTHING_LEAVES = np.empty((1, 0)), np.zeros(1), np.zeros(1, np.intp)


class LeastSquares:
    """The least-squares fit on some standardised terms, held as an orthonormal basis."""

    pivots: Indices  # the column behind each direction
    full_rank: bool
    _simple = False  # each member has one direction
    _rows: Matrix  # the residual and then the basis, each followed by its multiples of the pivots

    def __init__(
        self, data: Standardised, members: Iterable[int], parent: LeastSquares | None = None
    ) -> None:
        """Fit `members`, in this order, reusing the basis of those that `parent` begins with."""
        self.data, self.members = data, tuple(map(int, members))
        pivots = data.columns_of(self.members)
        n, width, rank = len(data.y), len(pivots), 0
        room = min(width, n) + 1
        known = self._rows = np.zeros((room + 1, n + room))
        if parent is not None:
            known, shared = parent._rows, _shared_start(self.members, parent.members)
            rank = done = shared if parent._simple else len(data.columns_of(self.members[:shared]))
            if not parent.full_rank:
                rank = int(np.isin(parent.pivots, pivots[:done]).sum())
                pivots = np.append(parent.pivots[:rank], pivots[done:])
        if not rank and gram.repays(n, width):
            known, rank = self._rows, _by_cholesky(data.columns[pivots], self._rows[1:])
        self._figures = out = np.empty((3, room))
        rank, self.rss = kernels.fit(data.columns, data.y, pivots, known, rank, self._rows, out)
        self.rank, self.pivots, self.full_rank = rank, pivots[:rank], rank == width
        self._simple = rank == width == len(self.members)

    @property
    def basis(self) -> Matrix:
        """One direction per row."""
        return self._rows[1 : self.rank + 1, : len(self.data.y)]

    @property
    def residual(self) -> Vector:
        return self._rows[0, : len(self.data.y)]

    @property
    def residual_and_basis(self) -> Matrix:
        return self._rows[: self.rank + 1, : len(self.data.y)]

    @property
    def along(self) -> Vector:
        """The response's coordinates in the basis."""
        return self._figures[0, : self.rank]

    def add(self, term: int) -> LeastSquares:
        return LeastSquares(self.data, (*self.members, term), self)

    def drop(self, term: int) -> LeastSquares:
        return LeastSquares(self.data, [t for t in self.members if t != term], self)

    def additions(self) -> tuple[Vector, Indices]:
        """The RSS after adding each term, and the rank gained. It is inf where not allowed."""
        rss, df = self._exchanged(np.empty((1, 0, len(self.data.columns))), *_NOTHING_LEAVES)
        return rss[0], df[0]

    def removals(self) -> tuple[Vector, Indices]:
        """The RSS after dropping each term, and the rank lost. It is inf where not allowed."""
        rss, df = np.full(self.data.n_terms, np.inf), np.zeros(self.data.n_terms, dtype=np.intp)
        members, (rise, lost) = list(self.members), self.losses
        rss[members], df[members] = self.rss + rise, lost
        return rss, df

    def swaps(self) -> tuple[Matrix, Indices]:
        """The RSS and the change in rank when a member (row) gives way to a term (column)."""
        (k, d, rank), loadings = self.leaving.shape, self._products[1:]
        loadings = self.leaving.reshape(k * d, rank).dot(loadings).reshape(k, d, loadings.shape[1])
        return self._exchanged(loadings, self.lost, *self.losses)

    def _exchanged(
        self, loadings: Matrix, along: Matrix, rise: Vector, lost: Indices
    ) -> tuple[Matrix, Indices]:
        data, leaving = self.data, (loadings, along, rise, lost)
        rss = np.empty((len(loadings), data.n_terms))
        df = np.empty(rss.shape, np.intp)
        kernels.exchange(self.remainder, *leaving, data.starts, self.rss, rss, df)
        return self._barred(rss), df

    def eliminations(self, held: Collection[int]) -> Iterator[tuple[Terms, int, float]]:
        """Backward elimination with no refit: the members left, the one dropped, and the RSS.

        It yields nothing unless each member is one column and none is a margin.
        """
        if not self._simple or self.data.requires:
            return
        duals, along, rss, left = self.leaving[:, 0].copy(), self.along, self.rss, [*self.members]
        for term in held:
            duals[left.index(term)] = 0
        while (weakest := kernels.eliminate(duals, along))[0] >= 0:
            left.remove(term := self.members[weakest[0]])
            rss += weakest[1]
            yield tuple(left), term, rss

    def prefixes(self) -> tuple[list[float], list[int]]:
        """The RSS and the rank of no members, of the first, of the first two, and so on."""
        ranks = list(range(self.rank + 1))
        if not self._simple:
            owners = Counter(self.data.owner[self.pivots].tolist())
            ranks = [0, *accumulate(owners[term] for term in self.members)]
        backwards = list(accumulate((self.along[::-1] ** 2).tolist(), initial=self.rss))
        return [backwards[-1 - rank] for rank in ranks], ranks

    @cached_property
    def losses(self) -> tuple[Vector, Indices]:
        """For each member, the rise in RSS without it (inf for a margin) and the rank lost."""
        if self._simple:
            rise, lost = self._figures[2, : self.rank], full(self.rank, 1)
        else:
            rise, lost = np.vecdot(self.lost, self.lost), self.leaving.any(axis=2).sum(axis=1)
        if requires := self.data.requires:
            margins = {t for member in self.members for t in requires.get(member, ())}
            rise[[member in margins for member in self.members]] = np.inf
        return rise, lost

    @cached_property
    def lost(self) -> Matrix:
        """The response's coordinates along each member's `leaving` directions."""
        return np.vecdot(self.leaving, self.along)

    @cached_property
    def remainder(self) -> Vector:
        """What this model leaves of the columns: see `kernels`."""
        remainder = np.concatenate([self._products[0], self.data.blocks])
        no_step = np.zeros(self.rank)  # the residual is already clear of the basis
        kernels.project(remainder, self._products[1:], no_step, self.data.starts, 1.0)
        return remainder

    @cached_property
    def _products(self) -> Matrix:
        """Those of the residual, and then of the basis, with the columns."""
        return inner(self.residual_and_basis, self.data.columns)

    @cached_property
    def leaving(self) -> Matrix:
        """For each member, the orthonormal directions that only it provides, padded with zeros.

        They are given in the basis. Row i of R^-1 is orthogonal to every pivot but the i-th.
        """
        data, n, rank = self.data, len(self.data.y), self.rank
        dual = (self._rows[1 : rank + 1, n : n + rank] / np.sqrt(self._figures[1, :rank])).T
        if self._simple:
            return dual[:, None, :]
        dual = np.ascontiguousarray(dual)
        place = np.empty(data.n_terms, np.intp)
        place[list(self.members)] = np.arange(len(self.members))
        rows, aliased = (
            place[data.owner[self.pivots]],
            np.setdiff1d(data.columns_of(self.members), self.pivots, True),
        )
        relied_on = dual @ (self.basis @ data.columns[aliased].T)
        relied_on[rows[:, None] == place[data.owner[aliased]]] = 0
        counts = np.bincount(rows, minlength=len(self.members))
        shared = np.bincount(rows, np.vecdot(relied_on, relied_on), len(counts)) > kernels.ALIASED
        leaving = np.zeros((len(counts), counts.max(initial=1), self.rank))
        alone = (counts[rows] == 1) & ~shared[rows]
        leaving[rows[alone], 0] = dual[alone]
        for row in np.flatnonzero(counts > 1):
            directions = dual[own := rows == row]
            if shared[row]:  # what another term's aliased column can stand in for does not leave
                left, singular, _ = np.linalg.svd(relied_on[own])
                directions = left[:, (singular**2 > kernels.ALIASED).sum() :].T @ directions
            if len(directions):
                leaving[row, : len(directions)] = lapack.dorgqr(*lapack.dgeqrf(directions.T)[:2])[
                    0
                ].T
        return leaving

    def own_of(self, at: int) -> Matrix:
        """A member's `leaving` directions, without the padding."""
        return self.leaving[at][self.leaving[at].any(axis=1)]

    def _barred(self, rss: Matrix) -> Matrix:
        rss.T[numbers(self.members)] = np.inf
        if self.data.requires and not self.data.bundled:
            present = set(self.members)
            unready = [t for t, needs in self.data.requires.items() if not present >= set(needs)]
            rss[..., unready] = np.inf
        return rss


def _by_cholesky(columns: Matrix, rows: Matrix) -> int:
    """Fill in the basis by matrix products, and return its rank: 0 if that would be unsafe."""
    (k, n), root = columns.shape, gram.safe_root(columns)
    if root is None or not root.diagonal().all():
        return 0
    inverse = lapack.dtrtri(root, lower=True)[0]
    rows[:k, :n], rows[:k, n : n + k] = gram.product(columns.T, inverse.T).T, inverse
    return k


def _shared_start(a: Terms, b: Terms) -> int:
    """How many leading entries are the same in both."""
    return next(compress(count(), map(ne, a, b, strict=False)), min(len(a), len(b)))
