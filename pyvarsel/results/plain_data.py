"""The stored format: a result as plain data."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import pyvarsel
from pyvarsel.inputs.stored_terms import plain_level
from pyvarsel.results.record import Record, Saved

FORMAT = 1  # rises when a key goes or changes its meaning; a new key leaves it alone
STAMP = {"format": FORMAT, "version": pyvarsel.__version__}


def to_dict(fit: Record) -> dict[str, Any]:
    whole = fit.source.stored if isinstance(fit.source, Saved) else contents(fit)
    return plain({key: value for key, value in whole.items() if key != "model"})


def contents(fit: Record) -> dict[str, Any]:
    """The format's keys, with their values still as arrays and tables."""
    refit = fit.refit
    return {
        **STAMP,
        "method": fit.method,
        "family": fit.family,
        **({"classes": list(map(plain_level, fit.classes))} if fit.classes else {}),
        **({} if refit.units is None else {"clusters": int(refit.units.max()) + 1}),
        "response": fit.response,
        "formula": fit.formula,
        "intercept": refit.encoder.intercept,
        "needs_offset": refit.encoder.recipe.needs_offset,
        "selected": fit.selected,
        "positions": fit.positions,
        "n_candidates": fit.n_candidates,
        "nobs": fit.nobs,
        "n_rows": len(fit.rows),
        "rows_left_out": np.flatnonzero(~fit.rows),
        "coef": dict(zip(refit.labels, refit.fit.coef, strict=True)),
        "tidy": fit.table(),
        **({"rivals": fit.rivals} if fit.support else {}),
        "test_df": fit.model.df,
        "aliased": [refit.labels[j] for j in np.flatnonzero(refit.fit.aliased)],
        "penalised": refit.penalised,
        "separated": refit.fit.separated,
        "converged": refit.fit.converged,
        "intervals": fit.intervals,
        "glance": refit.statistics,
        "criterion": fit.criterion,
        "statistic": fit.statistic,
        "path": fit.path,
        "scores": fit.scores,
        "notes": fit.notes,
        "details": fit._details,
    }


def split_to_dict(tests: pd.DataFrame) -> dict[str, Any]:
    """The table of `split_inference`, with its `alpha` and `notes`."""
    return plain({**STAMP, "table": tests.reset_index(), **tests.attrs})


def plain(value: Any) -> Any:
    """`value` in JSON's types: tables as a list for each column, and None for NaN or infinity."""
    if isinstance(value, Mapping | pd.DataFrame):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value
