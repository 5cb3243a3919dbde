"""A Cholesky factor that terms enter and leave, and that tells what every other term would add.

The matrix is M = [Z y]' W [Z y], with the prior precisions added to its diagonal. Only the model's
columns are eliminated, so entering and leaving each cost one pass over k rows of the factor.
"""

from typing import NamedTuple

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.inference.averaging.target import Target, precision

_CACHED = 2**21  # entries of M


class Factor(NamedTuple):
    V: Matrix  # V[:k, order[:k]] is upper triangular
    order: Indices  # the model's k columns
    held: Mask  # its terms
    counts: Indices  # k, and the rows of `cache` in use
    diagonal: Vector  # this, `cross` and `blocks` are the parts of M - V'V that moves need
    cross: Vector  # with y, and so ending in the residual sum of squares
    blocks: Vector  # the lower triangles of the wide terms, one after another
    w: Vector
    start: Matrix  # `diagonal` and `cross` for no model and no prior
    start_blocks: Vector
    cache: Matrix  # rows of M under the present w
    slot: Indices  # each column's row in the cache, or -1


def empty_factor(target: Target, held: Mask) -> Factor:
    (p, rank), widths = target.Z.shape, np.diff(target.starts)[target.wide]
    triangles = int(widths @ (widths + 1)) // 2
    return Factor(
        V=np.empty((target.room, p)),
        order=np.empty(target.room, np.intp),
        held=held,
        counts=np.zeros(2, np.intp),
        diagonal=np.empty(p),
        cross=np.empty(p),
        blocks=np.empty(triangles),
        w=np.empty(rank),
        start=np.empty((2, p)),
        start_blocks=np.empty(triangles),
        cache=np.empty((min(p, max(_CACHED // p, target.room)), p)),
        slot=np.empty(p, np.intp),
    )


@kernel
def reweigh(target: Target, F: Factor, lam: int) -> None:
    """Take up the weights of `lam`. `rebuild` must follow."""
    Z, w, y = target.Z, F.w, target.Z[-1]
    for i in range(len(w)):
        w[i] = target.w[lam, i]
    for j in range(len(Z)):
        square = cross = 0.0
        for i in range(len(w)):
            square += w[i] * Z[j, i] * Z[j, i]
            cross += w[i] * Z[j, i] * y[i]
        F.start[0, j], F.start[1, j], F.slot[j] = square, cross, -1
    F.counts[1] = at = 0
    for term in target.wide:
        own = Z[target.starts[term] : target.starts[term + 1]]
        block = (own * w) @ own.T
        for a in range(len(own)):
            for b in range(a + 1):
                F.start_blocks[at] = block[a, b]
                at += 1


@kernel
def rebuild(target: Target, F: Factor, tau: float) -> None:
    """Factorise afresh for the terms held, which also clears any rounding."""
    F.counts[0] = 0
    for j in range(len(F.cross)):
        F.diagonal[j], F.cross[j] = F.start[0, j] + 1 / tau, F.start[1, j]
    for at in range(len(F.blocks)):
        F.blocks[at] = F.start_blocks[at]
    for term in np.flatnonzero(F.held):
        enter(target, F, int(term), tau)


@kernel
def enter(target: Target, F: Factor, term: int, tau: float) -> None:
    for j in range(target.starts[term], target.starts[term + 1]):
        k, row, prior = F.counts[0], _row(target, F, j), precision(target, j, tau)
        v = F.V[k]
        for h in range(len(v)):
            v[h] = row[h]
        for i in range(k):
            earlier, loading = F.V[i], F.V[i, j]
            for h in range(len(v)):
                v[h] -= loading * earlier[h]
        v[j] = max(v[j], 0) + prior
        scale = 1 / np.sqrt(v[j])
        for h in range(len(v)):
            v[h] *= scale
        for i in range(k):
            v[F.order[i]] = 0
        _account(target, F, v, -1.0)
        F.order[k], F.counts[0] = j, k + 1
    F.held[term] = True


@kernel
def leave(target: Target, F: Factor, term: int) -> None:
    """Givens rotations carry each of the term's columns to the last row, which is dropped."""
    for j in range(target.starts[term + 1] - 1, target.starts[term] - 1, -1):
        last, first = F.counts[0] - 1, 0
        while F.order[first] != j:
            first += 1
        for i in range(first, last):
            F.order[i] = pivot = F.order[i + 1]
            upper, lower = F.V[i], F.V[i + 1]
            length = np.sqrt(upper[pivot] ** 2 + lower[pivot] ** 2)
            cos, sin = upper[pivot] / length, lower[pivot] / length
            for h in range(len(upper)):
                a, b = upper[h], lower[h]
                upper[h], lower[h] = cos * a + sin * b, cos * b - sin * a
        _account(target, F, F.V[last], 1.0)
        F.counts[0] = last
    F.held[term] = False


@kernel
def coefficients(F: Factor, noise: Vector) -> Vector:
    """Those of the columns in `order`: their mean if `noise` is 0, and a draw if it is N(0, s²)."""
    b = noise.copy()
    for i in range(len(b) - 1, -1, -1):
        rest = b[i] + F.V[i, -1]
        for h in range(i + 1, len(b)):
            rest -= F.V[i, F.order[h]] * b[h]
        b[i] = rest / F.V[i, F.order[i]]
    return b


@kernel
def _row(target: Target, F: Factor, j: int) -> Vector:
    if F.slot[j] < 0:
        if F.counts[1] == len(F.cache):
            F.slot[:] = -1
            F.counts[1] = 0
        F.slot[j] = F.counts[1]
        F.counts[1] += 1
        np.dot(target.Z, F.w * target.Z[j], F.cache[F.slot[j]])
    return F.cache[F.slot[j]]


@kernel
def _account(target: Target, F: Factor, v: Vector, sign: float) -> None:
    """Add `sign` v v' to the parts of M - V'V."""
    diagonal, cross, along, at = F.diagonal, F.cross, sign * v[-1], 0
    for h in range(len(v)):
        diagonal[h] += sign * v[h] * v[h]
        cross[h] += along * v[h]
    for term in target.wide:
        own = v[target.starts[term] : target.starts[term + 1]]
        for a in range(len(own)):
            row, loading = F.blocks[at : at + a + 1], sign * own[a]
            for b in range(a + 1):
                row[b] += loading * own[b]
            at += a + 1
