"""Adding, dropping and swapping terms in least squares, without refitting.

ISIS, the r² selector and `step` all move through models with this engine. They differ in how
they score the residual sum of squares that it reports.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.linalg import kernels
from pyvarsel.linalg.standardised import Standardised

_STEPS = 10**8  # multiplications in one compiled call; Ctrl-C is seen between calls


class LeastSquares:
    """The least-squares fit on some standardised terms, held as an orthonormal basis."""

    basis: Matrix  # one direction per row
    pivots: Indices  # the column behind each direction
    full_rank: bool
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
            rank = done = _shared_start(pivots, parent.columns)
            if not parent.full_rank:
                rank = int(np.isin(parent.pivots, pivots[:done]).sum())
                pivots = np.append(parent.pivots[:rank], pivots[done:])
            rows[:rank, : n + rank] = parent._rows[:rank, : n + rank]
        waiting, batch = pivots[rank:], _STEPS // (room * n) + 1
        for first in range(0, len(waiting) or 1, batch):
            end = rank + len(some := waiting[first : first + batch])
            pivots[rank:end] = some
            rank, rss = kernels.extend(data.columns, pivots[:end], rows, rank, rows[-1], along)
        self.rss, self.rank, self.full_rank = rss, rank, rank == len(self.columns)
        self.basis, self.pivots, self.along = rows[:rank, :n], pivots[:rank], along[:rank]
        self._rows, self.residual = rows, rows[-1, :n]
        self._simple = self.full_rank and rank == len(self.members)  # a direction each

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
        rise = np.vecdot(self.lost, self.lost)
        if requires := self.data.requires:
            margins = {t for member in self.members for t in requires.get(member, ())}
            rise[[member in margins for member in self.members]] = np.inf
        if self._simple:
            return rise, np.ones(self.rank, np.intp)
        return rise, self.leaving.any(axis=2).sum(axis=1)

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
        inverse = self._rows[: self.rank, len(self.residual) :].T[: self.rank]
        dual = inverse / np.sqrt(np.vecdot(inverse, inverse))[:, None]
        if self._simple:
            return dual[:, None, :]
        owner = self.data.owner
        aliased = np.setdiff1d(self.columns, self.pivots)
        relied_on = dual @ (self.basis @ self.data.columns[aliased].T)
        widest = self.data.widths[list(self.members)].max()
        leaving = np.zeros((len(self.members), widest, self.rank))
        for row, member in enumerate(self.members):
            own = owner[self.pivots] == member
            directions, others = dual[own], relied_on[own][:, owner[aliased] != member]
            if others.size:  # what another term's aliased column can stand in for does not leave
                left, singular, _ = np.linalg.svd(others)
                directions = left[:, (singular**2 > kernels.ALIASED).sum() :].T @ directions
            leaving[row, : len(directions)] = np.linalg.qr(directions.T)[0].T
        return leaving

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


def _shared_start(a: Indices, b: Indices) -> int:
    """How many leading entries are the same in both."""
    pairs = enumerate(zip(a.tolist(), b.tolist(), strict=False))
    return next((at for at, (i, j) in pairs if i != j), min(len(a), len(b)))
