"""Every kind of store gives the selection that the same values give in memory."""

import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import sparse
from threadpoolctl import threadpool_info

import pyvarsel as pv
from pyvarsel.matrices.distributed import Distributed


@pytest.fixture(scope="module")
def genotypes():
    rng = np.random.default_rng(0)
    X = rng.binomial(2, 0.15, (300, 8000)).astype(np.int8)
    return X, X[:, [5, 4000, 7999]] @ [1.5, -1.5, 2] + rng.standard_t(3, 300)


@pytest.fixture(scope="module")
def expected(genotypes):
    fit = pv.isis_ael(genotypes[0].astype(float), genotypes[1])
    assert fit.selected == ["x5", "x4000", "x7999"]
    return fit


def mapped(X, folder):
    np.save(folder / "X.npy", X.astype(np.float32))
    return np.load(folder / "X.npy", mmap_mode="r")


FORMS = {
    "int8": lambda X, _: X,
    "int8 by column": lambda X, _: np.asfortranarray(X),
    "memmap": mapped,
    "sparse": lambda X, _: sparse.csr_array(X),
    "frame": lambda X, _: pd.DataFrame(X).add_prefix("x"),
    "dask": lambda X, _: da.from_array(X, chunks=(120, 3000)),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_store_gives_the_same_result(form, genotypes, expected, tmp_path):
    X, y = genotypes
    stored = form(X, tmp_path)
    pd.testing.assert_series_equal(pv.isis_ael(stored, y).coef, expected.coef, rtol=1e-10)
    assert pv.sis_ael(stored, y).selected == expected.selected
    strongest = np.abs(np.corrcoef(X[:, expected.positions].T, y)[-1, :-1]).max()
    assert pv.screen(stored, y)["score"][0] == pytest.approx(strongest, rel=1e-10)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_wide_matrix_is_not_copied(dtype):
    rng = np.random.default_rng(0)
    X = rng.random((600, 40_000), dtype=dtype)
    y = 3 * X[:, 0] + rng.normal(size=600)
    pv.isis_ael(X[:, :500], y)  # compiling takes memory of its own
    tracemalloc.start()
    pv.isis_ael(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_the_callers_blas_threads_are_restored(genotypes):
    pv.isis_ael(*genotypes)
    before = threadpool_info()
    with pytest.raises(pv.InputError):
        pv.isis_ael(*genotypes, keep="nothing")
    assert threadpool_info() == before


def test_a_cluster_gives_the_same_result_though_a_worker_is_ended(genotypes, expected, monkeypatch):
    X, y = genotypes
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster):
        victim, cross, ended = cluster.workers[0].process.process, Distributed.cross, []

        def cross_then_end_a_worker(store, V):
            product = cross(store, V)
            if not ended:
                ended.append(cluster.sync(victim.kill))
            return product

        monkeypatch.setattr(Distributed, "cross", cross_then_end_a_worker)
        fit = pv.isis_ael(da.from_array(X, chunks=(150, 2000)).persist(), y)
        assert ended
        assert not victim.is_alive()
    pd.testing.assert_series_equal(fit.coef, expected.coef, rtol=1e-10)
