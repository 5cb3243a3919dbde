import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize

from pyvarsel.likelihood.profile import EXACT, KINDS, Equations, adjustment, ceiling
from pyvarsel.responses.binomial import Binomial
from pyvarsel.responses.gaussian import Gaussian
from pyvarsel.responses.poisson import Poisson
from tests.families import response

EMPLIK = json.loads((Path(__file__).parents[1] / "reference/emplik_subsets.json").read_text())
FAMILIES = [Gaussian, Binomial, Poisson]
FREE = np.array([True, True, False, False])


def profile(Z, y, free, fixed=None, kind="adjusted", **given):
    return Equations(Z, response(y, **given), kind).profile(free, fixed)


def draw(family=Gaussian, n=120, seed=0):
    rng = np.random.default_rng(seed)
    Z = np.column_stack([np.ones(n), rng.normal(size=(n, 3))])
    weights, offset = rng.uniform(0.5, 2, n), rng.normal(0, 0.3, n)
    mu = family.mean(Z @ [0.3, 0.6, 0.1, 0] + offset)
    y = {
        Gaussian: lambda: mu + rng.exponential(size=n),
        Binomial: lambda: 1.0 * (rng.random(n) < mu),
        Poisson: lambda: 1.0 * rng.poisson(mu),
    }[family]()
    return Z, y, {"weights": weights, "offset": offset, "family": family}


def equations(Z, y, coef, weights, offset, family):
    return Z * (weights * (y - family.mean(Z @ coef + offset)))[:, None]


@pytest.mark.parametrize("case", EMPLIK, ids=lambda c: "+".join([c["dataset"], *c["terms"]]))
def test_emplik(case, restaurant, pupils):
    if case["dataset"] == "class":
        y, X = pupils["weight"], pupils[["height", "age"]].assign(sex=pupils["sex"] == "M")
    else:
        y, X = restaurant["turnover"], restaurant.drop(columns="turnover")
    X = X[case["terms"] + [name for name in X if name not in case["terms"]]]
    Z, y = np.column_stack([np.ones(len(y)), X.to_numpy(float)]), y.to_numpy(float)
    free, known = np.arange(Z.shape[1]) <= len(case["terms"]), case["least_squares"]

    def at(coef, kind):
        fixed = np.pad(coef, (0, (~free).sum()))
        return profile(Z, y, np.zeros_like(free), fixed=fixed, kind=kind).statistic

    lowest = case["lowest_known"]["ael"]
    assert at(known["coef"], "adjusted") == pytest.approx(known["ael"], abs=1e-6)
    assert at(known["coef"], "empirical") == pytest.approx(known["el"] or np.inf, abs=1e-6)
    assert at(case["lowest_known"]["coef"], "adjusted") == pytest.approx(lowest, abs=1e-6)
    found = profile(Z, y, free)
    assert found.converged
    highest = known["ael"] if case["several_minima"] else lowest + 1e-6
    assert lowest - 1e-6 <= found.statistic <= highest


def test_ceiling():
    assert [round(ceiling(n), 1) for n in (20, 50, 100)] == [14.2, 33.6, 63.3]
    far = profile(np.ones((50, 1)), np.arange(50.0), np.array([False]), fixed=np.array([1e9]))
    assert far.statistic == pytest.approx(ceiling(50))


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
@pytest.mark.parametrize("kind", KINDS)
def test_probabilities_meet_the_equations_and_give_the_statistic(family, kind):
    Z, y, given = draw(family)
    found = profile(Z, y, FREE, kind=kind, **given)
    g, p, n = equations(Z, y, found.coef, **given), found.probabilities, len(y)
    if kind == "euclidean":
        expected = n * g.mean(0) @ np.linalg.solve(np.cov(g.T, bias=True), g.mean(0))
    else:
        g = np.vstack([g, -adjustment(n) * g.mean(0)]) if kind == "adjusted" else g
        expected = -2 * np.log(len(p) * p).sum()
    assert (found.status, found.df) == ("converged", 2)
    assert found.statistic == pytest.approx(expected, abs=1e-7)
    assert p.sum() == pytest.approx(1)
    assert p @ g == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
@pytest.mark.parametrize("kind", KINDS)
def test_the_profile_is_the_minimum_that_a_simplex_finds(family, kind):
    Z, y, given = draw(family, seed=1)

    def at(b):
        fixed = np.append(b, [0, 0])
        return profile(Z, y, np.zeros(4, bool), fixed=fixed, kind=kind, **given).statistic

    simplex = minimize(at, [0.5, 0.5], method="Nelder-Mead", options={"fatol": 1e-10})
    assert profile(Z, y, FREE, kind=kind, **given).statistic == pytest.approx(simplex.fun, abs=1e-7)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_scale_and_shift_change_nothing(kind, scale):
    Z, y, given = draw()
    expected = profile(Z, y, FREE, kind=kind, weights=given["weights"]).statistic
    moved = (Z + np.array([0, 1e8, 0, 1e8])) * [1, scale, 1 / scale, 1]
    found = profile(moved, (y + 1e8) * scale, FREE, kind=kind, weights=given["weights"] / scale)
    assert found.converged
    assert found.statistic == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_exact_fit(kind):
    Z = draw()[0]
    y = Z @ [1, 2, 0, 0]
    exact = profile(Z, y, FREE, kind=kind)
    assert (exact.statistic, exact.status, exact.converged) == (0, EXACT, True)
    assert exact.coef == pytest.approx([1, 2, 0, 0])
    assert profile(Z, y + Z[:, 2], FREE, kind=kind).statistic > 20


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
@pytest.mark.parametrize("own", [True, False])
def test_a_level_with_one_row_is_as_if_the_row_were_absent(family, own):
    Z, y, _ = draw(family)
    wider = np.column_stack([Z, np.arange(len(y)) == 0])
    found = profile(wider, y, np.append(FREE, own), family=family, kind="empirical")
    expected = profile(Z[1:], y[1:], FREE, family=family, kind="empirical")
    assert (found.converged, found.df) == (True, 2)
    assert found.statistic == pytest.approx(expected.statistic, abs=1e-6)


@pytest.mark.parametrize("family", [Binomial, Poisson], ids=lambda family: family.name)
def test_a_separated_group_is_as_if_its_rows_were_absent(family):
    Z, y, _ = draw(family)
    y[:6] = 0
    wider = np.column_stack([Z, np.arange(len(y)) < 6])
    found = profile(wider, y, np.append(FREE, True), family=family, kind="empirical")
    expected = profile(Z[6:], y[6:], FREE, family=family, kind="empirical")
    assert found.converged
    assert found.statistic == pytest.approx(expected.statistic, abs=1e-5)


def test_complete_separation_is_an_exact_fit():
    Z = draw()[0]
    found = profile(Z, 1.0 * (Z[:, 1] > 0), FREE, family=Binomial)
    assert (found.statistic, found.status) == (0, EXACT)
    assert np.isfinite(found.coef).all()


def test_plain_likelihood_finds_the_hull_from_a_start_outside_it(restaurant):
    y = restaurant.pop("turnover").to_numpy()
    Z, free = np.column_stack([np.ones(25), restaurant]), np.arange(6) == 0
    found = profile(Z, y, free, kind="empirical")
    assert EMPLIK[0]["least_squares"]["el"] is None
    assert (found.probabilities > 0).all()
    assert (found.probabilities * (y - Z @ found.coef)) @ Z == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(("n", "m"), [(200_000, 6), (4000, 120)])
def test_large_problems_approach_the_classical_statistic(n, m):
    rng = np.random.default_rng(0)
    Z = np.column_stack([np.ones(n), rng.normal(size=(n, m))])
    y, free = Z[:, 1] + rng.normal(size=n), np.arange(m + 1) < m - 2
    rss = [np.linalg.lstsq(columns, y)[1][0] for columns in (Z[:, free], Z)]
    found = profile(Z, y, free)
    assert found.converged
    assert found.statistic == pytest.approx(n * np.log(rss[0] / rss[1]), rel=0.1)
