"""How far a term's evidence rests on single rows."""

import numpy as np

from pyvarsel.design.arrays import Indices, Matrix, Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.screening.criteria import ExtendedBIC, search_price
from pyvarsel.screening.engine import Model
from pyvarsel.screening.search import Search
from pyvarsel.screening.space import Space
from pyvarsel.screening.working import Working


def supported(design: Design, terms: Terms, rows: int = 1) -> Terms:
    """`terms`, less those that cannot pay for the search without their best `rows`.

    Among thousands of heavy-tailed columns, some spike will fall on the largest residual.
    """
    while len(terms) > len(design.keep):
        paid = _without_best_rows(design, terms, rows)[0]
        paid[[term in design.keep for term in terms]] = np.inf
        if paid.min() >= _price(design, terms):
            break
        terms = tuple(np.delete(terms, paid.argmin()).tolist())
    return terms


def second_look(working: Working, space: Space, terms: Terms) -> Terms:
    """`terms`, and those that the response itself calls for even without their two best rows.

    Pseudo-responses hide a rare column with a large effect, because its rows look like outliers.
    """
    if working.unclipped is None:
        return terms
    design = working.linear.working(working.unclipped)
    search = Search(design, space.responding(design), ExtendedBIC, forced=terms)
    search.around(terms)
    found = search.terms(search.best)
    if found == terms:
        return terms
    paid, df = _without_best_rows(design, found, 2)
    holds = np.isfinite(paid) & (paid > 2 * df * np.log(design.n) + _price(design, found))
    return design.with_margins([*terms, *np.array(found)[holds]])


def _price(design: Design, terms: Terms) -> float:
    return search_price(design.n_candidates, max(len(terms) - len(design.keep), 1))


def _without_best_rows(design: Design, terms: Terms, rows: int) -> tuple[Vector, Indices]:
    """Each term's rise in n log RSS without the `rows` that add most to it, and its df.

    Leaving out rows with residuals e and hat matrix H lowers an RSS by e' (I - H)^-1 e.
    """
    model = Model.of(design, terms)
    own, basis, floor = (
        model.leaving @ model.basis,
        _with_intercept(design, model),
        model.space.floor,
    )
    rss, df = model.removals()
    without = model.residual + np.einsum("td,tdi->ti", model.leaving @ model.along, own)
    support = without**2 / np.maximum(rss, floor)[:, None] - model.residual**2 / max(
        model.rss, floor
    )
    best = np.argpartition(support, -rows, axis=1)[:, -rows:]

    each = np.arange(len(terms))[:, None]
    rest = (1 + 1e-9) * np.eye(rows) - _gram(basis.T[best])
    larger = rss - _form(rest + _gram(own[each, :, best]), without[each, best])
    smaller = model.rss - _form(rest, model.residual[best])
    return design.n * np.log(np.maximum(larger, floor) / np.maximum(smaller, floor)), df


def sandwich_wald(design: Design, terms: Terms) -> Vector:
    """Each term's Wald statistic with the jackknife's covariance, which allows uneven errors."""
    model = Model.of(design, terms)
    leverage = (_with_intercept(design, model) ** 2).sum(axis=0)
    influence = model.leaving @ model.basis * (model.residual / np.maximum(1 - leverage, 1e-9))
    padding = np.eye(influence.shape[1]) * (model.space.floor + 1e-12 * model.rss)
    return _form(_gram(influence) + padding, model.leaving @ model.along)


def _with_intercept(design: Design, model: Model) -> Matrix:
    constant = design.intercept * np.sqrt(design.weights / design.weights.sum())
    return np.vstack([constant, model.basis])


def _gram(A: Matrix) -> Matrix:
    """A A', for each of a stack."""
    return A @ A.transpose(0, 2, 1)


def _form(A: Matrix, x: Matrix) -> Vector:
    """x' A^-1 x, for each of a stack."""
    return np.vecdot(x, np.linalg.solve(A, x[..., None])[..., 0])
