import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import chi2

from pyvarsel.likelihood.intervals import bounds
from pyvarsel.likelihood.profile import Equations, ceiling
from pyvarsel.responses import family_named
from tests.families import response


def intervals(Z, y, alpha=0.05, kind="adjusted", **given):
    return bounds(Equations(Z, response(y, **given), kind), range(Z.shape[1]), alpha, None)


def draw(n=80):
    rng = np.random.default_rng(0)
    Z = np.column_stack([np.ones(n), rng.normal(size=(n, 2))])
    return Z, 1.0 * rng.poisson(np.exp(0.5 * Z[:, 1])), rng.uniform(0.5, 2, n)


def test_a_mean_agrees_with_statsmodels():
    y = draw()[1]
    found = intervals(np.ones((len(y), 1)), y, kind="empirical")[0]
    assert found == pytest.approx(sm.emplike.DescStat(y).ci_mean(), abs=1e-5)


@pytest.mark.parametrize("name", ["gaussian", "binomial", "poisson"])
def test_the_statistic_reaches_the_quantile_at_each_bound(name):
    Z, y, weights = draw()
    y, given = np.minimum(y, 1) if name == "binomial" else y, {"family": family_named(name)}
    found = intervals(Z, y, weights=weights, alpha=0.1, **given)
    assert (found[:, 0] < found[:, 1]).all()
    for (column, _), bound in np.ndenumerate(found):
        free = np.arange(3) != column
        at = Equations(Z, response(y, weights, **given)).profile(free, np.full(3, bound))
        assert at.statistic == pytest.approx(chi2.ppf(0.9, 1), abs=1e-5)


def test_bounds_follow_the_scale():
    Z, y, _ = draw()
    moved = intervals(Z * [1, 1e12, 1] + [0, 0, 1e8], y * 1e-12)
    assert moved[1:] * [[1e24], [1e12]] == pytest.approx(intervals(Z, y)[1:], abs=1e-5)


def test_a_low_ceiling_leaves_no_bound():
    assert ceiling(5) < chi2.ppf(0.95, 1)
    assert intervals(np.ones((5, 1)), np.arange(5.0)).tolist() == [[-np.inf, np.inf]]


def test_exact_fit_and_a_level_with_one_row():
    Z, y, _ = draw()
    assert intervals(Z, Z @ [1, 2, 3]) == pytest.approx(np.array([[1, 1], [2, 2], [3, 3]]))
    found = intervals(np.column_stack([Z, np.arange(len(y)) == 0]), y)
    assert np.isfinite(found[:3]).all()
    assert found[3].tolist() == [-np.inf, np.inf]


def test_small_sparse_counts_always_have_bounds():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        Z = np.column_stack([np.ones(7), rng.normal(size=7)])
        y = 1.0 * rng.permutation([0, 0, 0, 0, 1, 2, 9])
        estimate = sm.GLM(y, Z, sm.families.Poisson()).fit().params
        lower, upper = intervals(Z, y, family=family_named("poisson")).T
        assert ((lower < estimate) & (estimate < upper)).all()
