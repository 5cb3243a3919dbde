"""Tests and intervals for chosen terms, on rows that had no part in the choice."""

import math
from dataclasses import dataclass

import numpy as np

from pyvarsel.arrays import Terms
from pyvarsel.likelihood.calibration import FullModel
from pyvarsel.likelihood.intervals import bounds
from pyvarsel.likelihood.pool import Pool
from pyvarsel.problem import Problem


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
    pool = Pool(problem, model, "adjusted")
    full = FullModel(pool.equations) if pool.equations else None
    fit = full.fit if full else problem.response.fit(pool.Z)
    if not fit.converged or (fit.separated and fit.deviance == 0):
        return silent

    def verdict(term: int) -> Verdict:
        free = pool.owner != term
        equations, used = pool.full_rank(free)
        found = equations.test(free[used])
        if found.df == 0 or not found.converged:
            return Verdict()
        own = full or FullModel(equations)
        calibration = own(free[used])
        pvalue, able = calibration.pvalue(found), calibration.can_reject(alpha)
        if problem.width([term]) > 1:
            return Verdict(pvalue, able=able)
        column = int(np.argmin(free[used]))
        estimate = equations.estimate.coef[column]
        lower, upper = bounds(equations, [column], alpha, own)[0]
        lower, upper = np.fmax(lower, -math.inf), np.fmin(upper, math.inf)  # NaN is no bound
        return Verdict(pvalue, estimate, lower, upper, able)

    return {term: verdict(term) for term in wanted}
