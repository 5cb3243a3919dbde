"""The sparse decomposition gives the dense one's answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csc_array

from pyvarsel.linalg import gram
from pyvarsel.linalg.qr import QR
from pyvarsel.linalg.sparse_qr import SparseQR

rng, N = np.random.default_rng(0), 900
pupil, town = rng.permutation(N) % 300, rng.integers(290, size=N)
ones, x, y = np.ones((N, 1)), rng.normal(size=(N, 2)), rng.normal(5, size=N)
A, B, school = np.eye(300)[pupil], np.eye(290)[town], np.eye(30)[pupil // 10]
of_school = school @ rng.normal(size=(30, 1))
DESIGNS = {
    "one factor": [ones, x, A[:, 1:]],
    "only factors": [A, B[:, 1:]],
    "crossed": [ones, A[:, 1:], x, B[:, 1:]],
    "far from zero": [ones, x + 1e8, A[:, 1:]],
    "nearly collinear": [ones, x[:, :1], x[:, :1] + 1e-4 * x[:, 1:], A[:, 1:]],
    "all levels": [ones, school, x],
    "nested, coarse first": [ones, school[:, 1:], A[:, 1:]],
    "nested, fine first": [ones, A[:, 1:], school[:, 1:]],
    "a level's number first": [ones, of_school + 1e3, school[:, 1:], x],
    "a level's number last": [ones, school[:, 1:], of_school, x, x[:, :1], 3 * ones],
    "slopes": [ones, x, school[:, 1:], school[:, 1:] * (x[:, :1] + 2000)],
}


@pytest.mark.parametrize("name", DESIGNS)
def test_it_agrees_with_householders(name):
    Z, weights = np.hstack(DESIGNS[name]), np.random.default_rng(1).uniform(0.1, 10, N)
    ours, theirs = SparseQR(csc_array(Z), weights, y), QR(Z, weights, y)
    assert_array_equal(ours.aliased, theirs.aliased)
    coef = [qr.restore(qr.least_squares()) for qr in (ours, theirs)]
    assert_allclose(*coef, rtol=1e-6, atol=1e-8)
    assert_allclose(ours.standard_errors(), theirs.standard_errors(), rtol=1e-6)
    assert_allclose(ours.leverages(), theirs.leverages(), atol=1e-7)
    assert_allclose(*(qr.X @ qr.regress(y, 1 / weights) for qr in (ours, theirs)), atol=1e-7)


def test_more_columns_than_rows_fit_exactly():
    Z = np.hstack([ones, A[:, 1:], B[:, 1:], A[:, 1:] * x[:, :1], B * x[:, 1:]])
    qr = SparseQR(csc_array(Z), np.ones(N), y)
    assert qr.rank == N
    assert_array_equal(qr.aliased, QR(Z, np.ones(N)).aliased)
    assert_allclose(Z @ qr.restore(qr.least_squares()), y, atol=1e-6)


def test_a_root_has_the_rank_of_its_matrix():
    V = rng.normal(size=(600, 350)) * 10 ** rng.uniform(-6, 6, (600, 1))
    V[[0, 300]] = 0
    G = V @ V.T
    L, pivots = gram.root(G, G.diagonal())
    assert len(pivots) == L.shape[1] == 350
    assert (np.abs(L @ L.T - G) <= 1e-8 * np.sqrt(np.outer(G.diagonal(), G.diagonal()))).all()
