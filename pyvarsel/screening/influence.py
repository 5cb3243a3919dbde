"""How far a term's evidence rests on single rows."""

import numpy as np

from pyvarsel.design.arrays import Indices, Matrix, Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.screening.criteria import ExtendedBIC, search_price
from pyvarsel.screening.engine import Model
from pyvarsel.screening.search import Search
from pyvarsel.screening.space import Space
from pyvarsel.screening.working import Working

EXTRA = 0


def supported(design: Design, terms: Terms) -> Terms:
    """`terms`, less those that cannot pay for the search without their one best row.

    Among thousands of heavy-tailed columns, some spike will fall on the largest residual.
    """
    while len(terms) > len(design.keep):
        paid = _without_best_rows(design, terms, 1)[0]
        paid[[term in design.keep for term in terms]] = np.inf
        if paid.min() >= _price(design, terms) + EXTRA:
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
    holds = np.isfinite(paid) & (paid > df * np.log(design.n) + _price(design, found))
    return design.with_margins([*terms, *np.array(found)[holds]])


def _price(design: Design, terms: Terms) -> float:
    return search_price(design.n_candidates, max(len(terms) - len(design.keep), 1))


def _without_best_rows(design: Design, terms: Terms, rows: int) -> tuple[Vector, Indices]:
    """Each term's rise in n log RSS, without the `rows` that add most to it, and its df.

    Leaving out a row with residual e and leverage h lowers an RSS by e² / (1 - h).
    """
    model = Model.of(design, terms)
    (own, leverage), floor = _rows(design, model), model.space.floor
    residuals = model.residual + np.einsum("td,tdi->ti", model.leaving @ model.along, own)
    with_term = model.residual**2 / np.maximum(1 - leverage, 1e-9)
    without = residuals**2 / np.maximum(1 - leverage + (own**2).sum(axis=1), 1e-9)

    rss, df = model.removals()
    support = without / np.maximum(rss, floor)[:, None] - with_term / max(model.rss, floor)
    best = np.argpartition(support, -rows, axis=1)[:, -rows:]
    larger = rss - np.take_along_axis(without, best, axis=1).sum(axis=1)
    smaller = model.rss - with_term[best].sum(axis=1)
    return design.n * np.log(np.maximum(larger, floor) / np.maximum(smaller, floor)), df


def sandwich_wald(design: Design, terms: Terms) -> Vector:
    """Each term's Wald statistic with the jackknife's covariance, which allows uneven errors."""
    model = Model.of(design, terms)
    own, leverage = _rows(design, model)
    influence = own * (model.residual / np.maximum(1 - leverage, 1e-9))
    covariance = influence @ influence.transpose(0, 2, 1)
    covariance += np.eye(own.shape[1]) * (model.space.floor + 1e-12 * model.rss)
    effects = model.leaving @ model.along
    return np.vecdot(effects, np.linalg.solve(covariance, effects[..., None])[..., 0])


def _rows(design: Design, model: Model) -> tuple[Matrix, Vector]:
    """By row: the directions that each term alone provides, and the leverages."""
    of_intercept = design.intercept / design.weights.sum() * design.weights
    return model.leaving @ model.basis, of_intercept + np.einsum(
        "ki,ki->i", model.basis, model.basis
    )
