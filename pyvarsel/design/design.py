"""The selection problem, free of names and tables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pyvarsel.design.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.design.families import GAUSSIAN, Family
from pyvarsel.design.store import Moments, Store

Terms = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Design:
    """A response and its candidate terms, on the rows that are used.

    Terms are numbered from 0 in the data's order, and term `t` owns the columns
    `starts[t]:starts[t + 1]` of the store. The intercept is not a term and has no column.
    """

    y: Vector
    store: Store
    starts: Indices
    weights: Vector  # all positive
    offset: Vector
    family: Family = GAUSSIAN
    intercept: bool = True
    requires: Mapping[int, Terms] = field(default_factory=dict)  # all of a term's margins
    keep: Terms = ()  # forced in, with their margins
    max_terms: int | None = None  # counting those in `keep`
    last_fit: dict[Terms, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def n_terms(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def widths(self) -> Indices:
        return np.diff(self.starts)

    @cached_property
    def moments(self) -> Moments:
        return self.store.moments(self.weights)

    @cached_property
    def squares(self) -> Vector:
        """Each column's weighted sum of squares: about its mean if there is an intercept."""
        mean, squares = self.moments
        return squares if self.intercept else squares + self.weights.sum() * mean**2

    @cached_property
    def constant(self) -> Mask:
        """The terms that can explain nothing: constant, or zero if there is no intercept."""
        return self.term_sums(self.squares) == 0

    @cached_property
    def n_candidates(self) -> int:
        """How many terms a selector has to decide on."""
        return (
            self.n_terms - int(self.constant.sum()) - int((~self.constant[list(self.keep)]).sum())
        )

    @cached_property
    def correlation(self) -> Vector:
        """Each column's weighted correlation with `y`; 0 for a constant column."""
        y = self.centred(self.y - self.offset if self.family == GAUSSIAN else self.y)
        return self.correlate(y[None] * np.sqrt(self.weights))[0]

    def correlate(self, V: Matrix) -> Matrix:
        """Cosines between the rows of `V` and the centred columns times root weights: one pass."""
        lengths = np.sqrt(np.einsum("ki,ki->k", V, V))[:, None]
        V = V * np.sqrt(self.weights) / np.where(lengths > 0, lengths, 1)
        products = self.store.cross(V)
        if self.intercept:
            products -= V.sum(axis=1)[:, None] * self.moments.mean
        products *= self._scales
        return products

    @cached_property
    def _scales(self) -> Vector:
        return 1 / np.sqrt(np.where(self.squares > 0, self.squares, np.inf))

    def centred(self, values: Matrix) -> Matrix:
        """`values` less their weighted mean, if there is an intercept."""
        return values - self.weights @ values / self.weights.sum() if self.intercept else values

    def term_sums(self, by_column: Vector) -> Vector:
        if len(by_column) == self.n_terms:
            return by_column
        return np.add.reduceat(by_column, self.starts[:-1])

    def columns(self, terms: Iterable[int]) -> Indices:
        """The store's columns for `terms`, in the order given."""
        return spans(self.starts, terms)

    def matrix(self, terms: Iterable[int]) -> Matrix:
        """The model matrix of `terms`, led by a column of ones if there is an intercept."""
        X = self.store.take(self.columns(terms))
        return np.column_stack([np.ones(self.n), X]) if self.intercept else X

    def with_margins(self, terms: Iterable[int]) -> Terms:
        """`terms` and all that they require, in order."""
        found = set(map(int, terms))
        return tuple(sorted(found.union(*(self.requires.get(term, ()) for term in found))))

    def working(self, y: Vector, weights: Vector | None = None) -> Design:
        """The least-squares problem for another response, with no offset, on the same columns."""
        same_weights = weights is None or weights is self.weights
        other = replace(
            self,
            y=y,
            weights=self.weights if weights is None else weights,
            offset=np.zeros(self.n),
            family=GAUSSIAN,
        )
        # What is known of the columns need not cost another pass.
        known = ["widths", "constant", "n_candidates"] + ["moments", "squares"] * same_weights
        vars(other).update({name: vars(self)[name] for name in known if name in vars(self)})
        return other

    def subsample(self, rows: Indices) -> Design:
        """The same problem on these rows, given in increasing order."""
        return replace(
            self,
            y=self.y[rows],
            store=self.store.rows(rows),
            weights=self.weights[rows],
            offset=self.offset[rows],
        )


def spans(starts: Indices, terms: Iterable[int]) -> Indices:
    """The ranges `starts[t]:starts[t + 1]` of `terms`, one after another."""
    index = np.asarray(terms if isinstance(terms, np.ndarray) else list(terms), dtype=np.intp)
    if starts[-1] == len(starts) - 1:
        return index
    ends = starts[index + 1]
    widths = ends - starts[index]
    return np.repeat(ends - widths.cumsum(), widths) + np.arange(widths.sum())
