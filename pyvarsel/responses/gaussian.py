"""A numeric response, fitted by least squares."""

import math
from typing import Any

import numpy as np

from pyvarsel.arrays import Design, Vector
from pyvarsel.linalg.newton import Fit
from pyvarsel.linalg.sparse_qr import decompose
from pyvarsel.responses.base import Response
from pyvarsel.responses.links import IDENTITY


class Gaussian(Response):
    name, link = "gaussian", IDENTITY
    is_linear, known_dispersion = True, False

    @staticmethod
    def mean(eta: Vector) -> Vector:
        return eta

    @staticmethod
    def variance(mu: Vector) -> Vector:
        return np.ones_like(mu)

    def varying(self) -> Vector:
        return self.y - self.offset

    def deviances(self, mu: Vector) -> Vector:
        return (self.y - mu) ** 2

    @np.errstate(divide="ignore")
    def log_likelihood(self, deviance: float) -> float:
        n = len(self.y)
        return float(np.log(self.weights).sum() - n * np.log(math.tau * math.e * deviance / n)) / 2

    def fit(self, Z: Design, start: Vector | None = None) -> Fit:
        qr = decompose(Z, self.weights, self.varying())
        coef = qr.least_squares()
        eta = qr.X @ coef + self.offset
        return Fit(qr.restore(coef), qr.aliased, eta, self.deviance(eta))

    def to_statsmodels(self, endog: Any, exog: Any) -> Any:
        import statsmodels.api as sm

        endog, weighted = endog - self.offset, (self.weights != 1).any()
        model = sm.WLS(endog, exog, self.weights) if weighted else sm.OLS(endog, exog)
        # The default pseudo-inverse drops a column whose scale is far from the others'.
        return model.fit(method="qr" if exog.shape[1] <= len(exog) else "pinv")
