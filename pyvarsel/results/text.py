"""Tables as text that lines up in a terminal, whatever the script of the names."""

import math
import unicodedata
from numbers import Integral, Real

import pandas as pd


def cell(value: object) -> str:
    """A value as a table shows it: five significant digits, and nothing for a missing one."""
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Real):
        digits = ".0f" if 1e5 <= abs(float(value)) < 1e13 else ".5g"
        return "" if math.isnan(value) else format(float(value) + 0.0, digits)
    return "" if value is None or value is pd.NA else visible(str(value))


def visible(text: str) -> str:
    """`text` with its control characters spelt out, so that a name cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def width(text: str) -> int:
    """The terminal columns that `text` takes: two for a Chinese character, none for an accent."""
    if text.isascii():
        return len(text)
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def shorten(text: str, limit: int) -> str:
    """At most `limit` columns of `text`. The middle goes, since names often differ at the end."""
    if width(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-(limit // 3) :]
    while width(short := f"{head}...{tail}") > limit:
        head, tail = (head[:-1], tail) if len(head) > len(tail) else (head, tail[1:])
    return short


def is_text(column: pd.Series) -> bool:
    """Whether a column holds words, which are set to the left."""
    return not column.empty and all(isinstance(value, str) for value in column.dropna())


def without_arrow(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with its text as Python strings, since reticulate corrupts Arrow's."""
    frame = frame.copy(deep=False)
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.StringDtype):
            frame[name] = frame[name].astype(object)
    if isinstance(frame.index.dtype, pd.StringDtype):
        frame.index = frame.index.astype(object)
    return frame


def _on_the_point(numbers: list[str]) -> list[str]:
    """Padded on the right, so that their decimal points line up."""
    tails = [len(number.lstrip("-0123456789")) for number in numbers]
    most = max(tails, default=0)
    return [number + " " * (most - tail) for number, tail in zip(numbers, tails, strict=True)]


def table(frame: pd.DataFrame) -> str:
    """The columns of `frame`, without its index."""
    columns = []
    for name, column in frame.items():
        cells, left = [cell(value) for value in column], is_text(column)
        cells = [cell(name), *(_on_the_point(cells) if column.dtype == float else cells)]
        room = max(map(width, cells))
        gaps = [" " * (room - width(text)) for text in cells]
        columns.append([c + gap if left else gap + c for c, gap in zip(cells, gaps, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
