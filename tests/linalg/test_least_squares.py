import numpy as np
import pytest
import statsmodels.api as sm

from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.dense import Dense
from pyvarsel.problem import Problem
from tests.families import response


def random_problem(seed):
    """Seven terms, wide or not, with aliased and constant columns on odd seeds."""
    rng = np.random.default_rng(seed)
    n = rng.choice([30, 150])
    widths = rng.integers(1, 4 if seed % 3 else 2, 7)
    X = rng.normal(size=(n, widths.sum())) * 10.0 ** rng.integers(-1, 2, widths.sum())
    if seed % 2:
        a, b, c, d = rng.choice(widths.sum(), 4, replace=False)
        X[:, a], X[:, d] = X[:, b] - 2 * X[:, c], 0.1
    starts = np.concatenate([[0], widths.cumsum()])
    y, weights = rng.normal(size=n) + X[:, 0], rng.uniform(0.5, 2, n)
    return Problem(response(y, weights), Columns(Dense(X), starts, weights, bool(seed % 5)))


def refit(problem, terms):
    root = np.sqrt(problem.response.weights)
    Z, y = problem.matrix(terms) * root[:, None], problem.response.y * root
    coef, _, rank, _ = np.linalg.lstsq(Z, y, rcond=1e-10)
    return pytest.approx(((y - Z @ coef) ** 2).sum(), rel=1e-9), rank - problem.intercept


@pytest.mark.parametrize("seed", range(30))
def test_every_move_agrees_with_a_refit(seed):
    problem = random_problem(seed)
    members = np.random.default_rng(seed).permutation(7)[:5].tolist()
    model = LeastSquares(problem.standardised(range(7)).compressed(), members)
    assert (model.rss, model.rank) == refit(problem, members)
    added, dropped, swapped = model.additions(), model.removals(), model.swaps()
    for row, member in enumerate(members):
        rest = [t for t in members if t != member]
        assert (dropped[0][member], model.rank - dropped[1][member]) == refit(problem, rest)
        assert (model.drop(member).rss, model.drop(member).rank) == refit(problem, rest)
        for term in set(range(7)) - set(members):
            assert (added[0][term], model.rank + added[1][term]) == refit(problem, [*members, term])
            moved = swapped[0][row, term], model.rank + swapped[1][row, term]
            assert moved == refit(problem, [*rest, term])


def test_margins_bar_moves():
    problem = random_problem(2)
    problem.requires[2] = (0, 1)
    data = problem.standardised(range(3)).compressed()
    assert np.isinf(LeastSquares(data, [0]).additions()[0]).tolist() == [True, False, True]
    assert np.isinf(LeastSquares(data, [0, 1, 2]).removals()[0]).tolist() == [True, True, False]
    assert np.isinf(LeastSquares(data, []).removals()[0]).all()


def test_a_large_model_has_statsmodels_t_statistics():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(20_000, 105)), np.ones(20_000)
    y = X[:, ::10].sum(axis=1) + rng.normal(size=20_000)
    problem = Problem(response(y, weights), Columns(Dense(X), np.arange(106), weights))
    model, fit = problem.least_squares(tuple(range(105))), sm.OLS(y, sm.add_constant(X)).fit()
    assert model.losses[0] / fit.scale == pytest.approx(fit.tvalues[1:] ** 2)
    assert model.lost[:, 0] / fit.scale**0.5 == pytest.approx(fit.tvalues[1:])


def single_columns(X, y):
    weights = np.ones(len(y))
    return Problem(response(y, weights), Columns(Dense(X), np.arange(X.shape[1] + 1), weights))


@pytest.mark.parametrize("common", [0, 1000])
@pytest.mark.parametrize("seed", range(4))
def test_elimination_drops_the_least_t_statistic_each_time(seed, common):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 9)) + common * rng.normal(size=(40, 1))
    y, left = X[:, 3] - X[:, 4] + rng.normal(size=40), rng.permutation(9).tolist()
    problem, held = single_columns(X, y), left[2]
    for members, term, rss in LeastSquares(problem.standardised(range(9)), left).eliminations(
        [held]
    ):
        sizes = dict(zip(left, abs(sm.OLS(y, problem.matrix(left)).fit().tvalues[1:]), strict=True))
        left.remove(weakest := min(set(left) - {held}, key=sizes.get))
        assert (members, term, rss) == (tuple(left), weakest, refit(problem, left)[0])
    assert left == [held]


@pytest.mark.parametrize("spare", [None, "constant", "copy"])
@pytest.mark.parametrize("common", [0, 3, 1e4])
def test_many_columns_keep_their_digits_however_alike(common, spare):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 40)) + common * rng.normal(size=(2000, 1))
    X[:, 7] = {None: X[:, 7], "constant": 0, "copy": X[:, 3]}[spare]
    model = single_columns(X, X[:, 0] - X[:, 1]).least_squares(tuple(range(40)))
    assert model.basis @ model.basis.T == pytest.approx(np.eye(40 - bool(spare)), abs=1e-12)
    assert model.rss <= model.data.floor
