"""The elastic net from a Gram matrix, by the active-set method.

    minimise  b' G b / 2  -  c' b  +  l1 |b|_1  +  l2 |b|² / 2

On a support with known signs the minimum solves a linear system. Columns enter and leave one at a
time, and the system's Cholesky factor is updated, so correlation among them costs nothing.
"""

import math

import numpy as np

from pyvarsel.arrays import Design, Indices, Mask, Matrix, Vector, dense, scaled
from pyvarsel.compiled import kernel
from pyvarsel.linalg import gram
from pyvarsel.linalg.cholesky import backward, forward
from pyvarsel.selectors.lasso.active_set import Outcome, residuals_at


class Gram:
    """Least squares of `y` on the rows of `ZT`, of which the first `free` have no penalty."""

    momentum = 0.0  # it must start on the support that it has factored

    def __init__(self, ZT: Design, y: Vector, weights: Vector, free: int) -> None:
        self.G = np.ascontiguousarray(dense(gram.of(scaled(ZT.T, np.sqrt(weights)))))
        self.c, self.free = ZT @ (y * weights), free
        self.L, self.support, self.size = np.empty_like(self.G), np.empty(len(self.c), np.intp), 0

    def minimise(self, coef: Vector, l1: float, l2: float, slack: float) -> bool:
        """Move `coef` until its gradient is within `slack` of optimal."""
        G = self.G
        if l2:  # which changes along the path, and with it the whole factor
            G, self.size = G + np.diag(l2 * (np.arange(len(G)) >= self.free)), 0
        self.size, converged = _minimise(
            G, self.c, self.free, l1, slack, coef, self.L, self.support, self.size
        )
        return converged


class Reweighted:
    """A GLM on many rows, by Newton's method with a Gram matrix that is kept while it serves."""

    momentum = 1.0

    def __init__(self, ZT: Design, outcome: Outcome, free: int) -> None:
        self.ZT, self.outcome, self.free = ZT, outcome, free
        self.gram: Gram | None = None

    def minimise(self, coef: Vector, l1: float, l2: float, slack: float) -> bool:
        """As `Gram.minimise`. It has no line search, and gives up where fresh matrices fail."""
        last, renewed = math.inf, 0
        while renewed < 8:
            residuals, weights = residuals_at(self.outcome, coef @ self.ZT + self.outcome[2])
            if self.gram is None:
                self.gram, self.solved = Gram(self.ZT, residuals, weights, self.free), coef.copy()
                last, renewed = math.inf, renewed + 1
            G = self.gram.G
            self.gram.c = self.ZT @ residuals + G @ coef
            solved = self.gram.minimise(self.solved, l1, l2, slack / 10)
            size = np.abs(G @ (self.solved - coef)).max()  # of the gradient that the step removes
            if not (solved and size < math.inf):
                return False
            coef[:] = self.solved if size < last else coef
            if size <= slack:
                return True
            self.gram, last = self.gram if size < last / 20 else None, size
        return False


@kernel
def _minimise(
    G: Matrix,
    c: Vector,
    free: int,
    l1: float,
    slack: float,
    coef: Vector,
    L: Matrix,
    support: Indices,
    size: int,
) -> tuple[int, bool]:
    """`L` is the factor of `support[:size]`. Returns the new size, and whether it converged."""
    m = len(c)
    gradient, signs, right, inside = np.empty(m), np.empty(m), np.empty(m), np.empty(m, np.bool_)
    queue = np.empty(m, np.intp)
    for j in range(m):
        signs[j], inside[j] = np.sign(coef[j]) if j >= free and l1 else 0.0, False
    for a in range(size):
        inside[support[a]] = True
    for j in range(m):
        if (coef[j] or j < free) and not inside[j]:
            _enter(G, L, support, size, j)
            size, inside[j] = size + 1, True

    for _ in range(100 + m):
        worst, length, waiting = 0.0, 0.0, 0
        for j in range(m):
            gradient[j] = c[j]
        for a in range(size):
            row, b = G[support[a]], coef[support[a]]
            for j in range(m):
                gradient[j] -= b * row[j]
        for a in range(size):
            right[a] = gradient[support[a]] - l1 * signs[support[a]]
            worst, length = max(worst, abs(right[a])), length + abs(coef[support[a]])
        margin = slack + 1e-14 * length  # the second part is rounding
        for j in range(m):
            if abs(gradient[j]) > l1 + margin and not inside[j]:
                queue[waiting], waiting = j, waiting + 1
        if not waiting and worst <= margin:
            return size, True

        # Only the gradients of the columns in the queue are kept up, until none of them is due.
        forward(L, right[:size])
        for _ in range(2 * waiting + 1):
            size = _step(L, support, size, coef, signs, inside, right)
            new, most, sign = -1, l1, 0.0
            for j in queue[:waiting]:
                if not inside[j]:
                    row, pull = G[j], c[j]
                    for a in range(size):
                        pull -= row[support[a]] * coef[support[a]]
                    if abs(pull) > most + margin:
                        new, most, sign = j, abs(pull), np.sign(pull)
            if new < 0:
                break
            _enter(G, L, support, size, new)
            signs[new], inside[new] = sign * (l1 > 0), True
            right[size], size = sign * (most - l1) * L[size, size], size + 1
    return size, False


@kernel
def _step(
    L: Matrix, support: Indices, size: int, coef: Vector, signs: Vector, inside: Mask, right: Vector
) -> int:
    """Newton's step from `right`, which is L^-1 times the gradient. What reaches zero leaves."""
    while True:
        step, share, first = right[:size].copy(), 1.0, -1
        backward(L, step)
        for a in range(size):
            if (coef[support[a]] + share * step[a]) * signs[support[a]] < 0:
                share, first = -coef[support[a]] / step[a], a
        for a in range(size):
            coef[support[a]] += share * step[a]
            right[a] *= 1 - share
        if first < 0:
            return size
        coef[support[first]], inside[support[first]] = 0.0, False
        size -= 1
        _leave(L, support, size, first, right)


@kernel
def _enter(G: Matrix, L: Matrix, support: Indices, size: int, new: int) -> None:
    """Add a row to the factor, whose diagonal is held inverted."""
    for a in range(size):
        L[size, a] = G[new, support[a]]
    rest = G[new, new] - forward(L, L[size][:size])
    # For an aliased column, a trace of ridge gives a long step that takes another to zero.
    L[size, size], support[size] = 1 / math.sqrt(max(rest, 1e-12 * G[new, new])), new


@kernel
def _leave(L: Matrix, support: Indices, size: int, gone: int, right: Vector) -> None:
    """Take a row from the factor, to leave `size`, and make it triangular by Givens rotations."""
    cosines, sines = np.empty(size), np.empty(size)
    for a in range(gone, size):
        row, below, support[a] = L[a], L[a + 1], support[a + 1]
        for h in range(gone):
            row[h] = below[h]
        carried = below[gone]
        for h in range(gone, a):
            row[h] = cosines[h] * carried + sines[h] * below[h + 1]
            carried = cosines[h] * below[h + 1] - sines[h] * carried
        last = 1 / below[a + 1]
        row[a] = 1 / math.sqrt(carried * carried + last * last)
        cos, sin = cosines[a], sines[a] = carried * row[a], last * row[a]
        u, v = right[a], right[a + 1]
        right[a], right[a + 1] = cos * u + sin * v, cos * v - sin * u
