"""Beam search: forward selection along several paths at once."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from pyvarsel.arrays import Indices, Vector
from pyvarsel.linalg import kernels
from pyvarsel.linalg.least_squares import LeastSquares, gains


def forward(
    start: LeastSquares, width: int, cost: Vector
) -> Iterator[tuple[list[int], float, int]]:
    """Grow `start` a term at a time, holding the `width` best sets of each size.

    Sets are compared by RSS times `cost[rank]`, and no rank passes the end of `cost`. Yields, for
    each size, the best set's added terms, its RSS and its rank. A step is one thin matrix product.
    """
    data = start.data
    m, n = data.columns.shape
    term_keys = _keys(data.n_terms)
    cross, blocks = start.remainder
    bases, residuals = start.basis[None], start.residual[None]
    rss, rank = np.array([start.rss]), np.array([start.rank], dtype=np.intp)
    keys = np.zeros(1, dtype=np.intp)
    added: list[list[int]] = [[]]
    best_parents, best_terms = np.empty((2, width), dtype=np.intp)
    while count := kernels.best_children(
        rss, rank, keys, *gains(data, cross, blocks), term_keys, cost, best_parents, best_terms
    ):
        parents, terms = best_parents[:count], best_terms[:count]
        keys = keys.take(parents) ^ term_keys.take(terms)
        added = [[*added[b], t] for b, t in zip(parents.tolist(), terms.tolist(), strict=True)]
        bases, rank, residuals, directions, along = kernels.enter(
            data.columns, data.starts, parents, terms, bases, rank, residuals
        )
        loadings = (directions.reshape(-1, n) @ data.columns.T).reshape(count, -1, m)
        cross, blocks = cross.take(parents, axis=0), blocks.take(parents, axis=0)
        kernels.project(cross, blocks, loadings, along, data.starts, 1.0)
        rss = np.vecdot(residuals, residuals)
        yield added[0], rss.item(0), rank.item(0)


@lru_cache(maxsize=16)
def _keys(count: int) -> Indices:
    """Fixed random numbers that tell sets of terms apart, whatever order they entered in."""
    return np.random.default_rng(0).integers(np.iinfo(np.intp).max, size=count, dtype=np.intp)
