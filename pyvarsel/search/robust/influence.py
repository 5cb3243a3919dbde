"""How far a term's evidence rests on single rows."""

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.linalg.standardised import Standardised
from pyvarsel.problem import Problem
from pyvarsel.search.criteria import ExtendedBIC, search_price
from pyvarsel.search.settings import SearchSettings
from pyvarsel.search.subsets import Search
from pyvarsel.search.working import Working


def supported(problem: Problem, terms: Terms, rows: int) -> Terms:
    """`terms`, less those that cannot pay for the search without their best `rows`.

    Among thousands of heavy-tailed columns, some spike will fall on the largest residual.
    """
    while rows and len(terms) > len(problem.keep):
        paid = _without_best_rows(problem, terms, rows)[0]
        paid[[term in problem.keep for term in terms]] = np.inf
        if paid.min() >= _price(problem, terms):
            break
        terms = tuple(np.delete(terms, paid.argmin()).tolist())
    return terms


def second_look(
    working: Working, data: Standardised, terms: Terms, settings: SearchSettings
) -> Terms:
    """`terms`, and those that the response itself calls for even without their two best rows.

    Pseudo-responses hide a rare column with a large effect, because its rows look like outliers.
    """
    if working.unclipped is None or not settings.second_look:
        return terms
    problem = working.linear.linear(working.unclipped)
    data = data.responding(problem.columns, working.unclipped)
    search = Search(problem, data, ExtendedBIC, settings, forced=terms)
    search.around(terms)
    found = search.terms(search.best)
    if found == terms:
        return terms
    paid, df = _without_best_rows(problem, found, settings.lucky_rows + 1)
    holds = np.isfinite(paid) & (paid > 2 * df * np.log(problem.n) + _price(problem, found))
    return problem.with_margins([*terms, *np.array(found)[holds]])


def _price(problem: Problem, terms: Terms) -> float:
    return search_price(problem.n_candidates, max(len(terms) - len(problem.keep), 1))


def _without_best_rows(problem: Problem, terms: Terms, rows: int) -> tuple[Vector, Indices]:
    """Each term's rise in n log RSS without the `rows` that add most to it, and its df.

    Leaving out rows with residuals e and hat matrix H lowers an RSS by e' (I - H)^-1 e.
    """
    model = problem.least_squares(terms)
    own, basis = model.leaving @ model.basis, _with_intercept(problem, model)
    floor = model.data.floor
    rss, df = model.removals()
    without = model.residual + np.einsum("td,tdi->ti", model.leaving @ model.along, own)
    support = without**2 / np.maximum(rss, floor)[:, None]
    support -= model.residual**2 / max(model.rss, floor)
    best = np.argpartition(support, -rows, axis=1)[:, -rows:]

    each = np.arange(len(terms))[:, None]
    rest = (1 + 1e-9) * np.eye(rows) - _gram(basis.T[best])
    larger = rss - _form(rest + _gram(own[each, :, best]), without[each, best])
    smaller = model.rss - _form(rest, model.residual[best])
    return problem.n * np.log(np.maximum(larger, floor) / np.maximum(smaller, floor)), df


def sandwich_wald(problem: Problem, terms: Terms) -> Vector:
    """Each term's Wald statistic with the jackknife's covariance, which allows uneven errors."""
    model = problem.least_squares(terms)
    leverage = (_with_intercept(problem, model) ** 2).sum(axis=0)
    influence = model.leaving @ model.basis * (model.residual / np.maximum(1 - leverage, 1e-9))
    padding = np.eye(influence.shape[1]) * (model.data.floor + 1e-12 * model.rss)
    return _form(_gram(influence) + padding, model.leaving @ model.along)


def _with_intercept(problem: Problem, model: LeastSquares) -> Matrix:
    weights = problem.response.weights
    constant = problem.intercept * np.sqrt(weights / weights.sum())
    return np.vstack([constant, model.basis])


def _gram(A: Matrix) -> Matrix:
    """A A', for each of a stack."""
    return A @ A.transpose(0, 2, 1)


def _form(A: Matrix, x: Matrix) -> Vector:
    """x' A^-1 x, for each of a stack."""
    return np.vecdot(x, np.linalg.solve(A, x[..., None])[..., 0])
