"""The elastic net to rounding error, by Newton's method on the support."""

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.linalg.cholesky import factor, solve
from pyvarsel.responses.links import IDENTITY, inverse_link

Outcome = tuple[Vector, Vector, Vector, int]  # y, weights, offset and link


class Newton:
    """On the rows of `ZT`, of which the first `free` have no penalty."""

    momentum = 1.0  # the path is all but straight from one penalty to the next

    def __init__(self, ZT: Matrix, outcome: Outcome, free: int) -> None:
        self.given = ZT, outcome, free

    def minimise(self, coef: Vector, l1: float, l2: float, slack: float) -> bool:
        """Move `coef` until its gradient is within `slack` of optimal, if it can be."""
        steps = range(100 + 10 * len(coef))
        return any(_is_optimal_or_moves(*self.given, coef, l1, l2, slack) for _ in steps)


@kernel
def residuals_at(outcome: Outcome, eta: Vector) -> tuple[Vector, Vector]:
    """w (y - mu), and w times the slope of mu."""
    y, weights, _, link = outcome
    residuals, slopes = np.empty(len(y)), np.empty(len(y))
    for i in range(len(y)):
        mu, slope, _ = inverse_link(link, eta[i])
        residuals[i], slopes[i] = weights[i] * (y[i] - mu), weights[i] * max(slope, 1e-10)
    return residuals, slopes


@kernel
def _is_optimal_or_moves(
    ZT: Matrix, outcome: Outcome, free: int, coef: Vector, l1: float, l2: float, slack: float
) -> bool:
    m, eta = len(ZT), coef @ ZT + outcome[2]
    residuals, slopes = residuals_at(outcome, eta)
    gradient, size, worst, length = ZT @ residuals, 0, 0.0, 0.0
    support, signs, ridge, excess = np.empty(m, np.intp), np.empty(m), np.empty(m), np.empty(m)
    for j in range(m):
        signs[j] = np.sign(coef[j] or gradient[j]) if j >= free and l1 else 0
        ridge[j] = l2 * (j >= free)
        excess[j] = gradient[j] - l1 * signs[j] - ridge[j] * coef[j]
        if coef[j] or (signs[j] * excess[j] > slack if signs[j] else gradient[j] != 0):
            support[size], size = j, size + 1
            worst, length = max(worst, abs(excess[j])), length + abs(coef[j])
    if worst <= slack + 1e-14 * length * slopes.sum():  # the second part is rounding
        return True
    step, share = _step(ZT, slopes, support[:size], coef, signs, excess, ridge), 1.0
    if outcome[3] != IDENTITY:  # halve a long step while the objective rises at its end
        move, longest = step @ ZT, 0.0
        for each in move:
            longest = max(longest, abs(each))
        while share * longest > 1:
            penalty = (l1 * signs + ridge * (coef + share * step)) @ step
            if residuals_at(outcome, eta + share * move)[0] @ move >= penalty:
                break
            share /= 2
    for j in range(m):
        coef[j] += share * step[j]
    return False


@kernel
def _step(
    ZT: Matrix, w: Vector, on: Indices, coef: Vector, signs: Vector, excess: Vector, ridge: Vector
) -> Vector:
    """Newton's step for the columns `on`. A coefficient that reaches zero on the way stays."""
    k, n = len(on), len(w)
    A, right, diagonal, root = np.empty((k, n)), np.empty(k), np.empty(k), np.sqrt(w)
    step, dual = np.zeros(len(coef)), k > n and ridge[-1] > 0
    for a, j in enumerate(on):
        length = 0.0
        for i in range(n):
            A[a, i] = ZT[j, i] * root[i]
            length += A[a, i] ** 2
        # With aliased columns, a trace of ridge gives a long step that takes one of them to zero.
        right[a], diagonal[a] = excess[j], max(ridge[j], (1e-8 if dual else 1e-12) * length)
    B = np.empty((k, n)) if dual else A @ A.T
    while True:
        if dual:  # Woodbury's identity, through the smaller side of A
            for a in range(k):
                for i in range(n):
                    B[a, i] = A[a, i] * (1 / diagonal[a])
            direction = right / diagonal - B @ _solve(A.T @ B, np.ones(n), right @ B)
        else:
            direction = _solve(B.copy(), diagonal, right)
        share, first = 1.0, -1
        for a, j in enumerate(on):
            now = coef[j] + step[j]
            if (now + share * direction[a]) * signs[j] < 0:
                share, first = -now / direction[a], a
        for a, j in enumerate(on):
            step[j], right[a] = step[j] + share * direction[a], (1 - share) * right[a]
        if first < 0:
            return step
        step[on[first]], diagonal[first] = -coef[on[first]], np.inf


@kernel
def _solve(A: Matrix, diagonal: Vector, right: Vector) -> Vector:
    """Solve (A + diag(diagonal)) x = right, in place of A. An infinite diagonal holds x at 0."""
    x = right.copy()
    for a in range(len(x)):
        A[a, a] += diagonal[a]
    factor(A)
    solve(A, x)
    return x
