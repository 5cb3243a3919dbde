"""Confidence intervals: the values of a coefficient that the profiled test does not reject."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from pyvarsel.arrays import Matrix
from pyvarsel.likelihood.profile import EXACT, Equations, ceiling
from pyvarsel.linalg.qr import QR
from pyvarsel.progress import progress


def bounds(equations: Equations, columns: Iterable[int], level: float) -> Matrix:
    """Where the statistic first reaches `level`, on each side of these columns' estimates.

    A bound is infinite where the statistic never reaches it, as under a low ceiling.
    A value whose profile did not converge is not rejected, which can only widen the interval.
    """
    Z, response, columns = equations.Z, equations.response, list(columns)
    fit = equations.profile(np.ones(Z.shape[1], bool))
    if fit.status == EXACT and response.is_linear:
        return np.column_stack([fit.coef, fit.coef])[columns]
    if equations.kind == "adjusted" and level >= ceiling(len(Z)):
        return np.tile([-math.inf, math.inf], (len(columns), 1))
    eta = Z @ fit.coef + response.offset
    dispersion = response.weights @ response.residuals(eta) ** 2
    dispersion /= response.variance(response.mean(eta)).sum()
    errors = QR(Z, response.working(eta)[1]).standard_errors() * math.sqrt(dispersion)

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
