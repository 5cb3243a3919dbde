"""The ordinary fit of a few columns: weighted least squares, or a GLM by Newton's method."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from pyvarsel.design.arrays import Mask, Matrix, Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.design.families import BINOMIAL, GAUSSIAN, Family

ALIASED = 1e-7  # R's lm: the share of a column's length that earlier columns must leave over

# Under the logit and log links, a Newton step that moves no linear predictor by more than m
# lowers the deviance if exp(m) - m - 1 < m^2. Only longer steps need to be checked.
SAFE_MOVE = 1.75


@dataclass(frozen=True)
class Regression:
    """A fit. If `separated`, `deviance` is the limit, and `coef` and `eta` are on the way there."""

    coef: Vector  # zero where aliased
    aliased: Mask  # the columns that earlier ones already span, as in R's lm
    eta: Vector  # the linear predictor, with the offset
    deviance: float  # the weighted RSS for the Gaussian family
    converged: bool
    separated: bool  # the likelihood has no finite maximum


def regress(
    Z: Matrix,
    y: Vector,
    weights: Vector,
    offset: Vector,
    family: Family = GAUSSIAN,
    start: Vector | None = None,
) -> Regression:
    """Fit `y` on the model matrix `Z`, iterating from the linear predictor `start` if given."""
    basis = _Basis(Z, weights, y - offset)
    if family == GAUSSIAN or basis.rank == 0:
        coef = basis.least_squares()
        eta = basis.X @ coef + offset
        deviance = float(weights @ family.deviances(y, family.mean(eta)))
        return Regression(basis.restore(coef), basis.aliased, eta, deviance, True, False)
    # A start that is near separation gives no weight to the rows that it fits.
    if start is not None and np.abs(start).max() < 20:
        fit = _newton(basis, y, weights, offset, family, start)
        if fit.converged:
            return fit
    return _newton(basis, y, weights, offset, family, family.start(y))


def regress_on(design: Design, terms: Terms) -> Regression:
    """The design's own fit on some of its terms."""
    return regress(design.matrix(terms), design.y, design.weights, design.offset, design.family)


def firth(Z: Matrix, y: Vector, weights: Vector, offset: Vector, family: Family) -> Regression:
    """Firth's fit, which maximises `log L + log det(information) / 2` and is always finite.

    With `h` the leverages, each round is an ordinary fit in which row i has gained `h_i / 2`
    events, and as many failures if it is binomial. No round lowers the objective.
    """
    eta = family.start(y)
    for _ in range(500):
        h = _Basis(Z, weights * family.variance(family.mean(eta)), y).leverages()
        trials = weights + h if family == BINOMIAL else weights
        fit = regress(Z, (weights * y + h / 2) / trials, trials, offset, family, eta)
        settled = bool(np.abs(fit.eta - eta).max() < 1e-8)
        eta = fit.eta
        if settled:
            break
    deviance = float(weights @ family.deviances(y, family.mean(eta)))
    return replace(fit, deviance=deviance, converged=settled)


def standard_errors(Z: Matrix, weights: Vector) -> Vector:
    """The root of the diagonal of `(Z' W Z)^-1`; NaN for an aliased column."""
    basis = _Basis(Z, weights, np.zeros(len(Z)))
    lengths = np.linalg.norm(basis.restore(basis.inverse()), axis=1)
    return np.where(basis.aliased, np.nan, lengths)


class _Basis:
    """The columns of `Z` that are not aliased, as `X`, and the QR factor of those beside `y`.

    After a leading column of ones the others are centred, so that a shift costs no digits.
    """

    def __init__(self, Z: Matrix, weights: Vector, y: Vector) -> None:
        n, k = Z.shape
        both = np.empty((n, k + 1), order="F")
        both[:, :k], both[:, k] = Z, y
        self.shift = np.zeros(k + 1)
        if k and (both[:, 0] == 1).all():
            self.shift[1:] = weights @ both[:, 1:] / weights.sum()
            both -= self.shift
        self.root = np.sqrt(weights)[:, None]
        self.X, self.R = both[:, :k], _triangle(both * self.root)

        lengths = np.sqrt(np.einsum("ij,ij->j", self.R, self.R))
        rounding = 1e-15 * np.abs(self.shift * self.R[0, 0])
        floor = np.maximum(ALIASED * lengths, rounding)[:k]
        self.aliased = np.abs(self.R.diagonal()[:k]) <= floor
        if self.aliased.any():
            self.aliased = _spanned(self.R[:, :k], floor)
            self.X = self.X[:, ~self.aliased]
            self.R = _triangle(self.R[:, np.append(~self.aliased, True)])
        self.rank = self.X.shape[1]

    def least_squares(self) -> Vector:
        coef = _back_solve(self.R)
        coef[:1] += self.shift[-1]
        return coef

    def inverse(self) -> Matrix:
        return np.linalg.inv(self.R[:-1, :-1]).astype(float, copy=False)

    def leverages(self) -> Vector:
        return ((self.root * self.X @ self.inverse()) ** 2).sum(axis=1)

    def restore(self, coef: Matrix) -> Matrix:
        """Coefficients of `X` as coefficients of `Z`."""
        full = np.zeros((len(self.aliased), *coef.shape[1:]))
        full[~self.aliased] = coef
        full[:1] -= self.shift[:-1] @ full
        return full


def _newton(
    basis: _Basis, y: Vector, weights: Vector, offset: Vector, family: Family, start: Vector
) -> Regression:
    X = basis.X
    system = np.empty((len(y), basis.rank + 1), order="F")

    def loss(eta: Vector) -> float:
        """Minus the log likelihood. `family.mean` clips, which would hide an overshoot."""
        with np.errstate(over="ignore"):
            cumulant = np.logaddexp(0, eta) if family == BINOMIAL else np.exp(eta)
            return float(weights @ (cumulant - y * eta))

    def direction(eta: Vector, outside: Vector | float = 0.0) -> tuple[Vector, Vector]:
        """Newton's step and each row's variance. `outside` is the part of eta yet to be fitted."""
        mu = family.mean(eta)
        slope = family.variance(mu)
        root = np.sqrt(weights * slope)
        np.multiply(X, root[:, None], out=system[:, :-1])
        system[:, -1] = (outside + (y - mu) / slope) * root
        return _back_solve(lapack.dgeqrf(system, overwrite_a=True)[0]), slope

    coef = direction(start, start - offset)[0]
    linear = X @ coef
    # From a poor start the first fit can overshoot by far.
    while np.abs(linear).max() > 20 and not loss(linear + offset) < loss(linear / 2 + offset):
        coef, linear = coef / 2, linear / 2

    side = np.trunc(2 * y - 1) if family == BINOMIAL else np.zeros(len(y))
    tiny = 1e-10 * (1 + y.mean())
    converged = separated = perfect = False
    for _ in range(100):
        if perfect := bool((side * linear).min() > 0):
            converged = separated = True
            break
        eta = linear + offset
        step, slope = direction(eta)
        move = X @ step
        row = np.abs(move).argmax()
        longest = abs(move[row])
        # Rows that run on towards a mean of 0 or 1, with nothing left to gain.
        if longest > 0.1 and slope[row] < 1e4 * tiny:
            separated = bool((weights * slope) @ move**2 < tiny * weights.mean())
        if longest > SAFE_MOVE:
            shrink, before = 1.0, loss(eta)
            while shrink * longest > SAFE_MOVE and not loss(eta + shrink * move) <= before:
                shrink /= 2
            step, move = shrink * step, shrink * move
        coef, linear = coef + step, linear + move
        if converged := separated or bool(longest < 1e-5):
            break
    eta = linear + offset
    limit = 0.0 if perfect else float(weights @ family.deviances(y, family.mean(eta)))
    return Regression(basis.restore(coef), basis.aliased, eta, limit, converged, separated)


def _triangle(A: Matrix) -> Matrix:
    """The square R of `A = QR`, with rows of zeros below if `A` is wide."""
    k = A.shape[1]
    packed = lapack.dgeqrf(A, lwork=32 * k, overwrite_a=True)[0][:k]
    R = np.zeros((k, k), order="F")
    R[: len(packed)] = np.triu(packed)
    return R


def _back_solve(R: Matrix) -> Vector:
    """The coefficients of the last column on the others, from their QR factor."""
    k = R.shape[1] - 1
    return lapack.dtrtrs(R[:k, :k], R[:k, k])[0] if k else np.zeros(0)


def _spanned(R: Matrix, floor: Vector) -> Mask:
    """The columns that earlier ones span, by Gram-Schmidt that passes over each one it finds."""
    left, spanned = R.copy(), np.ones(R.shape[1], bool)
    for j in range(R.shape[1]):
        column, later = left[: j + 1, j], left[: j + 1, j + 1 :]
        if np.linalg.norm(column) > floor[j]:
            spanned[j] = False
            later -= np.outer(column, column @ later / (column @ column))
    return spanned
