"""Adding, dropping and swapping terms in least squares, without refitting.

ISIS, the r² selector and `step` all move through models with this engine. They differ in how
they score the residual sum of squares that it reports.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress, count
from operator import ne

import numpy as np
from scipy.linalg import lapack

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.lazy import cached_property
from pyvarsel.linalg import kernels
from pyvarsel.linalg.standardised import Standardised


class LeastSquares:
    """The least-squares fit on some standardised terms, held as an orthonormal basis."""

    basis: Matrix  # one direction per row
    pivots: Indices  # the column behind each direction
    full_rank: bool
    _simple: bool  # each member has one direction
    _rows: Matrix  # the basis and last the residual, each followed by its multiples of the pivots

    def __init__(
        self, data: Standardised, members: Iterable[int], parent: LeastSquares | None = None
    ) -> None:
        """Fit `members`, in this order, reusing the basis of those that `parent` begins with."""
        self.data, self.members = data, tuple(map(int, members))
        self.columns = data.columns_of(self.members)
        n, pivots, rank = len(data.y), self.columns.copy(), 0
        room = min(len(pivots), n) + 1
        rows, along = np.zeros((room + 1, n + room)), np.empty(room)
        rows[room, :n] = data.y
        if parent is not None:
            shared = _shared_start(self.members, parent.members)
            rank = done = shared if parent._simple else len(data.columns_of(self.members[:shared]))
            if not parent.full_rank:
                rank = int(np.isin(parent.pivots, pivots[:done]).sum())
                pivots = np.append(parent.pivots[:rank], pivots[done:])
            rows[:rank, : n + rank] = parent._rows[:rank, : n + rank]
        rank, rss = kernels.extend(data.columns, pivots, rows, rank, rows[-1], along)
        self.rss, self.rank, self.full_rank = rss, rank, rank == len(self.columns)
        self.basis, self.pivots, self.along = rows[:rank, :n], pivots[:rank], along[:rank]
        self._rows, self.residual = rows, rows[-1, :n]
        self._simple = self.full_rank and rank == len(self.members)

    def add(self, term: int) -> LeastSquares:
        return LeastSquares(self.data, (*self.members, term), self)

    def drop(self, term: int) -> LeastSquares:
        return LeastSquares(self.data, [t for t in self.members if t != term], self)

    def additions(self) -> tuple[Vector, Indices]:
        """The RSS after adding each term, and the rank gained. It is inf where not allowed."""
        fall, df = _gains(self.data, *self.remainder)
        rss = self.rss - fall[0]
        rss[rss < 1e-12 * self.rss] = 0  # so that rounding does not choose among exact fits
        return self._barred(rss), df[0]

    def removals(self) -> tuple[Vector, Indices]:
        """The RSS after dropping each term, and the rank lost. It is inf where not allowed."""
        rss, df = np.full(self.data.n_terms, np.inf), np.zeros(self.data.n_terms, dtype=np.intp)
        members, (rise, lost) = list(self.members), self.losses
        rss[members], df[members] = self.rss + rise, lost
        return rss, df

    def swaps(self) -> tuple[Matrix, Indices]:
        """The RSS and the change in rank when a member (row) gives way to a term (column)."""
        (k, d, _), (rise, lost) = self.leaving.shape, self.losses
        cross, blocks = self.remainder
        cross, blocks, m = cross.repeat(k, 0), blocks.repeat(k, 0), cross.shape[1]
        loadings = self.leaving.reshape(k * d, self.rank).dot(self._loadings).reshape(k, d, m)
        kernels.project(cross, blocks, loadings, self.lost, self.data.starts, -1.0)
        fall, gained = _gains(self.data, cross, blocks)
        rss = np.maximum((self.rss + rise)[:, None] - fall, 0.0)
        return self._barred(rss), gained - lost[:, None]

    def prefixes(self) -> tuple[list[float], list[int]]:
        """The RSS and the rank of no members, of the first, of the first two, and so on."""
        ranks = np.bincount(self.data.owner[self.pivots], minlength=self.data.n_terms)
        ranks = np.append(0, ranks[list(self.members)].cumsum())
        rss = self.rss + np.append(self.along**2, 0)[::-1].cumsum()[::-1]
        return rss[ranks].tolist(), ranks.tolist()

    @cached_property
    def losses(self) -> tuple[Vector, Indices]:
        """For each member, the rise in RSS without it (inf for a margin) and the rank lost."""
        if self._simple:  # a coefficient's square over its variance
            inverse, coef = self._inverse, self._rows[-1, len(self.residual) :][: self.rank]
            rise, lost = coef * coef / np.vecdot(inverse, inverse), np.ones(self.rank, np.intp)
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
    def remainder(self) -> tuple[Matrix, Matrix]:
        """`cross` and `blocks` for this model, as a batch of one: see `kernels`."""
        cross, blocks = (self.data.columns.dot(self.residual))[None], self.data.blocks[None].copy()
        no_step = np.zeros((1, self.rank))  # the residual is already clear of the basis
        kernels.project(cross, blocks, self._loadings[None], no_step, self.data.starts, 1.0)
        return cross, blocks

    @cached_property
    def _loadings(self) -> Matrix:
        return self.basis @ self.data.columns.T

    @cached_property
    def leaving(self) -> Matrix:
        """For each member, the orthonormal directions that only it provides, padded with zeros.

        They are given in the basis. Row i of R^-1 is orthogonal to every pivot but the i-th.
        """
        dual = self._inverse / np.sqrt(np.vecdot(self._inverse, self._inverse))[:, None]
        if self._simple:
            return dual[:, None, :]
        data, dual = self.data, np.ascontiguousarray(dual)
        place = np.empty(data.n_terms, np.intp)
        place[list(self.members)] = np.arange(len(self.members))
        rows, aliased = (
            place[data.owner[self.pivots]],
            np.setdiff1d(self.columns, self.pivots, True),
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

    @property
    def _inverse(self) -> Matrix:
        """R^-1, where the pivots are the basis times R."""
        n = len(self.residual)
        return self._rows[: self.rank, n : n + self.rank].T

    def _barred(self, rss: Matrix) -> Matrix:
        rss[..., list(self.members)] = np.inf
        if self.data.requires and not self.data.bundled:
            present = set(self.members)
            unready = [t for t, needs in self.data.requires.items() if not present >= set(needs)]
            rss[..., unready] = np.inf
        return rss


def _gains(data: Standardised, cross: Matrix, blocks: Matrix) -> tuple[Matrix, Indices]:
    """The fall in RSS and the rank gained, for each model (row) of a batch and each term."""
    fall = np.empty((len(cross), data.n_terms))
    df = np.empty(fall.shape, dtype=np.intp)
    for b in range(len(cross)):
        kernels.gains(cross[b], blocks[b], data.starts, fall[b], df[b])
    return fall, df


def _shared_start(a: Terms, b: Terms) -> int:
    """How many leading entries are the same in both."""
    return next(compress(count(), map(ne, a, b)), min(len(a), len(b)))
