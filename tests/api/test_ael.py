"""The default SIS+AEL and ISIS+AEL. Expected selections are the planted truth, or R's step's."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import pyvarsel as pv

both = pytest.mark.parametrize("select", [pv.isis_ael, pv.sis_ael])


def exact_share(design, runs, family="gaussian", robust=True, **settings):
    draws = (pv.simulate(design, seed=seed, **settings) for seed in range(runs))
    fits = ((pv.isis_ael(d.X, d.y, family=family, robust=robust), d.truth) for d in draws)
    return np.mean([fit.selected == truth for fit, truth in fits])


@both
@pytest.mark.parametrize("criterion", ["bic", "aic"])
@pytest.mark.parametrize("likelihood", ["adjusted", "empirical"])
def test_the_example_tables(select, criterion, likelihood, restaurant, pupils):
    options = {"criterion": criterion, "likelihood": likelihood}
    chosen = select("turnover ~ .", restaurant, **options).selected
    assert chosen == ["residents", "spend", "distance"]
    assert select("weight ~ .", pupils, **options).selected == ["height"]


def test_the_descent_passes_through_the_aic_values_of_r(restaurant):
    path = pv.isis_ael("turnover ~ .", restaurant, criterion="aic").path
    assert path["AIC"].round(2).tolist() == [123.39, 121.81, 120.69]


@both
@pytest.mark.parametrize(("n", "p", "k"), [(50, 8, 7), (100, 25, 20)])
def test_many_strong_terms_are_kept_despite_the_ceiling(select, n, p, k):
    for seed in range(10):
        drawn = pv.simulate("note", n=n, p=p, k=k, seed=seed)
        assert set(select(drawn.X, drawn.y).selected) >= set(drawn.truth)


def test_the_published_algorithm_warns_of_the_ceiling():
    drawn = pv.simulate("note", n=50, p=8, k=7)
    with pytest.warns(pv.SelectionWarning, match="ceiling"):
        pv.sis_ael(drawn.X, drawn.y, algorithm="published")


@pytest.mark.parametrize(
    ("design", "settings", "least"),
    [
        ("note", {"n": 50, "p": 10, "k": 0}, 0.8),
        ("I", {"n": 20, "p": 1000}, 0.8),
        ("II", {"n": 50, "p": 1000}, 0.8),
        ("twenty", {}, 0.8),
        ("rare", {}, 0.9),
        ("null_skew", {}, 0.9),
        ("logistic", {"family": "binomial"}, 0.7),
        ("poisson", {"family": "poisson"}, 0.8),
        ("overdispersed", {"family": "poisson"}, 0.35),
    ],
)
def test_recovery(design, settings, least):
    assert exact_share(design, 20, **settings) >= least


@pytest.mark.parametrize("design", ["skew", "outliers", "hetero", "rows"])
def test_robustness_pays_when_errors_are_not_normal(design):
    assert round(exact_share(design, 20) - exact_share(design, 20, robust=False), 2) >= 0.15


@both
@pytest.mark.parametrize("design", ["normal", "t3", "hetero", "rows", "II", "twenty"])
def test_scale_and_order_do_not_matter(select, design):
    rng = np.random.default_rng(0)
    for seed in range(3):
        data, _ = pv.simulate(design, seed=seed)
        scales = rng.choice([-1, 1], data.shape[1]) * 10 ** rng.uniform(-6, 6, data.shape[1])
        moved = ((data + 3) * scales).sample(frac=1, random_state=1)
        moved = moved.sample(frac=1, axis=1, random_state=2)
        assert set(select("y ~ .", moved).selected) == set(select("y ~ .", data).selected)


def test_sis_searches_only_what_screen_ranks_highest():
    drawn = pv.simulate("II", n=100)
    top = pv.screen(drawn.X, drawn.y)["term"][:10]
    assert "x3" not in set(top)
    assert set(pv.sis_ael(drawn.X, drawn.y, screen_size=10).selected) <= set(top)
    assert pv.isis_ael(drawn.X, drawn.y, screen_size=10).selected == drawn.truth


def test_a_huge_effect_does_not_hide_a_moderate_one():
    X = np.random.default_rng(0).normal(size=(200, 1001))
    y = 1e8 * X[:, 0] + 0.5 * X[:, 1] + X[:, -1]
    assert pv.isis_ael(X[:, :-1], y).selected == ["x0", "x1"]


def test_terms_that_matter_only_together_are_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 60))
    X[:, 1] = X[:, 0] + 0.02 * X[:, 1]
    assert pv.isis_ael(X, 50 * (X[:, 0] - X[:, 1]) + rng.normal(size=300)).selected == ["x0", "x1"]


def test_an_interaction_is_found_among_hundreds_though_its_margins_do_nothing_alone():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(10, 1, (200, 25))).add_prefix("x")
    data["y"] = 2 * (data.x3 - 10) * (data.x7 - 10) + rng.normal(size=200)
    assert pv.isis_ael("y ~ (.)^2", data).selected == ["x3", "x7", "x3:x7"]


def test_a_bootstrap_sample_of_wide_noise_is_not_fitted_exactly():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 500)), rng.normal(size=30)
    sizes = [len(pv.isis_ael(X[rows], y[rows]).selected) for rows in rng.integers(0, 30, (8, 30))]
    assert np.median(sizes) == 0


def test_the_likelihood_removes_a_term_that_only_uneven_errors_support():
    """Least squares keeps the column that drives the variance far more often than it should."""
    draws = [pv.simulate("hetero", n=100, p=1, k=0, seed=seed) for seed in range(150)]
    by_fit = sum(len(pv.step(d.X, d.y, k=np.log(100)).selected) for d in draws)
    by_both = sum(len(pv.isis_ael(d.X, d.y, robust=False).selected) for d in draws)
    assert by_both < by_fit / 2


@both
@pytest.mark.parametrize("p", [10, 500])
def test_keep_and_max_terms(select, p):
    drawn = pv.simulate("note", p=p, k=5)
    chosen = select(drawn.X, drawn.y, keep="x9", max_terms=4).selected
    assert len(chosen) == 4
    assert set(chosen) - set(drawn.truth) == {"x9"}


def test_an_offset_is_taken_off_the_response():
    drawn = pv.simulate("t3")
    offset = 5 * drawn.X[:, 7]
    shifted = pv.isis_ael(drawn.X, drawn.y + offset, offset=offset)
    pd.testing.assert_series_equal(shifted.coef, pv.isis_ael(drawn.X, drawn.y).coef)


def test_screen_scores_are_correlations(restaurant):
    scores = pv.screen("turnover ~ .", restaurant).set_index("term")["score"]
    expected = restaurant.corr()["turnover"].drop("turnover").abs().sort_values(ascending=False)
    pd.testing.assert_series_equal(scores, expected, check_names=False, check_index_type=False)


def test_screen_takes_a_factor_whole_and_allows_for_keep(pupils):
    scores = pv.screen("weight ~ height + C(age)", pupils, keep="height")
    small, large = (smf.ols(f"weight ~ height{more}", pupils).fit() for more in ("", " + C(age)"))
    assert scores["score"].tolist() == pytest.approx([np.sqrt(1 - large.ssr / small.ssr)])
    assert scores["df"].tolist() == [5]


@pytest.mark.parametrize(
    "option",
    [{"criterion": "cp"}, {"algorithm": "fast"}, {"screen_size": 2.5}, {"robust": "no"}],
    ids=str,
)
def test_a_bad_option_is_named(option, restaurant):
    with pytest.raises(pv.OptionError, match=next(iter(option))):
        pv.isis_ael("turnover ~ .", restaurant, **option)


def test_large_weights_on_a_binary_response_do_not_flood_the_selection():
    drawn = pv.simulate("logistic", p=300)
    fit = pv.isis_ael(drawn.X, drawn.y, family="binomial", weights=np.full(400, 50))
    assert fit.selected == drawn.truth


@pytest.mark.parametrize("select", [pv.isis_ael, pv.sis_ael, pv.r2_select])
def test_p_adjusted_is_the_f_test_allowing_for_the_terms_left_out(select):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(30, 4)), columns=list("abcd")).assign(g=list("uvw") * 10)
    data["y"] = data.a + 2 * (data.g == "v") + rng.normal(size=30)
    fit = select("y ~ .", data, keep="d")
    tests = sm.stats.anova_lm(smf.ols(fit.formula, data).fit(), typ=2)["PR(>F)"]
    assert fit.selected == ["a", "d", "g"]
    expected = stats.binom.sf(0, 3, tests[["a", "g", "g"]])
    assert fit.tidy()["p.adjusted"].dropna().tolist() == pytest.approx(expected)
    assert fit.tidy()["p.adjusted"].isna().tolist() == [True, False, True, False, False]
    assert "p.adjusted" in fit.summary() and "p.value" not in fit.summary()
    assert "Path" in fit.summary(trace=True) and "Path" not in fit.summary()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("p", [20, 600])
def test_rivals_are_the_swaps_that_cost_less_than_six(seed, p):
    drawn = pv.simulate("ar", n=60, p=p, k=0, rho=0.99, seed=seed)
    y = drawn.y + drawn.X[:, 1] + drawn.X[:, -2]
    fit = pv.isis_ael(drawn.X, y, robust=False)

    def evidence(others, j):
        Z = sm.add_constant(drawn.X[:, [*others, j]])
        return stats.chi2.isf(sm.OLS(y, Z).fit().pvalues[-1], 1)

    assert any(fit.rivals.values())
    for j in fit.positions:
        others = [k for k in fit.positions if k != j]
        swaps = {f"x{k}": evidence(others, k) for k in range(p) if k not in fit.positions}
        near = [name for name, value in swaps.items() if value > max(evidence(others, j) - 6, 2)]
        assert fit.rivals[f"x{j}"] == sorted(near, key=swaps.get, reverse=True)


def test_a_glms_rivals_are_judged_by_deviance():
    drawn = pv.simulate("logistic", p=50, k=2)
    X = np.column_stack([drawn.X, drawn.X[:, 0] + 0.05 * drawn.X[:, 9]])
    rivals = pv.isis_ael(X, drawn.y, family="binomial").rivals
    assert [{term, *others} for term, others in rivals.items() if others] == [{"x0", "x50"}]


@pytest.mark.parametrize("seed", [5144, 5279, 6328])
def test_a_robust_fit_that_chases_noise_does_not_make_it_significant(seed):
    drawn = pv.simulate("note", n=50, p=10, k=0, seed=seed)
    fit = pv.isis_ael(drawn.X, drawn.y)
    assert fit.details["devices"] and fit.selected
    assert fit.tidy()["p.adjusted"].min() > 0.05


@pytest.mark.parametrize("p", [6, 80])
def test_a_column_that_only_skews_the_errors_is_left_out(p):
    """It moves their median, which a robust fit follows, but not their mean."""
    rng = np.random.default_rng(p)
    X = rng.normal(size=(600, p))
    X[:, 1] = np.sign(X[:, 1])
    fit = pv.isis_ael(X, 2 * X[:, 0] + X[:, 1] * (rng.exponential(size=600) ** 2 - 2))
    assert fit.selected == ["x0"]
    assert any("least squares alone" in note for note in fit.notes)


@pytest.mark.parametrize("p", [6, 80])
def test_a_constant_in_keep_changes_nothing_under_skewed_errors(p):
    rng = np.random.default_rng(0)
    X, y = np.column_stack([np.ones(200), rng.normal(size=(200, p))]), rng.lognormal(size=200)
    fit = pv.isis_ael(X, y, keep="x0")
    assert fit.selected == ["x0"]
    assert fit.details["devices"] == pv.isis_ael(X, y).details["devices"] != []


def test_the_summary_says_where_the_robust_fit_and_the_refit_disagree():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    fit = pv.isis_ael("y ~ x", {"x": x, "y": 0.5 * x + rng.standard_cauchy(300)})
    assert fit.tidy()["p.value"][1] > 0.05 > 1e-4 > fit.tidy()["p.adjusted"][1]
    assert "disagree about x" in fit.summary()


@pytest.mark.parametrize("method", [None, "t", "chi-squared"])
@pytest.mark.parametrize("design", ["skew", "overdispersed"])
def test_in_one_table_tests_and_intervals_agree(design, method):
    drawn = pv.simulate(design, n=40, p=4, k=2)
    family = "poisson" if design == "overdispersed" else "gaussian"
    fit = pv.isis_ael(drawn.X, drawn.y, family=family, keep=["x0", "x1", "x2", "x3"])
    pvalues = fit.tidy(conf_int=True, method=method)["p.value"]
    for row in pvalues.index[pvalues.between(1e-3, 0.9)]:
        for factor in 0.99, 1.01:
            found = fit.tidy(conf_int=True, alpha=factor * pvalues[row], method=method).loc[row]
            assert (found["conf.low"] < 0 < found["conf.high"]) == (factor < 1)
    assert pvalues.between(1e-3, 0.9).any()
