"""The one function that the R package calls.

R sends a model matrix, and gets back dicts, scalars and numpy arrays. No pandas object crosses,
since reticulate corrupts Arrow strings. A table goes as `{"@table": columns}`, and a labelled
vector as `{"@names": ..., "@values": ...}`. Positions count from 1, both ways.
"""

import io
import warnings
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import fields
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

import pyvarsel
from pyvarsel.errors import InputError, SelectionWarning
from pyvarsel.inputs.prepare import prepare_columns
from pyvarsel.inputs.prepared import Prepared
from pyvarsel.methods.resampling import SHARED
from pyvarsel.results.build import selection
from pyvarsel.results.eltest import ELTest
from pyvarsel.results.report import CAVEAT, PENALISED
from pyvarsel.results.selection import Selection
from pyvarsel.results.stability import Stability
from pyvarsel.results.stored import contents
from pyvarsel.variation.estimate import Estimate


def call(name: str, problem: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Run a public function, or "refit" or "conf_int", on the columns in `problem`.

    For "interval", `problem` is a stored explained variation. The answer has the `value` or an
    `error`, with the `warnings` and the printed `output`.
    """
    answer: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(io.StringIO()) as output:
        warnings.simplefilter("always", SelectionWarning)
        try:
            # Arrow strings would only have to be converted back.
            with pd.option_context("future.infer_string", False):
                answer["value"] = for_r(_run(name, problem, options))
        except InputError as error:
            answer["error"] = _condition(error)
    raised = [_condition(each.message) for each in caught]
    return answer | {"warnings": raised, "output": output.getvalue()}


def stored(fit: Selection) -> dict[str, Any]:
    """The keys of `to_dict()` with positions from 1, and what R needs to ask for intervals."""
    kept, refit = contents(fit), fit.refit
    return kept | {
        "positions": np.array(fit.positions, int) + 1,
        "rows_left_out": kept["rows_left_out"] + 1,
        "rows": fit.rows,
        "coef": fit.coef,
        "glance": {"@table": {name: [value] for name, value in refit.statistics.items()}},
        "caveat": PENALISED if refit.penalised else CAVEAT,
        "refit": {
            "x": refit.Z[:, refit.intercept :],
            "y": refit.y,
            "weights": refit.weights,
            "offset": refit.offset,
            "linear": refit.fit.eta,
        },
    }


def for_r(value: Any) -> Any:
    """`value` in the forms that reach R intact. An empty list is an empty character vector."""
    if isinstance(value, pd.DataFrame):
        return {"@table": {name: _vector(column) for name, column in value.items()}}
    if isinstance(value, pd.Series):
        return {"@names": _vector(value.index), "@values": _vector(value)}
    if isinstance(value, Mapping):
        return {key: for_r(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return _vector(value)
    return value.item() if isinstance(value, np.generic) else value


def _vector(values: Any) -> np.ndarray:
    if isinstance(values, list | tuple):
        values = [np.nan if x is None else x for x in values] or np.array([], str)
    array = np.asarray(values)
    return array.astype({"O": str, "i": np.int32}.get(array.dtype.kind, array.dtype))


def _condition(raised: Exception | str) -> dict[str, str]:
    return {"kind": type(raised).__name__, "message": str(raised)}


def _prepare(
    shared: dict[str, Any],
    x: Any,
    y: Any,
    response: str,
    intercept: bool,
    levels: list[str] | None = None,
    terms: list[str] | str | None = None,
    labels: list[str] | str | None = None,
    assign: Any = None,
    requires: Mapping[str, Any] | None = None,
) -> Prepared:
    """By default each column is a term, named as R's `as.data.frame` would name it."""
    p = x.shape[1]
    terms = _unnamed(p) if terms is None else terms
    if levels is not None:
        codes = np.nan_to_num(np.atleast_1d(y)).astype(int) - 1
        y = pd.Categorical.from_codes(codes, pd.Index(levels))
    return prepare_columns(
        x,
        y,
        assign=np.arange(p) if assign is None else np.subtract(assign, 1),
        terms=terms,
        labels=terms if labels is None else labels,
        response=response,
        requires={int(t) - 1: np.subtract(needed, 1) for t, needed in (requires or {}).items()},
        intercept=intercept,
        **shared,
    )


@lru_cache(maxsize=1)
def _unnamed(p: int) -> list[str]:
    return [f"V{j}" for j in range(1, p + 1)]


def _run(name: str, problem: dict[str, Any], options: dict[str, Any]) -> Any:
    if name == "interval":
        estimate: dict[str, Any] = {f.name: problem.get(f.name) for f in fields(Estimate)}
        return Estimate(**estimate).interval(**options)
    own = {key: value for key, value in options.items() if key not in SHARED}
    prepared = _prepare({key: options[key] for key in SHARED if key in options}, **problem)
    if name in ("refit", "conf_int"):
        terms = range(prepared.design.n_terms)
        fit = selection(prepared, terms, method=name, path=(), criterion="")
        return stored(fit) if name == "refit" else fit.conf_int(**own).to_numpy()
    if "extra_rows" in own:
        own["covariance"] = pd.DataFrame(own.pop("extra_rows")).add_prefix("x")
    selector = [own.pop("selector")] if "selector" in own else []
    result = getattr(pyvarsel, name)(*selector, prepared, **own)
    if own.get("n_jobs", 1) != 1:
        from joblib.externals.loky import get_reusable_executor

        # R exits without finalising Python, which would leave the workers idling for minutes.
        get_reusable_executor(reuse=True).shutdown()
    if isinstance(result, Selection):
        return stored(result)
    if isinstance(result, pd.DataFrame):
        return {"table": result.reset_index(drop=result.index.name is None), **result.attrs}
    if isinstance(result, ELTest):
        return _public(result) | {"coef": result.coef, "hypothesis": pd.Series(result.hypothesis)}
    if isinstance(result, Stability):
        return _public(result) | {"selected": result.selected} | _submodels(result, prepared)
    return result.to_dict()


def _public(result: Any) -> dict[str, Any]:
    return {f.name: getattr(result, f.name) for f in fields(result) if f.name[0] != "_"}


def _submodels(result: Stability, prepared: Prepared) -> dict[str, Any]:
    """The terms that any half-sample chose, and a column of coefficients for each half-sample."""
    design, terms = prepared.design, np.flatnonzero(result.frequency)
    columns, first = design.columns(terms), int(design.intercept)
    coef = np.zeros((first + len(columns), len(result._models)))
    for k, model in enumerate(result._models):
        places = first + np.searchsorted(columns, design.columns(model.terms))
        coef[[*range(first), *places], k] = model.coef
    return {"positions": terms + 1, "submodels": coef, "family": design.family.name}
