"""Forward selection along several paths at once."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from pyvarsel.design.arrays import Indices, Vector
from pyvarsel.screening import kernels
from pyvarsel.screening.engine import Model, gains


def forward(start: Model, width: int, cost: Vector) -> Iterator[tuple[list[int], float, int]]:
    """Grow `start` a term at a time, holding the `width` best sets of each size.

    Sets are compared by RSS times `cost[rank]`, and no rank passes the end of `cost`. Yields, for
    each size, the best set's added terms, its RSS and its rank. A step is one thin matrix product.
    """
    space = start.space
    m, n = space.columns.shape
    term_keys = _keys(space.n_terms)
    cross, blocks = start.remainder
    bases, residuals = start.basis[None], start.residual[None]
    rss, rank = np.array([start.rss]), np.array([start.rank], dtype=np.intp)
    keys, added = np.zeros(1, dtype=np.intp), np.empty((1, 0), dtype=np.intp)
    while True:
        parents, terms = np.empty((2, width), dtype=np.intp)
        fall, df = gains(space, cross, blocks)
        count = kernels.best_children(rss, rank, keys, fall, df, term_keys, cost, parents, terms)
        if count == 0:
            return
        parents, terms = parents[:count], terms[:count]
        keys = keys[parents] ^ term_keys[terms]
        added = np.concatenate([added[parents], terms[:, None]], axis=1)
        cross, blocks = cross[parents], blocks[parents]
        rank, residuals = rank[parents], residuals[parents]

        old, new = rank.max(), space.widths[terms].max()
        inherited, bases = bases[parents, :old], np.empty((count, old + new, n))
        bases[:, :old] = inherited
        directions, along = np.zeros((count, new, n)), np.zeros((count, new))
        kernels.enter(space.columns, space.starts, terms, bases, rank, residuals, directions, along)
        loadings = (directions.reshape(-1, n) @ space.columns.T).reshape(count, new, m)
        kernels.project(cross, blocks, loadings, along, space.starts, 1.0)
        rss = np.vecdot(residuals, residuals)
        yield added[0].tolist(), float(rss[0]), int(rank[0])


@lru_cache(maxsize=16)
def _keys(count: int) -> Indices:
    """Fixed random numbers that tell sets of terms apart, whatever order they entered in."""
    return np.random.default_rng(0).integers(np.iinfo(np.intp).max, size=count, dtype=np.intp)
