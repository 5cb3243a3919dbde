"""Confidence intervals: the values of a coefficient that the profiled test does not reject."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from pyvarsel.design.arrays import Matrix, Vector
from pyvarsel.design.families import GAUSSIAN, Family
from pyvarsel.design.regression import standard_errors
from pyvarsel.likelihood.profile import EXACT, Equations, ceiling
from pyvarsel.progress import progress


def intervals(
    Z: Matrix,
    y: Vector,
    *,
    weights: Vector | None = None,
    offset: Vector | None = None,
    family: Family = GAUSSIAN,
    alpha: float = 0.05,
    kind: str = "adjusted",
) -> Matrix:
    """A lower and an upper bound for each column of `Z`, by the chi-squared calibration.

    A bound is infinite where the statistic never reaches the quantile, as under a low ceiling.
    A value whose profile did not converge is not rejected, which can only widen the interval.
    """
    equations = Equations(Z, y, weights=weights, offset=offset, family=family, kind=kind)
    level = NormalDist().inv_cdf(alpha / 2) ** 2
    return bounds(equations, list(range(Z.shape[1])), level)


def bounds(equations: Equations, columns: list[int], level: float) -> Matrix:
    """Where the statistic first reaches `level`, on each side of these columns' estimates."""
    Z, y, weights, family = equations.Z, equations.y, equations.weights, equations.family
    fit = equations.profile(np.ones(Z.shape[1], bool))
    if fit.status == EXACT and family == GAUSSIAN:
        return np.column_stack([fit.coef, fit.coef])[columns]
    if equations.kind == "adjusted" and level >= ceiling(len(y)):
        return np.tile([-math.inf, math.inf], (len(columns), 1))
    mu = family.mean(Z @ fit.coef + equations.offset)
    dispersion = weights @ (y - mu) ** 2 / family.variance(mu).sum()
    errors = standard_errors(Z, weights * family.variance(mu)) * math.sqrt(dispersion)

    def bound(column: int, unit: float) -> float:
        free = np.arange(Z.shape[1]) != column

        def root(distance: float) -> float:
            found = equations.profile(free, fit.coef + distance * unit)
            # An unfinished descent gives an upper bound, which settles only the low side.
            settled = found.converged or found.statistic < level
            # Without a degree of freedom, nothing measures this coefficient's error.
            return math.sqrt(found.statistic / level) if settled and found.df else 0.0

        return fit.coef[column] + unit * _crossing(root) if unit else math.nan

    reach = math.sqrt(level) * errors
    found = [[bound(j, -reach[j]), bound(j, reach[j])] for j in progress(columns, "intervals")]
    return np.array(found).reshape(-1, 2)


def _crossing(f: Callable[[float], float]) -> float:
    """The first x > 0 with f(x) = 1, where f(x) is about x: the secant rule, within a bracket."""
    low, high, last, before, x = 0.0, math.inf, 0.0, 0.0, 1.0
    while low < 1e4:
        value = f(x)
        slope = (value - before) / (x - last)
        guess = x + (1 - value) / slope if slope > 0 else math.inf
        if abs(value - 1) < 1e-7:
            return x
        if abs(value - 1) < 1e-4 and abs(before - 1) < 0.02 and abs(guess - x) < 1e-3 * x:
            return guess  # its error is about the product of the last two
        if value < 1:
            low = x
        else:
            high = x
        # A jump, as between two local minima, is not worth many digits.
        if high - low < (1e-3 if abs(value - 1) > 0.05 else 1e-7) * max(low, 1e-7):
            return high
        last, before = x, value
        if high == math.inf:
            x = min(guess, 2 * x)
        else:
            x = guess if low < guess < high and guess != x else (low + high) / 2
    return math.inf
