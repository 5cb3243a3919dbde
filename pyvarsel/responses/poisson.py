"""Counts, under the log link."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from pyvarsel.arrays import Mask, Vector
from pyvarsel.linalg.newton import Fit
from pyvarsel.responses.glm import Glm, log_ratio
from pyvarsel.responses.links import LOG


class Poisson(Glm):
    name, link = "poisson", LOG
    rule = "must not be negative"
    span = (-30, 300)
    residual_reach = 2.0  # a few huge means could swamp the variance, and so lower W without a fit

    @staticmethod
    def admits(y: Vector, weights: Vector) -> Mask:
        return y >= 0

    @staticmethod
    def mean(eta: Vector) -> Vector:
        return np.exp(np.minimum(np.maximum(eta, -30), 300))

    @staticmethod
    def variance(mu: Vector) -> Vector:
        return mu

    @staticmethod
    def cumulant(eta: Vector) -> Vector:
        return np.exp(eta)

    @cached_property
    def outcomes(self) -> float:
        """Counts are at least as many as the rows that have one, whatever their unit."""
        return float(max(self.y.sum(), (self.y > 0).sum()))

    def start(self) -> Vector:
        return np.log(self.y + 0.1)

    def varying(self) -> Vector:
        """Equal counts on unequal exposures are unequal rates."""
        return self.y if np.ptp(self.y) else self.y * (1 + self.offset - self.offset.min())

    def deviances(self, mu: Vector) -> Vector:
        """Near the mean, the log of a ratio would lose the digits of a huge count."""
        excess = self.y - mu
        near = self.y * np.log1p(np.maximum(excess / mu, -0.5))
        return 2 * (np.where(self.y > mu / 2, near, log_ratio(self.y, mu)) - excess)

    def log_likelihood(self, deviance: float) -> float:
        from scipy.special import gammaln, xlogy

        y = self.y
        return float(self.weights @ (xlogy(y, y) - y - gammaln(y + 1)) - deviance / 2)

    def with_prior(self, leverages: Vector) -> Self:
        return replace(self, y=self.y + leverages / 2 / self.weights)

    def excess_variance(self, eta: Vector) -> Vector:
        """As in the negative binomial, it grows with the mean."""
        return self.weights * self.mean(eta)

    def remarks(self, fit: Fit, quasi: bool) -> list[str]:
        dispersion = self.dispersion(fit)
        opening = f"The counts vary {dispersion:.3g} times as much as Poisson counts"
        if quasi and self.allowed_dispersion(fit)[0] != 1:
            return [f"{opening}. The standard errors allow for that, as under R's quasipoisson."]
        if not quasi and dispersion > 1.5:
            advice = 'conf_int(method="ael") allows for that.'
            return [f"{opening}, so the standard errors are too small. {advice}"]
        return []

    @staticmethod
    def has_levelled(explained: list[float]) -> bool:
        return explained[-1] - explained[-5] < 1e-4 * explained[-1]
