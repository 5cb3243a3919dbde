"""Sums over the rows at risk at each event, with Efron's treatment of ties.

The j-th of d tied events, counting from 0, sees each of the d with only the share 1 - j / d.
"""

from math import hypot

import numpy as np
from scipy.sparse import csr_array

from pyvarsel.arrays import Indices, Mask, Matrix, Vector, dense
from pyvarsel.compiled import heed_interrupt, kernel
from pyvarsel.linalg import gram


class RiskSets:
    """A matrix A with a row for each event, that holds each row's share in its risk set."""

    def __init__(self, time: Vector, event: Mask, strata: Indices) -> None:
        n, order = len(time), np.lexsort((time, strata))
        times, fresh = time[order], np.diff(strata[order], prepend=-1) != 0
        # Times that differ only by rounding are tied.
        moments = np.cumsum(fresh | (np.diff(times, prepend=0) > 1e-12 * np.abs(times)))
        self.order = order[np.lexsort((~event[order], moments))]
        self.stratum = np.append(np.cumsum(fresh), 0)
        places = np.flatnonzero(event[self.order])
        self.events = self.order[places]
        _, first, self.tie, count = np.unique(
            moments[places], return_index=True, return_inverse=True, return_counts=True
        )
        self._count, self._first = count, first
        # A risk set mixes the rows from the first tied event on, and those after the last.
        self.start = places[first][self.tie]
        after = self.start + count[self.tie]
        self.after = np.where(self.stratum[after] == self.stratum[self.start], after, n)
        self.late = (places - self.start) / count[self.tie]

    def sums(self, values: Matrix) -> Matrix:
        """A `values`."""
        return _sums(np.ascontiguousarray(values), *self._layout)

    def spread(self, values: Matrix) -> Matrix:
        """A' `values`."""
        return _spread(np.ascontiguousarray(values), *self._layout)

    def products(self, F: csr_array, scales: Vector) -> Matrix:
        """B'B, where B is the dense A F with each row times its scale, for sparse columns F.

        Two rows meet in the risk sets of the earlier one, and there the later has a whole share.
        Only tied events meet with less, which is taken off afterwards. The scales' squares could
        overflow, so `hypot` adds them.
        """
        (n, k), rows, late = F.shape, F[self.order], self.late
        joining, found = np.zeros(n + 1), np.zeros((k, k))
        np.hypot.at(joining, self.start, scales * np.sqrt(1 - late))
        np.hypot.at(joining, self.after, scales * np.sqrt(late))
        layout = rows.indptr.astype(np.intp), rows.indices.astype(np.intp), rows.data
        _with_later_rows(*layout, joining[:n], self.stratum, found)
        short = np.hypot.reduceat(scales * np.sqrt(late * (1 - late)), self._first)
        ties = csr_array((short[self.tie], (self.tie, self.events)), (len(short), n))
        return found + found.T - dense(gram.of(ties @ F))

    def tied_means(self, values: Matrix) -> Matrix:
        """For each event, the mean of `values` over the events that are tied with it."""
        return (np.add.reduceat(values, self._first).T / self._count).T[self.tie]

    @property
    def _layout(self) -> tuple[Indices, Indices, Indices, Indices, Vector]:
        return self.order, self.stratum, self.start, self.after, self.late


@kernel
def _sums(
    values: Matrix, order: Indices, stratum: Indices, start: Indices, after: Indices, late: Vector
) -> Matrix:
    n, k = values.shape
    onward, out = np.zeros((n + 1, k)), np.empty((len(start), k))
    for i in range(n - 1, -1, -1):
        rest = i + 1 if stratum[i + 1] == stratum[i] else n
        for j in range(k):
            onward[i, j] = values[order[i], j] + onward[rest, j]
    for e in range(len(start)):
        for j in range(k):
            out[e, j] = (1 - late[e]) * onward[start[e], j] + late[e] * onward[after[e], j]
    return out


@kernel
def _spread(
    values: Matrix, order: Indices, stratum: Indices, start: Indices, after: Indices, late: Vector
) -> Matrix:
    n, k = len(order), values.shape[1]
    so_far, out = np.zeros((n + 1, k)), np.empty((n, k))
    for e in range(len(start)):
        for j in range(k):
            so_far[start[e], j] += (1 - late[e]) * values[e, j]
            so_far[after[e], j] += late[e] * values[e, j]
    for i in range(n):
        for j in range(k):
            if i and stratum[i] == stratum[i - 1]:
                so_far[i, j] += so_far[i - 1, j]
            out[order[i], j] = so_far[i, j]
    return out


@kernel
def _with_later_rows(
    starts: Indices,
    columns: Indices,
    values: Vector,
    scales: Vector,
    stratum: Indices,
    out: Matrix,
) -> None:
    """Add each row's weighted product with half of itself and all later rows of its stratum."""
    for i in range(1, len(scales)):
        if stratum[i] == stratum[i - 1]:
            scales[i] = hypot(scales[i], scales[i - 1])
    onward = np.zeros(len(out))
    for i in range(len(scales) - 1, -1, -1):
        if stratum[i] != stratum[i + 1]:
            for j in range(len(out)):
                onward[j] = 0.0
        for a in range(starts[i], starts[i + 1]):
            onward[columns[a]] += values[a] / 2
        for a in range(starts[i], starts[i + 1]):
            row, factor = out[columns[a]], values[a] * scales[i]
            for j in range(len(out)):
                row[j] += factor * (scales[i] * onward[j])
        for a in range(starts[i], starts[i + 1]):
            onward[columns[a]] += values[a] / 2
        if i % 4096 == 0:
            heed_interrupt()
