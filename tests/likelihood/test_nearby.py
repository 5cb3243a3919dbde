"""The shortcuts of large problems, beside Newton's method run to the end."""

import numpy as np
import pytest
from scipy.stats import chi2

from pyvarsel.likelihood.intervals import bounds
from pyvarsel.likelihood.profile import OVERWHELMING, Equations
from pyvarsel.responses import family_named
from tests.families import response

N, K = 1500, 30


def equations(name, kind="adjusted", scale=1.0):
    """With long tails, weights, an offset, a shifted column, and last a level with one row."""
    rng, family = np.random.default_rng(0), family_named(name)
    Z = np.column_stack([np.ones(N), rng.standard_t(6, (N, K - 2)), np.arange(N) == 0])
    weights, offset = rng.uniform(0.5, 2, N), rng.normal(0, 0.3, N)
    mu = family.mean(0.3 + Z[:, 1] / 2 + Z[:, 2] / 40 + offset)
    Z[:, 3] += 1e6
    if name == "gaussian":
        y, offset = (mu + rng.exponential(size=N) / 2) * scale, offset * scale
    else:
        y = 1.0 * (rng.random(N) < mu) if name == "binomial" else 1.0 * rng.poisson(mu)
        Z[:, -1] = np.arange(N) < 9 if name == "binomial" else Z[:, -1]
        y[0] = 1
    return Equations(Z, response(y, weights, offset, family), kind)


def without(*columns):
    return ~np.isin(np.arange(K), columns)


@pytest.mark.parametrize("name", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("kind", ["adjusted", "empirical"])
@pytest.mark.parametrize("tested", [[2], [3], [4, 7, 9]])
def test_a_hypothesis_near_the_fit(name, kind, tested):
    large = equations(name, kind)
    expected = large.profile(without(*tested))
    assert large.estimate.converged
    large.profile = None  # so that it cannot fall back
    found = large.test(without(*tested))
    assert (found.df, found.status) == (expected.df, expected.status)
    assert found.statistic == pytest.approx(expected.statistic, abs=1e-7)
    assert found.deviance == pytest.approx(expected.deviance, abs=1e-6)
    assert found.coef[1:] == pytest.approx(expected.coef[1:], abs=1e-5)
    assert found.probabilities == pytest.approx(expected.probabilities, rel=1e-4)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_the_statistic_reaches_the_quantile_at_each_bound(scale):
    large = equations("gaussian", scale=scale)
    found = bounds(large, [1, 2, K - 1], 0.05, None)
    assert found[-1].tolist() == [-np.inf, np.inf]
    for (row, _), bound in np.ndenumerate(found[:-1]):
        at = large.profile(without(row + 1), np.full(K, bound))
        assert at.statistic == pytest.approx(chi2.ppf(0.95, 1), abs=1e-5)


def test_an_overwhelming_test_stops_a_little_above_the_minimum():
    large = equations("gaussian")
    found, lowest = large.test(without(1)), large.profile(without(1))
    assert found.converged and "overwhelming" in found.status
    assert OVERWHELMING < lowest.statistic < found.statistic < 1.1 * lowest.statistic
