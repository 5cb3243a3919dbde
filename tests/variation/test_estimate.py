import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import sparse, stats

import pyvarsel as pv

REFERENCE = Path(__file__).parents[1] / "reference"


def draw(n, p, rho=0.0, seed=0):
    """Columns with correlation rho^|i-j| that explain half of y, and their covariance."""
    rng = np.random.default_rng(seed)
    sigma = rho ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    X, beta = rng.normal(size=(n, p)) @ np.linalg.cholesky(sigma).T, rng.normal(size=p)
    return X, X @ beta / np.sqrt(beta @ sigma @ beta) + rng.normal(size=n), sigma


@pytest.mark.parametrize(
    ("formula", "published", "correct"),
    [
        ("turnover ~ .", 4.341748, 0.812795),
        ("turnover ~ residents + spend + distance", 4.389009, 0.821643),
        ("weight ~ height + age + sex", 3.218943, 0.762974),
        ("weight ~ height + sex", 3.223606, 0.764079),
        ("weight ~ height", 3.193770, 0.757007),
    ],
)
def test_the_published_values_and_the_correct_ones(restaurant, pupils, formula, published, correct):
    data, variance = (restaurant, 113.3172) if "turnover" in formula else (pupils, 122.9341)
    slipped = pv.explained_variation(formula, data, lam=0, y_variance=variance)
    assert slipped.raw == pytest.approx(published, abs=1e-5)
    assert slipped.estimate == 1
    assert pv.explained_variation(formula, data).estimate == pytest.approx(correct, abs=1e-6)


def test_the_estimates_of_tev():
    rows = list(pd.read_csv(REFERENCE / "tev_r2.csv").itertuples())
    assert len(rows) == 6
    for row in rows:
        data = pd.read_csv(REFERENCE / row.input)
        found = pv.explained_variation("y ~ .", data, covariance="independent", lam=row.lam)
        assert found.raw == pytest.approx(row.r2, abs=1e-10)


@pytest.mark.parametrize("lam", ["auto", 0, 7])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_sample_covariance_gives_adjusted_r2(lam, intercept):
    X, y, _ = draw(40, 12, 0.7)
    weights = np.random.default_rng(1).uniform(0.2, 3, 40)
    expected = sm.WLS(y, sm.add_constant(X) if intercept else X, weights).fit().rsquared_adj
    X = np.column_stack([X * 10.0 ** np.arange(-6, 6), X[:, 0] - X[:, 1], np.zeros(40)])
    found = pv.explained_variation(
        f"y ~ . + {intercept:d}", pd.DataFrame(X).assign(y=y), lam=lam, weights=weights
    )
    assert found.raw == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("p", [40, 90])
def test_the_formulas_written_with_whole_matrices(p):
    n = 50
    X, y, sigma = draw(n, p, 0.5)
    Z = (X - X.mean(axis=0)) @ np.linalg.inv(np.linalg.cholesky(sigma)).T
    one, C, M, t = np.eye(n), np.eye(n) - 1 / n, Z @ Z.T / p, stats.zscore(y, ddof=1)
    lam, tr = 0.1, np.trace
    for _ in range(6):
        W = np.linalg.solve(one + lam * M, np.linalg.solve(one + lam * M, M - one))
        d = tr(W @ (M - C))
        raw = (t @ W @ t - tr(W @ C)) / d
        r2 = np.clip(raw, 0, 0.99)
        lam = r2 / (1 - r2)
    V = C @ W @ C
    B = V - C * (r2 * tr(V @ M) + (1 - r2) * tr(V)) / (n - 1)
    kappa = np.mean((t**2 - 1 - (np.diag(M) - 1) * r2) ** 2) - 4 * r2 * (1 - r2) - 2 * r2**2
    variance = (
        2 * r2**2 * (tr(B @ M @ B @ M) - tr(B @ M) ** 2 / p)
        + 4 * r2 * (1 - r2) * tr(B @ B @ M)
        + 2 * (1 - r2) ** 2 * tr(B @ B)
        + (max(kappa, 0) - 2 * (1 - r2) ** 2) * np.sum(np.diag(B) ** 2)
    )
    found = pv.explained_variation(X, y, covariance=sigma)
    assert (found.raw, found.se) == pytest.approx((raw, np.sqrt(variance) / d), rel=1e-9)


def test_extra_rows_act_as_their_pooled_covariance():
    X, y, _ = draw(40, 60, 0.5)
    extra = draw(100, 60, 0.5, seed=1)[0]
    pooled = (39 * np.cov(X.T) + 99 * np.cov(extra.T)) / 138
    expected = pv.explained_variation(X, y, covariance=pooled).raw
    assert pv.explained_variation(X, y, covariance=extra).raw == pytest.approx(expected)

    def named(values):
        return pd.DataFrame(values).add_prefix("c")

    data = named(X).assign(y=y)
    labelled = named(pooled).set_axis(named(X).columns).iloc[::-1, ::-1]
    for covariance in (named(extra).iloc[:, ::-1], labelled):
        found = pv.explained_variation("y ~ .", data, covariance=covariance)
        assert found.raw == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:The two chains")
def test_auto_tells_independent_columns_from_correlated_ones():
    for seed in range(10):
        X, y, _ = draw(60, 200, seed=seed)
        assert pv.explained_variation(X, y).covariance == "independent"
        assert pv.explained_variation(*draw(60, 200, 0.5, seed)[:2]).covariance == "model average"


@pytest.mark.filterwarnings("ignore:The two chains")
@pytest.mark.parametrize("effects", [3, 150])
def test_correlated_wide_columns_are_averaged_over(effects):
    fits = []
    for rng in map(np.random.default_rng, range(100)):
        X = rng.normal(size=(100, 5)) @ rng.normal(size=(5, 150)) + rng.normal(size=(100, 150))
        signal = X[:, :effects].sum(axis=1)
        fits.append(pv.explained_variation(X, signal / signal.std() + rng.normal(size=100)))
    assert np.mean([fit.estimate for fit in fits]) == pytest.approx(0.5, abs=0.05)
    assert sum(low < 0.5 < high for low, high in (fit.conf_int() for fit in fits)) >= 88
    assert "posterior" in fits[0].summary()


@pytest.mark.parametrize("option", [{"lam": 1}, {"y_variance": 2}])
def test_the_average_refuses_the_equations_options(option):
    with pytest.raises(pv.OptionError, match="extra rows"):
        pv.explained_variation(*draw(60, 200, 0.5)[:2], **option)


def test_a_wide_sparse_matrix_is_read_in_blocks():
    rng = np.random.default_rng(0)
    X, y = rng.binomial(2, 0.2, (40, 60_000)), rng.normal(size=40)
    Z, t = stats.zscore(X[:, X.std(axis=0) > 0], ddof=1), stats.zscore(y, ddof=1)
    W = Z @ Z.T / Z.shape[1] - (np.eye(40) - 1 / 40)
    found = pv.explained_variation(sparse.csc_array(X), y, lam=0)
    assert found.raw == pytest.approx((t @ W @ t - np.trace(W)) / np.sum(W**2))


@pytest.mark.parametrize(
    ("covariance", "p"), [("sample", 3), ("independent", 3), ("independent", 140)]
)
def test_intervals_cover(covariance, p):
    draws = (draw(200, p, seed=seed)[:2] for seed in range(300))
    low, high = np.transpose(
        [pv.explained_variation(*xy, covariance=covariance).conf_int() for xy in draws]
    )
    assert 0.9 <= np.mean((low <= 0.5) & (high >= 0.5)) <= 0.98


def test_no_columns_and_an_exact_fit(restaurant):
    assert pv.explained_variation("turnover ~ 1", restaurant).conf_int() == (0, 0)
    exact = pv.explained_variation("I(spend + income) ~ spend + income", restaurant)
    assert exact.conf_int() == pytest.approx((1, 1))


def test_the_result_prints_and_travels(restaurant):
    found = pv.explained_variation("`<b>` ~ .", restaurant.rename(columns={"turnover": "<b>"}))
    assert "0.8128" in repr(found)
    assert "<b>" not in found._repr_html_()
    assert pickle.loads(pickle.dumps(found)) == found
    assert json.loads(json.dumps(found.to_dict()))["conf_int"] == list(found.conf_int())
    assert found.conf_int(0.01)[0] < found.conf_int(0.2)[0] < found.estimate


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": "sample"}, "fewer than 9 columns"),
        ({"covariance": "diagonal"}, "one of"),
        ({"covariance": np.eye(3)}, "12 columns"),
        ({"covariance": np.ones((12, 12))}, "positive definite"),
        ({"covariance": np.tri(12)}, "symmetric"),
        ({"covariance": np.eye(12)[:3]}, "at least 5 extra rows"),
        ({"lam": -1}, "lam"),
        ({"y_variance": 0}, "y_variance"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(pv.OptionError, match=message):
        pv.explained_variation(*draw(10, 12)[:2], **options)


def test_a_censored_time_is_refused(restaurant):
    with pytest.raises(pv.OptionError, match="numeric response"):
        pv.explained_variation("Surv(turnover, spend > 10) ~ income", restaurant)


def test_a_matrix_that_is_large_both_ways_is_refused():
    n = 10_001
    with pytest.raises(pv.LimitError, match="sample of the rows"):
        pv.explained_variation(sparse.eye_array(n, format="csc"), np.sin(np.arange(n)))
