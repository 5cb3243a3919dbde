"""From the caller's response, strata and clusters to those of a `Problem`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.arrays import Indices, Mask, Vector
from pyvarsel.errors import DataError, OptionError
from pyvarsel.inputs.formula.resolve import source_of
from pyvarsel.inputs.formula.response import labels_of, side_by_side
from pyvarsel.inputs.syntax import listing
from pyvarsel.inputs.tables import vectors
from pyvarsel.inputs.tables.columns import Factor, Reading, as_factor, refuse_infinite
from pyvarsel.inputs.tables.table import Table, as_array, as_frame
from pyvarsel.problem import FEWEST_CLUSTERS
from pyvarsel.responses import SURVIVAL, family_named
from pyvarsel.responses.base import Given, Response

_FEW_CLASSES = 10


@dataclass(frozen=True)
class Outcome:
    name: str
    spelling: str
    reading: Reading
    is_survival: bool = False  # as `Surv` says, and so implies the family
    strata: Sequence[tuple[str, Factor]] = ()

    def family(self, name: str | None) -> type[Response]:
        """The family of this name, having checked that it takes such a response."""
        family = family_named(SURVIVAL if self.is_survival and name is None else name)
        width = 1 if isinstance(self.reading, Factor) else self.reading[:1].size or 1
        if self.is_survival and not family.takes_strata:
            raise OptionError(f'a survival time takes family="cox"; got "{family.name}"')
        if self.strata and not family.takes_strata:
            raise OptionError("strata() belongs to a Cox model; otherwise keep the factor")
        if width == 1 and 1 not in family.widths:
            raise DataError(f'with family="{family.name}", the response is {family.pair}')
        if width not in family.widths:
            raise DataError(
                f"the response {self.name!r} must be a single column, or else two: successes and "
                'failures with family="binomial", or time and status with family="cox"'
            )
        return family

    def response(
        self, family: type[Response], rows: Mask, weights: Vector, offset: Vector
    ) -> tuple[Response, list[str]]:
        """The response on `rows`, and a note on how it was coded."""
        levels, notes = None, []
        if isinstance(self.reading, Factor):
            used, codes = np.unique(self.reading.codes[rows], return_inverse=True)
            y, levels = codes.astype(float), [self.reading.levels[code] for code in used]
            self._check_levels(levels, family)
            notes = [f"The event is {self.name} = {levels[-1]!r}, against {levels[0]!r}."]
        else:
            values = family.recoded(self.reading)
            refuse_infinite(y := values[rows], rows, self.name)
            rule = f'with family="{family.name}", {self.name!r} {family.rule}'
            vectors.refuse((rows & ~family.admits(values, weights).T).T, self.reading, rule)
        strata = _crossed([codes for _, codes in self.strata], rows) if self.strata else None
        response = family.of(Given(y, weights[rows], offset[rows], levels, strata))
        if response.classes:
            notes = [f"The log odds are against {self.name} = {response.classes[0]!r}."]
        return response, notes

    def _check_levels(self, levels: list[Any], family: type[Response]) -> None:
        if len(levels) > max(family.most_levels, 1):
            count, advice = ("two ", "binomial") if len(levels) == 2 else ("", "multinomial")
            raise DataError(
                f"the response {self.name!r} has the {count}levels {listing(levels)}; "
                f'use family="{advice}"'
            )


def read_response(y: Any, table: Table) -> tuple[Reading, bool]:
    """The argument `y`, and whether it is scikit-survival's array of events and times."""
    y = as_frame(y)
    if len(fields := getattr(getattr(y, "dtype", None), "names", None) or ()) == 2:
        parts = [y[name] for name in sorted(fields, key=lambda name: y[name].dtype == bool)]
    elif isinstance(y, pd.DataFrame) and y.shape[1] == 2:
        parts = [y.iloc[:, 0], y.iloc[:, 1]]
    else:
        first = np.shape(y[0]) if isinstance(y, list | tuple) and y else np.shape(y)[1:]
        parts = list(as_array(y).T) if first == (2,) else []
    if not parts:
        return vectors.by_row(y, "y", table.n, table.index), False
    read = [("y", vectors.by_row(part, "y", table.n, table.index)) for part in parts]
    return side_by_side(read), len(fields) == 2 and parts[1].dtype == bool


def labels_note(response: Response, name: str) -> list[str]:
    """A remark for numbers that may stand for classes, when no family was asked for."""
    y = response.y
    low, high = y.min(), y.max()
    if low not in (0, 1) or not 2 <= high - low < _FEW_CLASSES or (y % 1).any():
        return []
    if np.bincount(y.astype(np.intp))[int(low) :].min() < 3:
        return []
    return [
        f"{name} takes only the values {low:g} to {high:g}, and was read as a number. "
        'If these are classes, use family="multinomial".'
    ]


def read_labels(values: Any, name: str, table: Table) -> Factor:
    """An argument that puts rows in groups: a label for each, or a column's name."""
    if isinstance(values, str):
        return labels_of(source_of(values, table), table)
    return as_factor(vectors.paired(values, name, table.n, table.index), name)


def clusters(labels: Factor, rows: Mask) -> Indices:
    units = _crossed([labels], rows)
    if (count := units.max() + 1) < FEWEST_CLUSTERS:
        raise DataError(
            f"at least {FEWEST_CLUSTERS} clusters are needed to estimate how they vary; got "
            f"{count}. To compare rows within so few, keep their factor in the model instead"
        )
    return units


def _crossed(factors: Sequence[Factor], rows: Mask) -> Indices:
    codes = np.column_stack([factor.codes[rows] for factor in factors])
    return np.unique(codes, axis=0, return_inverse=True)[1].ravel()
