"""A positive amount whose spread grows in proportion to its mean, under the log link."""

import math
from typing import Any

import numpy as np

from pyvarsel.arrays import Design, Mask, Vector
from pyvarsel.linalg.newton import Fit
from pyvarsel.responses.glm import Glm


class Gamma(Glm):
    name = "gamma"
    rule = "must be positive"
    canonical = known_dispersion = False
    span = (-700, 700)

    @staticmethod
    def admits(y: Vector, weights: Vector) -> Mask:
        return y > 0

    @staticmethod
    def mean(eta: Vector) -> Vector:
        return np.exp(np.minimum(np.maximum(eta, -700), 700))

    @property
    def outcomes(self) -> float:
        return math.inf

    def start(self) -> Vector:
        return np.log(self.y)

    def varying(self) -> Vector:
        return self.y / self.mean(self.offset - self.offset.mean())

    def deviances(self, mu: Vector) -> Vector:
        return 2 * (self.y / mu - 1 - np.log(self.y / mu))

    def loss(self, eta: Vector) -> float:
        with np.errstate(over="ignore"):
            return float(self.weights @ (self.y * np.exp(-eta) + eta))

    def residuals(self, eta: Vector) -> Vector:
        return self.y / self.mean(eta) - 1

    def working(self, eta: Vector) -> tuple[Vector, Vector]:
        return self.residuals(eta), self.weights

    def observed(self, eta: Vector) -> tuple[Vector, Vector]:
        ratio = np.maximum(self.y / self.mean(eta), 1e-12)
        return 1 - 1 / ratio, self.weights * ratio

    def fit(self, Z: Design, start: Vector | None = None) -> Fit:
        """No amount is 0, so the likelihood always has a maximum."""
        return self._iterated(Z, start, 0.0)

    def log_likelihood(self, deviance: float) -> float:
        """At the dispersion that the deviance gives."""
        if deviance <= 0:
            return math.inf
        total = float(self.weights.sum())
        shape = total / deviance
        each = shape * math.log(shape) - math.lgamma(shape) - shape - 0.5
        return total * each - float(self.weights @ np.log(self.y))

    def to_statsmodels(self, endog: Any, exog: Any) -> Any:
        import statsmodels.api as sm

        family = sm.families.Gamma(sm.families.links.Log())
        return sm.GLM(endog, exog, family, offset=self.offset, var_weights=self.weights).fit()
