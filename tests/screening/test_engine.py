import numpy as np
import pytest

from pyvarsel.design.design import Design
from pyvarsel.design.stores import as_store
from pyvarsel.screening.engine import Model
from pyvarsel.screening.space import Space


def random_design(seed):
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
    return Design(y, as_store(X), starts, weights, np.zeros(n), intercept=bool(seed % 5))


def refit(design, terms):
    root = np.sqrt(design.weights)
    Z, y = design.matrix(terms) * root[:, None], design.y * root
    coef, _, rank, _ = np.linalg.lstsq(Z, y, rcond=1e-10)
    return pytest.approx(((y - Z @ coef) ** 2).sum(), rel=1e-9), rank - design.intercept


@pytest.mark.parametrize("seed", range(30))
def test_every_move_agrees_with_a_refit(seed):
    design = random_design(seed)
    members = np.random.default_rng(seed).permutation(7)[:5].tolist()
    model = Model(Space.of(design, range(7)), members)
    assert (model.rss, model.rank) == refit(design, members)
    added, dropped, swapped = model.additions(), model.removals(), model.swaps()
    for row, member in enumerate(members):
        rest = [t for t in members if t != member]
        assert (dropped[0][member], model.rank - dropped[1][member]) == refit(design, rest)
        assert (model.drop(member).rss, model.drop(member).rank) == refit(design, rest)
        for term in set(range(7)) - set(members):
            assert (added[0][term], model.rank + added[1][term]) == refit(design, [*members, term])
            moved = swapped[0][row, term], model.rank + swapped[1][row, term]
            assert moved == refit(design, [*rest, term])


def test_margins_bar_moves():
    design = random_design(2)
    design.requires[2] = (0, 1)
    space = Space.of(design, range(3))
    assert np.isinf(Model(space, [0]).additions()[0]).tolist() == [True, False, True]
    assert np.isinf(Model(space, [0, 1, 2]).removals()[0]).tolist() == [True, True, False]
    assert np.isinf(Model(space, []).removals()[0]).all()
