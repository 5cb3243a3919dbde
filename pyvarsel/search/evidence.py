"""One scale of evidence for terms of any width: the one-column chi-squared with the same tail."""

from bisect import bisect_left
from dataclasses import replace
from functools import cached_property
from math import expm1, inf, log, log1p

import numpy as np
from scipy.special.cython_special import chdtrc, fdtrc, ndtri

from pyvarsel.arrays import Indices, Terms, Vector
from pyvarsel.linalg.absorbed import fitted
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.linalg.newton import Fit
from pyvarsel.problem import Problem
from pyvarsel.responses.glm import Glm
from pyvarsel.search.drops import dropped

_UNDERFLOW = 1380  # the evidence of the smallest tail probability that a float holds


def evidence(statistic: float, df: float, residual_df: float = inf) -> float:
    """That of `statistic / df` in an F test; by default, of `statistic` in a chi-squared test."""
    if statistic <= 0 or df <= 0:
        return 0.0
    if residual_df < inf:
        rest = residual_df if residual_df > 1 else 1
        tail = fdtrc(float(df), float(rest), float(statistic / df))
        statistic = rest * log1p(statistic / rest)
    elif df == 1:
        return float(statistic)
    else:
        tail = chdtrc(float(df), float(statistic))
    return float(ndtri(tail / 2) ** 2 if tail > 1e-300 else max(statistic, _UNDERFLOW))


def paying(
    before: float,
    after: Vector,
    df: Indices,
    least: float,
    floor: float,
    residual_df: float,
    scaled: bool = False,
) -> list[int]:
    """The terms with more evidence than `least`, best first. Each takes the RSS to its `after`.

    `residual_df` is that `before` any enters. If the RSS is `scaled` by a dispersion already,
    as a GLM's is, it is that of the dispersion.
    """

    def paid(term: int) -> float:
        rss, width = max(after.item(term), floor), df.item(term)
        if scaled:
            return evidence(before - rss, width, residual_df)
        rest = max(residual_df - width, 1)
        return evidence((before / rss - 1) * rest, width, rest)

    # Evidence never exceeds its statistic, so no higher RSS can have enough.
    most = before - least if scaled else before / (1 + least / max(residual_df, 1))
    if not len(close := (after < most).nonzero()[0]):
        return []
    order = close[after[close].argsort(kind="stable")].tolist()
    if len(set(df[close].tolist())) > 1:  # the RSS orders only terms of one width
        order.sort(key=paid, reverse=True)
    return list(order[: bisect_left(order, True, key=lambda term: paid(term) <= least)])


def adjusted_pvalue(paid: float, rivals: int) -> float:
    """The chance that the best of `rivals` independent noise terms has this much evidence."""
    tail = chdtrc(1.0, float(paid))
    return 1.0 if tail == 1 else -expm1(rivals * log1p(-tail))


class Tests:
    """The ordinary test of each term of a model: by F, or by the deviance of a GLM.

    A GLM's dispersion must be in its weights. `dispersion_df` is the df on which it was estimated.
    """

    def __init__(
        self,
        problem: Problem,
        terms: Terms,
        dispersion_df: float = inf,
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
    def wald(self) -> list[float]:
        """Each term's evidence, exact if the model is linear. A margin's is infinite."""
        (rise, lost), rss, floor = self.model.losses, self.model.rss, self.model.data.floor
        if rss < floor:
            rise = np.maximum(rss + rise, floor) - floor
        rest = self.dispersion_df if self.fit else self.residual_df
        precision = 1 if self.fit else max(rest, 1) / max(rss, floor)
        return [
            inf if each == inf else evidence(each * precision, df, rest)
            for each, df in zip(rise.tolist(), lost.tolist(), strict=True)
        ]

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

    def exact(self, which: list[int]) -> list[float]:
        """The evidence of the terms at these places. For a GLM each takes a refit."""
        if self.fit is None:
            return [self.wald[at] for at in which]
        found = []
        for at, smaller in zip(which, self.smaller(which), strict=True):
            paid = self.between(self.fit, smaller)
            found.append(min(paid, self._score(at, smaller)) if self.is_thin(at) else paid)
        return found

    def is_thin(self, at: int) -> bool:
        """Whether a term has fewer outcomes for each column than it has columns.

        Its deviance then overshoots chi-squared in the mean, as in a sparse table.
        """
        return (
            self.problem.columns.widths.item(self.terms[at]) ** 2 > self.problem.response.outcomes
        )

    def _score(self, at: int, smaller: Fit) -> float:
        """The evidence of the score test, less the share of it that the other terms' fit adds."""
        model = self.problem.linearised(smaller).least_squares(self.terms)
        rise, lost, response = model.losses[0][at], model.losses[1][at], self.problem.response
        others = (model.rank - lost) / (response.outcomes * response.predictors)
        return evidence(rise * (1 - others), lost, self.dispersion_df)

    def between(self, larger: Fit, smaller: Fit) -> float:
        """The evidence for one GLM against another within it."""
        return evidence(
            smaller.deviance - larger.deviance, larger.rank - smaller.rank, self.dispersion_df
        )

    def of(self, term: int) -> float:
        return self.exact([self.terms.index(term)])[0]


def ordinary(problem: Problem, terms: Terms) -> Tests:
    """The tests on the response itself, with the dispersion that this model shows."""
    if problem.response.is_linear:
        return Tests(problem, terms)
    dispersion, df = problem.response.allowed_dispersion(fit := problem.fit(terms))
    scaled = problem.reweighted(1 / dispersion)
    return Tests(scaled, terms, df, scaled.fit(terms, fit.eta))
