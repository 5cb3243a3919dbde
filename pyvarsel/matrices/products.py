"""The product of a store and some coefficients."""

import numpy as np

from pyvarsel.arrays import Matrix
from pyvarsel.matrices.sparse import Sparse
from pyvarsel.matrices.store import Store

_CELLS = 2**21  # made dense at a time


def product(X: Store, coef: Matrix) -> Matrix:
    """X `coef`. A row with a value that is not finite gives such values too."""
    if isinstance(X, Sparse):
        return X.matrix @ coef
    (n, p), total = X.shape, np.zeros((X.shape[0], coef.shape[1]))
    step = max(_CELLS // max(n, 1), 16)
    with np.errstate(invalid="ignore"):
        for first in range(0, p, step):
            total += X.take(np.arange(first, min(first + step, p))) @ coef[first : first + step]
    return total
