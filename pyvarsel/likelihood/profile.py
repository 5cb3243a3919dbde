"""The empirical likelihood ratio of a regression, at fixed coefficients or profiled.

    g_i(b)  = z_i w_i (y_i - mu_i(b))       one equation for each column of the pool
    g_{n+1} = -a mean(g_1 .. g_n)           a = max(1, log(n) / 2), if adjusted
    W(b)    = 2 max over lam of sum_i log(1 + lam' g_i(b))

Euclidean likelihood is n gbar' V^-1 gbar, with V the covariance of the g_i (divisor n).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pyvarsel.design.arrays import Mask, Matrix, Vector
from pyvarsel.design.families import GAUSSIAN, Family
from pyvarsel.design.regression import regress
from pyvarsel.likelihood import newton

KINDS = ("adjusted", "empirical", "euclidean")
EXACT = "the model fits every row exactly"
_REASONS = {
    newton.CONVERGED: "converged",
    newton.OUTSIDE: "zero lies outside the convex hull of the equations",
    newton.ASTRAY: "the search reached its edge, where the residuals have doubled",
    newton.STALLED: "no step lowered the statistic, though its gradient was not zero",
    newton.EXHAUSTED: "the limit on Newton steps was reached",
}


@dataclass(frozen=True)
class Profile:
    statistic: float
    df: int  # equations less free coefficients, singular ones not counted
    coef: Vector
    probabilities: Vector  # one for each row, then the extra row's if adjusted; NaN if none exist
    converged: bool
    status: str


class _Minimum(NamedTuple):
    statistic: float
    status: int
    ridge: bool
    b: Vector
    slope: Vector


def adjustment(n: int) -> float:
    return max(1.0, math.log(n) / 2)


def ceiling(n: int) -> float:
    """The value that the adjusted statistic cannot exceed on `n` rows."""
    a = adjustment(n)
    return -2 * n * math.log((n + 1) * a / (n * (a + 1))) - 2 * math.log((n + 1) / (a + 1))


def profile(
    Z: Matrix,
    y: Vector,
    free: Mask,
    *,
    weights: Vector | None = None,
    offset: Vector | None = None,
    family: Family = GAUSSIAN,
    kind: str = "adjusted",
    fixed: Vector | None = None,
    start: Vector | None = None,
) -> Profile:
    """One profile. For several on the same `Z`, keep the `Equations`."""
    equations = Equations(Z, y, weights=weights, offset=offset, family=family, kind=kind)
    return equations.profile(free, fixed, start)


class Equations:
    """The estimating equations of a model matrix `Z` of full rank, on any scale.

    W is the same for every basis of the equations and of the free columns, so both are made
    orthonormal, and the solver never sees the data's own scale.
    """

    def __init__(
        self,
        Z: Matrix,
        y: Vector,
        *,
        weights: Vector | None = None,
        offset: Vector | None = None,
        family: Family = GAUSSIAN,
        kind: str = "adjusted",
    ) -> None:
        self.Z, self.y, self.family, self.kind = Z, np.array(y, dtype=float), family, kind
        self.weights = np.ones(len(y)) if weights is None else weights
        self.offset = np.zeros(len(y)) if offset is None else offset
        self.root = np.sqrt(self.weights)
        self.sizes = np.abs(Z).max(axis=0)
        # Taking the first row from the others is exact, and saves the digits of a shifted column.
        shift = Z[0] * (np.arange(Z.shape[1]) > 0) * bool(Z.size and (Z[:, 0] == 1).all())
        self.basis, self.R = _orthonormal((Z - shift) * self.root[:, None])
        self.R[:1] += self.R[:1, :1] * shift
        self.Q = self.basis * self.root
        self.alone = np.einsum("ji,ji->i", self.basis, self.basis) > 1 - 1e-10

    def profile(
        self,
        free: Mask,
        fixed: Vector | None = None,
        start: Vector | None = None,
        *,
        enough: float = -math.inf,
        rough: bool = False,
    ) -> Profile:
        """The lowest W over the `free` coefficients, with the others at `fixed` or zero.

        Both `fixed` and `start` have one value for each column. The descent starts from the
        ordinary fit and also from `start`, and ends early if it falls below `enough`. A `rough`
        one settles for three or four digits, and for one side of a ridge.
        """
        coef = np.zeros(len(free)) if fixed is None else np.where(free, 0.0, fixed)
        eta = self.offset if fixed is None else self.offset + self.Z @ coef
        turn, R = _orthonormal(self.R[:, free])
        span = turn @ self.basis
        X = span / self.root
        if self.family == GAUSSIAN:
            fit = span @ (self.root * (self.y - eta))
            coef[free] = _backsolve(R, fit)
            y, eta = self.y - eta - fit @ X, np.zeros(len(eta))
            exact = np.abs(y) <= 1e-13 * (self.sizes @ np.abs(coef) + np.abs(self.y))
        else:
            glm = regress(X.T, self.y, self.weights, eta, self.family)
            coef[free] = _backsolve(R, glm.coef)
            y, eta = self.y, glm.eta
            exact = (np.abs(y - self.family.mean(eta)) < 1e-5) | (glm.deviance == 0)

        # An equation that rests only on rows without a residual has no variance, and is left
        # out: a level with one row, a separated group, an exact fit.
        Q, silent, movable = self.Q, exact | self.alone, np.eye(len(X))
        if silent.any():
            movable = _beyond(span, silent)
            Q, X = _beyond(self.basis, silent) @ Q, movable @ X

        def descend(b: Vector) -> _Minimum:
            return self._descend(Q, X, y, eta, b, enough, 1e-4 if rough else 1e-11)

        found = [descend(np.zeros(len(X)))]
        if found[0].ridge and self.family == GAUSSIAN and not rough:  # the far side may be lower
            found.append(descend(-found[0].b))
        if start is not None and len(X):
            found.append(descend(movable @ (R @ (start - coef)[free])))
        statistic, status, _, b, slope = min(
            found, key=lambda each: (each.status >= newton.STALLED, each.statistic)
        )
        coef[free] += _backsolve(R, b @ movable)
        converged = status < newton.STALLED
        slope = slope if self.kind == "adjusted" else slope[:-1]
        return Profile(
            statistic,
            len(Q) - len(X),
            coef,
            slope / (slope.sum() if converged and statistic < math.inf else math.nan),
            converged,
            EXACT if exact.all() else _REASONS[status],
        )

    def _descend(
        self, Q: Matrix, X: Matrix, y: Vector, eta: Vector, b: Vector, enough: float, tol: float
    ) -> _Minimum:
        n, link, euclidean = len(y), newton.LINKS[self.family.name], self.kind == "euclidean"
        slope = np.ones(n + 1)
        if len(Q) == len(X):  # the ordinary fit solves every equation
            return _Minimum(0.0, newton.CONVERGED, False, np.zeros(len(X)), slope)

        def run(a: float) -> tuple[float, int, bool]:
            return newton.minimise(Q, X, y, eta, link, a, euclidean, enough, tol, b, slope)

        value, status, ridge = run(adjustment(n) if self.kind == "adjusted" else 0.0)
        for a in (1.0, 1e-1, 1e-2, 1e-4):  # a fading extra row leads into the hull
            if status == newton.OUTSIDE and len(X):
                run(a)
                value, status, ridge = run(0.0)
        if euclidean:  # the solver's V is not centred
            value = value / (1 - value / n) if value < n * (1 - 1e-12) else math.inf
        return _Minimum(max(value, 0.0), status, ridge, b, slope)


def _orthonormal(A: Matrix) -> tuple[Matrix, Matrix]:
    """Q' and R of A = QR. On a small pool, numpy's wrapper would cost more than the profile."""
    k = A.shape[1]
    if k == 0:
        return A.T, np.empty((0, 0))
    packed, tau, _, _ = lapack.dgeqrf(A, lwork=64 * k)
    Q = lapack.dorgqr(packed, tau, lwork=64 * k)[0]
    order = np.arange(k)
    return Q.T, packed[:k] * (order[:, None] <= order)


def _backsolve(R: Matrix, x: Vector) -> Vector:
    return lapack.dtrtrs(R, x)[0] if len(x) else x


def _beyond(basis: Matrix, rows: Mask) -> Matrix:
    """The combinations of an orthonormal `basis` that are not confined to `rows`."""
    shares, combinations = np.linalg.eigh(basis[:, rows] @ basis[:, rows].T)
    return combinations[:, shares < 1 - 1e-10].T
