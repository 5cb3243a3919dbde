"""The least-squares problem that stands in for the real one near the current model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyvarsel.design.arrays import Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.design.families import GAUSSIAN, POISSON
from pyvarsel.design.regression import regress
from pyvarsel.screening.engine import Model
from pyvarsel.screening.scores import Score, huber_residuals
from pyvarsel.screening.spread import error_spread, row_sizes

ENOUGH_DF = 30  # with fewer residual degrees of freedom, the errors' shape cannot be told
GAIN = (0.05, 15)


@dataclass(frozen=True)
class Working:
    linear: Design  # what the search sees
    judged: Design  # what the descent sees: the same, or the GLM with its dispersion
    unclipped: Vector | None = None  # the response, if `linear` has a pseudo-response
    devices: tuple[str, ...] = ()


class Errors:
    """What is assumed of the errors. Calling it with a model gives the working problem there."""

    def __init__(self, design: Design, robust: bool) -> None:
        self.design, self.robust = design, robust
        self.plain = design.working(design.y - design.offset) if design.offset.any() else design

    def __call__(self, terms: Terms) -> Working:
        if self.design.family != GAUSSIAN:
            return self._linearised(terms)
        df = self.design.n - self.design.intercept - self.design.widths[list(terms)].sum()
        if self.robust and df >= ENOUGH_DF:
            return self._adapted(terms, df)
        return Working(self.plain, self.plain)

    @cached_property
    def _sizes(self) -> Vector | None:
        return row_sizes(self.design)

    def _adapted(self, terms: Terms, df: int) -> Working:
        """Row weights and pseudo-responses, each only if the residuals at `terms` call for it."""
        design, devices = self.plain, []
        model = Model.of(design, terms)
        if model.rss <= model.space.floor:
            return Working(design, design)
        residuals = huber_residuals(model.basis, model.residual)
        drivers = model.space.columns
        if len(drivers) > 1:
            drivers = np.vstack([drivers, model.space.y - residuals])
        spread = error_spread(residuals, self._sizes, drivers / np.sqrt(design.weights))
        if spread is not None:
            design, devices = design.working(design.y, design.weights / spread**2), ["row weights"]
            model = Model.of(design, terms)
            residuals = huber_residuals(model.basis, model.residual)

        # Least-squares residuals decide, since those of a robust fit look peaked by design.
        trial = Score.of(model.residual)
        gain = 0 if trial is None else np.log(model.rss / design.n / trial.variance)
        if gain < GAIN[0] + GAIN[1] / df or (score := Score.of(residuals)) is None:
            return Working(design, design, None, tuple(devices))
        residuals = residuals - (model.basis @ score(residuals)) @ model.basis
        pseudo = design.working(design.y + (score(residuals) - residuals) / np.sqrt(design.weights))
        return Working(pseudo, pseudo, design.y, (*devices, "pseudo-responses"))

    def _linearised(self, terms: Terms) -> Working:
        """The working response and weights of iteratively reweighted least squares."""
        design, family = self.design, self.design.family
        fit = regress(design.matrix(terms), design.y, design.weights, design.offset, family)
        mu = family.mean(fit.eta)
        variance, weights = family.variance(mu), design.weights
        if family == POISSON:
            df = design.n - (~fit.aliased).sum()
            weights = weights / _dispersion(weights * (design.y - mu) ** 2 / mu, weights * mu, df)
        response = fit.eta.clip(-30, 30) - design.offset + (design.y - mu) / variance
        devices = ("overdispersion",) if (weights < design.weights).any() else ()
        linear = design.working(response, weights * variance)
        return Working(linear, replace(design, weights=weights), None, devices)


def _dispersion(pearson: Vector, mu: Vector, df: int) -> Vector:
    """Each count's variance over its mean, 1 + a mu, as in the negative binomial.

    Newton's method finds the a >= 0 that brings Pearson's statistic down to `df`.
    """
    dispersion = np.ones(len(mu))
    for _ in range(50 if df > 0 else 0):
        total = (pearson / dispersion).sum()
        if total < df * (1 + 1e-4):
            break
        dispersion += mu * (total / df - 1) * total / (pearson * mu / dispersion**2).sum()
    return dispersion
