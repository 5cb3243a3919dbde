"""The products of a few vectors with many columns."""

import numpy as np

from pyvarsel.arrays import Matrix
from pyvarsel.compiled import kernel

THIN = 16  # with so few vectors, BLAS spends much of its time on repacking the columns


def inner(vectors: Matrix, columns: Matrix) -> Matrix:
    """`vectors @ columns.T`. The `columns` are stored as rows."""
    if not (1 < len(vectors) <= THIN and columns.flags.c_contiguous):
        return vectors @ columns.T
    products, columns = np.empty((len(vectors), len(columns))), columns.view()
    columns.setflags(write=False)  # so that numba compiles for one type only
    _inner(vectors.copy(), columns, products)
    return products


@kernel
def _inner(V: Matrix, X: Matrix, out: Matrix) -> None:
    """`out = V @ X.T`, two columns by four vectors at a time. Any short of that are repeated."""
    last = len(V) - 1
    for j in range(0, len(X), 2):
        h = j + (j + 1 < len(X))
        x, z = X[j], X[h]
        for k in range(0, len(V), 4):
            k1, k2, k3 = k + (k < last), k + 2 * (k + 1 < last), k + 3 * (k + 2 < last)
            p, q, r, s = V[k], V[k1], V[k2], V[k3]
            a = b = c = d = e = f = g = t = 0.0
            for i in range(len(x)):
                a, b, c, d = a + p[i] * x[i], b + q[i] * x[i], c + r[i] * x[i], d + s[i] * x[i]
                e, f, g, t = e + p[i] * z[i], f + q[i] * z[i], g + r[i] * z[i], t + s[i] * z[i]
            out[k, j], out[k1, j], out[k2, j], out[k3, j] = a, b, c, d
            out[k, h], out[k1, h], out[k2, h], out[k3, h] = e, f, g, t
