"""Opening a saved result."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.errors import DataError, FormulaError, OptionError
from pyvarsel.inputs.encoder import Encoder, Recipe
from pyvarsel.inputs.formula.arithmetic import NotArithmetic
from pyvarsel.inputs.formula.terms import Column, Term, Variable
from pyvarsel.inputs.stored_terms import encoder_from_dict
from pyvarsel.inputs.syntax import quote
from pyvarsel.responses import FAMILIES, family_named
from pyvarsel.results.average import METHOD, ModelAverage
from pyvarsel.results.model import FittedModel
from pyvarsel.results.plain_data import FORMAT
from pyvarsel.results.record import Saved
from pyvarsel.results.saving import as_path
from pyvarsel.results.selection import Selection

Functions = Mapping[str, Callable[..., Any]]

_KEYS = {
    str: "method family response formula criterion statistic",
    int: "n_candidates nobs n_rows",
    bool: "intercept penalised separated converged",
    list: "selected positions rows_left_out aliased notes",
    dict: "coef tidy glance path scores details",
}


def load(
    path: Any, *, functions: Functions | Iterable[Callable[..., Any]] = ()
) -> Selection | ModelAverage:
    """Open a result that `save`, a selection's `to_dict` or the command stored as JSON.

    The file is data: loading and predicting evaluate only arithmetic and known functions.

    Parameters
    ----------
    path : str or path
    functions : dict or list, optional
        Your own functions that the formula calls, under the names by which it calls them.

    Returns
    -------
    Selection or ModelAverage
        It prints, tidies and predicts. It has no rows, so no fitted values or residuals.
    """
    own, data = _by_name(functions), as_path(path).read_bytes()
    try:
        stored = json.loads(data, parse_constant=_not_json)
        if (number := stored["format"]) not in range(1, FORMAT + 1):
            raise _LaterFormat(
                f"{path} has format {number!r}, and this release reads up to {FORMAT}; "
                "upgrade pyvarsel"
            )
        if isinstance(stored["family"], str) and stored["family"] not in FAMILIES:
            raise _LaterFormat(f"this release has no family {stored['family']!r}; upgrade pyvarsel")
        fit: Selection | ModelAverage
        if stored["method"] == METHOD:
            (fit := ModelAverage.restore(stored, own)).summary()
        else:
            (fit := _selection(stored, own)).summary(trace=True)  # which reads all the rest
    except _LaterFormat, FormulaError:
        raise
    except NotArithmetic as error:
        raise DataError(f"{path} holds code that is not allowed: {str(error)[:80]!r}") from None
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        SyntaxError,
        OverflowError,
        RecursionError,
        MemoryError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise DataError(f"{path} is damaged, or is not a saved selection: {cause}") from error
    return fit


class _LaterFormat(DataError):
    pass


def _by_name(functions: Any) -> Functions:
    if callable(functions):
        functions = [functions]
    if np.iterable(functions) and not isinstance(functions, Mapping):
        functions = {getattr(function, "__name__", ""): function for function in functions}
    if not isinstance(functions, Mapping) or not all(map(callable, functions.values())):
        raise OptionError("functions must be a list of functions, or a dict from names to them")
    return functions


def _not_json(word: str) -> None:
    raise ValueError(f"{word} is not JSON")


def _selection(stored: dict[str, Any], functions: Functions) -> Selection:
    for kind, keys in _KEYS.items():
        if wrong := [key for key in keys.split() if not isinstance(stored[key], kind)]:
            raise TypeError(f"{wrong[0]!r} has the wrong type")
    if stored["intervals"] not in ("ael", "t", None):
        raise ValueError("it names no known kind of interval")
    if len(stored["selected"]) != len(stored["positions"]):
        raise ValueError("its counts of terms disagree")
    left_out = np.array(
        [range(stored["n_rows"]).index(i) for i in stored["rows_left_out"]], np.intp
    )
    if stored["nobs"] + len(left_out) != stored["n_rows"]:
        raise ValueError("its counts of rows disagree")
    statistics = {name: np.nan if x is None else x + 0 for name, x in stored["glance"].items()}
    return Selection(
        **{key: stored[key] for key in ("method", "response", "selected", "positions", "formula")},
        **{key: stored[key] for key in ("n_candidates", "nobs", "criterion", "statistic")},
        notes=tuple(stored["notes"]),
        _details=stored["details"],
        intervals=stored["intervals"],
        screened=bool(stored.get("model", {}).get("screened")),
        source=Saved(_model(stored, statistics, functions), statistics, stored),
        _left_out=left_out,
        _path=_table(stored["path"]),
        _scores=list(
            zip(*(stored["scores"][key] for key in ("term", "score", "rank")), strict=True)
        ),
    )


def _model(stored: dict[str, Any], statistics: dict[str, Any], functions: Functions) -> FittedModel:
    family, tidy, extra = family_named(stored["family"]), stored["tidy"], stored.get("model")
    labels, coef = tidy["term"], np.array(tidy["estimate"], dtype=float)
    if (
        dict(zip(labels, coef.tolist(), strict=True)) != stored["coef"]
        or not np.isfinite(coef).all()
    ):
        raise ValueError("its two copies of the coefficients disagree")
    root, classes = None, tuple(stored.get("classes", ()))
    if extra is None:
        encoder = _plain_encoder(stored)
    else:
        encoder = encoder_from_dict(extra, stored["intercept"], functions)
        width = encoder.intercept + sum(term.width for term in encoder.terms)
        if width * max(len(classes) - 1, 1) != len(coef):
            raise ValueError("its terms do not match its coefficients")
        if extra["covariance_root"] is not None and len(coef):
            root = np.array(extra["covariance_root"], dtype=float).reshape(len(coef), -1)
    errors = None if stored["penalised"] else np.array(tidy["std.error"], dtype=float)
    df = stored.get("test_df") or (np.inf if family.known_dispersion else statistics["df.residual"])
    return FittedModel(
        encoder=encoder,
        family=family,
        labels=labels,
        coef=coef,
        aliased=np.isin(labels, stored["aliased"]),
        std_error=errors,
        root=root,
        df=float(df),
        sigma=statistics.get("sigma", np.nan),
        weighted=bool(extra and extra["weighted"]),
        classes=classes,
    )


def _plain_encoder(stored: dict[str, Any]) -> Encoder | None:
    """`to_dict` has no coding of terms, but plain numeric columns need none."""
    labels, intercept, classes = stored["tidy"]["term"], stored["intercept"], stored.get("classes")
    if classes:
        labels = [
            x.removeprefix(f"{classes[1]}:") for x in labels[: len(labels) // len(classes[1:])]
        ]
    names, centred = (
        labels[intercept:],
        intercept or not family_named(stored["family"]).has_intercept,
    )
    right = " + ".join(map(quote, names)) + " - 1" * (not centred) if names else str(int(centred))
    if stored["formula"] != f"{stored['response']} ~ {right}":
        return None
    positions = dict(zip(names, stored["positions"], strict=True))
    numbered = all(name == f"x{j}" for name, j in positions.items())
    recipe = Recipe(
        (), bool(stored.get("needs_offset")), stored["n_candidates"] if numbered else None
    )
    return Encoder(
        tuple(Term((Variable(Column(name)),)) for name in names), intercept, recipe, positions
    )


def _table(columns: dict[str, list[Any]]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: [np.nan if x is None else x for x in column] for name, column in columns.items()}
    )
