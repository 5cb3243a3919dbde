"""The inner loops of the least-squares engine.

Columns have unit length and are stored as rows. For each of a batch of models, `cross` holds
every column's product with the residual, and `blocks` every term's Gram matrix once the model is
projected out; the blocks are flattened, one after another.
"""

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.compiled import kernel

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
        scale = 1 / np.sqrt(length) if length > 0 else 0.0
        for i in range(n):
            x[i] *= scale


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
def duals(R: Matrix) -> Matrix:
    """The rows of the inverse of a triangular R, at unit length."""
    k = len(R)
    dual = np.zeros((k, k))
    for i in range(k):
        dual[i, i], length = 1.0, 0.0
        for j in range(i, k):
            dual[i, j] /= R[j, j]
            length += dual[i, j] * dual[i, j]
            for h in range(j + 1, k):
                dual[i, h] -= dual[i, j] * R[j, h]
        for j in range(i, k):
            dual[i, j] /= np.sqrt(length)
    return dual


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


@kernel
def best_children(
    rss: Vector,
    rank: Indices,
    keys: Indices,
    fall: Matrix,
    df: Indices,
    term_keys: Indices,
    cost: Vector,
    parents: Indices,
    terms: Indices,
) -> int:
    """Fill `parents` and `terms` with the best distinct sets that add one term; return how many.

    A set scores RSS times `cost[rank]`, and its key is the XOR of its terms' keys.
    """
    width, count, worst = len(parents), 0, np.inf
    scores, seen = np.empty(width), np.empty(width, dtype=np.intp)
    for b in range(len(rss)):
        for t in range(len(term_keys)):
            if df[b, t] == 0 or rank[b] + df[b, t] >= len(cost):
                continue
            score = (rss[b] - fall[b, t]) * cost[rank[b] + df[b, t]]
            if score >= worst:
                continue
            key, repeats = keys[b] ^ term_keys[t], 0
            for at in range(count):
                repeats += seen[at] == key
            if repeats:
                continue
            count = min(count + 1, width)
            at = count - 1
            while at > 0 and scores[at - 1] > score:
                scores[at], seen[at] = scores[at - 1], seen[at - 1]
                parents[at], terms[at] = parents[at - 1], terms[at - 1]
                at -= 1
            scores[at], seen[at], parents[at], terms[at] = score, key, b, t
            if count == width:
                worst = scores[-1]
    return count


@kernel
def enter(
    columns: Matrix,
    starts: Indices,
    parents: Indices,
    terms: Indices,
    bases: Matrix,
    rank: Indices,
    residuals: Matrix,
) -> tuple[Matrix, Indices, Matrix, Matrix, Matrix]:
    """The batch in which model b is model `parents[b]` with `terms[b]` added.

    Returns its bases, ranks and residuals, then the new directions and `along` for `project`.
    """
    count, n, old, new = len(terms), columns.shape[1], 0, 0
    for b in range(count):
        old, new = max(old, rank[parents[b]]), max(new, starts[terms[b] + 1] - starts[terms[b]])
    grown, ranks = np.empty((count, old + new, n)), np.empty(count, dtype=np.intp)
    left, pivots = np.empty((count, n)), np.empty(old + new, dtype=np.intp)
    directions, along = np.zeros((count, new, n)), np.zeros((count, new))
    for b in range(count):
        parent, before = parents[b], rank[parents[b]]
        for k in range(before):
            for i in range(n):
                grown[b, k, i] = bases[parent, k, i]
        for i in range(n):
            left[b, i] = residuals[parent, i]
        wanted = np.arange(starts[terms[b]], starts[terms[b] + 1])
        ranks[b] = orthonormalise(columns, wanted, grown[b], pivots, before)
        for k in range(ranks[b] - before):
            q, step = grown[b, before + k], 0.0
            for i in range(n):
                step += q[i] * left[b, i]
            for i in range(n):
                left[b, i] -= step * q[i]
                directions[b, k, i] = q[i]
            along[b, k] = step
    return grown, ranks, left, directions, along
