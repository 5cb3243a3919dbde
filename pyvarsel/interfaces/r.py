"""The one function that the R package calls.

R sends a model matrix, and gets back dicts, scalars and numpy arrays. No pandas object crosses,
since reticulate corrupts Arrow strings. A table goes as `{"@table": columns}`, and a labelled
vector as `{"@names": ..., "@values": ...}`. Positions count from 1, both ways.
"""

import io
import warnings
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csc_matrix, issparse

import pyvarsel
from pyvarsel.api.labelling import selection
from pyvarsel.api.lasso import lasso_with_path
from pyvarsel.api.resampling import SHARED
from pyvarsel.errors import InputError, SelectionWarning
from pyvarsel.inputs.encoder import Recipe
from pyvarsel.inputs.formula.catalogue import GivenCatalogue
from pyvarsel.inputs.formula.coding import Candidates, on_rows, stored_by_term
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.outcome import Outcome, read_labels, read_response
from pyvarsel.inputs.prepare import assemble, constrain
from pyvarsel.inputs.tables.table import Numbered, as_table
from pyvarsel.interfaces.r_average import averaged, term_groups
from pyvarsel.interfaces.r_columns import RULES
from pyvarsel.interfaces.r_response import described, rebuilt
from pyvarsel.responses.joint import Joint
from pyvarsel.results.average import ModelAverage
from pyvarsel.results.deferred import Deferred
from pyvarsel.results.el_test import ELTest
from pyvarsel.results.plain_data import contents
from pyvarsel.results.selection import Selection
from pyvarsel.results.stability import Stability
from pyvarsel.results.summary import caveat
from pyvarsel.selectors.choice import Choice
from pyvarsel.selectors.lasso.fit import Lasso
from pyvarsel.variation.estimate import Estimate


def call(name: str, given: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Run a public function, or "refit" or "conf_int", on the columns in `given`.

    For "interval", `given` is a stored explained variation, and for one of the `RULES` it is the
    arguments. The answer has the `value` or an `error`, the `warnings` and the printed `output`.
    """
    answer: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(io.StringIO()) as output:
        warnings.simplefilter("always", SelectionWarning)
        try:
            # Arrow strings would only have to be converted back.
            with pd.option_context("future.infer_string", False):
                answer["value"] = for_r(_run(name, given, options))
        except InputError as error:
            answer["error"] = _condition(error)
    raised = [_condition(each.message) for each in caught]
    return answer | {"warnings": raised, "output": output.getvalue()}


def stored(fit: Selection) -> dict[str, Any]:
    """The keys of `to_dict()` with positions from 1, and what R needs to ask for intervals."""
    kept, refit = contents(fit), fit.refit
    if isinstance(details := kept["details"], Deferred):  # an unasked trace costs every refit
        kept["details"] = {key: details[key] for key in details if key != "trace"}
    own_covariance = refit.units is not None or isinstance(refit.response, Joint)
    return kept | {
        "positions": np.array(fit.positions, int) + 1,
        "rows_left_out": kept["rows_left_out"] + 1,
        "rows": fit.rows,
        "coef": fit.coef,
        "glance": {"@table": {name: [value] for name, value in refit.statistics.items()}},
        "caveat": caveat(fit),
        "screened": fit.screened,
        "refit": {
            "means": refit.encoder.means,
            "dispersion": refit.dispersion[0] if refit.quasi else None,
            "x": refit.Z[:, refit.encoder.intercept :],
            "linear": refit.fit.eta,
            "units": refit.units,
            "root": fit.model.root if own_covariance else None,  # else lm or glm gives the same
            **described(refit.response),
        },
    }


def for_r(value: Any) -> Any:
    """`value` in the forms that reach R intact. An empty list is an empty character vector."""
    if isinstance(value, pd.DataFrame):
        return {"@table": {name: _vector(column) for name, column in value.items()}}
    if isinstance(value, pd.Series):
        return {"@names": _vector(value.index), "@values": _vector(value)}
    if isinstance(value, csc_array):
        return csc_matrix(value)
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
    subset: Any = None,
    strata: Mapping[str, Any] | None = None,
    survival: bool = False,
) -> ModelFrame:
    """Read a model matrix that R has built, less its intercept column.

    `assign` gives each column's term and `requires` each term's margins. By default each column
    is a term, named as R's `as.data.frame` would name it. `survival` says that `y` was a `Surv`.
    """
    table, p = as_table(x, "X"), x.shape[1]
    names = _unnamed(p) if terms is None else _texts(terms)
    if levels is not None:
        codes = np.nan_to_num(np.atleast_1d(y)).astype(int) - 1
        y = pd.Categorical.from_codes(codes, pd.Index(levels))
    owners = np.arange(p) if assign is None else np.ravel(assign)
    starts = np.append(np.flatnonzero(np.diff(owners, prepend=-1)), p)
    needs = {int(t) - 1: np.sort(m, axis=None).astype(int) - 1 for t, m in (requires or {}).items()}
    margins = {t: tuple(needed.tolist()) for t, needed in needs.items() if len(needed)}
    spelt = names if labels is None else _texts(labels)
    catalogue, store = GivenCatalogue(names, spelt, starts, Numbered(p)), table.store(np.arange(p))
    keep, max_terms = shared.pop("keep", None), shared.pop("max_terms", None)

    def candidates(rows: Any) -> Candidates:
        return Candidates(catalogue, stored_by_term(on_rows(store, rows), starts), starts, margins)

    groups = [(name, read_labels(codes, name, table)) for name, codes in (strata or {}).items()]
    outcome = Outcome(response, response, read_response(y, table)[0], survival, groups)
    recipe = Recipe(width=p, named=False)
    shared["subset"] = None if subset is None else np.ravel(subset) != 0
    frame = assemble(table, outcome, candidates, recipe, lambda _: [], intercept, **shared)
    return constrain(frame, keep, max_terms)


def _texts(given: list[str] | str) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


@lru_cache(maxsize=1)
def _unnamed(p: int) -> list[str]:
    return [f"V{j}" for j in range(1, p + 1)]


def _run(name: str, given: dict[str, Any], options: dict[str, Any]) -> Any:
    if name in RULES:
        return RULES[name](**given)
    if name == "interval":
        estimate: dict[str, Any] = {f.name: given.get(f.name) for f in fields(Estimate)}
        return Estimate(**estimate).interval(**options)
    if name == "term_groups":
        return term_groups(**given, **options)
    if name in ("refit", "conf_int"):
        return _again(name, given, **options)
    own = {key: value for key, value in options.items() if key not in SHARED}
    frame = _prepare({key: options[key] for key in SHARED if key in options}, **given)
    if name == "lasso":
        fit, whole = lasso_with_path(frame, **own)
        return stored(fit) | {"solutions": _solutions(whole, frame)}
    if "extra_rows" in own:
        own["covariance"] = pd.DataFrame(own.pop("extra_rows")).add_prefix("x")
    selector = [own.pop("selector")] if "selector" in own else []
    result = getattr(pyvarsel, name)(*selector, frame, **own)
    if own.get("n_jobs", 1) != 1:
        _dismiss_workers()
    if isinstance(result, Selection):
        return stored(result)
    if isinstance(result, pd.DataFrame):
        return {"table": result.reset_index(drop=result.index.name is None), **result.attrs}
    if isinstance(result, ELTest):
        values = {"coef": result.coef, "hypothesis": pd.Series(result.hypothesis)}
        return _public(result) | values | _family(frame)
    if isinstance(result, Stability):
        return _public(result) | {"selected": result.selected} | _submodels(result, frame)
    return averaged(result) if isinstance(result, ModelAverage) else result.to_dict()


def _again(
    name: str, given: dict[str, Any], family: str, missing: str | None = None, **own: Any
) -> Any:
    """Fit all the columns `x` to the response of a `stored` result."""
    refit = given.pop("refit")
    response = rebuilt(family, refit)
    shared = {"weights": response.weights, "missing": missing, "cluster": refit.get("units")}
    if issparse(given["x"]) and missing != "mean":  # as one large term, they stay sparse
        p = given["x"].shape[1]
        given |= {"terms": "x", "labels": _unnamed(p), "assign": np.ones(p)}
    frame = _prepare(shared, y=np.arange(len(response.y)), **given)  # this y only holds the place
    frame = replace(frame, problem=frame.problem.with_response(response))
    choice = Choice(tuple(range(frame.problem.n_terms)), "")
    fit = selection(frame, choice, name, intervals="ael" if "dispersion" in refit else "t")
    return stored(fit) if name == "refit" else fit.tidy(conf_int=True, **own)


def _family(frame: ModelFrame) -> dict[str, Any]:
    response = frame.problem.response
    return {"family": response.name, "classes": response.classes or None}


def _dismiss_workers() -> None:
    """R exits without finalising Python, which would leave workers idling and their folders."""
    from joblib.externals.loky import get_reusable_executor

    workers = get_reusable_executor(reuse=True)
    getattr(workers, "terminate", workers.shutdown)()  # only joblib's own has folders


def _solutions(fit: Lasso, frame: ModelFrame) -> dict[str, Any]:
    """The terms that enter anywhere on the path, and a column of coefficients for each lambda."""
    terms = np.unique(frame.problem.columns.owners(np.concatenate(fit.supports)))
    coef, means = fit.coef_path(tuple(terms.tolist())), _means(terms, frame)
    return {"positions": terms + 1, "coef": coef, "means": means}


def _means(terms: Any, frame: ModelFrame) -> Any:
    return frame.encoder(terms).means if frame.recipe.fills else None


def _public(result: Any) -> dict[str, Any]:
    return {f.name: getattr(result, f.name) for f in fields(result) if f.name[0] != "_"}


def _submodels(result: Stability, frame: ModelFrame) -> dict[str, Any]:
    """The terms that any half-sample chose, and a column of coefficients for each half-sample."""
    problem, terms = frame.problem, np.flatnonzero(result.frequency)
    columns, first = problem.columns.of(terms), int(problem.intercept)
    coef = np.zeros((problem.response.predictors, first + len(columns), len(result._models)))
    for k, (model, chosen) in enumerate(zip(result._models, result._positions, strict=True)):
        places = first + np.searchsorted(columns, problem.columns.of(chosen))
        coef[:, [*range(first), *places], k] = model.coef.reshape(len(coef), -1)
    found = {
        "positions": terms + 1,
        "submodels": np.vstack(list(coef)),
        "means": _means(terms, frame),
    }
    return found | _family(frame)
