import dask.array as da
import numpy as np
import pytest
from scipy import sparse

from pyvarsel.inputs.tables.table import as_store
from pyvarsel.matrices import dense
from pyvarsel.matrices.dense import Dense
from pyvarsel.matrices.store import Joined

FORMS = {
    "C": np.ascontiguousarray,
    "F": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "float32 F": lambda X: X.astype(np.float32, order="F"),
    "big-endian": lambda X: X.astype(">f8"),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "dask": lambda X: da.from_array(X, chunks=(17, 600)),
}


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    for size in ("CONVERTED", "IN_PLACE", "THREADED"):
        monkeypatch.setattr(dense, size, 5000)


@pytest.fixture
def X():
    X = np.random.default_rng(0).integers(0, 3, (40, 1300)).astype(float)
    X[:, 1], X[:, 2] = 0, 7
    return X


def assert_answers(store, X):
    rng = np.random.default_rng(1)
    weights, V = rng.uniform(0.1, 2, len(X)), rng.normal(size=(3, len(X)))
    mean = np.average(X, axis=0, weights=weights)
    moments = store.moments(weights)
    assert store.shape == X.shape
    np.testing.assert_allclose(moments.mean, mean, atol=1e-12)
    np.testing.assert_allclose(moments.squares, weights @ (X - mean) ** 2, atol=1e-10)
    np.testing.assert_array_equal(moments.squares == 0, np.ptp(X, axis=0) == 0)
    np.testing.assert_allclose(store.cross(V), V @ X, atol=1e-12)
    for columns in ([9, 3, 9, X.shape[1] - 1], []):
        taken = store.take(np.array(columns, dtype=np.intp))
        np.testing.assert_array_equal(taken, X[:, columns], strict=True)


@pytest.mark.parametrize("form", [*FORMS.values(), np.int8], ids=[*FORMS, "int8"])
def test_answers_are_numpys(X, form):
    assert_answers(as_store(form(X)), X)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_view_of_rows_ignores_the_others(X, form):
    X[4, 5] = np.nan
    store = as_store(form(X))
    assert np.flatnonzero(~np.isfinite(store.moments(np.ones(40)).squares)).tolist() == [5]
    odd = np.arange(1, 40, 2)
    assert_answers(store.rows(odd).rows(np.arange(3, 20)), X[odd[3:]])


def test_joined_stores_show_the_chosen_columns(X):
    shown = np.random.default_rng(2).permutation(1300)[:900]
    assert_answers(Joined([as_store(X[:, :50]), as_store(X[:, 50:])], shown), X[:, shown])


@pytest.mark.parametrize("name", ["C", "F", "csr", "dask"])
def test_a_large_shift_costs_no_digits(X, name):
    squares = as_store(FORMS[name](X + 1e8)).moments(np.ones(40)).squares
    np.testing.assert_allclose(squares, 40 * X.var(axis=0), atol=1e-10)


@pytest.mark.parametrize("shape", [(20, 30), (100, 4000)])
def test_columns_that_are_asked_for_again_are_fresh_copies(shape):
    rng = np.random.default_rng(0)
    store = Dense(X := rng.normal(size=shape))
    for count in [5, 0, 12, 3, 12, 14, 29, 2]:
        columns = rng.integers(0, 30, count)
        taken = store.take(columns)
        assert np.array_equal(taken, X[:, columns])
        taken[:] = 0
