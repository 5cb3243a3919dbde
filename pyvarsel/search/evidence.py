"""One scale of evidence for terms of any width: the one-column chi-squared with the same tail."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from math import log
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtri

from pyvarsel.arrays import Terms, Vector
from pyvarsel.lazy import cached_property
from pyvarsel.linalg.absorbed import fitted
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.linalg.newton import Fit
from pyvarsel.problem import Problem
from pyvarsel.responses.glm import Glm
from pyvarsel.search.drops import dropped

_UNDERFLOW = 1380  # the evidence of the smallest tail probability that a float holds


def evidence(statistic: Any, df: Any, residual_df: Any = np.inf) -> Any:
    """That of `statistic / df` in an F test; by default, of `statistic` in a chi-squared test."""
    statistic, df = np.maximum(statistic, 0.0), np.asarray(df, float)
    if np.count_nonzero(df > 0) < df.size:
        statistic, df = np.where(df > 0, statistic, 0), np.maximum(df, 1)
    exact = isinstance(residual_df, float) and residual_df == np.inf
    if exact and not np.count_nonzero(df != 1):
        return statistic
    rest = np.maximum(residual_df, 1.0)
    tail = chdtrc(df, statistic) if exact else fdtrc(df, rest, statistic / df)
    found = np.square(ndtri(tail * 0.5))
    if np.count_nonzero(held := tail > 1e-300) == held.size:
        return found
    beyond = statistic if exact else rest * np.log1p(statistic / rest)
    return np.where(held, found, np.maximum(beyond, _UNDERFLOW))


def adjusted_pvalue(paid: Vector, rivals: int) -> Vector:
    """The chance that the best of `rivals` independent noise terms has this much evidence."""
    with np.errstate(divide="ignore"):
        return -np.expm1(rivals * np.log1p(-chdtrc(1, paid)))


class Tests:
    """The ordinary test of each term of a model: by F, or by the deviance of a GLM.

    A GLM's dispersion must be in its weights. `dispersion_df` is the df on which it was estimated.
    """

    def __init__(
        self,
        problem: Problem,
        terms: Terms,
        dispersion_df: float = np.inf,
        fit: Fit | None = None,
        model: LeastSquares | None = None,
    ) -> None:
        """A GLM's `fit`, and the `model` of least squares, are given if they are known."""
        self.problem, self.terms, self.dispersion_df = problem, terms, dispersion_df
        self.fit = None if problem.response.is_linear else fit or problem.fit(terms)
        self.model = model or self.linear.least_squares(terms)
        self._smaller: dict[int, Fit] = {}

    def without(self, at: int) -> Tests:
        """The tests once the term at this place has left."""
        given = self.problem, self.terms[:at] + self.terms[at + 1 :], self.dispersion_df
        return (
            Tests(*given, self.smaller([at])[0])
            if self.fit
            else Tests(*given, None, self._less(at))
        )

    def roughly_without(self, at: int) -> Tests:
        """The same for a GLM with no refit: only `wald` and `misfit` are of use, and are rough."""
        assert self.fit
        fit = replace(self.fit, deviance=self.fit.deviance + self.model.losses[0][at])
        rest = self.terms[:at] + self.terms[at + 1 :]
        return Tests(self.problem, rest, self.dispersion_df, fit, self._less(at))

    def _less(self, at: int) -> LeastSquares:
        model, data = self.model, self.model.data.compressed()
        rest = model.members[:at] + model.members[at + 1 :]
        return fitted(data, rest, model if data is model.data else None)

    @cached_property
    def linear(self) -> Problem:
        return self.problem if self.fit is None else self.problem.linearised(self.fit)

    @cached_property
    def is_regular(self) -> bool:
        """Whether this is a GLM with a finite maximum, and no aliased column."""
        if not (fit := self.fit):
            return False
        return fit.converged and self.model.full_rank and not (fit.separated or fit.aliased.any())

    @property
    def residual_df(self) -> int:
        return self.problem.n - self.problem.intercept - self.model.rank

    @property
    def identified(self) -> bool:
        """Whether every term that could leave adds something to the others."""
        if self.model.full_rank:
            return True
        rise, lost = self.model.losses
        return bool(lost[np.isfinite(rise)].all())

    @property
    def misfit(self) -> float:
        """n log(RSS / n), or the deviance."""
        if self.fit is not None:
            return self.fit.deviance
        return self.misfit_at(self.model.rss)

    def misfit_at(self, rss: float) -> float:
        return self.problem.n * log(max(rss, self.model.data.floor) / self.problem.n)

    @cached_property
    def wald(self) -> Vector:
        """Each term's evidence, exact if the model is linear. A margin's is infinite."""
        (rise, lost), rss, floor = self.model.losses, self.model.rss, self.model.data.floor
        if rss < floor:
            rise = np.maximum(rss + rise, floor) - floor
        if self.fit is not None:
            found = evidence(rise, lost, self.dispersion_df)
        else:
            found = evidence(rise * (max(df := self.residual_df, 1) / max(rss, floor)), lost, df)
        return np.where(np.isinf(rise), np.inf, found) if self.problem.requires else found

    def smaller(self, which: list[int]) -> list[Fit]:
        """A GLM's fit without the term at each of these places."""
        assert self.fit
        problem, terms, known = self.problem, self.terms, self._smaller
        new = [at for at in which if at not in known]
        quadratic = isinstance(problem.response, Glm) and self.is_regular
        if new and quadratic and not problem.columns.any_large(terms):
            known.update(dropped(problem.response, self.linear, terms, new))
        for at in (at for at in new if at not in known):
            known[at] = problem.fit(terms[:at] + terms[at + 1 :], self.fit.eta)
        return [known[at] for at in which]

    def exact(self, which: Iterable[int]) -> Vector:
        """The evidence of the terms at these places. For a GLM each takes a refit."""
        if self.fit is None:
            return self.wald[list(which)]
        smaller = self.smaller(which := list(which))
        found = self.between(self.fit, smaller)
        for i, at in enumerate(which):
            if self.is_thin(at):
                found[i] = min(found[i], self._score(at, smaller[i]))
        return found

    def is_thin(self, at: int) -> bool:
        """Whether a term has fewer outcomes for each column than it has columns.

        Its deviance then overshoots chi-squared in the mean, as in a sparse table.
        """
        return self.problem.columns.widths[self.terms[at]] ** 2 > self.problem.response.outcomes

    def _score(self, at: int, smaller: Fit) -> float:
        """The evidence of the score test, less the share of it that the other terms' fit adds."""
        model = self.problem.linearised(smaller).least_squares(self.terms)
        rise, lost, response = model.losses[0][at], model.losses[1][at], self.problem.response
        others = (model.rank - lost) / (response.outcomes * response.predictors)
        return float(evidence(rise * (1 - others), lost, self.dispersion_df))

    def between(self, larger: Fit, smaller: list[Fit]) -> Vector:
        """The evidence for one GLM against each of several within it."""
        rank = np.count_nonzero(~larger.aliased)
        rises = [fit.deviance - larger.deviance for fit in smaller]
        df = [rank - np.count_nonzero(~fit.aliased) for fit in smaller]
        return evidence(rises, df, self.dispersion_df)

    def of(self, term: int) -> float:
        return float(self.exact([self.terms.index(term)])[0])


def ordinary(problem: Problem, terms: Terms) -> Tests:
    """The tests on the response itself, with the dispersion that this model shows."""
    if problem.response.is_linear:
        return Tests(problem, terms)
    dispersion, df = problem.response.allowed_dispersion(fit := problem.fit(terms))
    scaled = problem.reweighted(1 / dispersion)
    return Tests(scaled, terms, df, scaled.fit(terms, fit.eta))
