"""A quick test that some estimating equations hold."""

import numpy as np
from scipy.special import chdtrc

from pyvarsel.arrays import Matrix, Vector
from pyvarsel.linalg import gram
from pyvarsel.linalg.absorbed import Absorbed
from pyvarsel.linalg.least_squares import LeastSquares


def mean_is_zero(scores: Matrix, rank: int) -> float:
    """The p-value by Euclidean likelihood. `scores` has a column for each sampling unit."""
    if not rank:
        return 1.0
    total, products = scores.sum(axis=1), scores.dot(scores.T)
    ridge = 1e-14 * float(np.vdot(scores, scores)) + 1e-300  # some equations may repeat others
    return float(chdtrc(rank, total.dot(gram.solution(products, total, ridge))))


def is_orthogonal(residuals: Vector, model: LeastSquares) -> float:
    """The same for the normal equations of `model`, at other `residuals` than its own."""
    if not isinstance(model, Absorbed):
        return mean_is_zero(model.basis * residuals, model.rank)
    statistic = gram.quadratic_form(model.basis.gram(residuals**2), model.basis @ residuals)
    return float(chdtrc(model.rank, statistic))
