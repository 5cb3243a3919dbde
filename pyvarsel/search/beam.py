"""Beam search: forward selection along several paths at once."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.compiled import kernel
from pyvarsel.linalg.absorbed import Absorbed
from pyvarsel.linalg.kernels import copy, extend, gains, project
from pyvarsel.linalg.least_squares import LeastSquares

TIE = 1e-11  # scores this close differ only by rounding, and the earlier term is taken


def forward(start: LeastSquares, width: int, cost: Vector) -> Iterator[tuple[Terms, float, int]]:
    """Grow `start` a term at a time, holding the `width` best sets of each size.

    Sets are compared by RSS times `cost[rank]`, and no rank passes the end of `cost`. Yields, for
    each size, the best set's added terms, its RSS and its rank. A step is one thin matrix product.
    """
    if isinstance(start, Absorbed):
        yield from start.forward(width, cost)
        return
    data, (cross, blocks) = start.data, start.remainder
    columns, starts, (m, n) = data.columns, data.starts, data.columns.shape
    bases, residuals = start.basis[None].copy(), start.residual[None]
    rss, rank, keys = np.array([start.rss]), np.array([start.rank]), np.zeros(1, np.intp)
    added: list[Terms] = [()]
    term_keys = _keys(data.n_terms)
    while True:
        best = np.empty((3, width), np.intp)
        if not (count := _children(cross, blocks, starts, rss, rank, keys, term_keys, cost, best)):
            return
        parents, terms, keys = best[0, :count], best[1, :count], best[2, :count]
        added = [(*added[b], t) for b, t in zip(parents.tolist(), terms.tolist(), strict=True)]
        old, new = bases.shape[1], 1 if m == data.n_terms else data.widths[terms].max()
        grown, along = np.zeros((count, old + new, n)), np.zeros((count, old + new))
        residuals, rank = residuals.take(parents, 0), rank.take(parents)
        rss = _enter(columns, starts, parents, terms, bases, grown, rank, residuals, along)
        yield added[0], rss.item(0), rank.item(0)
        bases, cross, blocks = grown, cross.take(parents, 0), blocks.take(parents, 0)
        loadings = (bases[:, old:].reshape(-1, n) @ columns.T).reshape(count, new, m)
        project(cross, blocks, loadings, along[:, old:].copy(), starts, 1.0)


@lru_cache(maxsize=1)
def _drawn(count: int) -> Indices:
    return np.random.default_rng(0).integers(np.iinfo(np.intp).max, size=count, dtype=np.intp)


def _keys(count: int) -> Indices:
    """Fixed random numbers that tell sets of terms apart, whatever order they entered in."""
    return _drawn(max(count, 2**13))[:count]


@kernel
def _children(
    cross: Matrix,
    blocks: Matrix,
    starts: Indices,
    rss: Vector,
    rank: Indices,
    keys: Indices,
    term_keys: Indices,
    cost: Vector,
    best: Indices,
) -> int:
    """Fill `best` with the parent, term and key of the best distinct sets that add one term.

    Returns how many there are. A set's key is the XOR of its terms' keys.
    """
    parents, terms, seen, width = best[0], best[1], best[2], best.shape[1]
    fall, df = np.empty(len(term_keys)), np.empty(len(term_keys), np.intp)
    scores, count, worst = np.empty(width), 0, np.inf
    for b in range(len(rss)):
        if rank[b] + 1 >= len(cost):
            continue
        gains(cross[b], blocks[b], starts, fall, df)
        needed = rss[b] - worst / cost[rank[b] + 1]  # no term costs less than one column
        for t in range(len(term_keys)):
            if fall[t] < needed or df[t] == 0 or rank[b] + df[t] >= len(cost):
                continue
            score = (rss[b] - fall[t]) * cost[rank[b] + df[t]]
            if score >= worst:
                continue
            key, repeats = keys[b] ^ term_keys[t], 0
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
    return count


@kernel
def _enter(
    columns: Matrix,
    starts: Indices,
    parents: Indices,
    terms: Indices,
    bases: Matrix,
    grown: Matrix,
    rank: Indices,
    residuals: Matrix,
    along: Matrix,
) -> Vector:
    """Make `grown[b]` the basis of `parents[b]` with `terms[b]`, padded with zeros; return the RSS.

    `rank` and `residuals`, which are the parents', are brought up to date.
    """
    rss, old, pivots = np.empty(len(terms)), bases.shape[1], np.empty(grown.shape[1], np.intp)
    for b in range(len(terms)):
        for k in range(old):
            copy(bases[parents[b], k], grown[b, k])
        first, end = starts[terms[b]], old + starts[terms[b] + 1] - starts[terms[b]]
        for k in range(old, end):
            pivots[k] = first + k - old
        end, rss[b] = extend(columns, pivots[:end], grown[b], old, residuals[b], along[b])
        rank[b] += end - old
    return rss
