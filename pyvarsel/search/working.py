"""The least-squares problem that stands in for the real one near the current model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyvarsel.arrays import Terms, Vector
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.problem import Problem
from pyvarsel.search.robust.score_function import Score, huber_residuals
from pyvarsel.search.robust.variance import error_spread, row_sizes
from pyvarsel.search.settings import SearchSettings


@dataclass(frozen=True)
class Working:
    linear: Problem  # what the search sees
    judged: Problem  # what the descent sees: the same, or the GLM with its dispersion
    unclipped: Vector | None = None  # the response, if `linear` has a pseudo-response
    devices: tuple[str, ...] = ()


class ErrorModel:
    """What is assumed of the errors. Calling it with a model gives the working problem there."""

    def __init__(self, problem: Problem, settings: SearchSettings, robust: bool = False) -> None:
        self.problem, self.settings, response = problem, settings, problem.response
        self.robust = robust and response.is_linear
        self.plain = problem.linear(response.varying()) if response.offset.any() else problem

    def __call__(self, terms: Terms) -> Working:
        if not self.problem.response.is_linear:
            return self._linearised(terms)
        df = self.problem.n - self.problem.intercept - self.problem.width(terms)
        if self.robust and df >= self.settings.robust_df and not self._tied:
            return self._adapted(terms, df)
        return Working(self.plain, self.plain)

    @cached_property
    def _tied(self) -> bool:
        """Whether many responses share one value, which a robust fit would cling to."""
        ordered = np.sort(self.plain.response.y)
        run = int(len(ordered) * self.settings.tied_share)
        return bool((ordered[run:] == ordered[: len(ordered) - run]).any())

    @cached_property
    def _sizes(self) -> Vector | None:
        return row_sizes(self.problem, self.settings)

    def _adapted(self, terms: Terms, df: int) -> Working:
        """Row weights and pseudo-responses, each only if the residuals at `terms` call for it."""
        problem, settings, devices = self.plain, self.settings, []
        y, weights = problem.response.y, problem.response.weights
        model = problem.least_squares(terms)
        if model.rss <= model.data.floor:
            return Working(problem, problem)
        heavy = _far_from_normal(model, df, settings)
        residuals = huber_residuals(model.basis, model.residual) if heavy else model.residual
        drivers = model.data.columns
        if len(drivers) > 1:
            drivers = np.vstack([drivers, model.data.y - residuals])
        spread = error_spread(residuals, self._sizes, drivers / np.sqrt(weights), settings)
        if spread is not None:
            problem, devices = problem.linear(y, weights / spread**2), ["row weights"]
            model = problem.least_squares(terms)
            if heavy := _far_from_normal(model, df, settings):
                residuals = huber_residuals(model.basis, model.residual)
        if not heavy or (score := Score.of(residuals, settings.score_ridge)) is None:
            return Working(problem, problem, None, tuple(devices))
        residuals = residuals - (model.basis @ score(residuals)) @ model.basis
        pseudo = problem.linear(y + (score(residuals) - residuals) / problem.columns.weights**0.5)
        return Working(pseudo, pseudo, y, (*devices, "pseudo-responses"))

    def _linearised(self, terms: Terms) -> Working:
        problem, response = self.problem, self.problem.response
        fit = problem.fit(terms)
        linear, df = problem.linearised(fit), problem.n - (~fit.aliased).sum()
        pearson, growth = response.pearson(fit.eta), response.excess_variance(fit.eta)
        if not pearson.sum() > df > pearson[growth == 0].sum():
            return Working(linear, problem)
        dispersion = _dispersion(pearson, growth, df)
        linear = linear.linear(linear.response.y, linear.response.weights / dispersion)
        problem = problem.with_response(replace(response, weights=response.weights / dispersion))
        return Working(linear, problem, None, ("weights for overdispersion",))


def _far_from_normal(model: LeastSquares, df: int, settings: SearchSettings) -> bool:
    """Whether pseudo-responses would cut the error variance by more than chance explains.

    Least-squares residuals decide, since those of a robust fit look peaked by design.
    """
    score = Score.of(model.residual, settings.score_ridge)
    variance = model.rss / len(model.residual)
    return score is not None and np.log(variance / score.variance) > settings.score_gain / df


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
