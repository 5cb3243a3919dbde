"""The elastic net on a working set of columns, by cyclic coordinate descent.

Descent finds the support and a few digits quickly, and the last digits slowly.
`active_set.finish` supplies those where they are wanted.
"""

import numpy as np

from pyvarsel.arrays import Mask, Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.responses.links import IDENTITY, inverse_link
from pyvarsel.selectors.lasso.active_set import Data

SWEEPS = 10_000  # at one penalty, which glmnet allows a whole path ten times over
REWEIGHTINGS = 25  # of a GLM at one penalty


@kernel
def descend(data: Data, free: int, coefs: Matrix, l1: Vector, l2: Vector, tolerance: float) -> Mask:
    """Solve for each row of `coefs` from the one before, and the first from its own value.

    A solution stands when no update lowers the weighted mean square by more than `tolerance`.
    """
    ZT, y, weights, offset, link = data
    (m, n), converged = ZT.shape, np.zeros(len(coefs), np.bool_)
    coef, w, r, squares = coefs[0].copy(), np.empty(n), np.empty(n), np.empty(m)
    for at in range(len(coefs)):
        for _ in range(REWEIGHTINGS):
            if link != IDENTITY or at == 0:
                eta = coef @ ZT + offset
                for i in range(n):
                    mu, slope, _bend = inverse_link(link, eta[i])
                    w[i], r[i] = weights[i] * max(slope, 1e-9), weights[i] * (y[i] - mu)
                for j in range(m):
                    total = 0.0
                    for i in range(n):
                        total += w[i] * ZT[j, i] * ZT[j, i]
                    squares[j] = total
            sweeps = _solve(ZT, w, r, squares, free, coef, l1[at], l2[at], tolerance)
            converged[at] = sweeps < SWEEPS if link == IDENTITY else sweeps == 1
            if converged[at] or sweeps == SWEEPS:
                break
        if not np.isfinite(coef).all():
            converged[at] = False
            break
        coefs[at] = coef
    return converged


@kernel
def _solve(
    ZT: Matrix,
    w: Vector,
    r: Vector,
    squares: Vector,
    free: int,
    coef: Vector,
    l1: float,
    l2: float,
    tolerance: float,
) -> int:
    """Sweep all the columns, and between such sweeps those in the model. Returns the sweeps made.

    `r` holds the residuals times their weights `w`.
    """
    everyone = True
    for sweep in range(1, SWEEPS):
        largest = 0.0
        for j in range(len(ZT)):
            if (coef[j] == 0 and not everyone) or squares[j] == 0:
                continue
            z, pull = ZT[j], squares[j] * coef[j]
            for i in range(len(r)):
                pull += z[i] * r[i]
            if j >= free:
                # The margin keeps a copy of a column in the model from entering on rounding.
                excess = abs(pull) - l1 * (1 + 1e-9 * (coef[j] == 0))
                pull = np.sign(pull) * max(excess, 0) * squares[j] / (squares[j] + l2)
            change = pull / squares[j] - coef[j]
            if change != 0:
                coef[j] = pull / squares[j]
                largest = max(largest, squares[j] * change * change)
                for i in range(len(r)):
                    r[i] -= change * w[i] * z[i]
        if everyone and largest < tolerance:
            return sweep
        everyone = largest < tolerance
    return SWEEPS
