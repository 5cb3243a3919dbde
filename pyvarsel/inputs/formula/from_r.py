"""Functions of R that Python lacks. A user's own function of the same name goes first."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.arrays import Vector
from pyvarsel.errors import DataError
from pyvarsel.inputs.formula.transforms import Learnt, floats
from pyvarsel.inputs.limits import MAX_LEVELS
from pyvarsel.inputs.tables.columns import as_factor, number, relevelled
from pyvarsel.inputs.tables.dates import days
from pyvarsel.options import whole

MAX_SEQUENCE = 1_000_000


def cut(
    x: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
) -> Learnt:
    """Intervals between `breaks`, or that many equal ones over a range 0.1% wider at each end."""
    if np.size(breaks) == 1:
        if (count := whole("breaks", np.ravel(breaks)[0], 2)) > MAX_LEVELS:
            raise ValueError(f"there may be at most {MAX_LEVELS:,} intervals")
        low, high = np.nanmin(floats(x)), np.nanmax(floats(x))
        breaks = np.linspace(low, high, count + 1)
        breaks[[0, -1]] += np.array([-1, 1]) * (high - low) / 1000
    breaks = np.sort(np.asarray(breaks, dtype=float))
    if not (breaks[1:] > breaks[:-1]).all():
        raise ValueError("the breaks must all differ")
    if labels is None:
        labels = _intervals(breaks, right, include_lowest, dig_lab)
    elif labels is not False and len(labels := list(map(as_character, labels))) != len(breaks) - 1:
        raise ValueError("there must be a label for each interval")
    closed = {"right": bool(right), "include_lowest": bool(include_lowest)}
    return Learnt("_cut", {"breaks": breaks, "labels": labels} | closed)


def _intervals(breaks: Vector, right: bool, include_lowest: bool, digits: int) -> list[str]:
    """Labels such as (1,2.5], with as many digits as tell the breaks apart."""
    for shown in range(digits, max(digits, 17) + 1):
        ends = [f"{end + 0.0:.{shown}g}".replace("inf", "Inf") for end in breaks]
        if len(set(ends)) == len(ends):
            break
    ends = [" Inf" if end == "Inf" else end for end in ends]
    labels = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(ends)]
    if include_lowest:
        outer = 0 if right else -1
        labels[outer] = f"[{labels[outer][1:-1]}]"
    return labels


def _cut(x: Any, breaks: list[float], labels: Any, right: bool, include_lowest: bool) -> Any:
    x = floats(x)
    codes = np.searchsorted(breaks, x, side="left" if right else "right") - 1
    if include_lowest:
        codes[x == breaks[0 if right else -1]] = 0 if right else len(breaks) - 2
    codes[codes == len(breaks) - 1] = -1
    if labels is False:
        return np.where(codes < 0, np.nan, codes + 1)
    return pd.Categorical.from_codes(codes, labels)


def as_numeric(x: Any) -> Learnt:
    """A factor's codes from 1, or the number that text spells: NaN if there is none."""
    if hasattr(x, "contrast") or isinstance(getattr(x, "dtype", None), pd.CategoricalDtype):
        if getattr(x, "contrast", None) is not None:
            raise ValueError("give the order as factor(x, levels=...)")
        given = getattr(x, "levels", None)
        levels = _factor(x).levels if given is None else given
        return Learnt("_codes", {"levels": list(map(as_character, levels))})
    return Learnt("_numbers", {})


def _codes(x: Any, levels: list[str]) -> Vector:
    factor = _factor(x)
    factor = factor._replace(levels=list(map(as_character, factor.levels)))
    try:
        codes = relevelled(factor, levels, "the factor", "the fit has not seen; it knows").codes
    except DataError as error:
        raise ValueError(str(error)) from None  # so that the message names the variable
    return np.where(codes < 0, np.nan, codes + 1)


def _numbers(x: Any) -> Vector:
    factor = _factor(x)
    values = [np.fmin(number(level), days(level)) for level in factor.levels]
    return np.array([*values, np.nan])[factor.codes]


def interaction(*factors: Any, sep: str = ".", drop: bool = False) -> Any:
    """One factor of all combinations, the first varying fastest. A fit drops unused ones anyway."""
    read = list(map(_factor, factors))
    codes = np.column_stack([factor.codes for factor in reversed(read)])
    present = (codes >= 0).all(axis=1)
    found, places = np.unique(codes[present], axis=0, return_inverse=True)
    labels = [
        sep.join(
            as_character(factor.levels[code]) for factor, code in zip(read, row[::-1], strict=True)
        )
        for row in found
    ]
    combined = np.full(len(codes), -1)
    combined[present] = places.ravel()
    return pd.Categorical.from_codes(combined, pd.Index(labels))


def _in(x: Any, values: Any) -> Any:
    return pd.Series(x.data if hasattr(x, "contrast") else x).isin(np.ravel(values).tolist())


def _sequence(first: int, last: int) -> list[int]:
    if abs(last - first) > MAX_SEQUENCE:
        raise ValueError(f"a sequence may have at most {MAX_SEQUENCE:,} numbers")
    return list(range(first, last + 1) if first <= last else range(first, last - 1, -1))


def _summary(function: Callable[..., Any]) -> Callable[..., Any]:
    def of(x: Any, *args: Any, na_rm: bool = False, **keywords: Any) -> Any:
        x = floats(x)
        return function(x[~np.isnan(x)] if na_rm else x, *args, **keywords)

    return of


def _factor(x: Any) -> Any:
    return as_factor(pd.Series(x.data if hasattr(x, "contrast") else x), "the factor")


def as_character(level: Any) -> str:
    """As R's `as.character` spells it."""
    if isinstance(level, bool):
        return str(level).upper()
    return f"{level:.15g}" if isinstance(level, float) else str(level)


LEARN: dict[str, Callable[..., Learnt]] = {"cut": cut, "as_numeric": as_numeric}
APPLY = {f.__name__: f for f in (_cut, _codes, _numbers, _in, _sequence)}
ROW_WISE: dict[str, Any] = {"interaction": interaction, "is_na": pd.isna, "ceiling": np.ceil}
SUMMARIES = {
    "mean": _summary(lambda x: x.mean()),
    "median": _summary(lambda x: np.median(x)),
    "sd": _summary(lambda x: x.std(ddof=1)),
    "quantile": _summary(lambda x, probs=(0, 0.25, 0.5, 0.75, 1): np.quantile(x, probs)),
}
