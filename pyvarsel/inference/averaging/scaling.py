"""The scale on which all coefficients have the same prior.

Dividing by the standard deviation would let a rare dummy, or a column with one far value, move its
few rows by a great deal. So a term is whitened, and each direction whose kurtosis exceeds the
normal's is then shrunk by that ratio. Rare and common levels of a factor get the same prior, and
nothing depends on how the term was coded.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.matrices.columns import Columns
from pyvarsel.progress import progress

_BAND = 2**20  # cells of a tall matrix that are read at a time


@dataclass(frozen=True, eq=False)
class Scaling:
    """A block-diagonal matrix T, so that Z = X T. A term's columns in Z are orthogonal."""

    scales: Vector  # the diagonal, for terms of one column
    blocks: dict[int, Matrix]  # for each wider term, by its first column
    variances: Vector  # of the columns of Z: at most 1, and 0 if constant or aliased

    @classmethod
    def of(cls, X: Columns, kurtosis: float) -> Scaling:
        shares = X.weights / X.weights.sum()
        scales = np.sqrt(X.weights.sum() / np.where(X.squares > 0, X.squares, np.inf))
        variances, blocks = np.zeros(len(scales)), {}
        for terms in X.batches(np.flatnonzero(~X.constant)):
            columns = X.of(terms)
            unit = _centred(X, columns)
            unit *= scales[columns]
            squares = np.square(unit)
            fourth = shares @ np.square(squares, out=squares)
            variances[columns] = kurtosis / np.maximum(fourth, kurtosis)
            for term in terms[X.widths[terms] > 1]:
                own = X.of([term])
                block, variances[own] = _whitened(
                    unit[:, columns.searchsorted(own)], shares, kurtosis
                )
                blocks[int(own[0])] = scales[own, None] * block
        return cls(scales * np.sqrt(variances), blocks, variances)

    def forward(self, values: Matrix, columns: Indices) -> Matrix:
        """`values` T, for the `columns` of some whole terms in increasing order."""
        scaled = values * self.scales[columns]
        for at in np.flatnonzero(np.isin(columns, list(self.blocks))) if self.blocks else ():
            own = slice(at, at + len(block := self.blocks[columns[at]]))
            scaled[:, own] = values[:, own] @ block
        return scaled

    def back(self, coef: Matrix) -> Matrix:
        """T `coef`: from coefficients of Z, in columns, to those of X."""
        original = coef * self.scales[:, None]
        for first, block in self.blocks.items():
            own = slice(first, first + len(block))
            original[own] = block @ coef[own]
        return original


@dataclass(frozen=True, eq=False)
class Scaled:
    """Z, centred and times root weights. It is read in parts, and never held whole."""

    X: Columns
    scaling: Scaling
    unit: float  # the weight that counts as 1

    @cached_property
    def root(self) -> Vector:
        return np.sqrt(self.X.weights / self.unit)

    def read(self, columns: Indices) -> Matrix:
        Z = self.scaling.forward(_centred(self.X, columns), columns)
        Z *= self.root[:, None]
        return Z

    def by_columns(self) -> Iterator[tuple[Indices, Matrix]]:
        for terms in progress(self.X.batches(np.arange(len(self.X.widths))), "Reading X"):
            yield (columns := self.X.of(terms)), self.read(columns)

    def by_rows(self) -> Iterator[tuple[Indices, Matrix]]:
        X, columns = self.X, np.arange(self.X.starts[-1])
        bands = np.array_split(np.arange(X.n), 1 + X.n // max(_BAND // len(columns), 2000))
        for rows in progress(bands, "Reading X"):
            band = X.store.rows(rows).take(columns) - X.intercept * X.moments.mean
            yield rows, self.scaling.forward(band, columns) * self.root[rows, None]

    def times(self, coef: Matrix) -> Matrix:
        return added(Z @ coef[columns] for columns, Z in self.by_columns())


def added(parts: Iterable[Matrix]) -> Matrix:
    return reduce(np.add, parts)


def _centred(X: Columns, columns: Indices) -> Matrix:
    values = X.store.take(columns)
    values -= X.intercept * X.moments.mean[columns]
    return values


def _whitened(columns: Matrix, shares: Vector, kurtosis: float) -> tuple[Matrix, Vector]:
    """A term's block of T, and the variances that it leaves."""
    values, vectors = np.linalg.eigh(columns.T * shares @ columns)
    block = vectors[:, (kept := values > 1e-10 * values[-1])] / np.sqrt(values[kept])
    white = columns @ block
    fourth, axes = np.linalg.eigh(white.T * (shares * np.vecdot(white, white)) @ white)
    variances, aliased = kurtosis / np.maximum(fourth, kurtosis), int(np.sum(~kept))
    block = block @ axes * np.sqrt(variances)
    return np.pad(block, [(0, 0), (0, aliased)]), np.pad(variances, (0, aliased))
