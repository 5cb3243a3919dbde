import numpy as np
import pandas as pd
import pytest

import pyvarsel as pv
from pyvarsel.inputs.prepare import prepare
from pyvarsel.selectors.ael import AelOptions
from pyvarsel.selectors.published import choose


def run(first, data, iterate=False, criterion="bic", screen_size=None, **shared):
    prepared = prepare(first, data, **shared)
    found = choose(prepared.problem, AelOptions(iterate, criterion, screen_size=screen_size))
    return {prepared.terms[term] for term in found.terms}, found


def draw(n, p, coef, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, X[:, : len(coef)] @ coef + rng.normal(size=n)


@pytest.mark.parametrize("iterate", [False, True])
def test_the_two_examples(restaurant, pupils, iterate):
    for criterion in ("bic", "aic"):
        chosen, found = run("turnover ~ .", restaurant, iterate, criterion)
        assert chosen == {"residents", "spend", "distance"}
        assert found.steps[0].statistic == pytest.approx(1.7415, abs=1e-4)
        assert not found.cautions
    assert run("weight ~ .", pupils, iterate)[0] == {"height"}
    assert run("weight ~ .", pupils, iterate, "aic")[0] == {"height", "sex"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("shared", [{}, {"keep": "x7", "max_terms": 3}])
def test_branch_and_bound_finds_what_enumeration_does(seed, shared):
    X, y = draw(60, 9, [1, 0.5, 0.4, 0.3], seed)
    table = pv.ael_subsets(X, y, **shared)
    for criterion in ("aic", "bic"):
        chosen, found = run(X, y, criterion=criterion, **shared)
        assert "branch and bound" in found.notes[0]
        assert chosen == set(table["terms"][table[f"e{criterion}"].idxmin()])


@pytest.mark.parametrize("formula", ["y ~ a*b + c", "y ~ (a + b + c + d)^2"])
def test_margins(formula):
    X, e = draw(150, 4, [])
    data = pd.DataFrame(X, columns=list("abcd")).assign(y=4 * X[:, 0] * X[:, 1] + e)
    assert run(formula, data, True)[0] == {"a", "b", "a:b"}
    assert "a:b" not in run(formula, data, True, max_terms=2)[0]


def test_a_large_pool_is_searched_locally_and_says_so():
    chosen, found = run(*draw(200, 500, [2, 2, 2]))
    assert chosen >= {"x0", "x1", "x2"}
    assert len(found.pool) == int(200 / np.log(200))
    assert "local search" in found.notes[0]


def test_the_ceiling_is_blamed_for_an_empty_model():
    runs = [run(*draw(50, 8, [3] * 7, seed)) for seed in range(4)]
    empty = [found for chosen, found in runs if not chosen]
    assert empty
    assert all("ceiling" in str(found.cautions[0]) for found in empty)


def test_iteration_finds_what_marginal_screening_misses():
    X, y = draw(100, 300, [10, 1])
    assert run(X, y, screen_size=2)[0] == {"x0"}
    assert run(X, y, True, screen_size=2)[0] >= {"x0", "x1"}


def test_the_union_stays_below_n_columns():
    chosen, found = run(*draw(30, 1000, [5, 5]), True, "aic")
    assert len(found.steps) > 2
    assert len(chosen) < 29


def test_duplicates_constants_and_an_exact_fit():
    X, _ = draw(60, 6, [])
    X[:, 1], X[:, 3] = X[:, 0], 0.1
    chosen, found = run(X, 2 * X[:, 0] + X[:, 2], True)
    assert chosen == {"x0", "x2"}
    assert not {1, 3} & set(found.pool)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_glm(family):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 8))
    eta = X[:, 0] - X[:, 1]
    y = eta > rng.logistic(size=400) if family == "binomial" else rng.poisson(np.exp(eta / 2))
    best = pv.ael_subsets(X, y, family=family)["terms"][0]
    assert run(X, y, True, family=family)[0] >= run(X, y, family=family)[0] == set(best)
    assert {"x0", "x1"} <= set(best)


def test_a_huge_pool_is_refused():
    with pytest.raises(pv.LimitError, match="screen_size"):
        run(*draw(1100, 1050, [1]), screen_size=1050)
