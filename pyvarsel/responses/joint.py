"""Likelihoods that tie several rows or several linear predictors together.

Their information is not that of weighted least squares, so Newton's method works on the matrix.
"""

from abc import abstractmethod
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from pyvarsel.arrays import Design, Mask, Matrix, Vector
from pyvarsel.linalg.newton import STRIDE, Fit
from pyvarsel.linalg.orthonormal import Span
from pyvarsel.responses.base import Response

_CELLS = 2**22  # of rows by coefficients that are formed at a time


class Joint(Response):
    canonical = False

    def basis(self, Z: Design) -> Span:
        return Span.of(Z, self.weights)

    @abstractmethod
    def derivatives(self, X: Matrix, eta: Matrix) -> tuple[float, Vector, Matrix]:
        """The deviance, the score and the information."""

    @abstractmethod
    def prior_score(self, X: Matrix, eta: Matrix, root: Matrix) -> Vector:
        """The slope of half the log determinant of the information, whose inverse has `root`.

        It is a sum over the columns of `root`, so they may be given a few at a time.
        """

    def separated_by(self, linear: Matrix) -> bool:
        """Whether ever larger multiples of `linear` would fit every row exactly."""
        return False

    def aliased(self, Z: Design) -> Mask:
        return self.basis(Z).aliased

    def fit(self, Z: Design, start: Matrix | None = None) -> Fit:
        X, T, aliased = self.basis(Z)
        found, zeros = None, np.zeros(X.shape[1] * self.predictors)
        if start is not None and np.ptp(start) < 50:  # a separated fit is no place to start
            found = self._climb(X, ((start.T - self.offset) * self.weights @ X).ravel())
        if found is None or not found.converged:
            found = self._climb(X, zeros)
        coef = (found.coef.reshape(self.predictors, -1) @ T.T).ravel()
        return replace(found, coef=coef, aliased=np.tile(aliased, self.predictors))

    def restricted(self, Z: Matrix, free: Mask, coef: Vector) -> Fit:
        X, T, _ = self.basis(Z)
        into = np.kron(np.eye(self.predictors), np.linalg.inv(T))
        directions = np.linalg.qr(into[:, free])[0]
        start = into @ np.where(free, 0, coef)
        found = self._climb(X, start - directions @ (start @ directions), directions)
        return replace(found, coef=np.where(free, np.linalg.solve(into, found.coef), coef))

    def finite_fit(self, Z: Design) -> Fit:
        """Under separation Firth's, which maximises `log L + log det(information) / 2`."""
        from scipy.optimize import minimize

        if not (limit := self.fit(Z)).separated:
            return self._as_reported(Z, limit)
        X, T, _ = self.basis(Z)
        best = none = np.zeros(X.shape[1] * self.predictors)
        ceiling = abs(self.deviance(self.predictor(X, none))) + 100 * len(none)

        @np.errstate(all="ignore")
        def loss(
            step: Vector, origin: Vector, scale: Matrix, start: Matrix
        ) -> tuple[float, Vector]:
            """A leap could land where information is lost in rounding, and the penalty with it."""
            eta = self.predictor(X, origin + scale @ step)
            deviance, score, information = self.derivatives(X, eta)
            if np.isfinite(deviance) and np.abs(eta - start).max() < _reach(start):
                root = _inverse_root(information)
                parts = np.array_split(root, 1 + eta.size * len(root) // _CELLS, axis=1)
                slope = (score + sum(self.prior_score(X, eta, part) for part in parts)) @ scale
                if np.isfinite(slope).all():
                    return deviance / 2 + np.log(root.diagonal()).sum(), -slope
            return ceiling, none  # L-BFGS cannot step back from infinity

        settings = {"ftol": 0, "gtol": 1e-7, "maxiter": 8}
        for _ in range(40):  # a few steps at a time, in units of the latest standard errors
            eta = self.predictor(X, best)
            scale = _inverse_root(self.derivatives(X, eta)[2])
            found = minimize(loss, none, (best, scale, eta), "L-BFGS-B", jac=True, options=settings)
            best = best + scale @ found.x
            settled = bool(found.fun < ceiling and np.abs(found.jac).max() < 1e-4)
            if found.nit < settings["maxiter"] and (settled or not found.x.any()):
                break
        coef = (best.reshape(self.predictors, -1) @ T.T).ravel()
        return self._as_reported(Z, replace(limit, coef=coef, converged=settled))

    def covariance_root(self, Z: Design, eta: Matrix) -> Matrix:
        X, T, _ = self.basis(Z)
        return np.kron(np.eye(self.predictors), T) @ _inverse_root(self.derivatives(X, eta)[2])

    def _as_reported(self, Z: Design, fit: Fit) -> Fit:
        """With the linear predictor of the coefficients, which a basis gives only up to a shift."""
        return replace(fit, eta=self.predictor(Z, fit.coef))

    def _climb(self, X: Matrix, coef: Vector, directions: Matrix | None = None) -> Fit:
        """Newton's method from `coef`, along `directions` if given, with a line search."""
        eta, none, tiny = self.predictor(X, coef), np.zeros(len(coef), bool), self.weights.mean()
        deviance, score, information = self.derivatives(X, eta)
        for _ in range(100):
            if not np.isfinite(deviance):
                break
            if directions is None and deviance < self.weights.sum() / 3 and self.separated_by(eta):
                return Fit(coef, none, eta, 0.0, separated=True)
            if directions is not None:
                score, information = score @ directions, directions.T @ information @ directions
            step = lapack.dpotrs(_cholesky(information), score)[0] if len(score) else score
            gain = float(score @ step)
            step = step if directions is None else directions @ step
            moved = self.predictor(X, coef + step)
            longest = np.abs(moved - eta).max()
            if longest < 1e-4:  # what is left after this step is of the order of its square
                return Fit(coef + step, none, moved, deviance - gain)
            if longest > 0.5:
                step = step * self._length(eta, moved - eta, deviance, _reach(eta) / longest)
                moved = self.predictor(X, coef + step)
            after = self.derivatives(X, moved)
            if longest > 0.1 and not deviance - after[0] > 1e-7 * tiny:
                return Fit(coef, none, eta, deviance, separated=True)  # rows run on, for no gain
            coef, eta, (deviance, score, information) = coef + step, moved, after
        runaway = bool(np.isfinite(deviance) and np.ptp(eta.T - self.offset) > 500)
        return Fit(coef, none, eta, deviance, converged=runaway, separated=runaway)

    def _length(self, eta: Matrix, move: Matrix, before: float, most: float) -> float:
        """A multiple of `move` that lowers the deviance: halved until it does, or else doubled.

        Towards separation Newton's steps are too short, and a deviance costs little beside them.
        """
        length, bound = min(most, 1), before + 1e-12 * abs(before)
        while not (reached := self.deviance(eta + length * move)) <= bound and length > 1e-9 * most:
            length /= 2
        while 1 <= length <= min(most, STRIDE) / 2:
            if not (further := self.deviance(eta + 2 * length * move)) < reached:
                break
            length, reached = 2 * length, further
        return length


def _reach(eta: Matrix) -> float:
    """The most that a step may move a row. Far out the information is all but 0, and no guide."""
    return 10 + float(np.ptp(eta))


def _inverse_root(information: Matrix) -> Matrix:
    """An upper triangle L with L L' the inverse."""
    if not information.size:
        return information
    return lapack.dtrtri(_cholesky(information), overwrite_c=True)[0]


def _cholesky(information: Matrix) -> Matrix:
    """The upper factor. A direction with no information gets a trace."""
    ridge = 1e-15
    while True:
        upper, failed = lapack.dpotrf(information)
        if not failed:
            return upper
        ridge *= 100
        trace = max(np.abs(information).max(), 1e-100)
        information = information + ridge * trace * np.eye(len(information))
