"""Least squares beside wide factors, which are absorbed and never become directions.

By the Frisch-Waugh-Lovell theorem, the narrow terms are fitted to what the wide ones leave of
them. That is a small problem for `LeastSquares`, and there is one for each set of wide terms.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector, beside
from pyvarsel.linalg.factored import Factored
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.linalg.sparse_basis import CentredBasis
from pyvarsel.linalg.sparse_qr import SparseQR
from pyvarsel.linalg.standardised import Standardised


def fitted(
    data: Standardised, members: Iterable[int], parent: LeastSquares | None = None
) -> LeastSquares:
    """The least-squares fit of `members`, by the class that suits `data`."""
    if isinstance(data, Factored):
        return Absorbed(data, members, parent)
    return LeastSquares(data, members, parent)


class Absorbed(LeastSquares):
    """Only `basis` and `residual` go back to the rows, and only when they are asked for."""

    data: Factored

    def __init__(
        self, data: Factored, members: Iterable[int], parent: LeastSquares | None = None
    ) -> None:
        self.data, self.members = data, tuple(map(int, members))
        rank, rest = data.absorbing(data.wide.intersection(self.members))
        like = (
            parent.narrow if isinstance(parent, Absorbed) and parent.narrow.data is rest else None
        )
        self.narrow: LeastSquares = LeastSquares(
            rest, [t for t in self.members if t not in data.wide], like
        )
        self.rank, self.rss = rank + self.narrow.rank, self.narrow.rss
        self.full_rank = self.rank == data.X.widths[data.terms[list(self.members)]].sum()

    def add(self, term: int) -> Absorbed:
        members = [*self.members, term]
        whole = self.data.with_margins(members) if self.data.bundled else members
        return Absorbed(self.data, whole, self)

    def drop(self, term: int) -> Absorbed:
        return Absorbed(self.data, [t for t in self.members if t != term], self)

    def additions(self) -> tuple[Vector, Indices]:
        rss, df = self.narrow.additions()
        for term in self.data.wide:
            rss[term] = 0
        for term in self.data.wide.intersection(np.flatnonzero(self._barred(rss) == 0).tolist()):
            larger = self.add(term)
            rss[term], df[term] = larger.rss, larger.rank - self.rank
        rss[rss < 1e-12 * self.rss] = 0
        return rss, df

    def swaps(self) -> tuple[Matrix, Indices]:
        rss = np.full((len(self.members), self.data.n_terms), np.inf)
        df = np.zeros(rss.shape, np.intp)
        for row in np.flatnonzero(np.isfinite(self.losses[0])):
            rss[row], df[row] = self.drop(self.members[row]).additions()
        return self._barred(rss), df - self.losses[1][:, None]

    @cached_property
    def losses(self) -> tuple[Vector, Indices]:
        is_wide = np.array([t in self.data.wide for t in self.members], bool)
        rise, lost = np.empty(len(is_wide)), np.zeros(len(is_wide), np.intp)
        if not is_wide.all():
            rise[~is_wide], lost[~is_wide] = self.narrow.losses
        margins = {t for member in self.members for t in self.data.requires.get(member, ())}
        for at, term in enumerate(self.members):
            if term in margins:
                rise[at] = np.inf
            elif is_wide[at]:
                smaller = self.drop(term)
                lost[at] = self.rank - smaller.rank
                rise[at] = max(smaller.rss - self.rss, 0) if lost[at] else 0
        return rise, lost

    def prefixes(self) -> tuple[list[float], list[int]]:
        models = [Absorbed(self.data, self.members[:k], self) for k in range(len(self.members) + 1)]
        return [model.rss for model in models], [model.rank for model in models]

    def forward(self, width: int, cost: Vector) -> Iterator[tuple[Terms, float, int]]:
        """As `beam.forward`."""
        beam: list[tuple[Terms, Absorbed]] = [((), self)]
        while True:
            rss, df = map(np.array, zip(*(model.additions() for _, model in beam), strict=True))
            ranks = df + [[model.rank] for _, model in beam]
            able = np.flatnonzero((df > 0) & (ranks < len(cost)) & np.isfinite(rss))
            children: dict[frozenset[int], tuple[Terms, Absorbed]] = {}
            for at in able[np.argsort(rss.flat[able] * cost[ranks.flat[able]], kind="stable")]:
                parent, term = divmod(int(at), self.data.n_terms)
                added, model = beam[parent]
                if (key := frozenset([*added, term])) not in children:
                    children[key] = (*added, term), model.add(term)
                if len(children) == width:
                    break
            if not (beam := list(children.values())):
                return
            yield beam[0][0], beam[0][1].rss, beam[0][1].rank

    @cached_property
    def qr(self) -> SparseQR:
        X, terms = self.data.X, self.data.terms[list(self.members)]
        Z = X.store.take_sparse(X.of(terms))
        return SparseQR(beside([np.ones((X.n, int(X.intercept))), Z]), X.weights)

    @cached_property
    def basis(self) -> Any:
        return CentredBasis(self.qr.basis, self.qr.root * self.data.X.intercept)

    @cached_property
    def residual(self) -> Vector:
        residual = self.data.y
        for _ in range(2):  # the second pass removes the rounding of the first
            residual = residual - (self.basis @ residual) @ self.basis
        return residual

    def own_of(self, at: int) -> Matrix:
        X = self.data.X
        widths = [X.intercept, *X.widths[self.data.terms[list(self.members)]]]
        return self.qr.leaving(np.arange(-1, len(self.members)).repeat(widths) == at)

    @cached_property
    def own(self) -> list[Matrix]:
        return list(map(self.own_of, range(len(self.members))))

    @cached_property
    def own_fits(self) -> Matrix:
        """For each member, what the fitted values lose without it."""
        along = self.basis @ self.data.y
        return np.array([own @ along @ own for own in self.own]) @ self.basis
