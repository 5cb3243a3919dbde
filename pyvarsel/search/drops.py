"""A GLM less each of its terms, fitted without a further factorisation.

Near the whole model's fit, its information is nearly that of every smaller model. So conjugate
gradients, in the basis that the whole model's working problem makes orthonormal, need only a few
steps from Wald's estimate, and each step is two matrix products for all the terms together.
"""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from pyvarsel.arrays import Mask, Matrix, Terms, Vector
from pyvarsel.linalg.newton import SAFE_MOVE, Fit
from pyvarsel.problem import Problem
from pyvarsel.responses.base import Response
from pyvarsel.responses.glm import Glm

_CELLS = 2**16  # linear predictors that are worked on together: they stay in the cache
_STEPS = 20  # by which Newton's method would have been quicker
_STRONG = 100  # a larger statistic has a p-value below 1e-22, and is wanted to four digits only


def dropped(
    response: Response, linear: Problem, terms: Terms, which: list[int]
) -> Iterator[tuple[int, Fit]]:
    """The fit without the term at each place in `which`, if it is soon found.

    `linear` is the working problem at the fit of `terms`. Coefficients are not worked out.
    """
    assert isinstance(response, Glm)
    model, root = linear.least_squares(terms), np.sqrt(linear.response.weights)
    whole = linear.response.y + response.offset - model.residual / root
    ones = np.full((int(linear.intercept), len(root)), root.dot(root) ** -0.5)
    basis = np.concatenate([model.basis / root, ones])
    leaving = np.zeros((*model.leaving.shape[:2], len(basis)))
    leaving[..., : model.rank] = model.leaving
    wald, lost = model.losses
    tolerance = np.where(wald > _STRONG, 1e-4 * wald, 1e-9)  # of a fall in deviance
    step = _CELLS // len(root) + 1
    for batch in (which[first : first + step] for first in range(0, len(which), step)):
        eta = whole - _combined(model.lost[batch], leaving[batch]).dot(basis)
        with np.errstate(all="ignore"):
            settled = _minimise(response, eta, basis, leaving[batch], tolerance[batch])
        for at, predictor in compress(zip(batch, eta, strict=True), settled):
            none = np.zeros(len(basis) - lost[at], bool)
            yield at, Fit(none * np.nan, none, predictor, response.deviance(predictor))


def _minimise(response: Glm, eta: Matrix, basis: Matrix, barred: Matrix, tolerance: Vector) -> Mask:
    """Move each row of `eta` along `basis`, but never its `barred` way. Says which settled."""
    direction, before = np.zeros((len(eta), len(basis))), np.ones(len(eta))
    for _ in range(_STEPS):
        residuals, weights = response.observed(eta)
        score = (residuals * weights).dot(basis.T)
        score -= _combined(np.vecdot(barred, score[:, None]), barred)
        squares = np.vecdot(score, score) + 1e-300
        direction = score + (squares / before)[:, None] * direction
        move, slope, before = direction.dot(basis), np.vecdot(score, direction), squares
        length = slope / (np.vecdot(weights * move, move) + 1e-300)
        settled = np.maximum(length * slope, squares / 10) < tolerance
        eta += np.minimum(length, SAFE_MOVE / np.abs(move).max(axis=1))[:, None] * move
        if settled.all():
            break
    return settled


def _combined(multiples: Matrix, directions: Matrix) -> Matrix:
    return (multiples[:, None] @ directions)[:, 0]
