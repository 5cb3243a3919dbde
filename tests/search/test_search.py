from itertools import combinations
from math import comb, log

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import pyvarsel as pv
from pyvarsel.inputs.prepare import prepare
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.search.beam import forward
from pyvarsel.search.common_factor import factor_proxy
from pyvarsel.search.criteria import ExtendedBIC
from pyvarsel.search.evidence import evidence, paying
from pyvarsel.search.ranking import partial_r2
from pyvarsel.search.robust.influence import Influence
from pyvarsel.search.robust.score_function import Score, centre_and_scale
from pyvarsel.search.robust.variance import error_spread
from pyvarsel.search.settings import DEFAULTS
from pyvarsel.search.subsets import Search


def problem(seed=0, **settings):
    drawn = pv.simulate("ar", seed=seed, **settings)
    return drawn, prepare(drawn.X, drawn.y).problem


def rss(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[1][0]


@pytest.mark.parametrize("seed", range(5))
def test_enough_paths_give_the_best_subset_of_each_size(seed):
    drawn, design = problem(seed, n=15, p=8, k=4, rho=0.9)
    start = LeastSquares(design.standardised(range(8)).compressed(), [])
    found = list(forward(start, comb(8, 4), np.ones(9)))
    assert len(found) == 8
    for size, (terms, least, _) in enumerate(found, 1):
        fits = {c: rss(drawn.X[:, c], drawn.y) for c in combinations(range(8), size)}
        assert tuple(sorted(terms)) == min(fits, key=fits.get)
        assert least == pytest.approx(min(fits.values()))


def test_the_criterion_is_the_documented_formula():
    score = ExtendedBIC(n=50, df=49, tss=10, floor=0, candidates=1000, settings=DEFAULTS)(
        rss=2, rank=3, size=3
    )
    assert score == pytest.approx(46 * log(0.2) + 3 * log(50) + 2 * log(comb(995, 3) * 998 / 995))
    assert sum(DEFAULTS.search_price(1000, j) for j in (1, 2, 3)) == pytest.approx(
        2 * log(comb(995, 3) * 998 / 995)
    )


def test_the_ranking_is_by_partial_correlation():
    drawn, design = problem(n=40, p=12, k=3)
    base = rss(drawn.X[:, :2], drawn.y)
    expected = [1 - rss(drawn.X[:, [0, 1, j]], drawn.y) / base for j in range(2, 12)]
    assert partial_r2(design, (0, 1))[0] == pytest.approx([0, 0, *expected])


def test_leaving_out_the_best_row_agrees_with_a_refit():
    drawn, _ = problem(n=40, p=3, k=2)
    X, y = drawn.X, drawn.y
    X[5, 2], y[5] = 12, 35
    rows, _, without = Influence(prepare(X, y).problem, (0, 1, 2)).without_best_row
    refit = sm.OLS(np.delete(y, 5), sm.add_constant(np.delete(X, 5, axis=0))).fit()
    assert rows[2] == 5
    assert stats.chi2.sf(without[2], 1) == pytest.approx(refit.pvalues[3], rel=1e-6)


@pytest.mark.parametrize(("df", "rest"), [(1, 8), (29, 30), (4, np.inf)])
def test_evidence_has_the_tail_of_its_test(df, rest):
    statistics = np.array([0.5, 20, 200, 1e4, 1e9, 1e30])
    found = [evidence(statistic, df, rest) for statistic in statistics]
    tails = (
        stats.f.sf(statistics / df, df, rest) if rest < np.inf else stats.chi2.sf(statistics, df)
    )
    assert stats.chi2.sf(found[:3], 1) == pytest.approx(tails[:3], rel=1e-9)
    assert (np.diff(found) > 0).all()


@pytest.mark.parametrize("widest", [1, 6])
@pytest.mark.parametrize("scaled", [False, True])
def test_the_paying_terms_are_those_with_small_p_values_in_order(widest, scaled):
    rng, before, rest = np.random.default_rng(widest), 60.0, 40
    after, df = rng.uniform(35, before, 200), rng.integers(1, widest + 1, 200)
    statistics = (before - after) / df / (1 if scaled else after / (rest - df))
    pvalues = stats.f.sf(statistics, df, rest if scaled else rest - df)
    expected = [term for term in pvalues.argsort() if pvalues[term] < stats.chi2.sf(8, 1)]
    assert 10 < len(expected) < 190
    assert paying(before, after, df, 8, 0, rest, scaled) == expected


def test_the_sandwich_is_statsmodels_hc3():
    drawn, design = problem(n=60, p=4, k=2, errors="hetero")
    fit = pv.step(drawn.X, drawn.y, k=0).to_statsmodels().get_robustcov_results("HC3")
    influence = Influence(design, (0, 1, 2, 3))
    assert list(map(influence.sandwich, range(4))) == pytest.approx(fit.tvalues[1:] ** 2)


@pytest.mark.parametrize(("errors", "bound"), [(stats.t(3), 1.5), (stats.logistic(), 3)])
def test_the_score_nearly_reaches_the_cramer_rao_bound(errors, bound):
    variance = Score.of(errors.rvs(100_000, random_state=0), DEFAULTS.score_ridge).variance
    assert variance == pytest.approx(bound, rel=0.04)


def test_the_spread_follows_the_column_that_drives_it():
    rng = np.random.default_rng(0)
    drivers, noise = rng.uniform(-1.5, 1.5, (3, 5000)), rng.normal(size=5000)
    assert error_spread(noise, None, drivers, DEFAULTS) == (None, [])
    spread, driving = error_spread(noise * np.exp(0.7 * drivers[1]), None, drivers, DEFAULTS)
    assert driving == [1]
    assert np.log(spread) == pytest.approx(0.7 * drivers[1], abs=0.1)


@pytest.mark.parametrize("n", [1, 2, 3, 10, 11, 500])
@pytest.mark.parametrize("digits", [0, 8])
def test_the_centre_and_scale_are_scipys_median_and_mad(n, digits):
    for seed in range(20):
        values = np.random.default_rng(seed).lognormal(size=n).round(digits)
        expected = np.median(values), 1.4826 * stats.median_abs_deviation(values)
        assert centre_and_scale(values) == pytest.approx(expected)


def test_the_whole_model_finds_many_terms_among_few_more_rows():
    rng = np.random.default_rng(0)
    for _ in range(5):
        X, coef = rng.normal(size=(45, 33)), np.append(rng.choice([-9, 9], 18), np.zeros(15))
        assert set(pv.isis_ael(X, X @ coef + rng.normal(size=45)).positions) >= set(range(18))


def test_of_identical_terms_the_beam_takes_the_first():
    drawn, _ = problem(n=40, p=6, k=3)
    start = LeastSquares(
        prepare(np.hstack([drawn.X, 3 * drawn.X]), drawn.y).problem.standardised(range(12)), []
    )
    assert max(max(terms) for terms, _, _ in forward(start, 4, np.ones(7))) < 6


def test_the_proxy_is_the_column_nearest_to_the_common_factor():
    rng = np.random.default_rng(0)
    factor, noise, y = rng.normal(size=(60, 1)), rng.normal(size=(60, 200)), rng.normal(size=60)
    noise[:, 17] /= 10
    shared, alone = (
        prepare(X, y).problem.standardised(range(200)) for X in (factor + noise, noise)
    )
    assert factor_proxy(shared, DEFAULTS.common_factor) == 17
    assert factor_proxy(alone, DEFAULTS.common_factor) is None


@pytest.mark.parametrize("seed", range(3))
def test_no_added_term_has_a_larger_f_statistic_than_the_bound(seed):
    drawn, design = problem(seed, n=30, p=6, k=3, rho=0.9)
    bound = Search(design, design.shortlist(np.arange(6)), ExtendedBIC, DEFAULTS, (0,)).most_f()
    models = (c for size in range(1, 6) for c in combinations(range(1, 6), size))
    fits = (sm.OLS(drawn.y, sm.add_constant(drawn.X[:, [0, *c]])).fit() for c in models)
    assert max(max(fit.tvalues[2:] ** 2) for fit in fits) <= bound < np.inf


def test_a_linear_descent_shows_the_f_tests_and_bic_of_statsmodels():
    drawn, _ = problem(n=60, p=10, k=2)
    path, left = pv.isis_ael(drawn.X, drawn.y, robust=False).path, list(range(10))
    fit = whole = sm.OLS(drawn.y, sm.add_constant(drawn.X)).fit()
    assert len(path) > 5
    for step in path[1:].itertuples():
        at = fit.pvalues[1:].argmax()
        assert (step.left, stats.chi2.sf(step.statistic, 1)) == (
            f"x{left.pop(at)}",
            pytest.approx(fit.pvalues[1 + at]),
        )
        fit = sm.OLS(drawn.y, sm.add_constant(drawn.X[:, left])).fit()
        assert path.BIC[step.Index] - path.BIC[0] == pytest.approx(fit.bic - whole.bic)
