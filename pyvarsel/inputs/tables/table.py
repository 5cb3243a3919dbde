"""Frames and matrices behind one face, with their numeric columns left where they are."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.arrays import Indices, Mask
from pyvarsel.errors import DataError
from pyvarsel.inputs.syntax import listing, unknown_column
from pyvarsel.inputs.tables.columns import R_INTEGER_NA, Reading, read
from pyvarsel.matrices.dense import Dense
from pyvarsel.matrices.store import Joined, Store

_PLAIN = {np.dtype(code) for code in "fdbhilqBHILQ"}
_SMALL = 100_000  # cells; a copy of so few costs less than reading them in parts


class Numbered(Sequence[str]):
    """The names x0, x1, ..., each made when it is asked for."""

    def __init__(self, count: int) -> None:
        self.numbers = range(count)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, i: Any) -> Any:
        return [f"x{j}" for j in self.numbers[i]] if isinstance(i, slice) else f"x{self.numbers[i]}"

    def __iter__(self) -> Iterator[str]:
        return map("x{}".format, self.numbers)

    def get(self, name: str) -> int | None:
        j = int(name[1:]) if name[1:].isdecimal() and len(name) < 20 else -1
        return j if j in self.numbers and name == f"x{j}" else None


class Table(ABC):
    n: int
    names: Sequence[str]
    positions: Mapping[str, int] | Numbered
    plain: Mask  # the columns that can go to the store as they are
    index: pd.Index | None = None

    def __init__(self) -> None:
        self._readings: dict[int, Reading] = {}

    @abstractmethod
    def column(self, j: int) -> Any:
        """An array or a Series, as it was given."""

    @abstractmethod
    def store(self, columns: Indices) -> Store:
        """These plain columns."""

    def position(self, name: str) -> int:
        if (j := self.positions.get(name)) is None:
            raise unknown_column(name, self.names)
        return j

    def read(self, name: str) -> Reading:
        if (j := self.position(name)) not in self._readings:
            self._readings[j] = read(self.column(j), name)
        return self._readings[j]


class MatrixTable(Table):
    """An array, a memory map, a sparse matrix or a Dask array."""

    def __init__(self, matrix: Any) -> None:
        super().__init__()
        self.n, p = matrix.shape
        self.names = self.positions = Numbered(p)
        self.plain = np.ones(p, bool)
        self.whole = as_store(matrix)

    def column(self, j: int) -> Any:
        return self.whole.take(np.array([j]))[:, 0]

    def store(self, columns: Indices) -> Store:
        return side_by_side([self.whole], columns)


class FrameTable(Table):
    def __init__(self, frame: pd.DataFrame, labelled: bool) -> None:
        super().__init__()
        self.frame, self.n = frame, len(frame)
        self.index = frame.index if labelled else None
        self.names = frame.columns.tolist()
        if frame.columns.inferred_type != "string" or frame.columns.hasnans:
            self.names = list(map(str, self.names))
        self.positions = dict(zip(self.names, range(len(self.names)), strict=True))
        if len(self.positions) < len(self.names):
            refuse_duplicates(self.names)
        # pandas has no public way to a frame's arrays that is sure not to copy them, and on a
        # wide frame from read_csv, `to_numpy` takes four times as long.
        manager: Any = frame._mgr  # type: ignore[attr-defined,operator,unused-ignore]
        self.arrays = [block.values for block in manager.blocks]
        self.array_of, self.row_in_array = manager.blknos, manager.blklocs
        self.plain = np.array([_is_plain(array) for array in self.arrays], bool)[self.array_of]

    def column(self, j: int) -> Any:
        if self.plain[j]:
            return self.arrays[self.array_of[j]][self.row_in_array[j]]
        return self.frame.iloc[:, j]

    def store(self, columns: Indices) -> Store:
        """Large arrays that are mostly wanted are used in place, and the rest copied into one."""
        array_of, places = self.array_of[columns], self.row_in_array[columns].astype(np.intp)
        wanted = np.bincount(array_of, minlength=len(self.arrays))
        parts: list[Store] = []
        width, loose = 0, np.ones(len(columns), bool)
        for a in np.flatnonzero((wanted >= 8) & (wanted * self.n > _SMALL)):
            if 4 * wanted[a] >= len(self.arrays[a]):
                parts.append(Dense(self.arrays[a].T))
                places[here := array_of == a] += width
                loose &= ~here
                width += len(self.arrays[a])
        if loose.any() or not parts:
            pairs = zip(array_of[loose].tolist(), places[loose].tolist(), strict=True)
            copy = np.array([self.arrays[a][i] for a, i in pairs])
            parts.append(Dense(copy.reshape(len(copy), self.n).T))
            places[loose] = width + np.arange(len(copy))
        return side_by_side(parts, places)


def as_store(matrix: Any) -> Store:
    """Wrap a numeric 2-D array, memory map, scipy sparse matrix or Dask array."""
    # The imports wait until they are needed: scipy's is slow, and Dask is optional.
    if hasattr(matrix, "__dask_graph__"):
        from pyvarsel.matrices.distributed import Distributed

        return Distributed(_with_plain_chunks(matrix))
    if hasattr(matrix, "tocsc"):
        from pyvarsel.matrices.sparse import Sparse

        return Sparse(matrix)
    return Dense(matrix)


def _with_plain_chunks(matrix: Any) -> Any:
    """A Dask array's chunks may be masked or sparse. Each is converted as it is read."""
    from dask.array.utils import meta_from_array

    dtype = matrix.dtype if type(meta_from_array(matrix)) is np.ndarray else np.dtype(float)
    return matrix.map_blocks(_plain_chunk, dtype, meta=np.empty((0, 0), dtype), dtype=dtype)


def _plain_chunk(chunk: Any, dtype: np.dtype) -> np.ndarray:
    if np.ma.is_masked(chunk) and dtype.kind != "f":
        raise DataError("the Dask array has masked chunks of whole numbers; convert it to float")
    return np.asarray(chunk.todense() if hasattr(chunk, "todense") else as_array(chunk), dtype)


def side_by_side(parts: Sequence[Store], columns: Indices) -> Store:
    if len(parts) == 1 and np.array_equal(columns, np.arange(parts[0].shape[1])):
        return parts[0]
    return Joined(parts, columns)


def refuse_duplicates(names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"duplicate column names: {listing(repeated)}; give each its own name")


def as_table(data: Any, argument: str) -> Table:
    """Wrap whatever the caller gave as `argument`."""
    try:
        table = _wrap(data)
    except DataError:
        raise
    except (TypeError, ValueError) as error:
        raise DataError(f"{argument} cannot be read as a table: {error}") from error
    if table is None:
        shape = f" of shape {data.shape} and type {data.dtype}" if hasattr(data, "dtype") else ""
        raise DataError(
            f"{argument} must be a table or a matrix of real numbers, with a row for each "
            f"observation; got {type(data).__name__}{shape}"
        )
    return table


def _wrap(data: Any) -> Table | None:
    if isinstance(data, pd.DataFrame):
        return FrameTable(data, labelled=True)
    if isinstance(data, pd.Series):
        return FrameTable(data.to_frame("x0" if data.name is None else data.name), labelled=True)
    if isinstance(data, Mapping):
        return _wrap_mapping(data)
    if (frame := as_frame(data)) is not data:
        return FrameTable(frame, labelled=False)
    if hasattr(data, "collect"):
        raise DataError("the table is lazy; call its collect() first")
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return FrameTable(pd.DataFrame(data), labelled=False)
    if not (hasattr(data, "tocsc") or hasattr(data, "dask")):
        return _wrap_array(data)
    if data.ndim != 2 or not hasattr(data, "dtype") or data.dtype.kind not in "fiub":
        return None
    if np.isnan(data.shape).any():
        raise DataError("the Dask array has an unknown shape; call its compute_chunk_sizes()")
    return MatrixTable(data)


def as_frame(data: Any) -> Any:
    """A Polars or Arrow table as a DataFrame, and anything else as it is."""
    if isinstance(data, pd.DataFrame) or not (
        hasattr(data, "to_pandas") and hasattr(data, "schema")
    ):
        return data
    try:
        return data.to_pandas()
    except ImportError:  # Polars without pyarrow
        return pd.DataFrame(data.to_dict(as_series=False))


def _wrap_mapping(data: Mapping[Any, Any]) -> Table:
    series = [column for column in data.values() if isinstance(column, pd.Series)]
    if not all(column.index.equals(series[0].index) for column in series):
        raise ValueError("its columns have pandas indexes that disagree")
    # R's scale() gives a matrix of one column.
    data = {
        name: x.ravel() if getattr(x, "shape", ())[1:] == (1,) else x for name, x in data.items()
    }
    one_row = all(np.ndim(column) == 0 for column in data.values())
    return FrameTable(pd.DataFrame([data] if one_row else data), labelled=bool(series))


def _wrap_array(data: Any) -> Table | None:
    array = as_array(data)
    if array.dtype.names:
        return FrameTable(pd.DataFrame(array), labelled=False)
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        return None
    if array.ndim == 1:
        array = array[:, None]
    if _is_plain(array) or array.dtype.kind == "b":
        return MatrixTable(array)
    if array.dtype.kind in "fiu":
        return MatrixTable(read(array, "X"))
    return FrameTable(pd.DataFrame(array, columns=list(Numbered(array.shape[1]))), labelled=False)


def as_array(data: Any) -> np.ndarray:
    if type(data) is not np.ndarray and np.ma.isMaskedArray(data):
        return np.ma.filled(data.astype(float), np.nan)
    array = data if isinstance(data, np.memmap) else np.asarray(data)
    # numpy turns a list of numbers and text into text, in which NaN is no longer missing.
    return np.array(data, dtype=object) if array.dtype.kind == "U" else array


def _is_plain(array: Any) -> bool:
    if not isinstance(array, np.ndarray) or array.dtype not in _PLAIN:
        return False
    return array.dtype != np.int32 or array.min(initial=0) != R_INTEGER_NA
