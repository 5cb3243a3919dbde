"""Confidence intervals: the values of a coefficient that the profiled test does not reject."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from statistics import NormalDist

import numpy as np

from pyvarsel.arrays import Matrix
from pyvarsel.likelihood.calibration import FullModel
from pyvarsel.likelihood.efficient import AnyEquations
from pyvarsel.likelihood.profile import EXACT, OVERWHELMING, ceiling
from pyvarsel.progress import progress


def bounds(
    equations: AnyEquations, columns: Iterable[int], alpha: float, full: FullModel | None
) -> Matrix:
    """Where the test first rejects, on each side of these coefficients' estimates.

    Without the `full` model to calibrate it, the test is by chi-squared.
    A bound is infinite where the statistic stays too low, as under a low ceiling.
    A value whose profile did not converge is not rejected, which can only widen the interval.
    """
    response, columns = equations.response, list(columns)
    fit = equations.estimate
    if fit.status == EXACT and response.is_linear:
        return np.column_stack([fit.coef, fit.coef])[columns]
    errors = (full or FullModel(equations)).errors
    df = max(equations.n_units - len(errors), 1)

    def interval(column: int) -> list[float]:
        free = np.arange(len(errors)) != column
        calibration = full(free) if full else None
        level = calibration.level(alpha) if calibration else NormalDist().inv_cdf(alpha / 2) ** 2
        able = calibration.can_reject(alpha) if calibration else level < ceiling(equations.n_units)
        if (equations.kind == "adjusted" and not able) or math.isnan(errors[column]):
            return [-math.inf, math.inf]

        def root(unit: float, distance: float) -> float:
            found = equations.test(free, fit.coef + distance * unit)
            statistic = calibration.statistic(found) if calibration else found.statistic
            # An unfinished descent gives an upper bound, which settles only the low side.
            settled = found.converged or statistic < level
            # Without a degree of freedom, nothing measures this coefficient's error.
            return math.sqrt(statistic / level) if settled and found.df else 0.0

        reach = math.sqrt(level) * errors[column]
        if not reach:
            return [math.nan, math.nan]
        # Zero is past doubt this many times as far as a bound, unless the ceiling is low.
        far = math.sqrt(OVERWHELMING / level) if ceiling(df) > OVERWHELMING else math.inf
        return [
            fit.coef[column] + u * _end(partial(root, u), -fit.coef[column] / u, far)
            for u in (-reach, reach)
        ]

    return np.array([interval(j) for j in progress(columns, "intervals")]).reshape(-1, 2)


def _end(f: Callable[[float], float], zero: float, far: float) -> float:
    """The first crossing. The statistic can fall again, and must then not shut out a `zero`."""
    end = _crossing(f)
    shut_out = end < zero < far * end and f(zero) < 1
    return zero + _crossing(lambda x: f(zero + x)) if shut_out else end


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
