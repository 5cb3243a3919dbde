import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import pyvarsel as pv
from pyvarsel.inputs.prepare import prepare
from pyvarsel.search.drops import dropped
from pyvarsel.search.evidence import Tests as OrdinaryTests

FAMILIES = {
    "binomial": (sm.families.Binomial(), lambda rng, eta: eta > rng.logistic(size=len(eta))),
    "poisson": (sm.families.Poisson(), lambda rng, eta: rng.poisson(np.exp(eta))),
    "gamma": (
        sm.families.Gamma(sm.families.links.Log()),
        lambda rng, eta: rng.gamma(2, np.exp(eta) / 2),
    ),
}


def drawn(family, n, coef):
    rng = np.random.default_rng(0)
    X, offset = rng.normal(size=(n, len(coef))), rng.uniform(0, 1, n)
    return X, FAMILIES[family][1](rng, X @ coef + offset).astype(float), offset


def refit(family, Z, y, offset):
    return sm.GLM(y, Z, FAMILIES[family][0], offset=offset).fit(tol=1e-12)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_smaller_model_is_statsmodels_refit(family):
    X, y, offset = drawn(family, 300, [0.4, -0.3, 0.1, 0, 0])
    problem = prepare(X, y, family=family, offset=offset).problem
    tests = OrdinaryTests(problem, tuple(range(5)))
    fits = dict(dropped(problem.response, tests.linear, tests.terms, [0, 1, 2, 3, 4]))
    assert len(fits) == 5
    for at, fit in fits.items():
        expected = refit(family, sm.add_constant(np.delete(X, at, axis=1)), y, offset)
        assert fit.deviance == pytest.approx(expected.deviance, rel=1e-9)
        assert problem.response.mean(fit.eta) == pytest.approx(expected.mu, rel=1e-4)


def test_a_factor_and_an_overwhelming_term_have_their_deviance_tests():
    X, y, offset = drawn("poisson", 400, [2.0, 0.1])
    data = {"y": y, "a": X[:, 0], "b": X[:, 1], "g": np.resize(list("uvw"), 400), "o": offset}
    problem = prepare("y ~ a + b + g + offset(o)", data, family="poisson").problem
    tests, Z = OrdinaryTests(problem, (0, 1, 2)), problem.matrix((0, 1, 2))
    whole = refit("poisson", Z, y, offset).deviance
    strong, factor = (
        refit("poisson", np.delete(Z, own, axis=1), y, offset).deviance - whole
        for own in ([1], [3, 4])
    )
    assert tests.of(0) == pytest.approx(strong, rel=1e-3)
    assert stats.chi2.sf(tests.of(2), 1) == pytest.approx(stats.chi2.sf(factor, 2))


def test_a_descent_by_walds_test_follows_the_deviance():
    X, y, offset = drawn("binomial", 20_000, [0.5, -0.5, 0, 0, 0, 0, 0, 0])
    fit = pv.isis_ael(X, y, family="binomial", offset=offset)
    assert fit.positions == [0, 1]
    columns = list(range(8))
    for step in fit.path.itertuples():
        columns = [j for j in columns if f"x{j}" != step.left]
        deviance = refit("binomial", sm.add_constant(X[:, columns]), y, offset).deviance
        expected = deviance + (len(columns) + 1) * np.log(20_000)
        assert fit.path["BIC"][step.Index] == pytest.approx(expected, abs=0.01)
    assert fit.path["BIC"].iloc[-1] == pytest.approx(expected, abs=1e-6)


def test_a_term_that_walds_test_understates_does_not_leave_by_it():
    """Its few rows have a huge expected count and all but no event: the Hauck-Donner effect."""
    X, y, offset = drawn("poisson", 4000, [0.5, 0, 0, 0, 0])
    X[:, 1] = np.arange(4000) < 4
    y[:4], offset[:4] = [0.02, 0, 0, 0], 2.5
    whole, less = (refit("poisson", sm.add_constant(X[:, :k]), y, offset) for k in (2, 1))
    assert whole.tvalues[2] ** 2 < np.log(4000) / 2 < 50 < less.deviance - whole.deviance
    path = pv.isis_ael(X, y, family="poisson", offset=offset).path
    assert set(path.left[path.stage == "descent"]) == {"x2", "x3", "x4"}


def test_the_rivals_of_a_glm_are_those_that_refitting_every_column_finds():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1)) + rng.normal(size=(300, 40)) * np.linspace(0.05, 1, 40)
    y, zeros = 1.0 * (1.5 * X[:, 0] > rng.logistic(size=300)), np.zeros(300)
    fit = pv.isis_ael(X, y, family="binomial")
    deviances = np.array([refit("binomial", sm.add_constant(x), y, zeros).deviance for x in X.T])
    best, *others = (
        f"x{j}" for j in deviances.argsort()[: (deviances < deviances.min() + 6).sum()]
    )
    assert len(others) > 3
    assert fit.rivals == {best: others}
