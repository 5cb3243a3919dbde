"""Generalised linear models, fitted by Newton's method."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np

from pyvarsel.arrays import Design, Vector
from pyvarsel.linalg.newton import FAR, Fit, newton
from pyvarsel.linalg.sparse_qr import decompose
from pyvarsel.responses.base import Response
from pyvarsel.responses.links import linearise


class Glm(Response):
    @abstractmethod
    def start(self) -> Vector:
        """A linear predictor close to `y`, from which to iterate."""

    @staticmethod
    def cumulant(eta: Vector) -> Vector:
        """The function whose slope is `mean`. It must not clip, which would hide an overshoot."""
        raise NotImplementedError

    def with_prior(self, leverages: Vector) -> Self:
        """With the imagined events that Jeffreys' prior adds to rows of these leverages."""
        raise NotImplementedError

    def working(self, eta: Vector) -> tuple[Vector, Vector]:
        """Under the canonical link. `eta` may also have a row for each of several models."""
        both, y, weights = np.empty((2, *eta.shape)), self.y.ravel(), self.weights.ravel()
        linearise(self.link, *self.span, y, weights, eta.ravel(), both.reshape(2, -1))
        return both[0], both[1]

    def observed(self, eta: Vector) -> tuple[Vector, Vector]:
        """As `working`, by the observed information, which differs unless the link is canonical."""
        return self.working(eta)

    def loss(self, eta: Vector) -> float:
        """Minus the log likelihood, less a constant."""
        with np.errstate(over="ignore"):
            return float(self.weights @ (self.cumulant(eta) - self.y * eta))

    def separated_by(self, linear: Vector) -> bool:
        """Whether ever larger multiples of `linear` would fit every row exactly."""
        return False

    def fit(self, Z: Design, start: Vector | None = None) -> Fit:
        return self._iterated(Z, start, 1e-10 * (1 + self.y.mean()))

    def _iterated(self, Z: Design, start: Vector | None, tiny: float) -> Fit:
        qr = decompose(Z, self.weights, None)
        if qr.rank == 0:
            return Fit(np.zeros(Z.shape[1]), qr.aliased, self.offset, self.deviance(self.offset))
        if start is not None and np.abs(start).max() < FAR:
            fit = newton(self, qr, self.weights, self.offset, start, tiny)
            if fit.converged:
                return fit
        return newton(self, qr, self.weights, self.offset, self.start(), tiny)

    def finite_fit(self, Z: Design) -> Fit:
        """Under separation Firth's, which maximises `log L + log det(information) / 2`.

        Each round is an ordinary fit to rows that have gained imagined events.
        """
        if not (limit := self.fit(Z)).separated:
            return limit
        eta = self.start()
        for _ in range(500):
            fit = self.with_prior(decompose(Z, self.working(eta)[1]).leverages()).fit(Z, eta)
            settled, eta = bool(np.abs(fit.eta - eta).max() < 1e-8), fit.eta
            if settled:
                break
        return replace(limit, coef=fit.coef, eta=eta, converged=settled)

    def to_statsmodels(self, endog: Any, exog: Any) -> Any:
        import statsmodels.api as sm

        family = getattr(sm.families, self.name.removeprefix("quasi").capitalize())()
        model = sm.GLM(endog, exog, family, offset=self.offset, var_weights=self.weights)
        return model.fit(scale=None if self.known_dispersion else "X2")


def log_ratio(y: Vector, mu: Vector) -> Vector:
    """y log(y / mu), which is zero where y is."""
    return y * np.log(np.where(y > 0, y / mu, 1))
