"""Ranking every term in one pass over X."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.linalg.kernels import ALIASED
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.problem import Problem


class Ranking(NamedTuple):
    shares: Vector
    df: Indices
    overlap: Vector  # the share of each column that the given terms explain


def partial_r2(problem: Problem, given: Terms, others: Sequence[Vector] = ()) -> Ranking:
    """The share of the residual variation that each term would explain beside `given`, and its df.

    For one column, this is its squared partial correlation. With `others`, further responses that
    share the pass, each term has its highest share.
    """
    X, responses = problem.columns, [problem.response.varying(), *others]
    if given or others:
        basis = problem.least_squares(given).basis
        residuals = np.array([X.centred(y) for y in responses]) * np.sqrt(X.weights)
        residuals -= residuals @ basis.T @ basis
        cosines = np.square(X.correlate(np.concatenate([residuals, basis])))
        overlap = cosines[len(responses) :].sum(axis=0)
        unexplained = 1 - overlap
        shares = cosines[: len(responses)].max(axis=0)
        shares /= np.where(unexplained > ALIASED, unexplained, np.inf)
    else:
        shares, overlap = problem.correlation**2, np.zeros(len(problem.correlation))
    df = np.ones(problem.n_terms, dtype=np.intp)
    if len(shares) == problem.n_terms and not problem.requires:
        return Ranking(shares, df, overlap)
    shares = shares[X.starts[:-1]]
    composite = X.widths > 1
    composite[list(problem.requires)] = True
    for batch in X.batches(np.flatnonzero(composite)):
        shares[batch], df[batch] = _jointly(problem, given, batch, responses)
    shares[X.constant] = 0
    return Ranking(shares, df, overlap)


def marginal_scores(problem: Problem) -> Vector:
    """Each term's absolute or multiple correlation with the response."""
    return np.sqrt(partial_r2(problem, ())[0])


def normal_scores(problem: Problem, shares: Vector, df: Indices) -> Vector:
    """Shares made comparable across degrees of freedom: the F test's p-value, as a normal score.

    This is Paulson's cube-root approximation, which unlike the p-value does not underflow.
    """
    rest = np.maximum(problem.n - problem.intercept - df, 1)
    a, b = 2 / (9 * np.maximum(df, 1)), 2 / (9 * rest)
    root = np.cbrt(shares / np.maximum(1 - shares, 1e-30) * a / b)
    return ((1 - b) * root - (1 - a)) / np.sqrt(a + b * root**2)


def strongest(problem: Problem, shares: Vector, df: Indices, count: int) -> Indices:
    """The `count` terms with the most evidence, in the data's order, leaving out constants."""
    scores = (
        shares
        if len(df) == problem.columns.starts[-1] and not problem.requires
        else normal_scores(problem, shares, df)
    )
    varies = ~problem.columns.constant
    scores = np.where(varies, scores, -np.inf)
    if count >= len(scores):
        return np.flatnonzero(varies)
    top = np.flatnonzero((scores >= np.partition(scores, -count)[-count]) & varies)
    if len(top) > count:  # ties
        top = np.sort(top[np.argsort(-scores[top], kind="stable")[:count]])
    return top


def _jointly(
    problem: Problem, given: Terms, terms: Indices, responses: Sequence[Vector]
) -> tuple[Matrix, Indices]:
    """Factors and interactions, each fitted whole and with its margins."""
    data = problem.standardised([*given, *terms], bundled=True)
    shares = np.zeros(len(terms))
    for y in responses:
        model = LeastSquares(data.responding(problem.columns, y), range(len(given)))
        rss, df = model.additions()
        shares = np.maximum(shares, 1 - rss[len(given) :] / model.rss if model.rss > 0 else 0)
    return shares, df[len(given) :]
