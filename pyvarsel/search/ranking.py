"""Ranking every term in one pass over X."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector, full, scaled
from pyvarsel.linalg.absorbed import Absorbed, fitted
from pyvarsel.linalg.kernels import ALIASED
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.stacked import Stacked, StackedColumns
from pyvarsel.problem import Problem


class Ranking(NamedTuple):
    shares: Vector
    df: Indices
    overlap: Vector  # the share of each column that the given terms explain


def partial_r2(
    problem: Problem, given: Terms, others: Sequence[Vector] = (), pooled: Any = np.max
) -> Ranking:
    """The share of the residual variation that each term would explain beside `given`, and its df.

    For one column, this is its squared partial correlation. With `others`, further responses that
    share the pass, each term has its highest share, or what `pooled` makes of them.
    """
    if isinstance(problem.columns, StackedColumns):
        return _over_predictors(problem, problem.columns.store, given)
    X = problem.columns
    responses = [problem.weighted_y, *map(X.weighted, others)]
    if given or others:
        cosines, overlap = _beside(X, problem.least_squares(given), np.array(responses))
        unexplained = 1 - overlap
        shares = pooled(cosines, axis=0)
        shares /= np.where(unexplained > ALIASED, unexplained, np.inf)
    else:
        shares, overlap = problem.correlation**2, np.zeros(len(problem.correlation))
    df = full(problem.n_terms, 1)
    if len(shares) == problem.n_terms and not problem.requires:
        return Ranking(shares, df, overlap)
    shares = shares[X.starts[:-1]]
    composite = X.widths > 1
    composite[list(problem.requires)] = True
    for batch in X.batches(np.flatnonzero(composite)):
        each, df[batch] = _jointly(problem, given, batch, responses)
        shares[batch] = pooled(each, axis=0)
    shares[X.constant] = 0
    return Ranking(shares, df, overlap)


def marginal_scores(problem: Problem) -> Vector:
    """Each term's absolute or multiple correlation with the response."""
    linear = problem.linearised(problem.fit(())) if problem.response.classes else problem
    return np.sqrt(partial_r2(linear, ())[0])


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


def _beside(X: Columns, model: LeastSquares, responses: Matrix) -> tuple[Matrix, Vector]:
    """Each column's squared cosines with what `model` leaves of `responses`, and with the model."""
    basis = model.basis
    residuals = responses - (basis @ responses.T).T @ basis
    if not isinstance(model, Absorbed):
        cosines = np.square(X.correlate(np.concatenate([residuals, basis])))
        return cosines[: len(responses)], cosines[len(responses) :].sum(axis=0)
    root, batches = X.root, X.batches(np.arange(len(X.widths)))
    explained = [np.square(basis @ scaled(X.take(batch), root)).sum(axis=0) for batch in batches]
    overlap = np.concatenate(explained) / np.where(X.squares > 0, X.squares, np.inf)
    return np.square(X.correlate(residuals)), overlap


def _over_predictors(problem: Problem, stacked: Stacked, given: Terms) -> Ranking:
    """Taking each row's weight as a multiple of one matrix leaves a plain ranking for each."""
    roots, scores = stacked.roots, stacked.scores(problem.least_squares(given).residual[None])[0]
    flat = roots.reshape(-1, stacked.q)
    whitening = np.linalg.inv(np.linalg.qr(flat, mode="r"))
    weights = np.square(flat @ whitening).reshape(len(roots), -1).sum(axis=1)
    first, *others = whitening.T @ scores / weights
    plain = problem.regressing(first, stacked.base.reweighted(weights))
    shares, df, overlap = partial_r2(plain, given, others, np.mean)
    return Ranking(shares, df * stacked.q, overlap)


def _jointly(
    problem: Problem, given: Terms, terms: Indices, responses: Sequence[Vector]
) -> tuple[Matrix, Indices]:
    """Factors and interactions, each fitted whole and with its margins."""
    data = problem.standardised([*given, *terms], bundled=True)
    shares, own = np.zeros((len(responses), len(terms))), slice(len(given), len(given) + len(terms))
    for at, y in enumerate(responses):
        model = fitted(data.responding(y), range(len(given)))
        rss, df = model.additions()
        shares[at] = np.maximum(1 - rss[own] / model.rss, 0) if model.rss > 0 else 0
    return shares, df[own]
