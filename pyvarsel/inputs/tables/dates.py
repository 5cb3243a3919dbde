"""Dates and durations as numbers of days, counted from 1970-01-01 as in R."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.arrays import Vector

_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_ANY_SPELLING = re.compile(
    rf"""\s*( \d{{1,4}} (?P<mark>[-/.年]) \d\d? ((?P=mark)|月) \d{{1,4}} 日?
    | \d\d? [-\ ]? {_MONTH} [-\ ]? \d{{2,4}} | {_MONTH} \ \d\d? ,? \ \d{{4}} )
    ([\ T]\d\d?:.*)? \s*""",
    re.VERBOSE | re.IGNORECASE,
)
_TIMES = (datetime.date, datetime.time, datetime.timedelta, pd.Period)
_ORIGIN = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


def days(value: object) -> float:
    """NaN unless `value` is a date, a duration or ISO text. A time without a zone counts as UTC."""
    if isinstance(value, str) and _ISO.fullmatch(value):
        try:
            value = datetime.datetime.fromisoformat(value)
        except ValueError:
            return np.nan
    if isinstance(value, datetime.datetime):
        value = value.replace(tzinfo=value.tzinfo or datetime.UTC) - _ORIGIN
    elif isinstance(value, datetime.date):
        value = value - _ORIGIN.date()
    return value / datetime.timedelta(days=1) if isinstance(value, datetime.timedelta) else np.nan


def typed_days(values: Any) -> Vector:
    """The same for a whole column of dates or durations."""
    column: Any = pd.Series(values)
    if values.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(_ORIGIN).as_unit("s")
    return (column / np.timedelta64(1, "D")).to_numpy(dtype=float, na_value=np.nan)


def looks_like_date(value: object) -> bool:
    if isinstance(value, str):
        return bool(_ANY_SPELLING.fullmatch(value) or _ISO.fullmatch(value))
    return isinstance(value, _TIMES)


def holds_dates(values: Any) -> bool:
    """Whether a column that was read as numbers is one of dates or durations."""
    if values.dtype.kind in "fiubMm":
        return values.dtype.kind in "Mm"
    return any(map(looks_like_date, pd.Series(values).dropna().unique()[:2]))
