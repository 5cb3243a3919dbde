"""Terms in memory of which some are large factors, held as the products of their columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector, beside, dense, numbers, scaled, spans
from pyvarsel.linalg import gram
from pyvarsel.linalg.standardised import Standardised
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.dense import Dense

WIDE = 32  # columns, from which a term is cheaper to absorb than to carry through a search
_CANCELLED = 1e-6  # a difference below this share of its terms has lost too many digits
_REMEMBERED = 2**23  # cells, of what absorbing has left of the narrow terms


def read(
    X: Columns, y: Vector, of: Iterable[int], margins: Mapping[int, Terms], bundled: bool
) -> Standardised:
    """As `Standardised.read`, but large terms stay sparse."""
    terms = numbers(of)
    if not X.any_large(terms):
        return Standardised.read(X, y, terms, margins, bundled)
    # A margin that is not listed is read all the same, after the others.
    unlisted = {t for term in terms.tolist() for t in margins.get(term, ())} - set(terms.tolist())
    terms = np.append(terms, np.array(sorted(unlisted) * bundled, np.intp))
    return Factored.of(X, y, terms, margins, bundled)


class Absorption(NamedTuple):
    rank: int  # of the wide terms, less the intercept
    rest: Standardised  # what they leave of all terms, in few rows. A wide one is a zero column.


@dataclass(frozen=True, eq=False, kw_only=True)
class Factored(Standardised):
    """`columns` has only those of the small terms. The others' are `sparse`, and not centred."""

    X: Columns
    sparse: Any  # times root weights, and with the intercept last
    _known: dict[frozenset[int], Absorption] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, X: Columns, y: Vector, terms: Indices, margins: Mapping[int, Terms], bundled: bool
    ) -> Factored:
        local = {term: at for at, term in enumerate(terms.tolist())}
        requires = {
            at: tuple(local[t] for t in margins[term] if t in local)
            for at, term in enumerate(terms.tolist())
            if margins.get(term)
        }
        is_large = np.isin(terms, list(X.large))
        small = Standardised.read(X, y, terms[~is_large], {}, False)
        sparse = beside([X.take(terms[is_large]), np.ones((X.n, int(X.intercept)))])
        widths = X.widths[terms]
        carried = [widths[list(requires.get(at, ()))].sum() * bundled for at in range(len(terms))]
        return cls(
            *(terms, small.columns, small.y, np.append(0, (widths + carried).cumsum())),
            *(requires, bundled),
            X=replace(X),  # a copy, so that a cache with X as its weak key can let go
            sparse=scaled(sparse, np.sqrt(X.weights)),
        )

    def compressed(self) -> Standardised:
        return self

    def first_of_twins(self, terms: Terms, forced: Terms) -> Terms:
        forced += tuple(self.terms[list(self.wide)].tolist())
        rest = replace(self.absorbing(frozenset()).rest, terms=self.terms, requires=self.requires)
        return rest.first_of_twins(terms, forced)

    @cached_property
    def wide(self) -> frozenset[int]:
        """The terms that a model absorbs: it works with what they leave of the others."""
        wide = set(np.flatnonzero(self.is_large & (self.X.widths[self.terms] >= WIDE)).tolist())
        return frozenset(wide.union(t for t, needs in self.requires.items() if wide & {*needs}))

    def absorbing(self, wide: frozenset[int]) -> Absorption:
        """The problem that is left once these terms are fitted."""
        if (found := self._known.pop(wide, None)) is None:
            found = self._absorb(sorted(wide))
            if len(self._known) > max(_REMEMBERED / (found.rest.columns.size + 1), 4):
                del self._known[next(iter(self._known))]
        self._known[wide] = found
        return found

    def _absorb(self, wide: list[int]) -> Absorption:
        own = np.append(self._sparse_of(wide), [-1] * self.X.intercept).astype(np.intp)
        cholesky = gram.SparseCholesky(gram.part(self._gram, own, own))
        with_sparse, inner = self._products
        along = cholesky.forward(with_sparse[own])
        left, squares = inner - along.T @ along, inner.diagonal()
        L, pivots = gram.root(left[:-1, :-1], squares[:-1])
        y = gram.solved(L[pivots], left[pivots, -1:])
        rss = left[-1, -1] - np.square(y).sum()
        if rss < _CANCELLED * squares[-1]:  # so go back to the rows
            coef = np.zeros(len(L))
            coef[pivots] = gram.solved(L[pivots], y, transposed=True)[:, 0]
            residual, F = self.y - self._fitted(coef), self.sparse[:, own]
            for _ in range(2):
                residual -= F @ cholesky.back(cholesky.forward(F.T @ residual[:, None]))[:, 0]
            rss = residual @ residual
        return Absorption(cholesky.rank - self.X.intercept, self._in_few_rows(L, y, rss))

    def _in_few_rows(self, L: Matrix, y: Matrix, rss: float) -> Standardised:
        """The narrow terms with the products L L', and a response with coordinates `y` there."""
        starts, places = self._layout
        rows = np.zeros((starts[-1], L.shape[1] + 1))
        rows[places, :-1] = L
        X = Columns(Dense(rows.T), starts, np.ones(rows.shape[1]), intercept=False)
        requires = {t: needs for t, needs in self.requires.items() if t not in self.wide}
        y = np.append(y, rss**0.5)
        return Standardised.read(X, y, np.arange(self.n_terms), requires, self.bundled)

    @cached_property
    def is_large(self) -> Any:
        return np.isin(self.terms, list(self.X.large))

    def _sparse_of(self, terms: Iterable[int]) -> Indices:
        starts = np.append(0, self.X.widths[self.terms[self.is_large]].cumsum())
        listed = numbers(terms)
        return spans(starts, self.is_large.cumsum()[listed[self.is_large[listed]]] - 1)

    @cached_property
    def _narrow(self) -> list[int]:
        """The large terms that are not wide."""
        return [t for t in np.flatnonzero(self.is_large).tolist() if t not in self.wide]

    @cached_property
    def _layout(self) -> tuple[Indices, Indices]:
        """The terms' starts among the few rows, and the places of the small and narrow columns."""
        widths = self.X.widths[self.terms]
        widths[list(self.wide)] = 1
        starts = np.append(0, widths.cumsum())
        return starts, spans(starts, [*np.flatnonzero(~self.is_large), *self._narrow])

    @cached_property
    def _gram(self) -> Any:
        if isinstance(self.original, Factored):
            return self.original._gram
        return gram.of(self.sparse)

    @cached_property
    def _products(self) -> tuple[Matrix, Matrix]:
        """Those of the small columns, the narrow ones and y: with `sparse`, and with each other."""
        F, D, narrow = self.sparse, self.columns, self._sparse_of(self._narrow)
        with_sparse = np.column_stack([F.T @ D.T, dense(self._gram[:, narrow]), F.T @ self.y])
        q, between = len(D), with_sparse[narrow]
        first = np.column_stack([D @ D.T, between[:, :q].T, D @ self.y])
        last = np.concatenate([first[:, -1], between[:, -1], [self.y @ self.y]])
        return with_sparse, np.vstack([first, between, last])

    def _fitted(self, coef: Vector) -> Vector:
        small, narrow = np.split(coef, [len(self.columns)])
        return small @ self.columns + self.sparse[:, self._sparse_of(self._narrow)] @ narrow
