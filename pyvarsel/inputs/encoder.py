"""New data, turned into the model matrix of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.arrays import Design, Matrix, Vector, beside, dense, scaled
from pyvarsel.errors import DataError
from pyvarsel.inputs.formula.terms import GivenTerm, Source, Term, Variable
from pyvarsel.inputs.missing import filled
from pyvarsel.inputs.tables.table import Numbered, Table, as_array, as_table
from pyvarsel.inputs.tables.vectors import numbers

UNSEEN = ("raise", "nan")


@dataclass(frozen=True)
class Recipe:
    """What a fit must remember of its call, whichever terms it chose."""

    offsets: tuple[Source, ...] = ()  # those that new data can supply
    needs_offset: bool = False  # one came as a vector
    width: int | None = None  # of X; None after a formula, whose data must come with names
    named: bool = True
    fills: bool = False  # whether means stand in for missing values
    strata: tuple[str, ...] = ()  # as spelt in a formula


@dataclass(frozen=True)
class Encoder:
    terms: tuple[Term | GivenTerm, ...]
    intercept: bool
    recipe: Recipe
    positions: Mapping[str, int]  # where X had the columns that are needed
    means: Vector | None = None  # of the model matrix, if they stand in for missing values

    def __call__(
        self, new: Any, offset: Any = None, unseen: str = "raise"
    ) -> tuple[Matrix, Vector]:
        """The model matrix and the offset. An `offset` given here replaces the fit's own."""
        Z, shift = self.design(new, offset, unseen)
        return dense(Z), shift

    def design(self, new: Any, offset: Any, unseen: str) -> tuple[Design, Vector]:
        """As calling it, but the matrix is sparse if a term is large."""
        table, lenient = self.table(new), options.one_of("unseen", unseen, UNSEEN) == "nan"
        unknown = np.zeros(table.n, bool)
        blocks = (
            self._filled(t, term.design(table, unknown if lenient else None))
            for t, term in enumerate(self.terms)
        )
        Z = beside([np.ones((table.n, int(self.intercept))), *blocks])
        if unknown.any():
            Z = scaled(Z, np.where(unknown, np.nan, 1))
        return Z, self._offset(table, offset)

    def block(self, t: int, table: Table) -> Matrix:
        """The columns of one term."""
        return self._filled(t, self.terms[t](table))

    def _filled(self, t: int, values: Design) -> Design:
        if self.means is None:
            return values
        first = self.intercept + sum(term.width for term in self.terms[:t])
        return filled(values, self.means[first : first + values.shape[1]])

    def _offset(self, table: Table, offset: Any) -> Vector:
        if offset is not None and not isinstance(offset, str) and np.ndim(offset) == 0:
            offset = np.full(table.n, offset)
        if offset is None and self.recipe.needs_offset:
            raise DataError("the fit was given its offset as a vector, so new data needs offset=")
        total = np.zeros(table.n) if offset is None else numbers(offset, "offset", table)
        if offset is None or self.recipe.needs_offset:
            for source in self.recipe.offsets:
                total = total + Term((Variable(source),))(table)[:, 0]
        return total

    def table(self, new: Any) -> Table:
        width = self.recipe.width
        if isinstance(new, pd.Series) and self.positions.keys() <= set(map(str, new.index)):
            new = new if width == 1 and not self.positions else new.to_dict()  # one row
        elif isinstance(new, list | tuple | np.ndarray) and len(new) == width != 1:
            is_row = np.isscalar(new[0]) and not isinstance(new[0], np.void)
            new = as_array(new)[None] if is_row else new
        table = as_table(new, "the new data")
        lacking = any(table.positions.get(name) is None for name in self.positions)
        unnamed = isinstance(table.names, Numbered) or isinstance(new, np.ndarray)
        unnamed &= not getattr(getattr(new, "dtype", None), "names", None)
        if width is not None and (unnamed or (lacking and not self.recipe.named)):
            if len(table.names) != width:
                raise DataError(
                    f"the new data must have the {width:,} columns of X, or come with their "
                    f"names; got {len(table.names):,}"
                )
            table.positions = self.positions
        elif unnamed and lacking:
            raise DataError("a fit from a formula needs new data with column names")
        return table
