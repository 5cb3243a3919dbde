"""Variables and terms: how each becomes columns, with what labels, for old data and new."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csc_array, csr_array

from pyvarsel.arrays import Design, Mask, Matrix
from pyvarsel.errors import DataError, FormulaError
from pyvarsel.inputs.limits import check_levels
from pyvarsel.inputs.syntax import quote
from pyvarsel.inputs.tables.columns import (
    Factor,
    Reading,
    absent,
    as_factor,
    as_numbers,
    recoded,
    refuse_infinite,
    relevelled,
)
from pyvarsel.inputs.tables.table import Table
from pyvarsel.matrices.columns import is_large

_UNSEEN = 'the fit has not seen (unseen="nan" gives NaN for such rows); it knows'


class Source(Protocol):
    """Where a variable's values come from: a `Column` or an `Expression`."""

    name: str  # in results
    spelling: str  # in a formula for this package and R
    columns: list[str]

    @property
    def written(self) -> str:
        """Within an interaction's name."""

    def learn(self, table: Table, rows: Mask) -> Reading: ...

    def __call__(self, table: Table, is_factor: bool) -> Reading: ...


class Column:
    def __init__(self, name: str) -> None:
        self.name, self.columns = name, [name]
        self.written = self.spelling = quote(name)

    def learn(self, table: Table, rows: Mask) -> Reading:
        return table.read(self.name)

    def __call__(self, table: Table, is_factor: bool) -> Reading:
        if is_factor:
            return as_factor(table.column(table.position(self.name)), self.name)
        return table.read(self.name)


@dataclass(frozen=True, eq=False)
class Variable:
    source: Source
    suffixes: Sequence[str] = ("",)  # one for each column; for a factor, for each contrast
    levels: list[Any] | None = None
    contrasts: Matrix | None = None  # levels by contrasts; None compares each with the first

    @classmethod
    def learn(cls, source: Source, table: Table, rows: Mask) -> tuple[Variable, Reading]:
        """The variable as `rows` show it, and its values there."""
        reading = source.learn(table, rows)
        if not isinstance(reading, Factor):
            values = reading[rows]
            refuse_infinite(values, rows, source.name)
            if values.ndim == 1:
                return cls(source), values
            return cls(source, [f"[{i}]" for i in range(values.shape[1])]), values
        codes = reading.codes[rows]
        used = np.bincount(codes + 1, minlength=len(reading.levels) + 1)[1:] > 0
        check_levels(int(used.sum()), source.name, source.written)
        levels = [reading.levels[i] for i in np.flatnonzero(used)] or ["missing"]
        factor = Factor(np.append(used.cumsum() - 1, -1)[codes], levels)
        suffixes, contrasts = _contrasts(reading.contrast, levels, source.name)
        return cls(source, suffixes, levels, contrasts), factor

    def read(self, table: Table, unseen: Mask | None = None) -> Reading:
        """On new rows. A new level is refused, or else made missing and flagged in `unseen`."""
        name, reading = self.source.name, self.source(table, self.levels is not None)
        if self.levels is None:
            numbers = as_numbers(reading, name)
            if math.prod(numbers.shape[1:]) != len(self.suffixes) and not np.isnan(numbers).all():
                raise DataError(f"{name!r} does not give as many columns as it did for the fit")
            refuse_infinite(numbers, np.ones(table.n, bool), name)
            return numbers
        factor = reading if isinstance(reading, Factor) else as_factor(reading, name)
        if unseen is None:
            return relevelled(factor, self.levels, name, _UNSEEN)
        known = recoded(factor, self.levels)
        unseen |= absent(known) & ~absent(factor)
        return known

    def labels(self, full: bool) -> Sequence[str]:
        return [f"[{level}]" for level in self.levels] if full and self.levels else self.suffixes

    def coding(self, full: bool) -> Matrix:
        """A factor's row for each level: indicators if `full`, or else contrasts."""
        size = len(self.levels or self.suffixes)
        if full or self.levels is None:
            return np.eye(size)
        return np.eye(size)[:, 1:] if self.contrasts is None else self.contrasts

    def matrix(self, reading: Reading, full: bool) -> Matrix:
        if not isinstance(reading, Factor):
            values = reading if reading.ndim == 2 else reading[:, None]
            return np.broadcast_to(values, (len(values), len(self.suffixes)))
        coding = self.coding(full)
        return np.vstack([coding, np.full(coding.shape[1], np.nan)])[reading.codes]

    def indicates(self, full: bool) -> bool:
        """Whether its columns are indicators, of which a row has at most one."""
        return self.levels is not None and (full or self.contrasts is None)

    def entries(self, reading: Reading, full: bool) -> tuple[Matrix, Any]:
        """The values that each row may have beside zeros, and their columns."""
        if not (self.indicates(full) and isinstance(reading, Factor)):
            values = self.matrix(reading, full)
            return values, np.broadcast_to(np.arange(values.shape[1]), values.shape)
        columns = reading.codes[:, None].astype(np.intp) - (not full)
        return np.where(absent(reading)[:, None], np.nan, columns >= 0), columns.clip(0)


def _contrasts(contrast: Any, levels: list[Any], name: str) -> tuple[list[str], Matrix | None]:
    if len(levels) == 1:  # a column of zeros, which is then reported as constant
        return [f"[T.{levels[0]}]"], np.zeros((1, 1))
    if contrast is None:
        return [f"[T.{level}]" for level in levels[1:]], None
    from patsy import ContrastMatrix

    try:
        coded = contrast() if isinstance(contrast, type) else contrast
        if hasattr(coded, "code_without_intercept"):
            coded = coded.code_without_intercept(levels)
        elif not isinstance(coded, ContrastMatrix):
            matrix = np.asarray(coded, dtype=float)
            coded = ContrastMatrix(matrix, [f"[custom{j}]" for j in range(matrix.shape[1])])
    except Exception as error:
        raise FormulaError(f"cannot make the contrasts of {name!r}: {error}") from error
    if coded.matrix.shape[0] != len(levels) or not coded.matrix.size:
        raise FormulaError(f"the contrasts of {name!r} need a row for each of its levels")
    return coded.column_suffixes, coded.matrix.astype(float)


@dataclass(frozen=True, eq=False)
class Term:
    """A product of variables. The first varies fastest among its columns, as in R and patsy."""

    variables: tuple[Variable, ...]
    full: tuple[bool, ...] = (False,)  # the factors that get a column for every level

    @cached_property
    def name(self) -> str:
        if len(self.variables) == 1:
            return self.variables[0].source.name
        return ":".join(variable.source.written for variable in self.variables)

    @property
    def spelling(self) -> str:
        return ":".join(variable.source.spelling for variable in self.variables)

    @property
    def parts(self) -> set[str]:
        return {variable.source.spelling for variable in self.variables}

    @property
    def width(self) -> int:
        return math.prod(len(variable.labels(full)) for variable, full in self._codings())

    @property
    def labels(self) -> list[str]:
        if len(self.variables) == 1:
            return [self.name + suffix for suffix in self.variables[0].labels(self.full[0])]
        parts = [
            [v.source.written + suffix for suffix in v.labels(full)] for v, full in self._codings()
        ]
        return [":".join(reversed(labels)) for labels in product(*reversed(parts))]

    @property
    def columns(self) -> list[str]:
        return [name for variable in self.variables for name in variable.source.columns]

    def matrix(self, readings: Iterable[Reading]) -> Matrix:
        pairs = zip(self._codings(), readings, strict=True)
        return reduce(_row_products, (v.matrix(reading, full) for (v, full), reading in pairs))

    @property
    def per_row(self) -> int:
        """The most columns in which a row is not zero."""
        return math.prod(len(v.labels(f)) for v, f in self._codings() if not v.indicates(f))

    def is_sparse(self, n: int) -> bool:
        return is_large(n, self.width) and 4 * self.per_row <= self.width

    def sparse(self, readings: Iterable[Reading]) -> csc_array:
        """As `matrix`, but a row that lacks a value has NaN in the first column alone."""
        values, columns, width = np.ones((1, 1)), np.zeros((1, 1), np.intp), 1
        for (variable, full), reading in zip(self._codings(), readings, strict=True):
            more, places = variable.entries(reading, full)
            values = _row_products(values, more)
            columns = _row_products(columns, width * places, np.add)
            width *= len(variable.labels(full))
        missing = np.isnan(values).any(axis=1)
        values[missing], values[missing, 0], columns[missing, 0] = 0, np.nan, 0
        stored = values != 0
        starts = np.append(0, stored.sum(axis=1).cumsum()).astype(np.int32)
        parts = values[stored], columns[stored].astype(np.int32), starts
        return csr_array(parts, shape=(len(values), width)).tocsc()

    def __call__(self, table: Table, unseen: Mask | None = None) -> Matrix:
        return self.matrix(variable.read(table, unseen) for variable in self.variables)

    def design(self, table: Table, unseen: Mask | None = None) -> Design:
        """As calling it, but sparse if it is large."""
        build = self.sparse if self.is_sparse(table.n) else self.matrix
        return build(variable.read(table, unseen) for variable in self.variables)

    def recoded(self, full: Sequence[bool], order: Sequence[int]) -> tuple[Term, Matrix]:
        """This term with contrasts where `full` is false, and then its variables in `order`.

        Also the matrix that takes the old columns to the new.
        """
        maps: list[Any] = [
            variable.coding(False) if was and not stays else np.eye(len(variable.labels(was)))
            for (variable, was), stays in zip(self._codings(), full, strict=True)
        ]
        mapping: Any = reduce(np.kron, maps[::-1])
        places = np.arange(mapping.shape[1]).reshape([m.shape[1] for m in maps], order="F")
        term = Term(tuple(self.variables[i] for i in order), tuple(full[i] for i in order))
        return term, mapping[:, places.transpose(order).ravel(order="F")]

    def _codings(self) -> Iterable[tuple[Variable, bool]]:
        return zip(self.variables, self.full, strict=True)


def _row_products(fast: Any, slow: Any, times: np.ufunc = np.multiply) -> Any:
    products = times(slow[:, :, None], fast[:, None, :])
    return products.reshape(len(slow), fast.shape[1] * slow.shape[1])


@dataclass(frozen=True)
class GivenTerm:
    """A term whose columns came ready made, and are found in new data by their position."""

    name: str
    labels: list[str]
    columns: list[str]

    @property
    def spelling(self) -> str:
        return self.name

    @property
    def parts(self) -> set[str]:
        return {self.name}

    @property
    def width(self) -> int:
        return len(self.labels)

    def __call__(self, table: Table, unseen: Mask | None = None) -> Matrix:
        return np.column_stack([as_numbers(table.read(name), name) for name in self.columns])

    design = __call__
