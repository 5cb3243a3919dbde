"""A look over the candidate columns, for Python and R alike: identifiers, dates, stray levels."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from pyvarsel.arrays import Mask
from pyvarsel.errors import SelectionWarning, warn
from pyvarsel.inputs.syntax import listing, quote
from pyvarsel.inputs.tables.columns import Factor
from pyvarsel.inputs.tables.dates import holds_dates
from pyvarsel.inputs.tables.table import Table

_UNNAMED = ("", "Unnamed: 0", "...1")  # what pandas and readr call a column without a header
_ROW_NUMBERS = [
    spelling
    for name in ("id", "index", "row", "rownames", "rowid", "no", "no.", "nr", "obs", "#")
    for spelling in dict.fromkeys([name, name.upper(), name.title()])
] + ["序号", "编号"]
_DOUBTFUL = "X"  # what read.csv calls a column without a header, and many a true predictor
TELLING_NAMES = (*_UNNAMED, *_ROW_NUMBERS, _DOUBTFUL)  # no other plain column needs a look


def review(
    table: Table, used: Mask, named: Collection[int], rows: Mask
) -> tuple[list[int], list[str]]:
    """The identifiers among the `used` columns, unless a formula `named` them, and notes."""
    telling = (table.positions.get(name) for name in TELLING_NAMES)
    columns = {
        *np.flatnonzero(used & ~table.plain).tolist(),
        *(j for j in telling if j is not None),
    }
    identifiers, notes, dated = [], [], []
    for j in sorted(j for j in columns if used[j]):
        name, reading = table.names[j], table.read(table.names[j])
        if j not in named and (reason := _identifies(table, name, rows)):
            identifiers.append(j)
            notes.append(f"{name!r} was left out as an identifier: {reason}.")
        elif isinstance(reading, Factor):
            notes += _lookalikes(reading, name, rows)
        elif holds_dates(table.column(j)):
            dated.append(name)
        elif name == _DOUBTFUL and j not in named and _counts_rows(reading):
            notes.append(f"{name!r} numbers the rows. If it is no predictor, leave it out.")
    if dated:
        notes.append(f"Read as numbers of days, with dates from 1970-01-01: {listing(dated)}.")
    return identifiers, notes


def _identifies(table: Table, name: str, rows: Mask) -> str | None:
    if name in _UNNAMED:
        return "it has no name"
    if not isinstance(reading := table.read(name), Factor):
        return "it numbers the rows" if name in _ROW_NUMBERS and _counts_rows(reading) else None
    counts = np.bincount(reading.codes[rows] + 1)[1:]
    distinct = counts.sum() > 2 and counts.max() == 1
    return "it has a different value in every row" if distinct else None


def _counts_rows(values: np.ndarray) -> bool:
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _lookalikes(factor: Factor, name: str, rows: Mask) -> list[str]:
    """Warn of levels that differ only in case, width, spaces or full stops."""
    spellings = defaultdict(list)
    for code in np.flatnonzero(np.bincount(factor.codes[rows] + 1)[1:]):
        if isinstance(level := factor.levels[code], str):
            letters = unicodedata.normalize("NFKC", level).casefold()
            spellings["".join(letters.split()).rstrip(".")].append(level)
    groups = [" and ".join(map(repr, group)) for group in spellings.values() if len(group) > 1]
    if not groups:
        return []
    message = (
        f"{name!r} has levels that look alike, and count as different: {listing(groups, 3, str)}. "
        f"Correct them, or write factor({quote(name)}) if they do differ."
    )
    return [warn(SelectionWarning(message))]
