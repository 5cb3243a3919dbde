"""The cluster jackknife against refits without each cluster."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csc_array

from pyvarsel.linalg.jackknife import jackknife
from pyvarsel.linalg.sparse_qr import decompose


@pytest.mark.parametrize("held", [np.asarray, csc_array])
@pytest.mark.parametrize("own_level", [False, True])
def test_changes_are_those_of_refits(held, own_level):
    rng, sizes = np.random.default_rng(0), [1, 3, 3, 40, 40, 200, 200, *[25] * 300]
    n = len(clusters := rng.permutation(np.arange(len(sizes)).repeat(sizes)))
    dummies = np.eye(60)[rng.integers(60, size=n), 1:]
    private = np.isin(np.arange(len(sizes)), [1, 3, 5]) & own_level
    Z = np.column_stack(
        [np.ones(n), rng.normal(size=n), dummies, np.eye(307)[clusters][:, private]]
    )
    y, qr = rng.normal(size=n), decompose(held(Z), np.ones(n))
    coef = np.linalg.lstsq(Z, y)[0]
    changes, alone = jackknife(qr.orthonormal, y - Z @ coef, clusters)
    for g in [*range(8), 306]:
        without = np.linalg.lstsq(Z[clusters != g], y[clusters != g])[0]
        assert_allclose(
            qr.coefficients(changes[g, :, None])[:61, 0], (coef - without)[:61], atol=1e-11
        )
    determined = np.abs(qr.coefficients(alone.T)).sum(axis=1) > 1e-8
    assert determined.tolist() == [False] * 61 + [True] * private.sum()
