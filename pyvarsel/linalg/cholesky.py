"""Cholesky's method for compiled loops, where a matrix need not be positive definite."""

import math

from pyvarsel.arrays import Matrix, Vector
from pyvarsel.compiled import heed_interrupt, kernel


@kernel
def factor(A: Matrix) -> bool:
    """Cholesky in place, with the diagonal inverted. False if some direction had to be left out."""
    definite = True
    for j in range(len(A)):
        if j > 500:
            heed_interrupt()
        for h in range(j + 1):
            rest = A[j, h]
            for i in range(h):
                rest -= A[j, i] * A[h, i]
            if h < j:
                A[j, h] = rest * A[h, h]
            elif rest > 1e-15 * abs(A[j, j]):
                A[j, j] = 1 / math.sqrt(rest)
            else:
                A[j, j], definite = 0.0, False
    return definite


@kernel
def forward(L: Matrix, x: Vector) -> float:
    """Overwrite x with L^-1 x, and return its squared length. L may have further rows."""
    form = 0.0
    for j in range(len(x)):
        rest = x[j]
        for i in range(j):
            rest -= L[j, i] * x[i]
        x[j] = rest * L[j, j]
        form += x[j] * x[j]
    return form


@kernel
def backward(L: Matrix, x: Vector) -> None:
    """Overwrite x with L'^-1 x."""
    for j in range(len(x) - 1, -1, -1):
        row = L[j]
        x[j] = last = x[j] * row[j]
        for i in range(j):
            x[i] -= row[i] * last


@kernel
def solve(L: Matrix, x: Vector) -> float:
    """Overwrite x with A^-1 x, given A's factor, and return x' A^-1 x."""
    form = forward(L, x)
    backward(L, x)
    return form
