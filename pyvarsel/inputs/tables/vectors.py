"""The response, the weights and the offset: one value for each row."""

from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.arrays import Mask, Vector
from pyvarsel.errors import DataError, OptionError
from pyvarsel.inputs.formula.resolve import source_of
from pyvarsel.inputs.tables.columns import (
    Reading,
    as_numbers,
    read,
    row_name,
)
from pyvarsel.inputs.tables.table import Table, as_array
from pyvarsel.responses.base import Response

MAX_OFFSET = 100  # means that differ by a factor of 1e43


def by_row(values: Any, name: str, n: int, index: pd.Index | None = None) -> Reading:
    return read(paired(values, name, n, index), name)


def paired(values: Any, name: str, n: int, index: pd.Index | None = None) -> Any:
    """The argument `name`, which must pair up with `n` rows labelled by `index`."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series | pd.Categorical):
        try:
            values = np.atleast_1d(as_array(values))
        except (TypeError, ValueError) as error:
            raise DataError(f"{name} cannot be read as a vector: {error}") from error
        if values.shape[1:] == (1,):
            values = values[:, 0]
    if values.shape != (n,):
        got = f"{len(values):,}" if values.ndim == 1 else f"the shape {values.shape}"
        raise DataError(f"{name} must have one value for each of the {n:,} rows; got {got}")
    if index is not None and isinstance(values, pd.Series) and not index.equals(values.index):
        raise DataError(
            f"the pandas index of {name} disagrees with that of the data; align them by label "
            "with .loc, or pair them by position with .to_numpy()"
        )
    return values


def numbers(values: Any, name: str, table: Table) -> Vector:
    """An argument that is a numeric vector, or text: a column's name or an expression."""
    if isinstance(values, str):
        return as_numbers(source_of(values, table).learn(table, np.ones(table.n, bool)), values)
    return as_numbers(by_row(values, name, table.n, table.index), name)


def check_weights(weights: Vector) -> Vector:
    refuse((weights < 0) | np.isinf(weights), weights, "weights must be finite and not negative")
    return weights


def check_offset(offset: Vector, intercept: bool, family: type[Response]) -> None:
    """Under a log or logit link, refuse an offset that would make the means overflow."""
    if not family.takes_offset and offset.any():
        raise OptionError(f'family="{family.name}" takes no offset')
    if family.is_linear:
        return
    if (np.ptp(offset) if intercept else np.abs(offset).max()) > MAX_OFFSET:
        raise DataError(
            f"the offset runs from {offset.min():g} to {offset.max():g}, so the fit would "
            "overflow; it is added to the linear predictor, so for an exposure give its log"
        )


def require_variation(response: Response, name: str) -> None:
    varying = response.varying()
    low, high = varying.min(), varying.max()
    if low == high:
        raise DataError(f"the response {name!r} is constant, so there is nothing to explain")
    if not 1e-150 < max(-low, high) < 1e150:
        raise DataError(f"the response {name!r} is too large or too small to square; rescale it")


def refuse(wrong: Mask, values: Vector, rule: str) -> None:
    if wrong.any():
        first = tuple(np.argwhere(wrong)[0])
        raise DataError(f"{rule}; got {values[first]:g} in {row_name(int(first[0]))}")
