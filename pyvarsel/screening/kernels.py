"""The inner loops of the least-squares engine.

Columns have unit length and are stored as rows. For each of a batch of models, `cross` holds
every column's product with the residual, and `blocks` every term's Gram matrix once the model is
projected out; the blocks are flattened, one after another.
"""

import numpy as np

from pyvarsel.compiled import kernel
from pyvarsel.design.arrays import Indices, Matrix, Vector

ALIASED = 1e-12  # a column with less squared length than this left over adds nothing


@kernel
def orthonormalise(
    columns: Matrix, wanted: Indices, basis: Matrix, pivots: Indices, rank: int
) -> int:
    """Extend `basis[:rank]` by the `wanted` columns that are not aliased; return the new rank.

    `pivots` records the column behind each direction. Gram-Schmidt is repeated when it cancels.
    """
    n = columns.shape[1]
    for column in wanted:
        q = basis[rank]
        for i in range(n):
            q[i] = columns[column, i]
        length = 0.0
        for _ in range(2):
            for k in range(rank):
                along = 0.0
                for i in range(n):
                    along += basis[k, i] * q[i]
                for i in range(n):
                    q[i] -= along * basis[k, i]
            length = 0.0
            for i in range(n):
                length += q[i] * q[i]
            if length > 0.5:
                break
        scale = 1 / np.sqrt(length) if length > ALIASED else 0.0
        for i in range(n):
            q[i] *= scale
        if length > ALIASED:
            pivots[rank] = column
            rank += 1
    return rank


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
def gains(cross: Matrix, blocks: Matrix, starts: Indices, fall: Matrix, df: Indices) -> None:
    """For each model and term, the fall in RSS, c' G^-1 c, and the rank gained by adding it."""
    models, terms = fall.shape
    for b in range(models):
        if terms == cross.shape[1]:
            for t in range(terms):
                new = blocks[b, t] > ALIASED
                fall[b, t] = cross[b, t] * cross[b, t] / blocks[b, t] if new else 0.0
                df[b, t] = new
            continue
        G, c = blocks[b].copy(), cross[b].copy()
        for t in range(terms):
            d = starts[t + 1] - starts[t]
            fall[b, t], df[b, t] = 0.0, 0
            for i in range(d):  # Gaussian elimination, passing over aliased columns
                pivot = G[i * d + i]
                if pivot > ALIASED:
                    fall[b, t] += c[i] * c[i] / pivot
                    df[b, t] += 1
                    for j in range(i + 1, d):
                        ratio = G[i * d + j] / pivot
                        c[j] -= ratio * c[i]
                        for k in range(j, d):
                            G[j * d + k] -= ratio * G[i * d + k]
            G, c = G[d * d :], c[d:]
