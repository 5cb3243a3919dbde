import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from pyvarsel.linalg.qr import QR
from pyvarsel.responses.binomial import Binomial
from pyvarsel.responses.gaussian import Gaussian
from pyvarsel.responses.poisson import Poisson
from tests.families import response

PEERS = {Binomial: sm.families.Binomial(), Poisson: sm.families.Poisson()}

# NIST's certified estimates and standard errors.
LONGLEY = [
    (-3482258.63459582, 890420.383607373),
    (15.0618722713733, 84.9149257747669),
    (-0.358191792925910e-01, 0.334910077722432e-01),
    (-2.02022980381683, 0.488399681651699),
    (-1.03322686717359, 0.214274163161675),
    (-0.511041056535807e-01, 0.226073200069370),
    (1829.15146461355, 455.478499142212),
]


def plain(Z, y, family=Gaussian):
    return response(y, family=family).fit(Z)


def regress(Z, y, weights, offset, family=Gaussian, start=None):
    return family(y, weights, offset).fit(Z, start)


def with_ones(*columns):
    return np.column_stack([np.ones(len(columns[0])), *columns])


def draw(family, seed=0, n=120):
    rng = np.random.default_rng(seed)
    Z, offset = with_ones(rng.normal(size=(n, 3))), rng.normal(size=n) / 3
    mu = family.mean(Z @ [0.3, 1, -0.5, 0] + offset)
    if family == Gaussian:
        y = rng.normal(mu)
    else:
        y = rng.binomial(1, mu) if family == Binomial else rng.poisson(mu)
    return Z, y.astype(float), rng.uniform(0.2, 3, n), offset


def test_longley_keeps_ten_digits():
    data = sm.datasets.longley.load_pandas()
    Z, (coef, errors) = with_ones(data.exog.to_numpy()), np.transpose(LONGLEY)
    fit = plain(Z, data.endog)
    assert_allclose(fit.coef, coef, rtol=1e-10)
    assert_allclose(
        QR(Z, np.ones(16)).standard_errors() * np.sqrt(fit.deviance / 9), errors, rtol=1e-10
    )


@pytest.mark.parametrize("first", [0, 1])
def test_weighted_least_squares_matches_statsmodels(first):
    Z, y, weights, offset = draw(Gaussian)
    fit, peer = regress(Z[:, first:], y, weights, offset), sm.WLS(y - offset, Z[:, first:], weights)
    assert_allclose(fit.coef, peer.fit().params, rtol=1e-11)
    assert_allclose(fit.deviance, peer.fit().ssr, rtol=1e-12)


@pytest.mark.parametrize("family", PEERS)
@pytest.mark.parametrize("start", [None, 0.0, 15.0, -15.0, 500.0])
def test_glm_matches_statsmodels_from_any_start(family, start):
    Z, y, weights, offset = draw(family)
    start = None if start is None else start * np.sign(Z[:, 3])
    fit = regress(Z, y, weights, offset, family, start)
    peer = sm.GLM(y, Z, PEERS[family], offset=offset, var_weights=weights).fit(tol=1e-13)
    assert fit.converged and not fit.separated
    assert_allclose(fit.coef, peer.params, atol=1e-9)
    assert_allclose(fit.deviance, peer.deviance, rtol=1e-12)


@pytest.mark.parametrize("family", [Gaussian, Binomial, Poisson])
def test_shifts_and_scales_change_nothing(family):
    Z, y, weights, offset = draw(family)
    scales = np.array([1, 1, 1e12, 1e-12])
    moved = regress(Z * scales + [0, 1e8, 0, 0], y, weights * 1e-9, offset, family)
    fit = regress(Z, y, weights, offset, family)
    assert not moved.aliased.any() and not moved.separated
    assert_allclose((moved.coef * scales)[1:], fit.coef[1:], atol=1e-7)
    assert_allclose(moved.deviance * 1e9, fit.deviance, rtol=1e-7)


@pytest.mark.parametrize("family", [Gaussian, Binomial, Poisson])
def test_no_columns_leave_the_offset(family):
    Z, y, weights, offset = draw(family)
    fit = regress(Z[:, :0], y, weights, offset, family)
    assert fit.coef.shape == (0,)
    assert_allclose(
        fit.deviance,
        PEERS.get(family, sm.families.Gaussian()).deviance(y, family.mean(offset), weights),
    )


@pytest.mark.parametrize("family", [Gaussian, Binomial])
def test_the_later_of_aliased_columns_goes(family):
    Z, y, weights, offset = draw(family)
    _, a, b, c = Z.T
    wide = with_ones(a, 0 * a, 0.1 + 0 * a, 2 * a + 1, b, a - b, c)
    fit, lean = regress(wide, y, weights, offset, family), regress(Z, y, weights, offset, family)
    assert np.flatnonzero(fit.aliased).tolist() == [2, 3, 4, 6]
    assert_allclose(fit.coef[~fit.aliased], lean.coef)
    assert not fit.coef[fit.aliased].any()


def test_aliasing_follows_the_rank_of_the_leading_columns():
    rng = np.random.default_rng(1)
    for _ in range(200):
        Z = (rng.random((rng.integers(2, 9), rng.integers(1, 12))) < 0.4).astype(float)
        ranks = [np.linalg.matrix_rank(Z[:, : j + 1]) for j in range(Z.shape[1])]
        y = rng.normal(size=len(Z))
        fit = plain(Z, y)
        assert (fit.aliased == (np.diff(ranks, prepend=0) == 0)).all()
        assert_allclose(Z @ fit.coef, Z @ np.linalg.lstsq(Z, y)[0], atol=1e-10)


@pytest.mark.parametrize("family", PEERS)
@pytest.mark.parametrize("degree", range(3, 9))
def test_a_glm_on_raw_powers_is_that_on_orthogonal_ones(family, degree):
    """From the third power to the eighth, the normal equations lose ever more of their digits."""
    rng = np.random.default_rng(degree)
    x = rng.uniform(1, 3, 400)
    y = rng.binomial(1, x / 4) if family is Binomial else rng.poisson(x)
    peer = sm.GLM(y, np.polynomial.legendre.legvander(x - 2, degree), PEERS[family]).fit(tol=1e-12)
    fit = plain(np.vander(x, degree + 1, increasing=True), y, family)
    assert fit.converged
    assert_allclose(family.mean(fit.eta), peer.mu, rtol=1e-7)


def test_separation_agrees_with_a_linear_programme():
    rng, seen = np.random.default_rng(2), []
    for _ in range(150):
        Z = with_ones(rng.normal(size=(20, 2)), rng.random(20) < 0.3)
        y = rng.binomial(1, Binomial.mean(Z @ [0, 1.5, -1, 1]))
        signed = Z * (2 * y - 1)[:, None]
        best = linprog(-signed.sum(axis=0), -signed, np.zeros(20), bounds=(-1, 1))
        fit = plain(Z, y, Binomial)
        assert fit.converged and fit.separated == (best.fun < -1e-7)
        seen.append(fit.separated)
    assert 20 < sum(seen) < 130


@pytest.mark.parametrize("gap", [1, 1e-6])
def test_complete_separation_has_no_deviance(gap):
    x = np.array([-9, -5, -1, -gap / 2, gap / 2, 2, 3, 8])
    fit = plain(with_ones(x), x > 0, Binomial)
    assert fit.separated and fit.deviance == 0


@pytest.mark.parametrize("family", PEERS)
def test_partial_separation_has_the_deviance_of_the_other_rows(family):
    Z, y, weights, offset = draw(family)
    level = np.arange(len(y)) < 7
    y[level] = 0
    fit = regress(np.column_stack([Z, level]), y, weights, offset, family)
    rest = sm.GLM(
        y[~level], Z[~level], PEERS[family], offset=offset[~level], var_weights=weights[~level]
    )
    assert fit.separated and fit.converged
    assert_allclose(fit.deviance, rest.fit(tol=1e-13).deviance, rtol=1e-10)


def test_a_far_row_that_fits_is_not_separation():
    Z, y, weights, offset = draw(Binomial)
    Z[0, 1], y[0] = 500, 1
    fit = regress(Z, y, weights, offset, Binomial)
    assert fit.converged and not fit.separated
    assert_allclose(fit.coef, regress(Z[1:], y[1:], weights[1:], offset[1:], Binomial).coef, 1e-7)


def test_firth_adds_a_half_to_each_cell_of_a_table():
    group = np.repeat([0.0, 1.0], [6, 9])
    logistic = response(group, family=Binomial).finite_fit(with_ones(group))
    assert logistic.converged
    assert_allclose(np.cumsum(logistic.coef), np.log([0.5 / 6.5, 9.5 / 0.5]), atol=1e-7)
    counts = response(2 * group, family=Poisson).finite_fit(with_ones(group))
    assert_allclose(np.cumsum(counts.coef), np.log([0.5 / 6, 18.5 / 9]), atol=1e-7)


@pytest.mark.parametrize("common", [0, 3, 1e4])
def test_a_large_least_squares_fit_is_statsmodels(common):
    rng = np.random.default_rng(0)
    Z = with_ones(rng.normal(size=(2000, 40)) + common * rng.normal(size=(2000, 1)))
    y, weights = Z[:, 1] - Z[:, 2] + rng.normal(size=2000), rng.uniform(0.5, 2, 2000)
    expected = sm.WLS(y, Z, weights).fit(method="qr")
    assert_allclose(regress(Z, y, weights, np.zeros(2000)).coef, expected.params, atol=1e-10)
    errors = np.linalg.norm(np.linalg.pinv(Z * np.sqrt(weights)[:, None]), axis=1)
    assert_allclose(QR(Z, weights).standard_errors(), errors, 1e-10)


@pytest.mark.parametrize("y", [0.0, np.sin(np.arange(2000))])
def test_a_large_fit_leaves_out_a_constant_column(y):
    Z = with_ones(np.random.default_rng(0).normal(size=(2000, 40)))
    Z[:, 7] = 0
    qr, rest = QR(Z, np.ones(2000), y), np.delete(Z, 7, axis=1)
    assert np.flatnonzero(qr.aliased).tolist() == [7]
    assert_allclose(qr.leverages(), np.vecdot(rest, np.linalg.pinv(rest).T))
