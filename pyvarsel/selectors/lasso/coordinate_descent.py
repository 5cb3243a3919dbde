"""The elastic net by cyclic coordinate descent, on dense or sparse columns.

It finds the support and a few digits quickly, and the last digits slowly. If there is an intercept
it is the first column, and moves with each of the others as if they were centred.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyvarsel.arrays import Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.responses.links import IDENTITY
from pyvarsel.selectors.lasso.active_set import Outcome, residuals_at

SWEEPS = 10_000  # at one penalty, which glmnet allows a whole path ten times over
REWEIGHTINGS = 25  # of a GLM at one penalty
CELLS = 10**8  # swept in one compiled call: Ctrl-C is seen between calls

# Values, their rows, and where each column starts. Dense columns list no rows.
Packed = tuple[Vector, NDArray[np.uint32], NDArray[np.uint64]]


class Descent:
    """On the rows of `ZT`, of which the first `free` have no penalty."""

    momentum = 0.5  # more would build up the errors that descent is slowest to remove

    def __init__(self, ZT: Any, outcome: Outcome, free: int, intercept: bool) -> None:
        self.outcome, self.free, self.intercept = outcome, free, intercept
        if isinstance(ZT, np.ndarray):
            values, rows, starts = ZT.ravel(), np.empty(0), np.arange(len(ZT) + 1) * ZT.shape[1]
        else:
            values, rows, starts = ZT.data, ZT.indices, ZT.indptr
        self.columns = values, rows.astype(np.uint32), starts.astype(np.uint64)
        self.moments, self.fresh = np.empty((2, ZT.shape[0])), True
        self.at_once = int(np.clip(CELLS // len(values), 2, SWEEPS))

    def minimise(self, coef: Vector, l1: float, l2: float, slack: float) -> bool:
        """Sweep until no coefficient moves by half of `slack`. A GLM is reweighted on the way."""
        linear, made, solved = self.outcome[-1] == IDENTITY, 0, 0
        given = self.columns, self.outcome, self.moments, self.free, self.intercept, coef, l1, l2
        while made < SWEEPS and solved < REWEIGHTINGS:
            sweeps = _descend(*given, (slack / 2) ** 2, self.at_once, self.fresh)
            self.fresh, made, solved = not linear, made + sweeps, solved + (sweeps < self.at_once)
            if sweeps == 1 or (linear and solved):
                return bool(np.isfinite(coef.sum()))
        return False


@kernel
def _descend(
    columns: Packed,
    outcome: Outcome,
    moments: Matrix,
    free: int,
    intercept: bool,
    coef: Vector,
    l1: float,
    l2: float,
    tolerance: float,
    most: int,
    reweighted: bool,
) -> int:
    """On the least squares that matches the loss at `coef`, sweep all the columns, and between
    such sweeps those in the model. Returns the sweeps made.
    """
    values, rows, starts = columns
    m, thin, eta = len(coef), len(rows) > 0, outcome[2].copy()
    for j in range(m):
        if coef[j]:
            start, end = starts[j], starts[j + 1]
            for at in range(start, end):
                i = rows[at] if thin else at - start
                eta[i] += coef[j] * values[at]
    r, w = residuals_at(outcome, eta)
    means, squares, total = moments[0], moments[1], w.sum()
    for j in range(m if reweighted else 0):
        start, end, first, second = starts[j], starts[j + 1], 0.0, 0.0
        for at in range(start, end):
            i = rows[at] if thin else at - start
            first, second = first + w[i] * values[at], second + w[i] * values[at] ** 2
        means[j] = first / total if intercept and j else 0.0
        squares[j] = second - total * means[j] ** 2

    everyone, shift = True, 0.0  # the weighted residuals are r + shift w
    for sweep in range(1, most):
        largest = 0.0
        for j in range(m):
            if (coef[j] == 0 and not everyone and j >= free) or squares[j] <= 0:
                continue
            start, end = starts[j], starts[j + 1]
            pull = squares[j] * coef[j] + shift * total * (means[j] if j else 1.0)
            for at in range(start, end):
                i = rows[at] if thin else at - start
                pull += r[i] * values[at]
            if j >= free:
                pull = np.sign(pull) * max(abs(pull) - l1, 0) * squares[j] / (squares[j] + l2)
            change = pull / squares[j] - coef[j]
            if change:
                coef[j] = pull / squares[j]
                coef[0] -= change * means[j]
                shift += change * means[j]
                largest = max(largest, squares[j] * change * change)
                for at in range(start, end):
                    i = rows[at] if thin else at - start
                    r[i] -= change * w[i] * values[at]
        if everyone and largest < tolerance:
            return sweep
        everyone = largest < tolerance
    return most
