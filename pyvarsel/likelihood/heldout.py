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

from pyvarsel.design.design import Design, Terms
from pyvarsel.design.families import GAUSSIAN
from pyvarsel.design.regression import regress, standard_errors
from pyvarsel.likelihood.intervals import bounds
from pyvarsel.likelihood.profile import ceiling
from pyvarsel.likelihood.subsets import Pool


@dataclass(frozen=True)
class Verdict:
    """By default, that of rows which can say nothing. Only a single column has an interval."""

    pvalue: float = 1.0
    estimate: float = math.nan
    lower: float = -math.inf
    upper: float = math.inf
    able: bool = False  # whether a strong enough effect would have been significant


def verdicts(design: Design, model: Terms, wanted: Terms, alpha: float) -> dict[int, Verdict]:
    """The p-value and the 1 - `alpha` interval of each `wanted` term, within `model`."""
    silent = {term: Verdict() for term in wanted}
    if not wanted or len(design.columns(model)) + design.intercept >= design.n:
        return silent
    pool, family = Pool(design, model, "adjusted"), design.family
    fit = regress(pool.Z, design.y, design.weights, design.offset, family)
    if not fit.converged or (fit.separated and fit.deviance == 0):
        return silent
    mu, spare = family.mean(fit.eta), design.n - int((~fit.aliased).sum())
    information = design.weights * family.variance(mu)
    pearson = design.weights @ ((design.y - mu) ** 2 / family.variance(mu)) / spare
    dispersion = max(float(pearson), 1e-300 if family == GAUSSIAN else 1.0)
    quantile = -stdtrit(spare, alpha / 2)
    level = quantile**2 * design.n / spare
    able = bool(level < ceiling(design.n))

    def verdict(term: int) -> Verdict:
        free = pool.owner != term
        equations, used = pool.full_rank(free)
        found = equations.profile(free[used])
        if found.df == 0 or not found.converged:
            return Verdict()
        wald = regress(pool.Z[:, free], fit.eta, information, design.offset).deviance
        statistic = min(found.statistic * spare / design.n, wald / dispersion)
        pvalue = float(fdtrc(found.df, spare, statistic / found.df))
        if design.widths[term] > 1:
            return Verdict(pvalue, able=able)
        column = int(np.argmin(free[used]))
        estimate = equations.profile(np.ones(len(used), bool)).coef[column]
        reach = quantile * math.sqrt(dispersion) * standard_errors(equations.Z, information)[column]
        lower, upper = bounds(equations, [column], level)[0]
        lower = -math.inf if math.isnan(lower) else min(lower, estimate - reach)
        upper = math.inf if math.isnan(upper) else max(upper, estimate + reach)
        return Verdict(pvalue, estimate, lower, upper, able)

    return {term: verdict(term) for term in wanted}
