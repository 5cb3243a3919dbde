"""Tests and intervals from an estimate and its standard error, on `df` degrees of freedom."""

from typing import Any

import numpy as np

from pyvarsel.arrays import Matrix


def tests(estimate: Any, std_error: Any, df: float) -> dict[str, Any]:
    """Under broom's headings."""
    from scipy.special import stdtr

    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.divide(estimate, std_error)
    p = 2 * stdtr(df, -np.abs(statistic))
    return {"std.error": std_error, "statistic": statistic, "p.value": p}


def bounds(centre: Any, std_error: Any, df: float, alpha: float) -> Matrix:
    """A lower and an upper bound for each of `centre`."""
    from scipy.special import stdtrit

    reach = -stdtrit(df, alpha / 2) * std_error
    return np.column_stack([centre - reach, centre + reach])
