import numpy as np
import pytest

from pyvarsel.matrices.thin import THIN, inner


@pytest.mark.parametrize("columns", [0, 1, 2, 7])
@pytest.mark.parametrize("vectors", range(THIN + 2))
def test_the_products_are_numpys(vectors, columns):
    rng = np.random.default_rng(0)
    V, X = rng.normal(size=(vectors, 22))[:, ::2], rng.normal(size=(columns, 11))
    for stored in X, np.asfortranarray(X):
        assert inner(V, stored) == pytest.approx(V @ X.T)
        assert stored.flags.writeable
