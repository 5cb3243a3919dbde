"""The least-squares problem that stands in for the real one near the current model."""

from dataclasses import dataclass
from functools import cached_property
from math import exp

import numpy as np

from pyvarsel.arrays import Indices, Terms, Vector
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.matrices.mapped import Groups
from pyvarsel.problem import Problem
from pyvarsel.search.clusters import Correlation, cluster_means, meets_ordinary_equations
from pyvarsel.search.euclidean import is_orthogonal
from pyvarsel.search.robust.score_function import Score, huber_residuals
from pyvarsel.search.robust.variance import error_spread, likely_drivers, row_sizes
from pyvarsel.search.settings import SearchSettings


@dataclass(frozen=True)
class Working:
    linear: Problem  # what the search sees
    judged: Problem  # what the descent sees: the same, or the GLM with its dispersion
    unclipped: Vector | None = None  # the response, if `linear` has a pseudo-response
    devices: tuple[str, ...] = ()
    drivers: Terms = ()  # the terms that the errors' spread follows
    dispersion_df: float = np.inf  # on which a GLM's dispersion was estimated
    clusters: Indices | None = None  # of the rows of `judged`, linearised
    correlation: Correlation | None = None  # by which they were whitened


class ErrorModel:
    """What is assumed of the errors. Calling it with a model gives the working problem there."""

    def __init__(self, problem: Problem, settings: SearchSettings, robust: bool = False) -> None:
        self.problem, self.settings, response = problem, settings, problem.response
        self.robust = robust and response.is_linear and problem.units is None
        shifted = response.is_linear and np.count_nonzero(response.offset)
        self.plain = problem.linear(response.varying()) if shifted else problem
        self._verdicts: dict[tuple[Problem, Terms], bool] = {}

    def __call__(self, terms: Terms, searching: bool = True) -> Working:
        if self.problem.units is not None:
            return self._clustered(terms, self.problem.units)
        if not self.problem.response.is_linear:
            return self._linearised(terms, searching)
        df = self.problem.n - self.problem.intercept - self.problem.width(terms)
        if self.robust and df >= self.settings.robust_df and not self._tied:
            return self._adapted(terms, df, searching)
        return Working(self.plain, self.plain)

    def follows_mean(self, working: Working, terms: Terms) -> bool:
        """Whether the robust fit meets the equations of least squares, by Euclidean likelihood.

        It does if the errors are independent of the columns. Otherwise it answers another question.
        """
        if working.correlation and working.clusters is not None and terms:
            given = working.linear, self.unwhitened(terms).linear, working.clusters, terms
            return meets_ordinary_equations(*given) > self.settings.same_mean
        if not (self.robust and working.devices and terms):
            return True
        if (key := (working.linear, terms)) not in self._verdicts:
            self._verdicts[key] = self._same_mean(*key) > self.settings.same_mean
        return self._verdicts[key]

    def _same_mean(self, robust: Problem, terms: Terms) -> float:
        fit, plain = robust.least_squares(terms), self.plain
        residuals = plain.response.y - robust.response.y + fit.residual / robust.columns.root
        return is_orthogonal(plain.columns.weighted(residuals), plain.least_squares(terms))

    @cached_property
    def _tied(self) -> bool:
        """Whether many responses share one value, which a robust fit would cling to."""
        ordered = np.sort(self.plain.response.y)
        run = int(len(ordered) * self.settings.tied_share)
        return bool(np.count_nonzero(ordered[run:] == ordered[: len(ordered) - run]))

    @cached_property
    def _sizes(self) -> Vector | None:
        return row_sizes(self.problem, self.settings)

    def _adapted(self, terms: Terms, df: int, searching: bool) -> Working:
        """Row weights and pseudo-responses, each only if the residuals at `terms` call for it."""
        problem, settings, devices = self.plain, self.settings, []
        y, weights = problem.response.y, problem.response.weights
        model = problem.least_squares(terms)
        if model.rss <= model.data.floor:
            return Working(problem, problem)
        # A pool's idle columns let a robust fit chase the noise, so each raises the bar.
        least = (settings.score_gain + (0 if searching else model.rank)) / df
        heavy = _far_from_normal(model, least, settings)
        residuals = huber_residuals(model.basis, model.residual) if heavy else model.residual
        drivers, owners = likely_drivers(model.data, residuals, settings)
        unlisted = int(model.data.starts[-1]) - len(drivers)
        if len(drivers) > 1:
            drivers = np.concatenate([drivers, (model.data.y - residuals)[None]])
        drivers = drivers / problem.columns.root
        spread, driving = error_spread(residuals, self._sizes, drivers, settings, unlisted)
        moving = tuple(sorted({int(owners[j]) for j in driving if j < len(owners)}))
        if spread is not None:
            problem, devices = problem.linear(y, weights / spread**2), ["row weights"]
            model = problem.least_squares(terms)
            if heavy := _far_from_normal(model, least, settings):
                residuals = huber_residuals(model.basis, model.residual)
        if not heavy or (score := Score.of(residuals, settings.score_ridge)) is None:
            return Working(problem, problem, None, tuple(devices))
        residuals = residuals - (model.basis @ score(residuals)) @ model.basis
        pseudo = problem.linear(y + (score(residuals) - residuals) / problem.columns.root)
        return Working(pseudo, pseudo, y, (*devices, "pseudo-responses"), moving)

    def unwhitened(self, terms: Terms) -> Working:
        """For clusters. Least squares stands in for a GLM, since a deviance ignores them."""
        problem, response, units = self.plain, self.problem.response, self.problem.units
        assert units is not None
        if response.is_linear:
            linear = problem.regressing(problem.response.y, problem.columns)
        else:
            linear = problem.with_response(response.for_whitening()).linearised(problem.fit(terms))
        judged = problem if response.classes else linear
        return Working(linear, judged, clusters=units.repeat(response.predictors))

    def _clustered(self, terms: Terms, units: Indices) -> Working:
        working, response = self.unwhitened(terms), self.problem.response
        if response.classes:  # each would need an effect of its own
            return working
        if not Groups(units, response.weights).split(response.y[:, None])[1].any():
            linear = cluster_means(working.linear, units)
            return Working(
                linear, linear, devices=("clusters' means",), clusters=np.arange(linear.n)
            )
        found = Correlation.of(working.linear, units, terms, self.settings.uneven)
        linear = found.whitened(working.linear, units)
        device = f"whitening{' for serial correlation' * bool(found.rho)} within clusters"
        return Working(linear, linear, devices=(device,), clusters=units, correlation=found)

    def _linearised(self, terms: Terms, searching: bool) -> Working:
        """A search among many would exploit the most variable counts, so it weights them down."""
        problem, response = self.problem, self.problem.response
        fit = problem.fit(terms)
        dispersion: Vector | float
        dispersion, df = response.allowed_dispersion(fit)
        growth, devices = response.excess_variance(fit.eta), []
        if dispersion > 1 and df < np.inf and growth.all() and searching:
            dispersion = _dispersion(response.pearson(fit.eta), growth, df)
            devices.append("weights for overdispersion")
        problem = problem.reweighted(1 / dispersion)
        return Working(problem.linearised(fit), problem, None, tuple(devices), (), df)


def _far_from_normal(model: LeastSquares, least: float, settings: SearchSettings) -> bool:
    """Whether pseudo-responses would cut the log of the error variance by more than `least`.

    Least-squares residuals decide, since those of a robust fit look peaked by design.
    """
    score = Score.of(model.residual, settings.score_ridge)
    variance = model.rss / len(model.residual)
    return score is not None and score.variance < variance * exp(-least)


def _dispersion(pearson: Vector, growth: Vector, df: float) -> Vector:
    """Each row's dispersion 1 + a growth, as in the negative binomial.

    Newton's method finds the a >= 0 that brings Pearson's statistic down to `df`.
    """
    dispersion = np.ones(len(growth))
    for _ in range(50):
        total = (pearson / dispersion).sum()
        if total < df * (1 + 1e-4):
            break
        dispersion += growth * (total / df - 1) * total / (pearson * growth / dispersion**2).sum()
    return dispersion
