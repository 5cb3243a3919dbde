"""An event or none, under the logit link."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.linalg.newton import Fit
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

    def allowed_dispersion(self, fit: Fit) -> tuple[float, float]:
        """Events show no dispersion of their own. Relative weights have Kish's."""
        w = self.weights
        return 1.0 if self.counted else float(w @ w / w.sum()), math.inf

    def may_count(self) -> bool:
        return self.weights.max() > 1 and not (self.weights % 1).any()

    def counting(self, cells: Indices) -> Self:
        """A table lists each cell with both outcomes, as a sample of individuals does not."""
        rows, events = np.bincount(cells), np.bincount(cells, self.y)
        return replace(self, counted=bool(2 * rows[rows == 2 * events].sum() >= len(cells)))

    def remarks(self, fit: Fit, quasi: bool) -> list[str]:
        w = self.weights
        if not quasi or (w == 1).all():
            return []
        if self.counted:
            return [
                f"The weights were read as counts of {w.sum():,.0f} observations, since they are "
                "whole and the rows list both outcomes for each cell."
            ]
        return [
            "The weights were read as relative, as in a survey: their scale means nothing, and the "
            f"rows are worth {w.sum() ** 2 / (w @ w):,.0f} observations. If they are counts, "
            "repeat each row that many times."
        ]

    def held_out_deviances(self, eta: Matrix) -> Matrix:
        """Capped, so that one confident mistake cannot decide."""
        return self.deviances(self.mean(eta).clip(1e-5, 1 - 1e-5))

    @staticmethod
    def has_levelled(explained: list[float]) -> bool:
        return explained[-1] - explained[-2] < 1e-5
