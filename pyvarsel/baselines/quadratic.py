"""Penalised least squares on a working set of columns, by scikit-learn's coordinate descent.

    minimise  sum_i w_i (y_i - f_i'a - z_i'b)² / 2  +  l1 |b|_1  +  l2 |b|² / 2

The free coefficients `a` are projected out first. Coordinate descent finds the support quickly
but the last digits slowly, so those come from a linear solve on the support.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from pyvarsel.design.arrays import Indices, Matrix, Vector

# How far a gradient may be from optimal, in standard deviations of the response. glmnet stops
# when no update moves a coefficient by more than the root of 1e-7, which is 3.2e-4.
ROUGH, EXACT = 3e-4, 1e-12
SWEEPS = 16  # of coordinate descent at each penalty, before the linear solve takes over


def violations(gradient: Matrix, coef: Matrix, l1: Vector | float, l2: Vector | float) -> Matrix:
    """How far each coefficient is from optimal, given minus the gradient of the loss."""
    excess = np.abs(gradient - l2 * coef - l1 * np.sign(coef))
    return excess - l1 * (coef == 0)


@contextmanager
def quiet_descent() -> Iterator[None]:
    """Descent is cut short on purpose and judged by `violations`, so its warnings are noise."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


class Quadratic:
    """One problem, to be solved at several penalties. `unit` is the scale of the response."""

    def __init__(self, Z: Matrix, free: Matrix, y: Vector, weights: Vector, unit: float) -> None:
        root = np.sqrt(weights)
        basis, triangle = np.linalg.qr(free * root[:, None])
        rows, y = Z.T * root, y * root / unit
        along, y_along = rows @ basis, y @ basis
        rows -= along @ basis.T
        self.Z, self.y, self.unit = rows.T, y - basis @ y_along, unit
        self.to_free = np.linalg.solve(triangle, np.vstack([along, y_along * unit]).T).T
        self.q = rows @ self.y
        self.wide = Z.shape[1] > max(2 * len(Z), 1000)  # a Gram matrix would outgrow Z

    def solve(self, l1: Vector, l2: Vector, start: Vector, exact: bool) -> Matrix:
        """A row of coefficients for each of the falling penalties, in which l2 / l1 is fixed."""
        l1 = l1 / self.unit
        coefs = self._descend(l1, l2, start / self.unit, SWEEPS * (4 if exact else 1)).astype(float)
        unfinished = np.arange(len(l1))
        if not exact:
            gradient = self.q - self._product(coefs, self._single_gram)
            wrong = violations(gradient, coefs, l1[:, None], l2[:, None])
            unfinished = np.flatnonzero(wrong.max(axis=1) > ROUGH)
        for i in unfinished:
            coefs[i] = self._finish(coefs[i], l1[i], l2[i], exact)
        return coefs * self.unit

    def free_coef(self, coefs: Matrix) -> Matrix:
        return self.to_free[-1] - coefs @ self.to_free[:-1]

    @cached_property
    def _single(self) -> Matrix:
        """Descent is bound by memory traffic, and needs only four digits."""
        return self.Z.astype(np.float32, order="F")

    @cached_property
    def _single_gram(self) -> Matrix | None:
        return None if self.wide else self._single.T @ self._single

    @cached_property
    def _gram(self) -> Matrix | None:
        return None if self.wide else self.Z.T @ self.Z

    def _product(self, coefs: Matrix, gram: Matrix | None) -> Matrix:
        return coefs @ self.Z.T @ self.Z if gram is None else coefs.astype(gram.dtype) @ gram

    def _descend(self, l1: Vector, l2: Vector, start: Vector, sweeps: int) -> Matrix:
        import sklearn
        from sklearn.linear_model import enet_path

        total = l1 + l2
        with sklearn.config_context(skip_parameter_validation=True):
            return enet_path(
                self._single,
                self.y.astype(np.float32),
                l1_ratio=l1[0] / total[0] if total[0] else 1.0,
                alphas=total / len(self.y),
                precompute=False if self.wide else self._single_gram,
                Xy=self.q.astype(np.float32),
                coef_init=start.astype(np.float32),
                check_input=False,
                max_iter=sweeps,
                tol=1e-6,
            )[1].T

    def _finish(self, coef: Vector, l1: float, l2: float, exact: bool) -> Vector:
        """Go on by the active-set method. Every step lowers the objective.

        Solve for the support with its signs held, but stop where a coefficient reaches zero.
        Once the support is optimal, admit the column that is furthest from it.
        """
        for _ in range(100 + 10 * len(coef)):
            gradient = self.q - self._product(coef, self._gram)
            wrong, signs = violations(gradient, coef, l1, l2), np.sign(coef)
            slack = EXACT * (1 + np.abs(coef).sum()) if exact else ROUGH
            if wrong[worst := wrong.argmax()] <= slack:
                return coef
            if wrong[coef != 0].max(initial=0) <= slack:
                signs[worst] = np.sign(gradient[worst])
            support = np.flatnonzero(signs)
            step = self._newton(support, (gradient - l2 * coef - l1 * signs)[support], l2)
            crossing = np.flatnonzero((coef[support] + step) * signs[support] < 0)
            if l1 > 0 and len(crossing):
                shares = -coef[support[crossing]] / step[crossing]
                coef[support] += shares.min() * step
                coef[support[crossing[shares.argmin()]]] = 0
            else:
                coef[support] += step
        return coef

    def _newton(self, support: Indices, gradient: Vector, l2: float) -> Vector:
        """Solve (Z'Z + l2 I) step = gradient on the support, through the smaller side of Z."""
        if self._gram is not None:
            return _solve(self._gram[support][:, support], l2, gradient)
        Z = self.Z[:, support]
        if len(support) <= len(Z) or l2 == 0:
            return _solve(Z.T @ Z, l2, gradient)
        return (gradient - _solve(Z @ Z.T, l2, Z @ gradient) @ Z) / l2


def _solve(gram: Matrix, ridge: float, right: Vector) -> Vector:
    """With aliased columns, a trace of ridge gives a long step that takes one of them to zero."""
    gram.flat[:: len(gram) + 1] += ridge + 1e-12 * gram.diagonal().max()
    return lapack.dposv(gram, right)[1]
