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
PARENT, KEY, RANK = range(3)  # what is recorded of a path, before its terms


def forward(start: LeastSquares, width: int, cost: Vector) -> Iterator[tuple[Terms, float, int]]:
    """Grow `start` a term at a time, holding the `width` best sets of each size.

    Sets are compared by RSS times `cost[rank]`, and no rank passes the end of `cost`. Yields, for
    each size, the best set's added terms, its RSS and its rank. A step is one thin matrix product.
    """
    if isinstance(start, Absorbed):
        yield from start.forward(width, cost)
        return
    data, keys = start.data, _keys(start.data.n_terms)
    old, new = np.empty((2, width, len(start.remainder)))
    old[0], bases = start.remainder, np.concatenate([start.residual[None], start.basis])[None]
    paths, rss = np.array([[0, 0, start.rank]], np.intp), np.array([start.rss])
    loadings, along = np.empty((1, 0, len(data.columns))), np.empty((1, 0))
    while len(paths := _children(old, new, loadings, along, data.starts, paths, rss, keys, cost)):
        bases, entered, along, rss = _enter(data.columns, data.starts, paths, bases)
        _, _, rank, *added = paths[0].tolist()
        yield tuple(added), rss.item(0), rank
        old, new, loadings = new, old, inner(entered, data.columns).reshape(*along.shape, -1)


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
) -> Indices:
    """The best distinct sets that add one term to `paths`: as many as `new` has room for.

    Each path's `new` remainder is its parent's `old` one, less the directions that have just
    entered. A set's key is the XOR of its terms' keys. Its rank is as yet its parent's.
    """
    fall, df, width = np.empty(len(keys)), np.empty(len(keys), np.intp), len(new)
    parents, terms, seen = (
        np.empty(width, np.intp),
        np.empty(width, np.intp),
        np.empty(width, np.intp),
    )
    scores, count, worst = np.empty(width), 0, np.inf
    for b in range(len(paths)):
        rank = paths[b, RANK]
        if rank + 1 >= len(cost):
            continue
        copy(old[paths[b, PARENT]], new[b])
        project(new[b], loadings[b], along[b], starts, 1.0)
        gains(new[b], starts, fall, df)
        needed = rss[b] - worst / cost[rank + 1]  # no term costs less than one column
        for t in range(len(keys)):
            if fall[t] < needed or df[t] == 0 or rank + df[t] >= len(cost):
                continue
            score = (rss[b] - fall[t]) * cost[rank + df[t]]
            if score >= worst:
                continue
            key, repeats = paths[b, KEY] ^ keys[t], 0
            for at in range(count):
                repeats += seen[at] == key
            if repeats:
                continue
            count += count < width
            at = count - 1
            while at > 0 and scores[at - 1] > score + TIE * abs(score):
                scores[at], seen[at] = scores[at - 1], seen[at - 1]
                parents[at], terms[at] = parents[at - 1], terms[at - 1]
                at -= 1
            scores[at], seen[at], parents[at], terms[at] = score, key, b, t
            if count == width:
                worst = scores[-1]
    best = np.empty((count, paths.shape[1] + 1), np.intp)
    for at in range(count):
        for field in range(paths.shape[1]):
            best[at, field] = paths[parents[at], field]
        best[at, PARENT], best[at, KEY], best[at, -1] = parents[at], seen[at], terms[at]
    return best


@kernel
def _enter(
    columns: Matrix, starts: Indices, paths: Indices, before: Matrix
) -> tuple[Matrix, Matrix, Matrix, Vector]:
    """Add each path's last term to its parent's residual and basis.

    Returns those, the directions that entered, y's coordinates along them, and the RSS. Zeros
    pad the directions to as many for each path.
    """
    n, count, more, most = columns.shape[1], len(paths), 0, 0
    for b in range(count):
        width = starts[paths[b, -1] + 1] - starts[paths[b, -1]]
        more = width if width > more else more
        most = paths[b, RANK] if paths[b, RANK] > most else most
    bases, entered = np.empty((count, 1 + most + more, n)), np.empty((count * more, n))
    along, rss = np.empty((count, more)), np.empty(count)
    pivots, coordinates = np.empty(most + more, np.intp), np.empty(most + more)
    for b in range(count):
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
    return bases, entered, along, rss
