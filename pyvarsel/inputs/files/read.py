"""A table from a file. Libraries read the format, and `layout` finds the table in the cells."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from pyvarsel import options
from pyvarsel.errors import DataError, LimitError, OptionError
from pyvarsel.inputs.files import statistical
from pyvarsel.inputs.files.layout import Layout, Row, marked, tabulate
from pyvarsel.inputs.syntax import listing
from pyvarsel.inputs.tables.labelled import with_labels

MAX_BYTES = 2**30

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_BLANKS = " "  # as a separator: any run of spaces and tabs

# The flags that apply to each format, beside --na.
_CELLS = ("decimal", "skip", "header")
_TEXT = (*_CELLS, "encoding", "sep")
_FLAGS = {
    **dict.fromkeys(_WORKBOOKS, (*_CELLS, "sheet")),
    **dict.fromkeys(_PARQUET, ()),
    **dict.fromkeys([*statistical.READSTAT, statistical.R_OBJECT], ("encoding",)),
    **dict.fromkeys(statistical.R_WORKSPACES, ("encoding", "sheet")),
}


def read_table(
    path: str | PathLike[str],
    *,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    skip: int | None = None,
    header: bool | None = None,
    na: Sequence[str] = (),
    narrow: bool = False,
) -> pd.DataFrame:
    """Read text, a workbook, Parquet or a statistical program's file, as its name says.

    Parameters
    ----------
    path : str or path
        "-" reads text from standard input.
    encoding : str, optional
        For text without a byte-order mark; UTF-8 by default.
    sep, decimal : str, optional
        The separator and the decimal mark, where the file leaves them in doubt.
    sheet : str or int, optional
        A sheet's name, or its number from 1; or a data frame's name in an R workspace.
    skip : int, optional
        How many lines stand above the header. A plain title needs none.
    header : bool, optional
        Whether the first row has the names. By default it does, and one of numbers is refused.
    na : sequence of str
        Further values that stand for a missing one.
    narrow : bool
        Whether a single column may be meant, and not a sign of a wrong separator.
    """
    suffix = Path(path).suffix.lower()
    given = {"encoding": encoding, "sep": sep, "decimal": decimal, "sheet": sheet, "skip": skip}
    for flag, value in (given | {"header": header}).items():
        if value is not None and flag not in _FLAGS.get(suffix, _TEXT):
            name = "no-header" if value is False else flag
            raise OptionError(f"--{name} does not apply to a file such as {path}")
    skip = options.whole("--skip", skip or 0)
    if decimal is not None:
        options.one_of("--decimal", decimal, (".", ","))
    layout = Layout(decimal, header, na, narrow)
    if suffix in _WORKBOOKS:
        return tabulate(_sheet_rows(path, sheet, skip), layout)
    if suffix in _PARQUET:
        return marked(_parquet(path), na)
    if suffix not in _FLAGS:
        lines = _decode(_bytes(path), encoding or "utf-8", path)[skip:]
        sep = _separator(lines) if sep is None else _given_separator(sep)
        return tabulate(_text_rows(lines, sep, skip), layout, sep)
    if suffix in statistical.READSTAT:
        table, labels = statistical.by_readstat(path, suffix, encoding)
    else:
        table, labels = statistical.by_rdata(path, suffix, encoding, sheet)
    return marked(with_labels(marked(table, na), labels), na)  # by a code, or by its label


def _bytes(path: str | PathLike[str]) -> bytearray:
    opener, data = _OPENERS.get(Path(path).suffix.lower(), open), bytearray()
    with nullcontext(sys.stdin.buffer) if path == "-" else opener(path, "rb") as file:
        try:
            while chunk := file.read(2**24):
                if len(data) + len(chunk) > MAX_BYTES:
                    raise LimitError(
                        f"{path} holds more than {MAX_BYTES // 2**20:,} MiB of text; use Parquet, "
                        "or a memory map from Python"
                    )
                data += chunk
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise DataError(f"cannot read {path}: {error}") from error
    return data


def _decode(data: bytearray, encoding: str, path: object) -> list[str]:
    import webencodings

    advice = "name its encoding, as in --encoding gbk (Chinese), cp1252 (Western) or utf-16-le"
    try:
        codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
        text, _ = webencodings.decode(data, codec, errors="strict")
    except (LookupError, TypeError) as error:  # the second from a codec that is not for text
        raise OptionError(f"--encoding {encoding!r} is not a known encoding") from error
    except UnicodeError as error:
        raise DataError(f"{path} is not {encoding} text; if it is text, {advice}") from error
    if "\0" in text:
        raise DataError(f"{path} holds NUL characters; if it is text, {advice}")
    return io.StringIO(text, newline=None).readlines()


def _given_separator(sep: str) -> str:
    sep = {"\\t": "\t", "tab": "\t", "space": _BLANKS}.get(sep, sep)
    if len(sep) != 1 or sep in '"\r\n':
        raise OptionError(f"--sep must be one character, 'tab' or 'space'; got {sep!r}")
    return sep


def _separator(lines: list[str]) -> str:
    """Judged by the rows of data, since titles and names may hold any mark."""
    filled = list(islice(filter(str.strip, lines), 60))
    rows = [line[:100_000] for line in filled[len(filled) // 2 :]]
    rows = rows[: max(2, 20_000 // max(map(len, rows), default=1))]
    sample, bare = "".join(rows), [re.sub(r'"[^"]*"', "x", row) for row in rows]
    present = [mark for mark in ",;\t|" if any(mark in row for row in bare)]
    ragged = present == ["\t"] and len({row.count("\t") for row in bare}) > 1
    if not present or ragged:
        several = all(len(row.split()) > 1 for row in (*filled[:1], *bare))
        return _BLANKS if several else (*present, ",")[0]
    if len(present) == 1:  # nothing to decide, and the detector is slow to import
        return present[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=present)
    if dialect is None or not dialect.delimiter:
        raise DataError(f"the separator could be any of {listing(present)}; name it with --sep")
    return dialect.delimiter


def _text_rows(lines: list[str], sep: str, skip: int) -> Iterator[Row]:
    if sep == _BLANKS:  # as for R's read.table, which also skips comments
        lines = ["" if x.startswith("#") else x.replace("\t", " ").strip() for x in lines]
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True)
    start = skip + 1
    try:
        for cells in reader:
            yield start, cells
            start = skip + reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"line {start} has a stray quote, or --sep is wrong: {error}") from error


def _sheet_rows(path: str | PathLike[str], sheet: str | int | None, skip: int) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
            if sheet is not None:
                names = [_sheet_name(book.sheet_names, str(sheet))]
            every = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            sheets = [found for found in every if found.height]
    except CalamineError as error:
        raise DataError(f"cannot read {path} as a workbook: {error}") from error
    if len(sheets) > 1:
        raise DataError(
            f"{path} has the sheets {listing([x.name for x in sheets])}; choose one with --sheet"
        )
    rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    return islice(enumerate(([_text(cell) for cell in row] for row in rows), 1), skip, None)


def _sheet_name(names: list[str], sheet: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    return options.one_of("--sheet", sheet if sheet in names else numbered.get(sheet, sheet), names)


def _text(cell: object) -> str:
    """A cell as a CSV export would hold it. Workbooks store whole numbers as floats."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _parquet(path: str | PathLike[str]) -> pd.DataFrame:
    with open(path, "rb") as file:
        try:
            return pd.read_parquet(file)
        except ImportError as error:
            raise DataError("reading Parquet needs pyarrow: pip install pyarrow") from error
        except (ValueError, OSError, NotImplementedError) as error:
            raise DataError(f"cannot read {path} as Parquet: {error}") from error
