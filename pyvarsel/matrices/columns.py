"""The candidate columns, grouped into terms, and what one pass tells of them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyvarsel.arrays import Design, Indices, Mask, Matrix, Vector, spans
from pyvarsel.matrices.store import Moments, Store

SPARSE_ROWS = 500  # with fewer, no factor is worth the fixed costs of sparse algebra
SPARSE_WORK = 5 * 10**6  # nor is one whose dense fit takes fewer than these n k² operations


def is_large(n: int, width: int) -> bool:
    """Whether a factor of `width` columns on `n` rows is better held sparse."""
    return n >= SPARSE_ROWS and width >= 4 and n * width**2 > SPARSE_WORK


@dataclass(frozen=True, eq=False)
class Columns:
    """Term `t` owns the columns `starts[t]:starts[t + 1]` of the store. The intercept has none."""

    store: Store
    starts: Indices
    weights: Vector
    intercept: bool = True
    original: Columns | None = None  # the same under other weights, which knows what is constant

    def reweighted(self, weights: Vector) -> Columns:
        if weights is self.weights:
            return self
        return replace(self, weights=weights, original=self.original or self)

    @property
    def n(self) -> int:
        return len(self.weights)

    @cached_property
    def widths(self) -> Indices:
        return self.original.widths if self.original else self.starts[1:] - self.starts[:-1]

    @cached_property
    def large(self) -> frozenset[int]:
        """The terms that are never made dense: large factors, and their interactions."""
        if self.n < SPARSE_ROWS or self.starts[-1] == len(self.starts) - 1:
            return frozenset()
        wide = self.widths >= self.store.narrowest
        held = np.flatnonzero(self.store.sparse[self.starts[:-1]] & wide)
        return frozenset(t for t in held.tolist() if is_large(self.n, int(self.widths[t])))

    def any_large(self, terms: Iterable[int]) -> bool:
        return bool(self.large) and not self.large.isdisjoint(terms)

    def take(self, terms: Collection[int]) -> Design:
        """The columns of `terms`, which are sparse if any term is large."""
        take = self.store.take_sparse if self.any_large(terms) else self.store.take
        return take(self.of(terms))

    @cached_property
    def root(self) -> Vector:
        """The square roots of the weights."""
        return np.sqrt(self.weights)

    @cached_property
    def shares(self) -> Vector:
        """The weights, scaled to add up to 1."""
        return self.weights / self.weights.sum()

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
        if self.original:
            return self.original.constant
        single = len(self.squares) == len(self.widths)
        return (self.squares if single else np.add.reduceat(self.squares, self.starts[:-1])) == 0

    @cached_property
    def _scales(self) -> Vector:
        return 1 / np.sqrt(np.where(self.squares > 0, self.squares, np.inf))

    def of(self, terms: Iterable[int]) -> Indices:
        """The store's columns for `terms`, in the order given."""
        return spans(self.starts, terms)

    def owners(self, columns: Indices) -> Indices:
        """The term of each of the store's `columns`."""
        return np.searchsorted(self.starts, columns, side="right") - 1

    def batches(self, terms: Indices) -> list[Indices]:
        """`terms` in groups of about a million cells, with each large one by itself."""
        group = self.widths[terms].cumsum() * self.n // 10**6
        if self.large:
            large = np.isin(terms, list(self.large))
            group += 2 * large.cumsum() - large
        return np.split(terms, np.flatnonzero(np.diff(group)) + 1) if len(terms) else []

    def centred(self, values: Matrix) -> Matrix:
        """`values` less their weighted mean, if there is an intercept."""
        return values - self.shares.dot(values) if self.intercept else values

    def weighted(self, y: Vector) -> Vector:
        """A response as least squares takes it: centred, and times the root weights."""
        return self.centred(y) * self.root

    def correlate(self, V: Matrix) -> Matrix:
        """Cosines between the rows of `V` and the centred columns times root weights: one pass."""
        V = V * self.root / (np.sqrt(np.vecdot(V, V)) + 1e-300)[:, None]
        products = self.store.cross(V)
        if self.intercept:
            products -= V.sum(axis=1)[:, None] * self.moments.mean
        products *= self._scales
        return products
