"""The least-squares problem that stands in for the real one near the current model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyvarsel.design.arrays import Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.design.families import GAUSSIAN, POISSON
from pyvarsel.design.regression import Regression, regress_on
from pyvarsel.screening.engine import Model
from pyvarsel.screening.scores import Score, huber_residuals
from pyvarsel.screening.spread import error_spread, row_sizes

ENOUGH_DF = 30  # with fewer residual degrees of freedom, the errors' shape cannot be told


@dataclass(frozen=True)
class Working:
    linear: Design  # what the search sees
    judged: Design  # what the descent sees: the same, or the GLM with its dispersion
    unclipped: Vector | None = None  # the response, if `linear` has a pseudo-response
    devices: tuple[str, ...] = ()


class Errors:
    """What is assumed of the errors. Calling it with a model gives the working problem there."""

    def __init__(self, design: Design, robust: bool) -> None:
        self.design, self.robust = design, robust and design.family == GAUSSIAN
        self.plain = design.working(design.y - design.offset) if design.offset.any() else design

    def __call__(self, terms: Terms) -> Working:
        if self.design.family != GAUSSIAN:
            return self._linearised(terms)
        df = self.design.n - self.design.intercept - self.design.widths[list(terms)].sum()
        if self.robust and df >= ENOUGH_DF and not self._lumpy:
            return self._adapted(terms, df)
        return Working(self.plain, self.plain)

    @cached_property
    def _lumpy(self) -> bool:
        """Whether a fifth of the responses share one value, which a robust fit would cling to."""
        ordered, lump = np.sort(self.plain.y), self.design.n // 5
        return bool((ordered[lump:] == ordered[:-lump]).any())

    @cached_property
    def _sizes(self) -> Vector | None:
        return row_sizes(self.design)

    def _adapted(self, terms: Terms, df: int) -> Working:
        """Row weights and pseudo-responses, each only if the residuals at `terms` call for it."""
        design, devices = self.plain, []
        model = Model.of(design, terms)
        if model.rss <= model.space.floor:
            return Working(design, design)
        heavy = _far_from_normal(model, df)
        residuals = huber_residuals(model.basis, model.residual) if heavy else model.residual
        drivers = model.space.columns
        if len(drivers) > 1:
            drivers = np.vstack([drivers, model.space.y - residuals])
        spread = error_spread(residuals, self._sizes, drivers / np.sqrt(design.weights))
        if spread is not None:
            design, devices = design.working(design.y, design.weights / spread**2), ["row weights"]
            model = Model.of(design, terms)
            if heavy := _far_from_normal(model, df):
                residuals = huber_residuals(model.basis, model.residual)
        if not heavy or (score := Score.of(residuals)) is None:
            return Working(design, design, None, tuple(devices))
        residuals = residuals - (model.basis @ score(residuals)) @ model.basis
        pseudo = design.working(design.y + (score(residuals) - residuals) / np.sqrt(design.weights))
        return Working(pseudo, pseudo, design.y, (*devices, "pseudo-responses"))

    def _linearised(self, terms: Terms) -> Working:
        design = self.design
        linear, fit = linearised(design, terms)
        mu, df = design.family.mean(fit.eta), design.n - (~fit.aliased).sum()
        pearson = design.weights * (design.y - mu) ** 2 / design.family.variance(mu)
        # The excess variance grows with the mean of a count, or with a binary row's weight.
        growth = design.weights * mu if design.family == POISSON else (design.weights - 1).clip(0)
        if not pearson.sum() > df > pearson[growth == 0].sum():
            return Working(linear, design)
        dispersion = _dispersion(pearson, growth, df)
        linear = linear.working(linear.y, linear.weights / dispersion)
        design = replace(design, weights=design.weights / dispersion)
        return Working(linear, design, None, ("weights for overdispersion",))


def linearised(design: Design, terms: Terms) -> tuple[Design, Regression]:
    """A GLM's working response and weights, as in reweighted least squares, and its fit."""
    fit = regress_on(design, terms)
    eta = fit.eta.clip(-30, 30)
    mu = design.family.mean(eta)
    variance = design.family.variance(mu)
    response = eta - design.offset + (design.y - mu) / variance
    return design.working(response, design.weights * variance), fit


def _far_from_normal(model: Model, df: int) -> bool:
    """Whether pseudo-responses would cut the error variance by more than chance explains.

    Least-squares residuals decide, since those of a robust fit look peaked by design.
    """
    score = Score.of(model.residual)
    variance = model.rss / len(model.residual)
    return score is not None and np.log(variance / score.variance) > 12 / df


def _dispersion(pearson: Vector, growth: Vector, df: int) -> Vector:
    """Each row's dispersion 1 + a growth, as in the negative binomial or the beta-binomial.

    Newton's method finds the a >= 0 that brings Pearson's statistic down to `df`.
    """
    dispersion = np.ones(len(growth))
    for _ in range(50):
        total = (pearson / dispersion).sum()
        if total < df * (1 + 1e-4):
            break
        dispersion += growth * (total / df - 1) * total / (pearson * growth / dispersion**2).sum()
    return dispersion
