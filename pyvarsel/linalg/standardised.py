"""A few hundred terms, brought into memory in the form that least squares needs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from pyvarsel.arrays import Indices, Mask, Matrix, Terms, Vector, distinct, numbers, spans
from pyvarsel.linalg import kernels
from pyvarsel.matrices.columns import Columns

_WORTH_COMPRESSING = 20_000  # cells; with fewer, the work on the rows is less than Python's own


@dataclass(frozen=True, eq=False)
class Standardised:
    """Columns and a response, centred and multiplied by root weights. Terms are renumbered."""

    terms: Indices  # each term's number in the problem
    columns: Matrix  # one per row, of unit length, or zero if constant
    y: Vector
    starts: Indices
    requires: Mapping[int, Terms]
    bundled: bool  # each term carries its margins' columns too, and so can enter before them
    original: Standardised | None = None  # the same columns with another response

    @classmethod
    def read(
        cls, X: Columns, y: Vector, of: Iterable[int], margins: Mapping[int, Terms], bundled: bool
    ) -> Standardised:
        """The terms `of` X, beside a response that is `X.weighted` already."""
        terms = numbers(of)
        parts, widths, requires = terms, X.widths[terms], {}
        if margins:
            local = {term: at for at, term in enumerate(terms.tolist())}
            needs = [margins.get(term, ()) for term in terms.tolist()]
            requires = {
                at: tuple(local[t] for t in need if t in local)
                for at, need in enumerate(needs)
                if need
            }
            if bundled:
                bundles = [[*need, term] for need, term in zip(needs, terms.tolist(), strict=True)]
                parts = np.array([t for bundle in bundles for t in bundle], dtype=np.intp)
                widths = np.array([X.widths[bundle].sum() for bundle in bundles], np.intp)
        columns = np.ascontiguousarray(X.store.take(X.of(parts)).T)
        kernels.standardise(columns, X.root, X.intercept)
        starts = np.arange(len(terms) + 1)
        if len(columns) > len(terms):
            starts[1:] = widths.cumsum()
        return cls(terms, columns, y, starts, requires, bundled)

    def responding(self, y: Vector) -> Standardised:
        """These columns with another weighted response."""
        return replace(self, y=y, original=self.original or self)

    def compressed(self) -> Standardised:
        """For tall data, the same inner products in only as many rows as there are columns."""
        m, n = self.columns.shape
        return self if n < 4 * (m + 1) or m * n < _WORTH_COMPRESSING else self._compressed

    @cached_property
    def _gram_root(self) -> tuple[Matrix, Indices] | None:
        """L with L L' the Gram matrix, and its rows that form a triangle. None if it is inexact."""
        gram = self.columns @ self.columns.T
        (lower, failed), order = lapack.dpotrf(gram.T, lower=True), np.arange(len(gram))
        if failed or lower.diagonal().min() < 0.03:  # only pivoting shows how near to singular
            packed, order, rank, _ = lapack.dpstrf(gram.T, 1e-13, lower=True)
            if rank == 0 or packed[rank - 1, rank - 1] < 1e-3:
                return None
            lower, order = np.tril(packed[:, :rank]), order - 1
        L = np.zeros((len(gram), lower.shape[1] + 1))  # the last coordinate is for the residual
        L[order, :-1] = lower
        return L, order[: lower.shape[1]]

    @cached_property
    def _compressed(self) -> Standardised:
        if (root := (self.original or self)._gram_root) is None:
            both = np.transpose(np.linalg.qr(np.vstack([self.columns, self.y]).T, mode="r"))
            return replace(
                self, columns=np.ascontiguousarray(both[:-1]), y=both[-1].copy(), original=None
            )
        (L, pivots), coef = root, np.zeros(len(self.columns))
        R = L[pivots, :-1].T
        along = lapack.dtrtrs(R, self.columns.dot(self.y)[pivots], trans=1)[0]
        coef[pivots] = lapack.dtrtrs(R, along)[0]
        residual = self.y - coef.dot(self.columns)
        y = np.append(along, residual.dot(residual) ** 0.5)
        return replace(self, columns=L, y=y, original=None)

    @property
    def n_terms(self) -> int:
        return len(self.terms)

    @cached_property
    def floor(self) -> float:
        """The RSS below which a fit is exact, and what is left is rounding."""
        return max(1e-22 * float(self.y.dot(self.y)), 1e-300)

    @cached_property
    def widths(self) -> Indices:
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def owner(self) -> Indices:
        """The term of each column."""
        terms = np.arange(self.n_terms)
        return terms if self.starts[-1] == len(terms) else terms.repeat(self.widths)

    @cached_property
    def blocks(self) -> Vector:
        """Each term's Gram matrix, flattened, one after another."""
        if len(self.columns) == self.n_terms:
            return np.vecdot(self.columns, self.columns)
        if self.widths[0] < 8 and (self.widths == self.widths[0]).all():
            stack = self.columns.reshape(self.n_terms, self.widths[0], 1, -1)
            return np.vecdot(stack, stack.transpose(0, 2, 1, 3)).ravel()
        parts = (self.columns[start:end] for start, end in pairwise(self.starts.tolist()))
        return np.concatenate([part.dot(part.T).ravel() for part in parts])

    def distinct_rows(self) -> int:
        """How many rows count. On wide data a repeated row, as in a bootstrap, counts once.

        Otherwise some subset would fit the few distinct rows exactly, with many df to spare. Rows
        can also agree by chance, so this holds only if one column alone tells the others apart.
        """
        n, some = len(self.y), self.columns[:10]
        if len(self.columns) < n / 2 or len(distinct(self.y + np.add.reduce(some))) == n:
            return n
        telling = some[_distinct(some).argmax()]
        rows = np.vstack([self.y, some]).take(order := telling.argsort(), axis=1)
        repeats = np.flatnonzero(np.diff(telling[order]) == 0)
        return n - len(repeats) if (rows[:, repeats] == rows[:, repeats + 1]).all() else n

    def columns_of(self, terms: Iterable[int]) -> Indices:
        return spans(self.starts, terms)

    def local(self, terms: Terms) -> list[int]:
        """The numbers here of some of the problem's terms, if `terms` is in order."""
        return self.terms.searchsorted(terms).tolist()

    def with_margins(self, members: list[int]) -> Terms:
        """`members` in the order given, each once, and each after all that it requires."""
        if self.requires:
            members = [t for member in members for t in (*self.requires.get(member, ()), member)]
        return tuple(dict.fromkeys(members))

    def first_of_twins(self, terms: Terms, forced: Terms) -> Terms:
        """The problem's `terms`, with each free column replaced by the first identical one here."""
        places = zip(terms, self.local(terms), strict=True)
        free = [at for term, at in places if self.widths.item(at) == 1 and term not in forced]
        if self.requires or not free:
            return terms
        same = duplicates(self.columns[self.starts[free]], self.columns)
        if np.count_nonzero(same) <= len(free):
            return terms
        first = (same[:, self.starts[:-1]] & (self.widths == 1)).argmax(axis=1)
        twins = dict(zip(self.terms[free].tolist(), self.terms[first].tolist(), strict=True))
        return tuple(sorted({twins.get(term, term) for term in terms}))


def duplicates(A: Matrix, B: Matrix) -> Mask:
    """Which rows of `A` equal which rows of `B`, up to sign. All have unit length."""
    return np.abs(A @ B.T) > 1 - 1e-12


def _distinct(values: Matrix) -> Indices:
    """The number of distinct values in each row."""
    return 1 + np.count_nonzero(np.diff(np.sort(values)), axis=1)
