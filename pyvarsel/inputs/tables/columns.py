"""One column, read as numbers or as a factor, or refused."""

import math
import re
import unicodedata
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyvarsel.arrays import Indices, Mask, Vector
from pyvarsel.errors import DataError
from pyvarsel.inputs.syntax import listing, quote
from pyvarsel.inputs.tables import dates

R_INTEGER_NA = -(2**31)  # as reticulate sends it

_DRESSED_NUMBER = re.compile(r"\s*[-+−–(']?[$€£¥￥]?\s?-?\d[\d.,'’\s]*([eE][-+]?\d+)?[%€$)-]?\s*")
_FEW_LEVELS = 20
_MANY_TIMES = 4  # rows for each level, on average


class Factor(NamedTuple):
    codes: Indices  # -1 where missing
    levels: list[Any]
    contrast: Any = None  # as given to patsy's C()


Reading = Vector | Factor


def read(values: Any, name: str) -> Reading:
    """A one-dimensional array or Series as float64, with NaN where missing, or as a factor."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b":
        return as_factor(values, name)
    if dtype.kind in "fiu":
        if isinstance(dtype, np.dtype):
            numbers = np.array(values, dtype=float)
        else:
            numbers = values.to_numpy(dtype=float, na_value=np.nan, copy=True)
        if dtype.kind == "i":
            numbers[numbers == R_INTEGER_NA] = np.nan
        return numbers
    return (
        dates.typed_days(values)
        if dtype.kind in "Mm"
        else _read_objects(as_factor(values, name), name)
    )


def as_factor(values: Any, name: str) -> Factor:
    """`values` as levels, whatever they look like: sorted, or in a categorical's own order."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = pd.Categorical(values)
        return _composed(values.codes.astype(np.intp), values.categories.tolist())
    if values.dtype.kind in "SUMm" and isinstance(values, np.ndarray):
        values = pd.Series(values.astype(str) if values.dtype.kind == "S" else values)
    try:
        codes, found = pd.factorize(values)
    except (TypeError, NotImplementedError) as error:
        raise DataError(f"{name!r} holds lists or other objects, not single values") from error
    levels = [level.item() if isinstance(level, np.generic) else level for level in found.tolist()]
    codes, levels, _ = _composed(codes, levels)
    try:
        order = sorted(range(len(levels)), key=levels.__getitem__)
    except TypeError:
        order = sorted(range(len(levels)), key=lambda i: str(levels[i]))
    return Factor(np.append(np.argsort(order), -1)[codes], [levels[i] for i in order])


def _composed(codes: Indices, levels: list[Any]) -> Factor:
    """Text in one Unicode form, so that ü is one level whether it has one code point or two."""
    if (forms := list(map(_nfc, levels))) == levels:
        return Factor(codes, levels)
    places = {level: i for i, level in enumerate(dict.fromkeys(forms))}
    return Factor(np.array([*map(places.get, forms), -1])[codes], list(places))


def _nfc(level: Any) -> Any:
    return unicodedata.normalize("NFC", level) if isinstance(level, str) else level


def as_numbers(reading: Reading, name: str) -> Vector:
    """`reading` where only numbers will do. True and False count as 1 and 0."""
    if not isinstance(reading, Factor):
        return reading
    numbers = np.array([*map(number, reading.levels), np.nan])[reading.codes]
    if (wrong := np.isnan(numbers) & (reading.codes >= 0)).any():
        raise DataError(f"{name!r} must hold numbers, but has {_first(reading, wrong)}")
    return numbers


def recoded(factor: Factor, levels: list[Any]) -> Factor:
    """`factor` coded by `levels`. Any other level becomes missing."""
    known: dict[Any, int] = {_nfc(str(level)): i for i, level in enumerate(levels)}
    known |= {level: i for i, level in enumerate(levels)}

    def place(level: Any) -> int:
        # A file with only the levels 0 and 1 of "0", "1" and "2+" is read as numbers.
        whole = str(level).removesuffix(".0") if isinstance(level, float) else level
        return next((known[key] for key in (level, str(level), whole) if key in known), -1)

    return Factor(np.array([*map(place, factor.levels), -1])[factor.codes], levels)


def relevelled(factor: Factor, levels: list[Any], name: str, fault: str) -> Factor:
    """`factor` coded by `levels`, which must hold all that occur."""
    new = recoded(factor, levels)
    if (unknown := absent(new) & ~absent(factor)).any():
        level = factor.levels[factor.codes[unknown.argmax()]]
        raise DataError(f"{name!r} has the level {level!r}, which {fault}: {listing(levels)}")
    return new


def absent(reading: Reading) -> Mask:
    if isinstance(reading, Factor):
        return reading.codes < 0
    return np.isnan(reading) if reading.ndim == 1 else np.isnan(reading.sum(axis=1))


def refuse_infinite(values: Vector, rows: Mask, name: str) -> None:
    """`values` are those of the caller's `rows`."""
    if (infinite := np.isinf(values)).any():
        first = tuple(np.argwhere(infinite)[0])
        raise DataError(
            f"{name!r} has {values[first]} in {row_name(np.flatnonzero(rows)[first[0]])}; "
            "correct the value, or make it missing"
        )


def row_name(position: int) -> str:
    return f"row {position + 1} (position {position})"


def _read_objects(factor: Factor, name: str) -> Reading:
    """Text and Python objects. Numbers are numbers however stored, and never become levels."""
    levels, codes = factor.levels, factor.codes
    if levels and all(isinstance(level, bool) for level in levels):
        return factor

    def where(flags: Any) -> Mask:
        return np.append(np.asarray(flags, dtype=bool), False)[codes]

    def mostly(flags: Any) -> bool:
        return bool(2 * sum(flags) > len(levels) or 2 * where(flags).sum() > (codes >= 0).sum())

    numbers = np.array([number(level) for level in levels])
    blank = np.array([isinstance(level, str) and not level.strip() for level in levels], bool)
    other = np.isnan(numbers) & ~blank
    if not other.any():
        return np.append(numbers, np.nan)[codes]
    leave_out = f"leave it out with - {quote(name)}"
    if mostly(list(map(dates.looks_like_date, levels))):
        days = np.array(list(map(dates.days, levels)))
        if not (unclear := np.isnan(days) & ~blank).any():
            return np.append(days, np.nan)[codes]
        raise DataError(
            f"{name!r} holds dates or times, but has {_first(factor, where(unclear))}; "
            f"write dates as 2024-12-31, convert them to numbers, or {leave_out}"
        )
    if any(odd := other & [not isinstance(level, str) for level in levels]):
        raise DataError(f"{name!r} has {_first(factor, where(odd))}: not a real number or text")
    dressed = [isinstance(x, str) and _DRESSED_NUMBER.fullmatch(x) is not None for x in levels]
    if mostly(~np.isnan(numbers) | dressed) and not _are_classes(factor, other):
        raise DataError(
            f"{name!r} looks numeric, but has {_first(factor, where(other))}; correct the value "
            f"or make it missing (the command has --na), write factor({quote(name)}) if these "
            f"are levels, or {leave_out}"
        )
    return factor


def _are_classes(factor: Factor, is_text: Mask) -> bool:
    """Few values, each many times, such as 0, 1, 2 and 3+. Text without a digit marks a gap."""
    counts = np.bincount(factor.codes + 1, minlength=len(factor.levels) + 1)[1:]
    texts = (level for level, flag in zip(factor.levels, is_text, strict=True) if flag)
    repeated = bool(counts.mean() >= _MANY_TIMES and counts[is_text].min() > 1)
    return len(counts) <= _FEW_LEVELS and repeated and all(re.search(r"\d", x) for x in texts)


def number(value: object) -> float:
    """NaN unless `value` is a number, or text that spells one."""
    # Python reads 1_2 as twelve; in a table it is a label.
    if isinstance(value, Real | Decimal) or (isinstance(value, str) and "_" not in value):
        try:
            return math.nan if value == R_INTEGER_NA else float(value)
        except ValueError, OverflowError:
            pass
    return math.nan


def _first(factor: Factor, rows: Mask) -> str:
    row = int(rows.argmax())
    return f"{str(factor.levels[factor.codes[row]])[:60]!r} in {row_name(row)}"
