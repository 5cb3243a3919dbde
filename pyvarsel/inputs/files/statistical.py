"""The files of Stata, SPSS, SAS and R, through the libraries of the `formats` extra."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from os import PathLike
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.errors import DataError
from pyvarsel.inputs.syntax import listing
from pyvarsel.inputs.tables.labelled import without_missing_codes

READSTAT = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
R_OBJECT, R_WORKSPACES = ".rds", (".rda", ".rdata")

Labels = dict[str, Mapping[Any, str]]  # for some columns, the meaning of their codes


def by_readstat(
    path: str | PathLike[str], suffix: str, encoding: str | None
) -> tuple[pd.DataFrame, Labels]:
    read = getattr(_library("pyreadstat", suffix), READSTAT[suffix])
    table, about = _attempt(partial(read, str(path), encoding=encoding), path, suffix)
    for name in table.columns[~table.dtypes.map(pd.api.types.is_numeric_dtype).to_numpy(bool)]:
        table[name] = table[name].mask(table[name] == "")  # how these programs store missing text
    return table, about.variable_value_labels


def by_rdata(
    path: str | PathLike[str], suffix: str, encoding: str | None, name: str | int | None
) -> tuple[pd.DataFrame, Labels]:
    """`name` chooses among the data frames of a workspace."""
    rdata = _library("rdata", suffix)
    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, **_R_CLASSES}
    classes["data.frame"] = partial(_data_frame, classes["data.frame"])
    read = rdata.read_rds if suffix == R_OBJECT else rdata.read_rda
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor")  # as for a tibble's extra classes
        warnings.filterwarnings("ignore", ".*(extension|Unknown file type|Unknown encoding)")
        read = partial(read, path, constructor_dict=classes, default_encoding=encoding)
        found = _attempt(read, path, suffix)
    objects = {"": found} if suffix == R_OBJECT else found
    tables = {str(key): x for key, x in objects.items() if isinstance(x, _Table)}
    if not tables:
        raise DataError(f"{path} holds no data frame")
    if name is None and len(tables) > 1:
        raise DataError(f"{path} has the tables {listing(list(tables))}; choose one with --sheet")
    return tables[next(iter(tables)) if name is None else options.one_of("--sheet", name, tables)]


def _library(name: str, suffix: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise DataError(
            f"reading {suffix} files needs {name}, of the extra 'formats': pip install {name}"
        ) from error


def _attempt(read: Callable[[], Any], path: str | PathLike[str], suffix: str) -> Any:
    open(path, "rb").close()  # a file that is absent gets the usual message
    try:
        return read()
    except Exception as error:  # the libraries raise whatever a damaged file leads to
        raise DataError(f"cannot read {path} as a {suffix} file: {error}") from error


class _Table(NamedTuple):
    table: pd.DataFrame
    labels: Labels


class _Labelled(NamedTuple):
    codes: np.ndarray
    labels: Mapping[Any, str]


def _data_frame(build: Any, columns: Mapping[str, Any], attributes: Any) -> _Table:
    plain = {str(name): x.codes if isinstance(x, _Labelled) else x for name, x in columns.items()}
    # R's scale() gives a matrix of one column.
    plain = {name: np.ravel(x) if np.shape(x)[1:] == (1,) else x for name, x in plain.items()}
    labels = {str(name): x.labels for name, x in columns.items() if isinstance(x, _Labelled)}
    return _Table(build(plain, attributes).reset_index(drop=True), labels)


def _labelled(values: Any, attributes: Any) -> _Labelled:
    codes = without_missing_codes(
        pd.Series(values), *map(attributes.get, ("na_values", "na_range"))
    )
    named = attributes.get("labels")  # a named vector comes as an xarray
    labels = {} if named is None else named.to_series().to_dict()
    return _Labelled(codes.to_numpy(), {code: str(label) for label, code in labels.items()})


def _times(values: Any, unit: Literal["D", "s"]) -> Any:
    return pd.to_datetime(pd.Series(values, dtype=float), unit=unit).to_numpy()


def _refuse_integer64(values: Any, attributes: Any) -> None:
    raise ValueError("it has a column of class integer64; convert it with as.numeric")


_R_CLASSES = {
    "haven_labelled": _labelled,
    "Date": lambda values, _: _times(values, "D"),
    "POSIXct": lambda values, _: _times(values, "s"),
    "integer64": _refuse_integer64,
}
