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
PARENT, TERM, KEY, RANK = range(4)  # what is recorded of a path


def forward(start: LeastSquares, width: int, cost: Vector) -> Iterator[tuple[Terms, float, int]]:
    """Grow `start` a term at a time, holding the `width` best sets of each size.

    Sets are compared by RSS times `cost[rank]`, and no rank passes the end of `cost`. Yields, for
    each size, the best set's added terms, its RSS and its rank. A step is one thin matrix product.
    """
    if isinstance(start, Absorbed):
        yield from start.forward(width, cost)
        return
    data, keys = start.data, _keys(start.data.n_terms)
    columns, starts, (m, n) = data.columns, data.starts, data.columns.shape
    old, new = np.empty((2, width, len(start.remainder)))
    old[0], bases = start.remainder, np.concatenate([start.residual[None], start.basis])[None]
    paths, rss = np.array([[0, 0, 0, start.rank]], np.intp), np.array([start.rss])
    loadings, along = np.empty((1, 0, m)), np.empty((1, 0))
    added: list[Terms] = [()]
    while True:
        best = np.empty((width, 4), np.intp)
        if not (count := _children(old, new, loadings, along, starts, paths, rss, keys, cost, best)):
            return
        old, new, paths = new, old, best[:count]
        added = [(*added[parent], term) for parent, term, _, _ in paths.tolist()]
        more = 1 if m == len(keys) else data.widths[paths[:, TERM]].max()
        before, bases = bases, np.zeros((count, bases.shape[1] + more, n))
        along, rss = np.zeros((count, bases.shape[1] - 1)), np.empty(count)
        _enter(columns, starts, paths, before, bases, along, rss)
        yield added[0], rss.item(0), paths.item(0, RANK)
        loadings = inner(bases[:, -more:].reshape(-1, n), columns).reshape(count, more, m)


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
) -> int:
    """Fill `best` with the best distinct sets that add one term to `paths`, and count them.

    Each path's `new` remainder is its parent's `old` one, less the directions that have just
    entered. A set's key is the XOR of its terms' keys. Its rank is as yet its parent's.
    """
    fall, df, width = np.empty(len(keys)), np.empty(len(keys), np.intp), len(best)
    scores, count, worst = np.empty(width), 0, np.inf
    for b in range(len(paths)):
        rank = paths[b, RANK]
        if rank + 1 >= len(cost):
            continue
        copy(old[paths[b, PARENT]], new[b])
        project(new[b], loadings[b], along[b, along.shape[1] - loadings.shape[1] :], starts, 1.0)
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
                repeats += best[at, KEY] == key
            if repeats:
                continue
            count += count < width
            at = count - 1
            while at > 0 and scores[at - 1] > score + TIE * abs(score):
                scores[at] = scores[at - 1]
                for field in range(4):
                    best[at, field] = best[at - 1, field]
                at -= 1
            scores[at], row = score, best[at]
            row[PARENT], row[TERM], row[KEY], row[RANK] = b, t, key, rank
            if count == width:
                worst = scores[-1]
    return count


@kernel
def _enter(
    columns: Matrix,
    starts: Indices,
    paths: Indices,
    before: Matrix,
    bases: Matrix,
    along: Matrix,
    rss: Vector,
) -> None:
    """Add each path's term to its parent's residual and basis, which is padded with zeros."""
    old, pivots = before.shape[1] - 1, np.empty(bases.shape[1], np.intp)
    for b in range(len(paths)):
        rows, term = bases[b], paths[b, TERM]
        for k in range(old + 1):
            copy(before[paths[b, PARENT], k], rows[k])
        end = old + starts[term + 1] - starts[term]
        for k in range(old, end):
            pivots[k] = starts[term] + k - old
        end, rss[b] = extend(columns, pivots[:end], rows[1:], old, rows[0], along[b])
        paths[b, RANK] += end - old
