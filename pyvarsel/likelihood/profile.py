"""The empirical likelihood ratio of a regression, at fixed coefficients or profiled.

    g_i(b)  = z_i w_i (y_i - mu_i(b))       one equation for each column of the pool
    g_{n+1} = -a mean(g_1 .. g_n)           a = max(1, log(n) / 2), if adjusted
    W(b)    = 2 max over lam of sum_i log(1 + lam' g_i(b))

Euclidean likelihood is n gbar' V^-1 gbar, with V the covariance of the g_i (divisor n).
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from pyvarsel.arrays import Mask, Matrix, Vector
from pyvarsel.likelihood import solver
from pyvarsel.likelihood.nearby import Nearby
from pyvarsel.responses.base import Response
from pyvarsel.responses.links import IDENTITY
from pyvarsel.threads import interruptible

KINDS = ("adjusted", "empirical", "euclidean")
COSTLY = 10**6  # n k², the work of one Newton step, above which shortcuts repay
OVERWHELMING = 100  # a chi-squared of one df whose p-value is 1e-23: its digits decide nothing
EXACT = "the model fits every row exactly"
_REASONS = {
    solver.CONVERGED: "converged",
    solver.OUTSIDE: "zero lies outside the convex hull of the equations",
    solver.ASTRAY: "the search reached its edge, where the residuals have doubled",
    solver.ENOUGH: "the evidence is overwhelming, so the search stopped short of a minimum",
    solver.STALLED: "no step lowered the statistic, though its gradient was not zero",
    solver.EXHAUSTED: "the limit on Newton steps was reached",
}
_householder, _expanded = interruptible(lapack.dgeqrf), interruptible(lapack.dorgqr)


@dataclass(frozen=True)
class Profile:
    statistic: float
    df: int  # equations less free coefficients, singular ones not counted
    coef: Vector
    probabilities: Vector  # one for each row, then the extra row's if adjusted; NaN if none exist
    converged: bool
    status: str
    deviance: float  # of the ordinary fit under the same hypothesis


_Minimum = tuple[float, int, bool, Vector, Vector]  # what `solver.minimise` returns and leaves


def adjustment(n: int) -> float:
    return max(1.0, math.log(n) / 2)


def ceiling(n: int) -> float:
    """The value that the adjusted statistic cannot exceed on `n` rows."""
    a = adjustment(n)
    return -2 * n * math.log((n + 1) * a / (n * (a + 1))) - 2 * math.log((n + 1) / (a + 1))


class Equations:
    """The estimating equations of a model matrix `Z` of full rank, on any scale.

    W is the same for every basis of the equations and of the free columns, so both are made
    orthonormal, and the solver never sees the data's own scale.
    """

    def __init__(self, Z: Matrix, response: Response, kind: str = "adjusted") -> None:
        self.Z, self.response, self.kind = Z, response, kind
        self.root, self.n_units, self.units = np.sqrt(response.weights), len(Z), None
        self.sizes = np.abs(Z).max(axis=0)
        # Taking the first row from the others is exact, and saves the digits of a shifted column.
        shift = Z[0] * (np.arange(Z.shape[1]) > 0) * bool(Z.size and (Z[:, 0] == 1).all())
        self.basis, self.R = _orthonormal((Z - shift) * self.root[:, None])
        self.R[:1] += self.R[:1, :1] * shift
        self.Q = self.basis * self.root
        self.alone = np.einsum("ji,ji->i", self.basis, self.basis) > 1 - 1e-10
        self.costly = Z.size * Z.shape[1] > COSTLY

    @cached_property
    def estimate(self) -> Profile:
        """That of no hypothesis: the ordinary fit."""
        return self.profile(np.ones(self.Z.shape[1], bool))

    def test(self, free: Mask, fixed: Vector | None = None) -> Profile:
        """As `profile`, for one of many tests. If costly, an overwhelming one may stop early."""
        if self.costly and self._nearby is not None and not free.all():
            values = np.zeros(len(free)) if fixed is None else fixed
            if (found := self._nearby.saddle(~free, values)) is not None:
                statistic, coef, slope, deviance = found
                mass, df = _masses(slope, self.kind, statistic, solver.CONVERGED), (~free).sum()
                return Profile(statistic, int(df), coef, mass, True, "converged", deviance)
        enough = OVERWHELMING + 3 * np.count_nonzero(~free) if self.costly else math.inf
        return self.profile(free, fixed, enough=float(enough))

    @cached_property
    def _nearby(self) -> Nearby | None:
        fit, a = self.response.fit(self.Z), adjustment(len(self.Z)) * (self.kind == "adjusted")
        regular = fit.converged and not (fit.separated or fit.aliased.any())
        if regular and self.kind != "euclidean" and self.estimate.status != EXACT:
            return Nearby(self.Z, self.response, fit, a)
        return None

    def profile(
        self,
        free: Mask,
        fixed: Vector | None = None,
        start: Vector | None = None,
        rough: bool = False,
        enough: float = math.inf,
    ) -> Profile:
        """The lowest W over the `free` coefficients, with the others at `fixed` or zero.

        Both `fixed` and `start` have one value for each column. The descent starts from the
        ordinary fit and also from `start`. A `rough` one settles for three or four digits, and
        for one side of a ridge. A statistic above `enough` need not be a minimum.
        """
        coef = np.zeros(len(free)) if fixed is None else np.where(free, 0.0, fixed)
        response, y = self.response, np.array(self.response.y)
        eta = response.offset if fixed is None else response.offset + self.Z @ coef
        turn, R = _orthonormal(self.R[:, free])
        span = turn @ self.basis
        X = span / self.root
        if self.response.is_linear:
            fit = span @ (self.root * (y - eta))
            coef[free] = _backsolve(R, fit)
            y, eta = y - eta - fit @ X, np.zeros(len(eta))
            deviance = float(response.weights @ y**2)
            exact = np.abs(y) <= 1e-13 * (self.sizes @ np.abs(coef) + np.abs(response.y))
        else:
            glm = replace(response, offset=eta).fit(X.T)
            coef[free] = _backsolve(R, glm.coef)
            eta, deviance = glm.eta, glm.deviance
            exact = (np.abs(response.residuals(eta)) < 1e-5) | (glm.deviance == 0)

        # An equation that rests only on rows without a residual has no variance, and is left
        # out: a level with one row, a separated group, an exact fit.
        Q, silent, movable = self.Q, exact | self.alone, np.eye(len(X))
        if silent.any():
            movable = _beyond(span, silent)
            Q, X = _beyond(self.basis, silent) @ Q, movable @ X

        def descend(b: Vector) -> _Minimum:
            link, reach, tol = response.link, response.residual_reach, 1e-4 if rough else 1e-11
            return _descend(Q, X, y, eta, b, self.kind, link, reach, tol, enough)

        value, _, on_ridge, b, _ = first = descend(np.zeros(len(X)))
        found = [first]
        if on_ridge and response.is_linear and not rough and value < enough:  # the far side
            found.append(descend(-b))
        if start is not None and len(X):
            found.append(descend(movable @ (R @ (start - coef)[free])))
        statistic, status, _, b, slope = min(found, key=lambda x: (x[1] >= solver.STALLED, x[0]))
        coef[free] += _backsolve(R, b @ movable)
        converged, mass = status < solver.STALLED, _masses(slope, self.kind, statistic, status)
        reason = EXACT if exact.all() else _REASONS[status]
        return Profile(statistic, len(Q) - len(X), coef, mass, converged, reason, deviance)


def of_mean(values: Matrix, kind: str, coef: Vector, deviance: float) -> Profile:
    """The ratio for the hypothesis that the orthonormal columns of `values` have mean zero."""
    (n, d), none = values.shape, np.zeros(0)
    Q, X = np.ascontiguousarray(values.T), np.zeros((0, n))
    found = _descend(Q, X, np.ones(n), np.zeros(n), none, kind, IDENTITY, math.inf, 1e-11)
    statistic, status, *_, slope = found
    mass = _masses(slope, kind, statistic, status)
    return Profile(statistic, d, coef, mass, status < solver.STALLED, _REASONS[status], deviance)


def _masses(slope: Vector, kind: str, statistic: float, status: int) -> Vector:
    slope = slope if kind == "adjusted" else slope[:-1]
    return slope / (slope.sum() if status < solver.STALLED and statistic < math.inf else math.nan)


def _descend(
    Q: Matrix,
    X: Matrix,
    y: Vector,
    eta: Vector,
    b: Vector,
    kind: str,
    link: int,
    reach: float,
    tol: float,
    enough: float = math.inf,
) -> _Minimum:
    n, euclidean = len(y), kind == "euclidean"
    slope = np.ones(n + 1)
    if len(Q) == len(X):  # the ordinary fit solves every equation
        return 0.0, solver.CONVERGED, False, np.zeros(len(X)), slope

    def run(a: float) -> tuple[float, int, bool]:
        return solver.minimise(Q, X, y, eta, link, a, euclidean, reach, tol, enough, b, slope)

    value, status, ridge = run(adjustment(n) if kind == "adjusted" else 0.0)
    for a in (1.0, 1e-1, 1e-2, 1e-4):  # a fading extra row leads into the hull
        if status == solver.OUTSIDE and len(X):
            run(a)
            value, status, ridge = run(0.0)
    if euclidean:  # the solver's V is not centred
        value = value / (1 - value / n) if value < n * (1 - 1e-12) else math.inf
    return max(value, 0.0), status, ridge, b, slope


def _orthonormal(A: Matrix) -> tuple[Matrix, Matrix]:
    """Q' and R of A = QR. On a small pool, numpy's wrapper would cost more than the profile."""
    k = A.shape[1]
    if k == 0:
        return A.T, np.empty((0, 0))
    packed, tau, _, _ = _householder(A, lwork=64 * k)
    Q = _expanded(packed, tau, lwork=64 * k)[0]
    order = np.arange(k)
    return Q.T, packed[:k] * (order[:, None] <= order)


def _backsolve(R: Matrix, x: Vector) -> Vector:
    return lapack.dtrtrs(R, x)[0] if len(x) else x


def _beyond(basis: Matrix, rows: Mask) -> Matrix:
    """The combinations of an orthonormal `basis` that are not confined to `rows`."""
    shares, combinations = np.linalg.eigh(basis[:, rows] @ basis[:, rows].T)
    return combinations[:, shares < 1 - 1e-10].T
