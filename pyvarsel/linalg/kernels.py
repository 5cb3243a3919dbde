"""The inner loops of the least-squares engine.

Columns have unit length and are stored as rows. A model's `remainder` is what it leaves of them:
every column's product with the residual, and then every term's Gram matrix once the model is
projected out, flattened.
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
                x[i] = shifted = x[i] - first
                mean += root[i] * root[i] * shifted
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
    last = len(basis) - 1
    for k in range(0, len(basis), 4):  # four at a time take half as long; any short are repeated
        k1, k2, k3 = k + (k < last), k + 2 * (k + 1 < last), k + 3 * (k + 2 < last)
        p, q, r, s = basis[k], basis[k1], basis[k2], basis[k3]
        a = b = c = d = 0.0
        for i in range(n):
            a, b, c, d = a + p[i] * x[i], b + q[i] * x[i], c + r[i] * x[i], d + s[i] * x[i]
        along[k3], along[k2], along[k1], along[k] = d, c, b, a
        b, c, d = b * (k1 > k), c * (k2 > k), d * (k3 > k)
        for i in range(len(x)):
            x[i] -= a * p[i] + b * q[i] + c * r[i] + d * s[i]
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
def fit(
    columns: Matrix, y: Vector, pivots: Indices, known: Matrix, rank: int, rows: Matrix, out: Matrix
) -> tuple[int, float]:
    """As `extend`, from the first `rank` directions of `known`, into `rows` of zeros.

    The first of the rows is the residual. For each direction, `out` receives y's coordinate, the
    variance of its pivot's coefficient, and the rise in RSS without that pivot.
    """
    n = len(y)
    copy(y, rows[0])
    for k in range(1, rank + 1):
        copy(known[k, : n + rank], rows[k])
    rank, rss = extend(columns, pivots, rows[1:], rank, rows[0], out[0])
    for j in range(rank):
        variance = 0.0
        for k in range(j + 1, rank + 1):
            variance += rows[k, n + j] * rows[k, n + j]
        out[1, j], out[2, j] = variance, rows[0, n + j] * rows[0, n + j] / variance
    return rank, rss


@kernel
def eliminate(duals: Matrix, along: Vector) -> tuple[int, float]:
    """Drop the column that would be missed least. Returns its place, or -1, and the rise in RSS.

    Each of the `duals` is orthogonal to the model's other columns, and is zero if its own may not
    leave. They are cleared of the one that leaves. `along` has y's coordinates.
    """
    weakest, least, scale = -1, np.inf, 0.0
    for j in range(len(duals)):
        length = coef = 0.0
        for i in range(len(along)):
            length, coef = length + duals[j, i] * duals[j, i], coef + duals[j, i] * along[i]
        if length > 0 and coef * coef <= least * length:
            weakest, least, scale = j, coef * coef / length, 1 / length
    if weakest < 0:
        return weakest, least
    leaving = np.empty(len(along))
    copy(duals[weakest], leaving)
    for j in range(len(duals)):
        step = 0.0
        for i in range(len(along)):
            step += duals[j, i] * leaving[i]
        for i in range(len(along)):
            duals[j, i] = 0.0 if j == weakest else duals[j, i] - step * scale * leaving[i]
    return weakest, least


@kernel
def project(
    remainder: Vector, loadings: Matrix, along: Vector, starts: Indices, sign: float
) -> None:
    """Update a model for directions that enter it (`sign` 1) or leave it (-1).

    `loadings[k]` and `along[k]` are direction k's products with the columns and with y.
    """
    m = loadings.shape[1]
    cross, blocks = remainder[:m], remainder[m:]
    for k in range(len(loadings)):
        load, step = loadings[k], sign * along[k]
        for j in range(m):
            cross[j] -= step * load[j]
        if len(blocks) == m:
            for j in range(m):
                blocks[j] -= sign * load[j] * load[j]
            continue
        cell = 0
        for t in range(len(starts) - 1):
            for i in range(starts[t], starts[t + 1]):
                for j in range(starts[t], starts[t + 1]):
                    blocks[cell] -= sign * load[i] * load[j]
                    cell += 1


@kernel
def gains(remainder: Vector, starts: Indices, fall: Vector, df: Indices) -> None:
    """For each term, the fall in a model's RSS, c' G^-1 c, and the rank gained by adding it."""
    m = starts[-1]
    if len(fall) == m:
        cross, blocks = remainder[:m], remainder[m:]
        for t in range(len(fall)):
            new = blocks[t] > ALIASED
            fall[t], df[t] = cross[t] * cross[t] / blocks[t] if new else 0.0, new
        return
    scratch, row = np.empty(len(remainder)), 0
    copy(remainder, scratch)
    c, G = scratch[:m], scratch[m:]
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


@kernel
def exchange(
    remainder: Vector,
    loadings: Matrix,
    along: Matrix,
    rise: Vector,
    lost: Indices,
    starts: Indices,
    own: float,
    rss: Matrix,
    df: Indices,
) -> None:
    """The `rss` and change in rank if each term (column) enters after some directions (row) leave.

    Those of row b have `loadings[b]` and `along[b]`, and their leaving adds `rise[b]` to the
    model's `own` RSS and takes `lost[b]` from its rank.
    """
    smaller = np.empty(len(remainder))
    for b in range(len(rss)):
        copy(remainder, smaller)
        project(smaller, loadings[b], along[b], starts, -1.0)
        left, change, before, fewer = rss[b], df[b], own + rise[b], lost[b]
        gains(smaller, starts, left, change)
        for t in range(len(left)):  # rounding must not choose among exact fits
            left[t] = 0.0 if before - left[t] < 1e-12 * before else before - left[t]
            change[t] -= fewer
