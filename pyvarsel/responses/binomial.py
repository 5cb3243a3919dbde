"""An event or none, under the logit link."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from pyvarsel.arrays import Mask, Matrix, Vector
from pyvarsel.responses.base import Glm, log_ratio
from pyvarsel.responses.links import LOGIT


class Binomial(Glm):
    name, link = "binomial", LOGIT
    rule = "must be 0 or 1, boolean, or have two levels"
    takes_levels = long_tailed_deviance = True

    @staticmethod
    def admits(y: Vector) -> Mask:
        return (y == 0) | (y == 1)

    @staticmethod
    def mean(eta: Vector) -> Vector:
        return 1 / (1 + np.exp(-np.minimum(np.maximum(eta, -30), 30)))

    @staticmethod
    def variance(mu: Vector) -> Vector:
        return mu * (1 - mu)

    @staticmethod
    def cumulant(eta: Vector) -> Vector:
        return np.logaddexp(0, eta)

    def start(self) -> Vector:
        return np.log((self.y + 0.5) / (1.5 - self.y))

    def deviances(self, mu: Vector) -> Vector:
        return 2 * (log_ratio(self.y, mu) + log_ratio(1 - self.y, 1 - mu))

    def log_likelihood(self, deviance: float) -> float:
        return -deviance / 2

    def separated_by(self, linear: Vector) -> bool:
        return bool((self._sides * linear).min() > 0)

    @cached_property
    def _sides(self) -> Vector:
        return np.trunc(2 * self.y - 1)

    def with_prior(self, leverages: Vector) -> Self:
        trials = self.weights + leverages
        return replace(self, y=(self.weights * self.y + leverages / 2) / trials, weights=trials)

    def excess_variance(self, eta: Vector) -> Vector:
        """As in the beta-binomial, it grows with the row's trials."""
        return (self.weights - 1).clip(0)

    def held_out_deviances(self, eta: Matrix) -> Matrix:
        """Capped, so that one confident mistake cannot decide."""
        return self.deviances(self.mean(eta).clip(1e-5, 1 - 1e-5))

    @staticmethod
    def has_levelled(explained: list[float]) -> bool:
        return explained[-1] - explained[-2] < 1e-5
