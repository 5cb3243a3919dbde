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


class LeastSquares:
    """The least-squares fit on some standardised terms, held as an orthonormal basis."""

    basis: Matrix  # one direction per row
    pivots: Indices  # the column behind each direction
    full_rank: bool

    def __init__(
        self, data: Standardised, members: Iterable[int], parent: LeastSquares | None = None
    ) -> None:
        """Fit `members`, in this order, reusing the basis of those that `parent` begins with."""
        self.data, self.members = data, tuple(map(int, members))
        self.columns = data.columns_of(self.members)
        room = min(len(self.columns), len(data.y)) + 1
        basis, pivots = np.empty((room, len(data.y))), np.empty(room, dtype=np.intp)
        done = rank = 0
        if parent is not None:
            done = _shared_start(self.columns, parent.columns)
            rank = done
            if not parent.full_rank:
                rank = int(np.isin(parent.pivots, self.columns[:done]).sum())
            basis[:rank], pivots[:rank] = parent.basis[:rank], parent.pivots[:rank]
        self.rank = kernels.orthonormalise(data.columns, self.columns[done:], basis, pivots, rank)
        self.basis, self.pivots = basis[: self.rank], pivots[: self.rank]
        self.full_rank = self.rank == len(self.columns)
        self._simple = self.full_rank and self.rank == len(self.members)  # a direction each
        self.along = self.basis @ data.y
        self.residual = data.y - self.along @ self.basis
        self.rss = float(self.residual @ self.residual)

    def add(self, term: int) -> LeastSquares:
        return LeastSquares(self.data, (*self.members, term), self)

    def drop(self, term: int) -> LeastSquares:
        return LeastSquares(self.data, [t for t in self.members if t != term], self)

    def additions(self) -> tuple[Vector, Indices]:
        """The RSS after adding each term, and the rank gained. It is inf where not allowed."""
        fall, df = gains(self.data, *self.remainder)
        rss = self.rss - fall[0]
        rss[rss < 1e-12 * self.rss] = 0  # so that rounding does not choose among exact fits
        return self._barred(rss), df[0]

    def removals(self) -> tuple[Vector, Indices]:
        """The RSS after dropping each term, and the rank lost. It is inf where not allowed."""
        rss, df = np.full(self.data.n_terms, np.inf), np.zeros(self.data.n_terms, dtype=np.intp)
        members = np.array(self.members, dtype=np.intp)
        lost = self.leaving @ self.along
        rss[members] = self.rss + np.vecdot(lost, lost)
        df[members] = 1 if self._simple else self.leaving.any(axis=2).sum(axis=1)
        for member in self.members if self.data.requires else ():
            rss[list(self.data.requires.get(member, ()))] = np.inf
        return rss, df

    def swaps(self) -> tuple[Matrix, Indices]:
        """The RSS and the change in rank when a member (row) gives way to a term (column)."""
        members = list(self.members)
        cross, blocks = (part.repeat(len(members), axis=0) for part in self.remainder)
        loadings = self.leaving @ self._loadings
        kernels.project(cross, blocks, loadings, self.leaving @ self.along, self.data.starts, -1.0)
        fall, gained = gains(self.data, cross, blocks)
        rss, lost = self.removals()
        return self._barred(np.maximum(rss[members, None] - fall, 0)), gained - lost[members, None]

    @cached_property
    def remainder(self) -> tuple[Matrix, Matrix]:
        """`cross` and `blocks` for this model, as a batch of one: see `kernels`."""
        cross, blocks = (self.data.columns @ self.residual)[None], self.data.blocks[None].copy()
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
        dual = kernels.duals(self.basis @ self.data.columns[self.pivots].T)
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


def gains(data: Standardised, cross: Matrix, blocks: Matrix) -> tuple[Matrix, Indices]:
    """The fall in RSS and the rank gained, for each model (row) of a batch and each term."""
    fall = np.empty((len(cross), data.n_terms))
    df = np.empty(fall.shape, dtype=np.intp)
    kernels.gains(cross, blocks, data.starts, fall, df)
    return fall, df


def _shared_start(a: Indices, b: Indices) -> int:
    """How many leading entries are the same in both."""
    pairs = enumerate(zip(a.tolist(), b.tolist(), strict=False))
    return next((at for at, (i, j) in pairs if i != j), min(len(a), len(b)))
