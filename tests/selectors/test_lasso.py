import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

import pyvarsel as pv

MEANS = {"gaussian": lambda eta: eta, "binomial": expit, "poisson": np.exp}

# glmnet 5.0 with thresh = 1e-22: the path's length; the first lambda, lambda.min, lambda.1se,
# and cvm and cvsd at lambda.min; the coefficients at lambda.1se that are not zero.
GLMNET = {
    "gaussian": (
        65,
        [0.831723699856, 0.046500093302, 0.187721679186, 0.574590097844, 0.062260648069],
        [0.027632521199, 0.786126803850, -0.615138056186, 0.011535731773],
    ),
    "binomial": (
        73,
        [0.201156451509, 0.034344500004, 0.065869668990, 1.205916480888, 0.040656847363],
        [0.20468870157, 0.41754296228, -0.88150494192, 0.24101368220],
    ),
    "poisson": (
        64,
        [1.252950586979, 0.040085236382, 0.450287093956, 0.491760569419, 0.080433380124],
        [1.17022006368, 0.29450321917, -0.24371886259],
    ),
}


def draw(n, p, family="gaussian", seed=0, shared=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + shared * rng.normal(size=(n, 1))
    eta = X[:, 0] - X[:, 1]
    if family == "gaussian":
        return X, eta + rng.normal(size=n)
    return X, rng.binomial(1, expit(2 * eta)) if family == "binomial" else rng.poisson(np.exp(eta))


def all_coef(fit, p):
    return fit.coef.reindex([f"x{j}" for j in range(p)], fill_value=0).to_numpy()


def assert_optimal(fit, X, y, family="gaussian", alpha=1):
    """The Karush-Kuhn-Tucker conditions, which hold at the minimum and nowhere else."""
    coef, lam = all_coef(fit, X.shape[1]), fit.details["lambda"]
    residuals = y - MEANS[family](fit.coef["Intercept"] + X @ coef)
    ridge = lam * (1 - alpha) / (y.std() if family == "gaussian" else 1)
    pull = residuals @ X / X.std(axis=0) / len(y) - ridge * coef * X.std(axis=0)
    assert abs(residuals.mean()) < 1e-9
    assert_allclose(pull[coef != 0], lam * alpha * np.sign(coef[coef != 0]), rtol=0, atol=1e-9)
    assert (np.abs(pull) <= lam * alpha + 1e-9).all()


@pytest.mark.parametrize("family", GLMNET)
def test_recorded_values_of_glmnet_with_unequal_folds(family):
    i, j = np.arange(1.0, 54), np.arange(1, 7)
    X, e = np.sin(np.outer(i * i, j) / 7 + j), np.cos(i**3)
    eta = X[:, 0] - 0.7 * X[:, 1]
    y = {
        "gaussian": eta + e,
        "binomial": eta + 1.5 * e > 0,
        "poisson": np.exp(1 + eta / 2 + e / 2).round(),
    }[family]
    fit = pv.lasso(X, y, family=family, folds=np.repeat([1.0, 2, 3, 4, 5], [5, 8, 10, 13, 17]))
    length, figures, coef = GLMNET[family]
    best = fit.path.loc[fit.path["cvm"].idxmin()]
    lams = [fit.path["lambda"][0], fit.details["lambda_min"], fit.details["lambda_1se"]]
    assert len(fit.path) == length
    assert_allclose([*lams, best["cvm"], best["cvsd"]], figures, rtol=1e-7)
    assert_allclose(fit.coef, coef, rtol=0, atol=1e-8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", MEANS)
@pytest.mark.parametrize(
    ("n", "p", "alpha", "lam", "shared"),
    [
        (30, 400, 1, 1e-4, 0),
        (120, 600, 1, 0.02, 1),
        (60, 20, 1, 0.01, 20),
        (20, 1200, 0.01, 3, 0),
        (20, 1200, 0, 50, 0),
    ],
)
def test_the_solution_is_optimal(family, n, p, alpha, lam, shared):
    X, y = draw(n, p, family, shared=shared)
    fit = pv.lasso(X, y, lam=lam, alpha=alpha, family=family)
    assert fit.details["lambda"] == lam
    assert_optimal(fit, X, y, family, alpha)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", MEANS)
def test_rough_cross_validation_is_close_to_exact_and_its_model_is_exact(family):
    X, y = draw(110, 700, family)
    rough, exact = (pv.lasso(X, y, folds=4, family=family, exact=flag) for flag in (None, True))
    assert_allclose(rough.path["cvm"], exact.path["cvm"], rtol=0.02)
    assert rough.selected == exact.selected
    assert_optimal(rough, X, y, family)


def test_the_ends_of_the_path():
    X, y = draw(50, 6)
    least_squares = np.linalg.lstsq(np.column_stack([np.ones(50), X]), y)[0]
    for lam in (1e-12, 0):
        assert_allclose(pv.lasso(X, y, lam=lam).coef, least_squares, atol=1e-9)
    empty = pv.lasso(X, y, lam=100)
    assert empty.selected == []
    assert_allclose(empty.predict(X[:1]), y.mean())
    assert_allclose(pv.lasso(X, y, keep=[f"x{j}" for j in range(6)]).coef, least_squares)


def test_one_column_is_soft_thresholded():
    X, y = draw(50, 2)
    x = X[:, 0]
    slope = (np.mean((x - x.mean()) * y) / x.std() - 0.1) / x.std()
    assert pv.lasso(X[:, :1], y, lam=0.1).coef["x0"] == pytest.approx(slope)


def test_constant_and_rare_columns_and_units():
    X, e = draw(40, 60)
    X[:, 2], X[:, 3], X[:, 4] = 0, 0.1, np.arange(40) == 7
    y = 3 * X[:, 5] + e
    expected = pv.lasso(X, y)
    assert "x5" in expected.selected
    assert np.isfinite(expected.path["cvm"]).all()
    X[:, 5] *= 1e-9
    X[:, 0] += 1e8
    for scale in (1e-12, 1e12, 1e60):
        assert pv.lasso(X, y * scale).selected == expected.selected


@pytest.mark.parametrize("seed", range(4))
def test_the_first_of_several_copies_takes_the_coefficient(seed):
    X, y = draw(60, 5, seed=seed, shared=1)
    copied = pv.lasso(np.column_stack([X, X[:, 0], 1 - 2 * X[:, 0], X[:, 1]]), y, lam="min")
    pd.testing.assert_series_equal(copied.coef, pv.lasso(X, y, lam="min").coef)


def test_a_factor_enters_by_columns():
    rng = np.random.default_rng(1)
    d = pd.DataFrame({"g": np.tile(list("abcde"), 30), "x": rng.normal(size=150)})
    fit = pv.lasso("y ~ .", d.assign(y=2 * (d.g == "c") + rng.normal(size=150)), lam=0.4)
    assert fit.selected == ["g"]
    assert list(fit.coef.index[fit.coef != 0]) == ["Intercept", "g[T.c]"]
    assert "g[T.c]" in list(fit.path["entered"])


def test_sparse_input_and_rows_without_weight():
    X, y = draw(60, 300)
    X, folds = X * (np.abs(X) > 0.8), np.arange(60) % 3
    expected = pv.lasso(X, y, folds=folds).coef
    pd.testing.assert_series_equal(pv.lasso(sparse.csr_array(X), y, folds=folds).coef, expected)
    X, y, weights = np.tile(X, (2, 1)), np.append(y, np.full(60, 1000)), np.repeat([1, 0], 60)
    fit = pv.lasso(X, y, weights=weights, folds=np.tile(np.array(list("abc"))[folds], 2))
    pd.testing.assert_series_equal(fit.coef, expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", MEANS)
def test_a_fold_whose_response_is_constant(family):
    fit = pv.lasso(draw(20, 4)[0], (np.arange(20) == 3) * 1, family=family, folds=4)
    assert np.isfinite(fit.path[["cvm", "cvsd"]]).all(axis=None)


@pytest.mark.parametrize("lam", ["min", 1e-3])
def test_max_terms(lam):
    fit = pv.lasso(*draw(80, 30), lam=lam, max_terms=3, keep="x9")
    assert fit.selected == ["x0", "x1", "x9"]


def test_the_seed_fixes_the_folds():
    first, again, other = (pv.lasso(*draw(40, 5), seed=seed).path["cvm"] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("options", [{"keep": "x1"}, {"lam": 0}])
def test_separation_without_a_penalty_is_reported(options):
    X = draw(60, 4)[0]
    with pytest.warns(pv.SelectionWarning, match="separate"):
        fit = pv.lasso(X, X[:, 1] > 0, family="binomial", **options)
    assert np.isfinite(fit.coef).all()


def test_a_solver_that_stalls_warns(monkeypatch):
    monkeypatch.setattr("pyvarsel.selectors.lasso.working_set.EXACT", -1.0)  # past any solution
    with pytest.warns(pv.ConvergenceWarning):
        pv.lasso(*draw(60, 20, shared=20), lam=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"lam": "best"},
        {"lam": -1},
        {"alpha": 2},
        {"folds": 2},
        {"folds": 3.5},
        {"folds": [1, 2, 3]},
        {"folds": [1, 2] * 10},
        {"folds": [1, 2, 3, np.nan] * 5},
    ],
)
def test_refusals(options):
    with pytest.raises(pv.InputError, match=next(iter(options))):
        pv.lasso(*draw(20, 3), **options)


def thin(n, p, family):
    """5% filled, but for a full column far from zero. The last column copies the first."""
    X, y = draw(n, p, family)
    X *= np.abs(X) > 2
    X[:, 2], X[:, -1] = 1e4 + np.sin(np.arange(n)), X[:, 0]
    return X, y


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", MEANS)
@pytest.mark.parametrize("options", [{}, {"alpha": 0.5, "keep": "x3", "weights": [1, 2] * 150}])
def test_descent_on_sparse_columns_is_close_to_exact(family, options):
    X, y = thin(300, 400, family)
    options = options | {"folds": 3, "family": family}
    rough, exact = (
        pv.lasso(sparse.csr_array(X), y, **options),
        pv.lasso(X, y, exact=True, **options),
    )
    assert_allclose(rough.path["cvm"][:50], exact.path["cvm"][:50], rtol=0.02)
    pd.testing.assert_series_equal(rough.coef, exact.coef)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", MEANS)
@pytest.mark.parametrize("stored", [np.asarray, sparse.csc_array])
def test_descent_is_exact_where_a_factor_would_be_too_large(family, stored, monkeypatch):
    for limit in "DENSE", "FACTORED":
        monkeypatch.setattr(f"pyvarsel.selectors.lasso.working_set.{limit}", 0)
    X, y = thin(300, 400, family)
    X[:, 2] -= 1e4 - 3
    fit = pv.lasso(stored(X), y, lam=0.02, family=family)
    assert len(fit.selected) > 20
    assert_optimal(fit, X, y, family)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["cookie", "permeability", "growth"])
def test_correlated_and_aliased_real_columns(dataset, name):
    table = dataset(name).to_numpy(float)
    X, y = table[:, 1:], table[:, 0] / table[:, 0].std()
    X = X[:, X.std(axis=0) > 0]
    assert_optimal(pv.lasso(X, y, lam=1e-4), X, y)


@pytest.mark.filterwarnings("error")
def test_newton_takes_over_where_descent_fails(monkeypatch):
    X, y = draw(120, 150, "poisson")
    expected = pv.lasso(X, y, folds=3, family="poisson", exact=True).path["cvm"]
    monkeypatch.setattr("pyvarsel.selectors.lasso.coordinate_descent.REWEIGHTINGS", 1)
    assert_allclose(pv.lasso(X, y, folds=3, family="poisson").path["cvm"], expected, rtol=0.02)


def test_a_wide_ridge_path_is_that_of_the_normal_equations():
    X, y = draw(30, 200, shared=1)
    path, Z = pv.lasso(X, y, alpha=0, folds=3).path, (X - X.mean(axis=0)) / X.std(axis=0)
    for lam, ratio in path[["lambda", "dev_ratio"]].to_numpy()[1::20]:
        residuals = np.linalg.solve(np.eye(30) + Z @ Z.T * y.std() / (30 * lam), y - y.mean())
        assert ratio == pytest.approx(1 - residuals.var() / y.var(), abs=1e-9)


def test_clusters_only_shape_the_folds():
    X, y = draw(60, 4)
    clusters = np.arange(60) // 5
    fit, plain = (pv.lasso(X, y, folds=clusters % 3, cluster=c) for c in (clusters, None))
    pd.testing.assert_frame_equal(fit.path, plain.path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_kept_gram_matrix_gives_newtons_path(family, monkeypatch):
    X, y = draw(1500, 30, family, shared=1)
    fit = pv.lasso(X, y, folds=3, family=family)
    assert_optimal(fit, X, y, family)
    monkeypatch.setattr("pyvarsel.selectors.lasso.working_set.COSTLY", np.inf)
    pd.testing.assert_frame_equal(fit.path, pv.lasso(X, y, folds=3, family=family).path, rtol=1e-7)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", MEANS)
@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_tall_columns_have_one_optimal_path_dense_or_sparse(family, alpha):
    (X, y), options = thin(2000, 60, family), {"family": family, "alpha": alpha}
    ours, dense = (pv.lasso(each, y, folds=3, **options) for each in (sparse.csr_array(X), X))
    assert_allclose(ours.path["cvm"], dense.path["cvm"], rtol=1e-7)
    X[:, 2] -= 1e4 - 3
    assert_optimal(pv.lasso(sparse.csr_array(X), y, lam=0.01, **options), X, y, family, alpha)


@pytest.mark.filterwarnings("error")
def test_descent_takes_over_tall_sparse_columns_that_cannot_be_dense(monkeypatch):
    monkeypatch.setattr("pyvarsel.selectors.lasso.working_set.DENSE", 0)
    monkeypatch.setattr("pyvarsel.selectors.lasso.gram.Reweighted.minimise", lambda *_: False)
    X, y = thin(2000, 60, "binomial")
    X[:, 2] -= 1e4 - 3
    assert_optimal(pv.lasso(sparse.csr_array(X), y, lam=0.01, family="binomial"), X, y, "binomial")


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_threads_change_nothing_on_tall_data(family, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 25))
    y, paths = 1.0 * (X[:, 0] - X[:, 1] > rng.logistic(size=2000)), []
    for threads in 1, 3:
        monkeypatch.setattr("pyvarsel.selectors.lasso.fit.THREADS", threads)
        paths.append(pv.lasso(X, y, family=family, folds=np.arange(2000) % 5).path)
    pd.testing.assert_frame_equal(*paths)
