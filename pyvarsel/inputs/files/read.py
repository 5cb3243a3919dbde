"""A table from a file. Libraries read the format, and `layout` finds the table in the cells."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from pyvarsel import options
from pyvarsel.errors import DataError, LimitError, OptionError
from pyvarsel.inputs.files.layout import Row, tabulate
from pyvarsel.inputs.syntax import listing

MAX_BYTES = 2**30

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(
    path: str | PathLike[str],
    *,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    skip: int | None = None,
    narrow: bool = False,
) -> pd.DataFrame:
    """Read CSV or TSV (also compressed), Excel or Parquet, as the file's name says.

    Parameters
    ----------
    path : str or path
        "-" reads text from standard input.
    encoding : str, optional
        For text without a byte-order mark; UTF-8 by default.
    sep, decimal : str, optional
        The separator and the decimal mark, where the file leaves them in doubt.
    sheet : str or int, optional
        A sheet's name, or its number from 1. Needed if several sheets hold something.
    skip : int, optional
        How many lines stand above the header. A plain title needs none.
    narrow : bool
        Whether a single column may be meant, and not a sign of a wrong separator.
    """
    suffix = Path(path).suffix.lower()
    skip = options.whole("--skip", skip or 0)
    if decimal is not None:
        options.one_of("--decimal", decimal, (".", ","))
    if suffix in _WORKBOOKS:
        return tabulate(_sheet_rows(path, sheet, skip), decimal, None, narrow)
    if sheet is not None:
        raise OptionError(f"--sheet applies only to a workbook, and {path} is not one")
    if suffix in (".parquet", ".pq"):
        return _parquet(path)
    lines = _decode(_bytes(path), encoding or "utf-8", path)[skip:]
    sep = _separator(lines, sep)
    return tabulate(_text_rows(lines, sep, skip), decimal, sep, narrow)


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


def _separator(lines: list[str], sep: str | None) -> str:
    if sep is not None:
        sep = "\t" if sep in ("\\t", "tab") else sep
        if len(sep) != 1 or sep in '"\r\n':
            raise OptionError(f"--sep must be one character, or 'tab'; got {sep!r}")
        return sep
    sample = ""
    for line in islice(filter(str.strip, lines), 30):
        sample += line[:100_000]
        if len(sample) > 20_000:
            break
    present = [mark for mark in ",;\t|" if mark in sample] or [","]
    if len(present) == 1:  # nothing to decide, and the detector is slow to import
        return present[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=present)
    if dialect is None or not dialect.delimiter:
        raise DataError(f"the separator could be any of {listing(present)}; name it with --sep")
    return dialect.delimiter


def _text_rows(lines: list[str], sep: str, skip: int) -> Iterator[Row]:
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
