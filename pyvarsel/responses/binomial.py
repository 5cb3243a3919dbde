"""An event or none, or successes out of trials, under the logit link."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.linalg.newton import Fit
from pyvarsel.responses.base import Given, Response
from pyvarsel.responses.dispersion import RelativeWeights
from pyvarsel.responses.glm import Glm, log_ratio
from pyvarsel.responses.links import LOGIT


@dataclass(frozen=True, eq=False)
class Binomial(RelativeWeights, Glm):
    """With `trials`, `y` is the share of successes, and the weights include the trials."""

    trials: Vector | None = None

    name, link = "binomial", LOGIT
    rule = (
        "must be 0 or 1, boolean, or have two levels; or else be whole counts, as in "
        "cbind(successes, failures), or shares with their trials as weights "
        '(other shares take "quasibinomial")'
    )
    pair, widths = "successes and failures, as in cbind(dead, alive)", (1, 2)
    most_levels = 2
    long_tailed_deviance = True

    @staticmethod
    def recoded(y: Matrix) -> Matrix:
        """A row without a trial has no share."""
        return y if y.ndim == 1 else np.where(y.any(axis=1, keepdims=True), y, np.nan)

    @staticmethod
    def admits(y: Matrix, weights: Vector) -> Mask:
        if y.ndim == 2:
            return (y >= 0) & (np.abs(y - y.round()) < 1e-3)
        return (y == 0) | (y == 1) | ((y > 0) & (y < 1) & (weights > 1) & (weights % 1 == 0))

    @classmethod
    def of(cls, given: Given) -> Self:
        y, weights, trials = given.y, given.weights, None
        if y.ndim == 2:
            trials = y.sum(axis=1)
            y, weights = y[:, 0] / trials, weights * trials
        elif (y % 1).any():
            trials = weights
        single = trials is None or not ((y % 1).any() or (trials != 1).any())
        return cls(y, weights, given.offset, trials=None if single else trials)

    def subsample(self, rows: Indices | Mask) -> Self:
        trials = None if self.trials is None else self.trials[rows]
        return replace(super().subsample(rows), trials=trials)

    @property
    def size(self) -> float:
        return super().size if self.trials is None else max(self.trials.sum(), len(self.y))

    @property
    def is_weighted(self) -> bool:
        return bool((self.weights != (1 if self.trials is None else self.trials)).any())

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
        if self._is_binary:
            return -2 * np.log(np.abs(1 - self.y - mu))
        return 2 * (log_ratio(self.y, mu) + log_ratio(1 - self.y, 1 - mu))

    def log_likelihood(self, deviance: float) -> float:
        from scipy.special import gammaln, xlogy

        if (m := self.trials) is None:
            return -deviance / 2
        y, s = self.y, np.round(m * self.y)
        ways = gammaln(m + 1) - gammaln(s + 1) - gammaln(m - s + 1)
        return float(self.weights / m @ (ways + xlogy(s, y) + xlogy(m - s, 1 - y)) - deviance / 2)

    def separated_by(self, linear: Vector) -> bool:
        return bool((self._sides * linear).min() > 0)

    @cached_property
    def _sides(self) -> Vector:
        return np.trunc(2 * self.y - 1)

    @cached_property
    def _is_binary(self) -> bool:
        return not np.count_nonzero(self.y * (1 - self.y))

    def with_prior(self, leverages: Vector) -> Self:
        trials = self.weights + leverages
        return replace(self, y=(self.weights * self.y + leverages / 2) / trials, weights=trials)

    def allowed_dispersion(self, fit: Fit) -> tuple[float, float]:
        """Shares can vary more than their trials allow, as single events cannot."""
        if self.trials is None or self.counted:
            return super().allowed_dispersion(fit)
        return Response.allowed_dispersion(self, fit)

    def excess_variance(self, eta: Vector) -> Vector:
        """As in the beta-binomial, it grows with the trials."""
        return np.zeros(len(eta)) if self.trials is None else self.trials

    def may_count(self) -> bool:
        return super().may_count() if self.trials is None else not self.is_weighted

    def counting(self, cells: Indices, crossed: bool) -> Self:
        """A table has each cell once with its trials, or else with both outcomes."""
        rows, events = np.bincount(cells), np.bincount(cells, self.y)
        if self.trials is not None:
            return replace(self, counted=bool(crossed and rows.max() == 1))
        return replace(self, counted=bool(2 * rows[rows == 2 * events].sum() >= len(cells)))

    def remarks(self, fit: Fit, quasi: bool) -> list[str]:
        if self.trials is None:
            return super().remarks(fit, quasi)
        if (dispersion := Response.allowed_dispersion(self, fit)[0]) == 1:
            return []
        opening = f"The shares vary {dispersion:.3g} times as much as binomial shares"
        if quasi and not self.counted:
            return [f"{opening}. The standard errors allow for that, as under R's quasibinomial."]
        return [
            f"{opening}: a term may be missing, or a row's trials may not be independent. "
            'The standard errors take them to be; those of family="quasibinomial" do not.'
        ]

    def held_out_deviances(self, eta: Matrix) -> Matrix:
        """Capped, so that one confident mistake cannot decide."""
        return self.deviances(self.mean(eta).clip(1e-5, 1 - 1e-5))

    @staticmethod
    def has_levelled(explained: list[float]) -> bool:
        return explained[-1] - explained[-2] < 1e-5
