"""From rows of text cells to a table: the header, row names, decimal marks and missing values."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyvarsel.errors import DataError
from pyvarsel.inputs.tables.columns import number
from pyvarsel.inputs.tables.table import refuse_duplicates

Row = tuple[int, list[str]]  # the line's number, and its cells

MISSING = ["", "NA", "NaN", "nan"]
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_OTHER_MARK = {".": ",", ",": "."}


class Layout(NamedTuple):
    decimal: str | None
    header: bool | None  # None if the user has not said
    na: Sequence[str]
    narrow: bool  # whether one column will do


def tabulate(rows: Iterable[Row], layout: Layout, sep: str | None = None) -> pd.DataFrame:
    """`sep` is the separator that split the rows, if they come from text."""
    decimal, header, na, narrow = layout
    stripped = ((line, list(map(str.strip, cells))) for line, cells in rows)
    filled: Iterator[Row] = ((line, cells) for line, cells in stripped if any(cells))
    if narrow:
        filled = iter(held := list(filled))
        narrow = all(len(cells) == 1 for _, cells in held)
    line, names = _header(filled, 1 if narrow else 2)
    if header is False:
        filled, names = chain([(line, names)], filled), [f"V{j + 1}" for j in range(len(names))]
    elif header is None and all(x in (*MISSING, *na) or _NUMBER.fullmatch(x) for x in names):
        raise DataError(
            f"line {line} holds only numbers; use --no-header to call the columns V1, V2, ..., "
            "or --header if those are their names"
        )
    if (first := next(filled, None)) is None:
        raise DataError("the file has a header but no rows")
    # R's write.table gives the row names no cell in the header.
    if len(first[1]) == len(names) + 1 and first[1][-1] and names[0]:
        names = ["", *names]

    body = io.StringIO()
    writer = csv.writer(body, delimiter=";", lineterminator="\n")
    width = max((j + 1 for j, name in enumerate(names) if name))
    for last, cells in chain([first], filled):
        if len(cells) < width or any(cells[width:]):
            raise DataError(
                f"line {last} has {len(cells)} fields, but the header in line {line} names "
                f"{width}; correct it, or use --skip for lines above the header, or --sep"
            )
        writer.writerow(["" if x in na else x for x in cells[:width]] if na else cells[:width])
    frame = pd.read_csv(
        io.BytesIO(_with_points(body.getvalue(), decimal, sep).encode()),
        sep=";",
        header=None,
        keep_default_na=False,
        na_values=MISSING,
        low_memory=False,
    )
    frame = _named(marked(frame, na), names[:width], line)
    _refuse_totals(frame, last)
    return frame


def marked(table: pd.DataFrame, na: Sequence[str]) -> pd.DataFrame:
    """With the values in `na` made missing, also where -999 is stored as -999.0."""
    if not na:
        return table
    return table.mask(table.isin([*na, *map(number, na)]))


def _header(rows: Iterator[Row], least: int) -> Row:
    """The first row that is more than a title or a comment."""
    seen = False
    for line, cells in rows:
        seen = True
        if sum(map(bool, cells)) >= least:
            return line, cells
    fault = "has only one column; name its separator with --sep" if seen else "is empty"
    raise DataError(f"the file {fault}")


def _named(frame: pd.DataFrame, names: list[str], line: int) -> pd.DataFrame:
    """Without the columns that have no name: empty ones, and row names."""
    named = [j for j, name in enumerate(names) if name]
    for j, name in enumerate(names):
        if name or frame[j].isna().all():
            continue
        if j > named[0] or not frame[j].is_unique or frame[j].dtype.kind == "f":
            raise DataError(
                f"the header in line {line} has no name for column {j + 1}; name it, or if the "
                f"header is further down, use --skip {line}"
            )
    refuse_duplicates(kept := [names[j] for j in named])
    return (frame if len(named) == len(names) else frame[named]).set_axis(kept, axis=1)


def _with_points(body: str, decimal: str | None, sep: str | None) -> str:
    """The body with its numbers in the form 1234.5, from 1,234.5 or 1.234,5 or 1234,5."""
    if "," not in body and decimal != "," and sep != ";":
        return body
    # Only 1,234 and 1.234 can be read either way. Any other number shows the file's mark.
    either = r"[1-9]\d{0,2}[.,]\d{3}"
    proof = {
        mark: re.search(_cell(rf"(?!{either}[;\n])(?:{_digits(mark)})?\{mark}\d+"), body)
        for mark in ".,"
    }
    if not (decimal or any(proof.values())) and (doubtful := re.search(_cell(either), body)):
        raise DataError(
            f"{doubtful[0]} may have a decimal mark or a thousands mark; say which is the "
            "decimal mark with --decimal . or --decimal ,"
        )
    mark = decimal or ("," if proof[","] and not proof["."] else ".")
    if clash := proof[_OTHER_MARK[mark]]:
        if decimal is None:
            return body  # a column with such commas is refused if the formula uses it
        raise DataError(f"the file has the number {clash[0]}, which contradicts --decimal {mark}")
    plain = str.maketrans({_OTHER_MARK[mark]: None, mark: "."})
    pattern = _cell(rf"(?:{_digits(mark)})?(?:\{mark}\d+)?")
    return re.sub(pattern, lambda match: match[0].translate(plain), body)


def _digits(mark: str) -> str:
    return rf"\d+|[1-9]\d{{0,2}}(?:\{_OTHER_MARK[mark]}\d{{3}})+"


def _cell(number: str) -> str:
    return rf"(?<![^;\n])[-+]?{number}(?:[eE][-+]?\d+)?(?=[;\n])"


def _refuse_totals(frame: pd.DataFrame, line: int) -> None:
    values = frame.iloc[:, :50].select_dtypes("number").to_numpy(dtype=float)
    last, above = values[-1], np.nan_to_num(values[:-1], posinf=0, neginf=0)
    is_sum = np.isclose(last, above.sum(axis=0), rtol=1e-4, atol=0)
    is_sum &= np.count_nonzero(above, axis=0) > 3
    is_sum &= np.abs(last) > np.abs(above).max(axis=0, initial=0)
    if is_sum.sum() >= max(2, np.isfinite(last).sum() / 2):
        raise DataError(f"line {line} holds the totals of the rows above it; delete it")
