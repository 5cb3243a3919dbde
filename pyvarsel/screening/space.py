"""A few hundred terms, brought into memory in the form that least squares needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyvarsel.design.arrays import Indices, Matrix, Vector
from pyvarsel.design.design import Design, Terms, spans
from pyvarsel.screening import kernels


@dataclass(frozen=True, eq=False)
class Space:
    """Columns and a response, centred and multiplied by root weights. Terms are renumbered."""

    terms: Indices  # each term's number in the design
    columns: Matrix  # one per row, of unit length, or zero if constant
    y: Vector
    starts: Indices
    requires: Mapping[int, Terms]
    bundled: bool  # each term carries its margins' columns too, and so can enter before them

    @classmethod
    def of(cls, design: Design, terms: Iterable[int]) -> Space:
        """The space of `terms` for the response less the offset, compressed if it is tall."""
        design = design.working(design.y - design.offset)
        return cls.read(design, np.fromiter(terms, dtype=np.intp)).compressed()

    @classmethod
    def read(cls, design: Design, terms: Indices, bundled: bool = False) -> Space:
        """The space of `terms` with a row for each of the design's. The offset is ignored."""
        parts, widths, requires = terms, design.widths[terms], {}
        if design.requires:
            local = {term: at for at, term in enumerate(terms.tolist())}
            needs = [design.requires.get(term, ()) for term in terms.tolist()]
            requires = {
                at: tuple(local[t] for t in need if t in local)
                for at, need in enumerate(needs)
                if need
            }
            if bundled:
                bundles = [[*need, term] for need, term in zip(needs, terms.tolist(), strict=True)]
                parts = np.array([t for bundle in bundles for t in bundle], dtype=np.intp)
                widths = np.array([design.widths[bundle].sum() for bundle in bundles], np.intp)
        columns = np.ascontiguousarray(design.store.take(design.columns(parts)).T)
        root = np.sqrt(design.weights)
        kernels.standardise(columns, root, design.intercept)
        starts = np.concatenate([[0], widths.cumsum()])
        return cls(terms, columns, design.centred(design.y) * root, starts, requires, bundled)

    def responding(self, design: Design) -> Space:
        """These columns, as read, with the response of a design that has the same weights."""
        return replace(self, y=design.centred(design.y) * np.sqrt(design.weights))

    def compressed(self) -> Space:
        """For tall data, the same inner products in only as many rows as there are columns."""
        m, n = self.columns.shape
        if n < max(4 * (m + 1), 500):
            return self
        try:
            lower = np.linalg.cholesky(self.columns @ self.columns.T)
        except np.linalg.LinAlgError:
            lower = np.zeros((m, m))
        if (lower.diagonal() < 0.03).any():  # Cholesky is fast, but would lose digits here
            both = np.transpose(np.linalg.qr(np.vstack([self.columns, self.y]).T, mode="r"))
            return replace(self, columns=np.ascontiguousarray(both[:-1]), y=both[-1].copy())
        along = np.linalg.solve(lower, self.columns @ self.y)
        residual = self.y - np.linalg.solve(lower.T, along) @ self.columns
        y = np.append(along, np.linalg.norm(residual))
        return replace(self, columns=np.column_stack([lower, np.zeros(m)]).copy("C"), y=y)

    @property
    def n_terms(self) -> int:
        return len(self.terms)

    @cached_property
    def floor(self) -> float:
        """The RSS below which a fit is exact, and what is left is rounding."""
        return max(1e-22 * float(self.y @ self.y), 1e-300)

    @cached_property
    def widths(self) -> Indices:
        return np.diff(self.starts)

    @cached_property
    def owner(self) -> Indices:
        """The term of each column."""
        return np.repeat(np.arange(self.n_terms), self.widths)

    @cached_property
    def blocks(self) -> Vector:
        """Each term's Gram matrix, flattened, one after another."""
        if len(self.columns) == self.n_terms:
            return np.vecdot(self.columns, self.columns)
        parts = np.split(self.columns, self.starts[1:-1])
        return np.concatenate([(part @ part.T).ravel() for part in parts])

    def distinct_rows(self) -> int:
        """How many rows count. On wide data a repeated row, as in a bootstrap, counts once.

        Otherwise some subset would fit the few distinct rows exactly, with many df to spare. Rows
        can also agree by chance, so this holds only if one column alone tells the others apart.
        """
        n, ordered = len(self.y), np.sort(self.y)
        if (ordered[1:] != ordered[:-1]).all() or len(self.columns) < n / 2:
            return n
        some = np.vstack([self.y, self.columns[:10]])
        distinct = np.unique(some, axis=1).shape[1]
        return distinct if any(len(np.unique(row)) == distinct for row in some[1:]) else n

    def columns_of(self, terms: Iterable[int]) -> Indices:
        return spans(self.starts, terms)

    def local(self, terms: Terms) -> list[int]:
        """The numbers here of some of the design's terms, if the space has them in order."""
        return np.searchsorted(self.terms, terms).tolist()

    def with_margins(self, members: list[int]) -> Terms:
        """`members` in the order given, each once, and each after all that it requires."""
        if self.requires:
            members = [t for member in members for t in (*self.requires.get(member, ()), member)]
        return tuple(dict.fromkeys(members))

    def first_of_twins(self, terms: Terms, forced: Terms) -> Terms:
        """The design's `terms`, with each free column replaced by the first identical one here."""
        single = self.widths == 1
        free = [t for t in self.local(terms) if single[t] and self.terms[t] not in forced]
        if self.requires or not free:
            return terms
        cosines = self.columns[self.starts[free]] @ self.columns.T
        first = ((abs(cosines[:, self.starts[:-1]]) > 1 - 1e-12) & single).argmax(axis=1)
        twins = dict(zip(self.terms[free].tolist(), self.terms[first].tolist(), strict=True))
        return tuple(sorted({twins.get(term, term) for term in terms}))
