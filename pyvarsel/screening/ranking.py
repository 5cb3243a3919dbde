"""Ranking every term in one pass over X."""

from collections.abc import Sequence

import numpy as np

from pyvarsel.design.arrays import Indices, Matrix, Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.screening.engine import Model
from pyvarsel.screening.kernels import ALIASED
from pyvarsel.screening.space import Space


def partial_r2(
    design: Design, given: Terms, others: Sequence[Vector] = ()
) -> tuple[Vector, Indices]:
    """The share of the residual variation that each term would explain beside `given`, and its df.

    For one column, this is its squared partial correlation. With `others`, further responses that
    share the pass, each term has its highest share.
    """
    responses = [design.y, *others]
    if given or others:
        basis = Model.of(design, given).basis
        residuals = np.array([design.centred(y) for y in responses]) * np.sqrt(design.weights)
        residuals -= residuals @ basis.T @ basis
        cosines = np.square(design.correlate(np.concatenate([residuals, basis])))
        unexplained = 1 - cosines[len(responses) :].sum(axis=0)
        shares = cosines[: len(responses)].max(axis=0)
        shares /= np.where(unexplained > ALIASED, unexplained, np.inf)
    else:
        shares = design.correlation**2
    df = np.ones(design.n_terms, dtype=np.intp)
    if len(shares) == design.n_terms and not design.requires:
        return shares, df
    shares = shares[design.starts[:-1]]
    composite = design.widths > 1
    composite[list(design.requires)] = True
    for batch in _batches(design, np.flatnonzero(composite)):
        shares[batch], df[batch] = _jointly(design, given, batch, responses)
    shares[design.constant] = 0
    return shares, df


def evidence(design: Design, shares: Vector, df: Indices) -> Vector:
    """Shares made comparable across degrees of freedom: the F test's p-value, as a normal score.

    This is Paulson's cube-root approximation, which unlike the p-value does not underflow.
    """
    rest = np.maximum(design.n - design.intercept - df, 1)
    a, b = 2 / (9 * np.maximum(df, 1)), 2 / (9 * rest)
    root = np.cbrt(shares / np.maximum(1 - shares, 1e-30) * a / b)
    return ((1 - b) * root - (1 - a)) / np.sqrt(a + b * root**2)


def strongest(design: Design, shares: Vector, df: Indices, count: int) -> Indices:
    """The `count` terms with the most evidence, in the data's order, leaving out constants."""
    scores = shares if (df == 1).all() else evidence(design, shares, df)
    scores = np.where(design.constant, -np.inf, scores)
    if count >= len(scores):
        return np.flatnonzero(~design.constant)
    top = np.flatnonzero((scores >= np.partition(scores, -count)[-count]) & ~design.constant)
    return (
        top if len(top) <= count else np.sort(top[np.argsort(-scores[top], kind="stable")[:count]])
    )


def _jointly(
    design: Design, given: Terms, terms: Indices, responses: Sequence[Vector]
) -> tuple[Matrix, Indices]:
    """Factors and interactions, each fitted whole and with its margins."""
    space = Space.read(design, np.concatenate([np.array(given, np.intp), terms]), bundled=True)
    shares = np.zeros(len(terms))
    for y in responses:
        model = Model(space.responding(design.working(y)), range(len(given)))
        rss, df = model.additions()
        shares = np.maximum(shares, 1 - rss[len(given) :] / model.rss if model.rss > 0 else 0)
    return shares, df[len(given) :]


def _batches(design: Design, terms: Indices) -> list[Indices]:
    """`terms` in groups of about a million cells."""
    group = design.widths[terms].cumsum() * design.n // 10**6
    return np.split(terms, np.flatnonzero(np.diff(group)) + 1) if len(terms) else []
