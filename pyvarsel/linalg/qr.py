"""Weighted least squares on a few columns, by the QR decomposition."""

from functools import cached_property
from math import sqrt

import numpy as np
from scipy.linalg import lapack

from pyvarsel.arrays import Mask, Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.linalg.cholesky import backward, factor
from pyvarsel.linalg.gram import product, repays, safe_root
from pyvarsel.threads import interruptible

_householder = interruptible(lapack.dgeqrf)
ALIASED = 1e-7  # R's lm: the share of a column's length that earlier columns must leave over
_CLEAR = 1e5  # a variance inflation below which rounding cannot hide an aliased column
_CORRECTED = 1e9  # and one below which Newton's method converges as if there were no rounding


class QR:
    """The columns of `Z` that are not aliased, as `X`, and the R factor of those beside `y`.

    After a leading column of ones the others are centred, so that a shift costs no digits.
    Newton's method has no `y` as yet, and mostly needs no R.
    """

    def __init__(self, Z: Matrix, weights: Vector, y: Vector | float | None = 0.0) -> None:
        n, k = Z.shape
        both = np.empty((n, k + 1), order="F")
        both[:, :k], both[:, k] = Z, 0 if y is None else y
        self.shift = np.zeros(k + 1)
        if k and (both[:, 0] == 1).all():
            self.shift[1:] = weights @ both[:, 1:] / weights.sum()
            both -= self.shift
        self.X, self._both, self.root = both[:, :k], both, np.sqrt(weights)[:, None]
        self.aliased, self.rank = np.zeros(k, bool), k
        if y is None and self._is_clear(weights):
            return
        lengths = np.sqrt(np.vecdot(self.R.T, self.R.T))
        self.aliased = spanned(self.R[:, :k], least_left(lengths, self.shift * self.R[0, 0])[:k])
        if self.aliased.any():
            self.X = np.asfortranarray(self.X[:, ~self.aliased])
            self.R = triangle(self.R[:, np.append(~self.aliased, True)])
            self.rank = self.X.shape[1]

    @cached_property
    def R(self) -> Matrix:
        return triangle(self._both * self.root)

    def _is_clear(self, weights: Vector) -> bool:
        """Whether the Gram matrix shows that no column is near to being aliased, or constant."""
        gram = product(system := self._system(self._both[:, -1], weights), system.T)
        varies = (gram.diagonal() >= gram.item(0) * 1e-20 * self.shift**2).all()
        return bool(varies) and _solve_normal_equations(gram, np.empty(self.rank), _CLEAR)

    def _system(self, y: Vector, weights: Vector) -> Matrix:
        system = np.empty((self.rank + 1, len(y)))
        _weigh(self.X.T, y, weights, system)
        return system

    def least_squares(self) -> Vector:
        coef = back_solve(self.R)
        coef[:1] += self.shift[-1]
        return coef

    def regress(self, y: Vector, weights: Vector) -> Vector:
        """A step of Newton's method: the coefficients of `y` on `X`, under other weights.

        The normal equations are several times quicker. They may lose half of the digits, since
        the next step corrects that.
        """
        system, coef = self._system(y, weights), np.empty(self.rank)
        if _solve_normal_equations(product(system, system.T), coef, _CORRECTED):
            return coef
        return back_solve(_householder(system.T, lwork=32 * len(system), overwrite_a=True)[0])

    def covariance_root(self) -> Matrix:
        """L with L L' = (Z' W Z)^-1. An aliased column has a row of zeros."""
        return self.restore(np.linalg.inv(self.R[:-1, :-1]).astype(float, copy=False))

    def coefficients(self, U: Matrix) -> Matrix:
        """Those of `Z` that give each column of coordinates in the Q factor."""
        return self.covariance_root() @ U

    def standard_errors(self) -> Vector:
        return np.where(self.aliased, np.nan, np.linalg.norm(self.covariance_root(), axis=1))

    @cached_property
    def orthonormal(self) -> Matrix:
        """The Q factor."""
        return self.root * self.X @ np.linalg.inv(self.R[:-1, :-1])

    def leverages(self) -> Vector:
        return np.vecdot(self.orthonormal, self.orthonormal)

    def restore(self, coef: Matrix) -> Matrix:
        """Coefficients of `X` as coefficients of `Z`."""
        full = np.zeros((len(self.aliased), *coef.shape[1:]))
        full[~self.aliased] = coef
        full[:1] -= self.shift[:-1] @ full
        return full


@kernel
def _weigh(columns: Matrix, y: Vector, weights: Vector, system: Matrix) -> None:
    last = system[-1]
    for i in range(len(y)):
        last[i] = sqrt(weights[i])
    for j in range(len(system)):
        x = columns[j] if j < len(columns) else y
        for i in range(len(y)):
            system[j, i] = x[i] * last[i]


@kernel
def _solve_normal_equations(gram: Matrix, coef: Vector, most: float) -> bool:
    """The response is last in `gram`. False if earlier columns inflate a variance by `most`."""
    for j in range(len(coef)):
        coef[j] = gram[j, j]
    factor(gram)
    for j in range(len(coef)):
        if not 0 < gram[j, j] * gram[j, j] * coef[j] < most:
            return False
        coef[j] = gram[-1, j]
    backward(gram, coef)
    return True


def triangle(A: Matrix) -> Matrix:
    """The square R of `A = QR`, with rows of zeros below if `A` is wide."""
    n, k = A.shape
    if repays(n, k) and (root := safe_root(A.T)) is not None:
        return np.asfortranarray(root.T)
    packed = _householder(A, lwork=32 * k, overwrite_a=True)[0][:k]
    R = np.zeros((k, k), order="F")
    R[: len(packed)] = packed
    R[np.arange(k)[:, None] > np.arange(k)] = 0
    return R


def back_solve(R: Matrix) -> Vector:
    """The coefficients of the last column on the others, from their QR factor."""
    k = R.shape[1] - 1
    return lapack.dtrtrs(R[:k, :k], R[:k, k])[0] if k else np.zeros(0)


def least_left(lengths: Vector, shifts: Vector) -> Vector:
    """The length that must be left of each centred column, given that of what centring took off."""
    # lm measures a column before centring. Followed all the way, a mere shift would alias.
    raw = np.minimum(np.hypot(lengths, shifts), 10 * lengths)
    return np.maximum(ALIASED * raw, 1e-15 * np.abs(shifts))


def spanned(R: Matrix, floor: Vector) -> Mask:
    """The columns that earlier ones span, by Gram-Schmidt that passes over each one it finds."""
    if not (found := np.abs(R.diagonal()) <= floor).any():
        return found
    left, found = R.copy(), np.ones(R.shape[1], bool)
    for j in range(R.shape[1]):
        column, later = left[: j + 1, j], left[: j + 1, j + 1 :]
        if np.linalg.norm(column) > floor[j]:
            found[j] = False
            later -= np.outer(column, column @ later / (column @ column))
    return found
