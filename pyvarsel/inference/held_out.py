"""Tests and intervals for chosen terms, on rows that had no part in the choice.

The far tail of the adjusted likelihood is too light in small samples, and much too light for a
column that rests on a few rows. So a term must pass the ordinary Wald test as well. The larger
of two p-values is valid whenever either is. With k coefficients and d of them tested, both

    W (n - k) / (n d)     and     Wald / d

are referred to F(d, n - k).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtrit

from pyvarsel.arrays import Terms
from pyvarsel.likelihood.intervals import bounds
from pyvarsel.likelihood.pool import Pool
from pyvarsel.likelihood.profile import ceiling
from pyvarsel.linalg.qr import QR
from pyvarsel.problem import Problem
from pyvarsel.responses.gaussian import Gaussian


@dataclass(frozen=True)
class Verdict:
    """By default, that of rows which can say nothing. Only a single column has an interval."""

    pvalue: float = 1.0
    estimate: float = math.nan
    lower: float = -math.inf
    upper: float = math.inf
    able: bool = False  # whether a strong enough effect would have been significant


def verdicts(problem: Problem, model: Terms, wanted: Terms, alpha: float) -> dict[int, Verdict]:
    """The p-value and the 1 - `alpha` interval of each `wanted` term, within `model`."""
    silent = {term: Verdict() for term in wanted}
    if not wanted or problem.width(model) + problem.intercept >= problem.n:
        return silent
    pool, response = Pool(problem, model, "adjusted"), problem.response
    fit = response.fit(pool.Z)
    if not fit.converged or (fit.separated and fit.deviance == 0):
        return silent
    spare, information = problem.n - int((~fit.aliased).sum()), response.working(fit.eta)[1]
    dispersion = max(response.dispersion(fit), 1.0 if response.known_dispersion else 1e-300)
    quantile = -stdtrit(spare, alpha / 2)
    level = quantile**2 * problem.n / spare
    able = bool(level < ceiling(problem.n))

    def verdict(term: int) -> Verdict:
        free = pool.owner != term
        equations, used = pool.full_rank(free)
        found = equations.profile(free[used])
        if found.df == 0 or not found.converged:
            return Verdict()
        wald = Gaussian(fit.eta, information, response.offset).fit(pool.Z[:, free]).deviance
        statistic = min(found.statistic * spare / problem.n, wald / dispersion)
        pvalue = float(fdtrc(found.df, spare, statistic / found.df))
        if problem.columns.widths[term] > 1:
            return Verdict(pvalue, able=able)
        column = int(np.argmin(free[used]))
        estimate = equations.profile(np.ones(len(used), bool)).coef[column]
        reach = quantile * dispersion**0.5 * QR(equations.Z, information).standard_errors()[column]
        lower, upper = bounds(equations, [column], level)[0]
        lower = -math.inf if math.isnan(lower) else min(lower, estimate - reach)
        upper = math.inf if math.isnan(upper) else max(upper, estimate + reach)
        return Verdict(pvalue, estimate, lower, upper, able)

    return {term: verdict(term) for term in wanted}
