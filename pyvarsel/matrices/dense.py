"""The store for numpy arrays and memory maps, of any numeric type and in either order."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.matrices.store import Moments, Store
from pyvarsel.matrices.thin import inner
from pyvarsel.progress import progress
from pyvarsel.threads import THREADS, threaded

Tile = tuple[slice, slice]

SMALL = 2**18  # cells whose copy in column order costs less than a search's gathering
UNCACHED = 2**22  # cells that are gathered as fast as a copy of them is copied
CONVERTED = 2**18  # cells in a tile that must be copied to float64: it stays in the cache
IN_PLACE = 2**25  # cells in a tile that is read where it lies: Ctrl-C is seen between tiles
THREADED = 2**21  # fewer cells than this do not repay starting threads


class Dense(Store):
    def __init__(self, matrix: Any, used: Indices | None = None) -> None:
        self.matrix, self.used = np.asarray(matrix), used
        self.shape = (len(matrix if used is None else used), matrix.shape[1])
        self.by_column = abs(self.matrix.strides[0]) <= abs(self.matrix.strides[1])
        self.in_place = used is None and self.matrix.dtype == float and self.matrix.flags.forc
        self._kept: tuple[Indices, Matrix] | None = None  # some columns, in order

    def moments(self, weights: Vector) -> Moments:
        heaviest = int(weights.argmax())
        origin = self.matrix[heaviest if self.used is None else self.used[heaviest]].astype(float)
        return Moments.from_sums(self.sums(weights, origin), origin, weights.sum())

    def sums(self, weights: Vector, origin: Vector) -> Matrix:
        """The weighted sums of `x - origin` and of its square, as two rows."""
        weights, origin = np.array(weights, dtype=float), np.array(origin, dtype=float)

        def of_tile(block: Matrix, rows: slice, columns: slice) -> Matrix:
            sums = np.zeros((2, block.shape[1]))
            block = block.T if self.by_column else block.view()
            block.setflags(write=False)  # so that numba compiles for one type only
            add = _add_columns if self.by_column else _add_rows
            add(block, weights[rows], origin[columns], sums)
            return sums

        return self._total(of_tile, 2, "Reading X")

    def cross(self, V: Matrix) -> Matrix:
        return self._total(lambda block, rows, _: inner(V[:, rows], block.T), len(V), "Screening")

    def take(self, columns: Indices) -> Matrix:
        """Gathering from rows is slow, and a search asks for many of the same columns again."""
        n, p = self.shape
        if self.in_place and self.by_column:
            return self.matrix.T.take(columns, axis=0).T
        if not len(columns):
            return np.empty((n, 0))
        if len(columns) >= p and n * p > UNCACHED:
            return self._gather(columns).T
        if self._kept is None or len(self._kept[0]) < p <= 2 * len(columns):
            first = np.arange(p) if n * p <= SMALL or p <= 2 * len(columns) else np.sort(columns)
            self._kept = first, self._gather(first)
        kept, values = self._kept
        if len(kept) == p:
            return values.take(columns, axis=0).T
        places = np.minimum(kept.searchsorted(columns), len(kept) - 1)
        taken, (new,) = values.take(places, axis=0), (kept[places] != columns).nonzero()
        if len(new):
            taken[new] = self._gather(columns[new])
            if 2 * len(columns) >= len(kept):
                self._kept = columns[order := columns.argsort()], taken.take(order, axis=0)
        return taken.T

    def _gather(self, columns: Indices) -> Matrix:
        taken = np.empty((len(columns), self.shape[0]))
        # In row order, a band of rows at a time stays in the cache while its columns are picked.
        for band in _slices(self.shape[0], self.shape[0] if self.by_column else 1024):
            rows = band if self.used is None else self.used[band]
            taken[:, band] = self.matrix.T[columns if self.used is None else columns[:, None], rows]
        return taken

    def rows(self, rows: Indices) -> Store:
        return Dense(self.matrix, rows if self.used is None else self.used[rows])

    def _total(self, of_tile: Callable[..., Matrix], height: int, label: str) -> Matrix:
        """One pass: `of_tile` on each tile, added up over the rows."""

        def work(tile: Tile) -> Matrix:
            with np.errstate(invalid="ignore", over="ignore"):  # hidden columns may hold anything
                return of_tile(self._read(tile), *tile)

        threads = THREADS if self.shape[0] * self.shape[1] >= THREADED else 1
        if self.in_place and self.matrix.size < THREADED:
            return work((slice(None), slice(None)))
        tiles = self._tiles(threads)
        if len(tiles) == 1:
            return work(tiles[0])
        total, parts = np.zeros((height, self.shape[1])), threaded(work, tiles, threads)
        with np.errstate(invalid="ignore", over="ignore"), closing(parts):
            for (_, columns), part in zip(progress(tiles, label), parts, strict=True):
                total[:, columns] += part
        return total

    def _tiles(self, at_least: int) -> list[Tile]:
        """Cover the matrix with tiles that run along its order in memory."""
        long, short = self.shape if self.by_column else self.shape[::-1]
        if self.in_place:
            length, count = long, max(IN_PLACE // max(long, 1), 256)
            count = min(count, -(-short // at_least))
        else:
            length = min(long, 4096 if self.by_column else 1024)
            count = CONVERTED // max(length, 1)
        along, across = _slices(long, length), _slices(short, count)
        return [(a, b) if self.by_column else (b, a) for b in across for a in along]

    def _read(self, tile: Tile) -> Matrix:
        rows, columns = tile
        if self.used is None:
            block = self.matrix[rows, columns]
        elif self.by_column:
            block = self.matrix.T[columns].take(self.used[rows], axis=1).T
        else:
            block = self.matrix[self.used[rows], columns]
        return np.asarray(block, dtype=float, order="F" if self.by_column else "C")


def _slices(size: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, size, max(step, 1))]


@kernel
def _add_rows(X: Matrix, weights: Vector, origin: Vector, sums: Matrix) -> None:
    for start in range(0, X.shape[1], 1024):  # so that the running sums stay in the cache
        part = slice(start, start + 1024)
        zero, first, second = origin[part], sums[0, part], sums[1, part]
        for i in range(0, len(X), 2):  # two rows at a time halve the traffic to those sums
            h = min(i + 1, len(X) - 1)
            x, z, u, v = X[i, part], X[h, part], weights[i], weights[h] * (h > i)
            for j in range(len(x)):
                d, e = x[j] - zero[j], z[j] - zero[j]
                first[j] += u * d + v * e
                second[j] += u * d * d + v * e * e


@kernel
def _add_columns(XT: Matrix, weights: Vector, origin: Vector, sums: Matrix) -> None:
    for j in range(len(XT)):
        first = second = 0.0
        for i in range(len(weights)):
            d = XT[j, i] - origin[j]
            first += weights[i] * d
            second += weights[i] * d * d
        sums[0, j], sums[1, j] = first, second
