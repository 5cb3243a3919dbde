"""The rules on columns, as the R package asks for them before it builds a model matrix.

A column of text comes as its distinct `values` and each row's `codes`, from 1. The answer gives
each distinct value its `numbers`, or its `places` among the `levels` of a factor.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from pyvarsel.errors import SelectionWarning, warn
from pyvarsel.inputs import limits
from pyvarsel.inputs.syntax import listing, quote
from pyvarsel.inputs.tables.columns import Factor, Reading, as_factor, read, recoded
from pyvarsel.inputs.tables.labelled import with_labels, without_missing_codes
from pyvarsel.inputs.tables.review import TELLING_NAMES, review
from pyvarsel.inputs.tables.table import as_table

Sent = Mapping[str, Any]


def read_columns(columns: Mapping[str, Sent], named: list[str], rows: Any) -> dict[str, Any]:
    """The `identifiers` among those that are not `named`, `notes`, and the others as read."""
    table = as_table(_frame(columns), "data")
    places = {table.position(name) for name in named}
    identifiers, notes = review(table, np.ones(len(columns), bool), places, np.ravel(rows) != 0)
    found = {name: table.read(name) for j, name in enumerate(columns) if j not in identifiers}
    texts = (name for name in found if infer_dtype(table.column(table.position(name))) == "string")
    if numeric := [name for name in texts if not isinstance(found[name], Factor)]:
        message = f"Text was read as numbers or dates in {listing(numeric)}; factor() makes levels."
        notes.append(warn(SelectionWarning(message)))
    return {
        "identifiers": [table.names[j] for j in identifiers],
        "notes": notes,
        "columns": {name: _by_value(reading, columns[name]) for name, reading in found.items()},
    }


def read_new_columns(columns: Mapping[str, Sent], levels: Mapping[str, Any]) -> dict[str, Any]:
    """As the fit read them: as a factor if they have `levels`, with any new ones last."""
    answer = {}
    for name, values in _frame(columns).items():
        if name in levels:
            factor, known = as_factor(values, str(name)), list(levels[str(name)])
            places = recoded(factor._replace(codes=np.arange(len(factor.levels))), known).codes
            new = [level for level, place in zip(factor.levels, places, strict=True) if place < 0]
            reading: Reading = recoded(factor, known + new)
        else:
            reading = read(values, str(name))
        answer[str(name)] = _by_value(reading, columns[str(name)])
    return answer


def check_size(
    n: int, levels: Mapping[str, int], widths: Mapping[str, float], per_row: Mapping[str, float]
) -> None:
    for name, count in levels.items():
        limits.check_levels(count, name, quote(name))
    limits.check_columns(n, *({k: round(v) for k, v in x.items()} for x in (widths, per_row)))


def _frame(columns: Mapping[str, Sent]) -> pd.DataFrame:
    labels = {
        name: dict(zip(sent["labelled"], sent["labels"], strict=True))
        for name, sent in columns.items()
        if "labels" in sent
    }
    return with_labels(pd.DataFrame({name: _column(x) for name, x in columns.items()}), labels)


def _column(sent: Sent) -> pd.Series:
    values: Any = sent["values"]
    column = pd.Series(pd.Categorical.from_codes(_codes(sent), values))
    if sent["is_factor"]:
        return column
    column = pd.Series(np.asarray(column))
    return without_missing_codes(column, sent.get("na_values"), sent.get("na_range"))


def _codes(sent: Sent) -> Any:
    return np.nan_to_num(np.ravel(sent["codes"])).astype(int) - 1


def _by_value(reading: Reading, sent: Sent) -> dict[str, Any]:
    found = np.full(len(sent["values"]) + 1, np.nan)  # the last takes the missing rows
    if not isinstance(reading, Factor):
        found[_codes(sent)] = reading
        return {"numbers": found[:-1]}
    found[_codes(sent)] = np.where(reading.codes < 0, np.nan, reading.codes + 1)
    return {"places": found[:-1], "levels": list(map(str, reading.levels))}


RULES: dict[str, Callable[..., Any]] = {
    "telling_names": lambda: TELLING_NAMES,
    **{function.__name__: function for function in (read_columns, read_new_columns, check_size)},
}
