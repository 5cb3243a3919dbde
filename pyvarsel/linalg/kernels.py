"""The inner loops of the least-squares engine.

Columns have unit length and are stored as rows. For each of a batch of models, `cross` holds
every column's product with the residual, and `blocks` every term's Gram matrix once the model is
projected out; the blocks are flattened, one after another.
"""

from math import sqrt

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.compiled import heed_interrupt, kernel

ALIASED = 1e-12  # a column with less squared length than this left over adds nothing


@kernel
def standardise(columns: Matrix, root: Vector, centre: bool) -> None:
    """Centre each column if asked, multiply it by the `root` weights, and give it unit length."""
    n, total = len(root), 0.0
    for i in range(n):
        total += root[i] * root[i]
    for j in range(len(columns)):
        x, mean, length = columns[j], 0.0, 0.0
        if centre:
            first = x[0]  # taken off first, so that a constant becomes exactly zero
            for i in range(n):
                x[i] -= first
            for i in range(n):
                mean += root[i] * root[i] * x[i]
            mean /= total
        for i in range(n):
            x[i] = (x[i] - mean) * root[i]
            length += x[i] * x[i]
        scale = 1 / sqrt(length) if length > 0 else 0.0
        for i in range(n):
            x[i] *= scale


@kernel
def _clear(x: Vector, basis: Matrix, along: Vector, n: int) -> float:
    """Take the `basis` out of x, with the multiples in `along`, and return x'x.

    Only the first `n` entries count in a product. The others follow along.
    """
    for k in range(len(basis)):
        q, step = basis[k], 0.0
        for i in range(n):
            step += q[i] * x[i]
        for i in range(len(x)):
            x[i] -= step * q[i]
        along[k] = step
    length = 0.0
    for i in range(n):
        length += x[i] * x[i]
    return length


@kernel
def copy(source: Vector, target: Vector) -> None:
    """numba takes a second to compile `target[:] = source`."""
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def extend(
    columns: Matrix, pivots: Indices, basis: Matrix, rank: int, residual: Vector, along: Vector
) -> tuple[int, float]:
    """Extend `basis[:rank]` by the columns `pivots[rank:]`, and return the new rank and the RSS.

    Aliased columns leave `pivots`, which so names the column behind each direction. The `residual`
    is cleared of the basis, and `along` receives its coordinates. Rows may run on past the columns'
    length, with zeros: each then ends with the multiples of the pivots that were added to it.
    """
    n = columns.shape[1]
    for at in range(rank, len(pivots)):
        q = basis[rank]
        copy(columns[pivots[at]], q)
        if len(q) > n:
            q[n + rank] = 1
        length = _clear(q, basis[:rank], along, n)
        if length <= 0.5:  # Gram-Schmidt is repeated when it cancels
            length = _clear(q, basis[:rank], along, n)
        scale = 1 / sqrt(length) if length > ALIASED else 0.0
        for i in range(len(q)):
            q[i] *= scale
        pivots[rank] = pivots[at]
        rank += length > ALIASED
        if rank * n > 10**6:
            heed_interrupt()
    return rank, _clear(residual, basis[:rank], along, n)


@kernel
def project(
    cross: Matrix, blocks: Matrix, loadings: Matrix, along: Matrix, starts: Indices, sign: float
) -> None:
    """Update each model for directions that enter it (`sign` 1) or leave it (-1).

    `loadings[b, k]` and `along[b, k]` are direction k's products with the columns and with y.
    """
    models, directions, m = loadings.shape
    for b in range(models):
        for k in range(directions):
            load, step = loadings[b, k], sign * along[b, k]
            for j in range(m):
                cross[b, j] -= step * load[j]
            if len(starts) == m + 1:
                for j in range(m):
                    blocks[b, j] -= sign * load[j] * load[j]
                continue
            cell = 0
            for t in range(len(starts) - 1):
                for i in range(starts[t], starts[t + 1]):
                    for j in range(starts[t], starts[t + 1]):
                        blocks[b, cell] -= sign * load[i] * load[j]
                        cell += 1


@kernel
def gains(cross: Vector, blocks: Vector, starts: Indices, fall: Vector, df: Indices) -> None:
    """For each term, the fall in a model's RSS, c' G^-1 c, and the rank gained by adding it."""
    if len(fall) == len(cross):
        for t in range(len(fall)):
            new = blocks[t] > ALIASED
            fall[t], df[t] = cross[t] * cross[t] / blocks[t] if new else 0.0, new
        return
    G, c, row = np.empty(len(blocks)), np.empty(len(cross)), 0
    copy(blocks, G)
    copy(cross, c)
    for t in range(len(fall)):
        fall[t], df[t], d = 0.0, 0, starts[t + 1] - starts[t]
        for i in range(d):  # Gaussian elimination, passing over aliased columns
            pivot, at = G[row + i], starts[t] + i
            if pivot > ALIASED:
                fall[t] += c[at] * c[at] / pivot
                df[t] += 1
                for j in range(1, d - i):
                    ratio = G[row + i + j] / pivot
                    c[at + j] -= ratio * c[at]
                    upper, lower = G[row + i + j : row + d], G[row + j * d + i + j :]
                    for k in range(len(upper)):
                        lower[k] -= ratio * upper[k]
            row += d
