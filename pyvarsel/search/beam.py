"""Beam search: forward selection along several paths at once."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.compiled import kernel
from pyvarsel.linalg.absorbed import Absorbed
from pyvarsel.linalg.kernels import copy, extend, gains, project
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.matrices.thin import inner

TIE = 1e-11  # scores this close differ only by rounding, and the earlier term is taken
PARENT, KEY, RANK, TERMS = range(4)  # what is recorded of a path; its terms come last
_GLANCE = 32  # terms that are passed over together if none of them can enter the beam


def forward(start: LeastSquares, width: int, cost: Vector) -> Iterator[tuple[Terms, float, int]]:
    """Grow `start` a term at a time, holding the `width` best sets of each size.

    Sets are compared by RSS times `cost[rank]`, and no rank passes the end of `cost`. Yields, for
    each size, the best set's added terms, its RSS and its rank. A step is one thin matrix product.
    """
    if isinstance(start, Absorbed):
        yield from start.forward(width, cost)
        return
    data, keys = start.data, _keys(start.data.n_terms)
    (m, n), starts = data.columns.shape, data.starts
    old, new = np.empty((2, width, len(start.remainder)))
    old[0], before = start.remainder, start.residual_and_basis.copy()[None]
    paths, rss = np.array([[0, 0, start.rank]], np.intp), np.empty(width)
    loadings, along, rss[0] = np.empty((1, 0, m)), np.empty((1, 0)), start.rss
    while True:
        best = np.empty((width, paths.shape[1] + 1), np.intp)
        count, rank, more = _children(
            old, new, loadings, along, starts, paths, rss, keys, cost, best
        )
        if not count:
            return
        paths, along = best[:count], np.empty((count, more))
        bases, entered = np.empty((count, 1 + rank + more, n)), np.empty((count * more, n))
        _enter(data.columns, starts, paths, before, bases, entered, along, rss)
        first = paths[0].tolist()
        yield tuple(first[TERMS:]), rss.item(0), first[RANK]
        loadings = inner(entered, data.columns).reshape(count, more, m)
        old, new, before = new, old, bases


@lru_cache(maxsize=1)
def _drawn(count: int) -> Indices:
    return np.random.default_rng(0).integers(np.iinfo(np.intp).max, size=count, dtype=np.intp)


def _keys(count: int) -> Indices:
    """Fixed random numbers that tell sets of terms apart, whatever order they entered in."""
    return _drawn(max(count, 2**13))[:count]


@kernel
def _children(
    old: Matrix,
    new: Matrix,
    loadings: Matrix,
    along: Matrix,
    starts: Indices,
    paths: Indices,
    rss: Vector,
    keys: Indices,
    cost: Vector,
    best: Indices,
) -> tuple[int, int, int]:
    """Fill `best` with the best distinct sets that add one term to `paths`.

    Each path's `new` remainder is its parent's `old` one, less the directions that have just
    entered. A set's key is the XOR of its terms' keys. Its rank is as yet its parent's. Returns
    the number of sets, their highest rank, and the most columns that any adds.
    """
    m, width = len(keys), len(best)
    fall, scores = np.empty(m), np.empty(width)
    df, moves, seen = np.empty(m, np.intp), np.empty(width, np.intp), np.empty(width, np.intp)
    count, worst = 0, np.inf
    for b in range(len(paths)):
        rank = paths[b, RANK]
        if rank + 1 >= len(cost):
            continue
        copy(old[paths[b, PARENT]], new[b])
        project(new[b], loadings[b], along[b], starts, 1.0)
        gains(new[b], starts, fall, df)
        for first in range(0, m, _GLANCE):
            needed = rss[b] - worst / cost[rank + 1]  # no term costs less than one column
            some, able = fall[first : first + _GLANCE], 0
            for t in range(len(some)):
                able += some[t] >= needed
            for t in range(first, first + len(some) if able else first):
                if fall[t] < needed or df[t] == 0 or rank + df[t] >= len(cost):
                    continue
                score, key = (rss[b] - fall[t]) * cost[rank + df[t]], paths[b, KEY] ^ keys[t]
                repeats = 0
                for at in range(count):
                    repeats += seen[at] == key
                if repeats or score >= worst:
                    continue
                count += count < width
                at = count - 1
                while at > 0 and scores[at - 1] > score + TIE * abs(score):
                    scores[at], seen[at], moves[at] = scores[at - 1], seen[at - 1], moves[at - 1]
                    at -= 1
                scores[at], seen[at], moves[at] = score, key, b * m + t
                if count == width:
                    worst = scores[-1]
    rank = more = 0
    for at in range(count):
        b, t = moves[at] // m, moves[at] % m
        for field in range(paths.shape[1]):
            best[at, field] = paths[b, field]
        best[at, PARENT], best[at, KEY], best[at, -1] = b, seen[at], t
        rank = paths[b, RANK] if paths[b, RANK] > rank else rank
        more = starts[t + 1] - starts[t] if starts[t + 1] - starts[t] > more else more
    return count, rank, more


@kernel
def _enter(
    columns: Matrix,
    starts: Indices,
    paths: Indices,
    before: Matrix,
    bases: Matrix,
    entered: Matrix,
    along: Matrix,
    rss: Vector,
) -> None:
    """Add each path's last term to its parent's residual and basis, which are in `before`.

    Fills in its own, the directions that entered, y's coordinates along them, and the RSS. Zeros
    pad the directions to as many for each path.
    """
    (_, room, n), more = bases.shape, along.shape[1]
    pivots, coordinates = np.empty(room, np.intp), np.empty(room)
    for b in range(len(paths)):
        rows, old, first = bases[b], paths[b, RANK], starts[paths[b, -1]]
        for k in range(1 + old):
            copy(before[paths[b, PARENT], k], rows[k])
        end = old + starts[paths[b, -1] + 1] - first
        for k in range(old, end):
            pivots[k] = first + k - old
        paths[b, RANK], rss[b] = extend(columns, pivots[:end], rows[1:], old, rows[0], coordinates)
        for k in range(more):
            is_new = old + k < paths[b, RANK]
            along[b, k] = coordinates[old + k] if is_new else 0.0
            for i in range(n):
                entered[b * more + k, i] = rows[1 + old + k, i] if is_new else 0.0
