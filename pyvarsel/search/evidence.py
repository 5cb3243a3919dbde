"""One scale of evidence for terms of any width: the one-column chi-squared with the same tail."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtri

from pyvarsel.arrays import Terms, Vector
from pyvarsel.linalg.absorbed import fitted
from pyvarsel.linalg.newton import Fit
from pyvarsel.problem import Problem

_UNDERFLOW = 1380  # the evidence of the smallest tail probability that a float holds


def evidence(statistic: Any, df: Any, residual_df: Any = np.inf) -> Any:
    """That of `statistic / df` in an F test; by default, of `statistic` in a chi-squared test."""
    statistic, d = np.where(np.asarray(df) > 0, np.maximum(statistic, 0), 0), np.maximum(df, 1)
    if np.ndim(residual_df) == 0 and residual_df == np.inf:
        tail, beyond = chdtrc(d, statistic), statistic
    else:
        rest = np.maximum(residual_df, 1)
        tail, beyond = fdtrc(d, rest, statistic / d), rest * np.log1p(statistic / rest)
    return np.where(tail > 1e-300, ndtri(tail / 2) ** 2, np.maximum(beyond, _UNDERFLOW))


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
        parent: "Tests | None" = None,
    ) -> None:
        self.problem, self.terms, self.dispersion_df = problem, terms, dispersion_df
        self._exact: dict[int, tuple[float, int]] = {}
        self.fit: Fit | None = None
        if not problem.response.is_linear:
            start = parent.fit.eta if parent and parent.fit else None
            self.fit = problem.fit(terms, start)
            self.model = self.linear.least_squares(terms)
        elif parent is None:
            whole = problem.least_squares(terms)
            data = whole.data.compressed()
            self.model = whole if data is whole.data else fitted(data, whole.members)
        else:
            self.model = fitted(parent.model.data, parent.model.data.local(terms), parent.model)

    def without(self, term: int) -> "Tests":
        return Tests(
            self.problem, tuple(t for t in self.terms if t != term), self.dispersion_df, self
        )

    @cached_property
    def linear(self) -> Problem:
        return self.problem if self.fit is None else self.problem.linearised(self.fit)

    @property
    def residual_df(self) -> int:
        return self.problem.n - self.problem.intercept - self.model.rank

    @property
    def identified(self) -> bool:
        """Whether every term that could leave adds something to the others."""
        rss, df = self.model.removals()
        return bool(df[np.isfinite(rss)].all())

    @property
    def misfit(self) -> float:
        """n log(RSS / n), or the deviance."""
        if self.fit is not None:
            return self.fit.deviance
        return self.problem.n * np.log(max(self.model.rss, self.model.data.floor) / self.problem.n)

    @cached_property
    def wald(self) -> Vector:
        """Each term's evidence, exact if the model is linear. A margin's is infinite."""
        model, floor, members = self.model, self.model.data.floor, list(self.model.members)
        rss, df = model.removals()
        rise = np.maximum(rss[members], floor) - max(model.rss, floor)
        if self.fit is not None:
            return np.where(np.isinf(rise), np.inf, evidence(rise, df[members], self.dispersion_df))
        scale = max(model.rss, floor) / max(self.residual_df, 1)
        return np.where(
            np.isinf(rise), np.inf, evidence(rise / scale, df[members], self.residual_df)
        )

    def exact(self, which: Iterable[int]) -> Vector:
        """The evidence of the terms at these places. For a GLM each takes a refit."""
        which = list(which)
        if self.fit is None:
            return self.wald[which]
        for at in set(which) - self._exact.keys():
            rest = self.terms[:at] + self.terms[at + 1 :]
            smaller = self.problem.fit(rest, self.fit.eta)
            df = np.count_nonzero(~self.fit.aliased) - np.count_nonzero(~smaller.aliased)
            self._exact[at] = smaller.deviance - self.fit.deviance, int(df)
        rise, lost = np.reshape([self._exact[at] for at in which], (-1, 2)).T
        return evidence(rise, lost, self.dispersion_df)

    def of(self, term: int) -> float:
        return float(self.exact([self.terms.index(term)])[0])


def ordinary(problem: Problem, terms: Terms) -> Tests:
    """The tests on the response itself, with the dispersion that this model shows."""
    if problem.response.is_linear:
        return Tests(problem, terms)
    dispersion, df = problem.response.allowed_dispersion(problem.fit(terms))
    return Tests(problem.reweighted(1 / dispersion), terms, df)
