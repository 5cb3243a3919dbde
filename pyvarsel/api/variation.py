"""How much of the response the terms explain, for any number of rows and columns."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.errors import ConvergenceWarning, LimitError, OptionError, warn
from pyvarsel.inference.averaging.average import explained
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.prepare import prepare
from pyvarsel.options import number, one_of
from pyvarsel.problem import Problem
from pyvarsel.results.variation import ExplainedVariation
from pyvarsel.threads import serial_blas
from pyvarsel.variation.estimate import Estimate, estimate, from_draws
from pyvarsel.variation.spectrum import Correlated, Covariance, Extra, Known


def explained_variation(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    covariance: Any = "auto",
    lam: float | str = "auto",
    y_variance: float | None = None,
    weights: Any = None,
    missing: str | None = None,
) -> ExplainedVariation:
    """Estimate the share of the response's variance that all the terms explain together.

    The estimator is Hua Yun Chen's (arXiv:2201.08723). It needs neither a sparse model nor more
    rows than columns. With the sample covariance it equals adjusted R². Where the columns are
    correlated and too many to decorrelate, the answer comes from `model_average`'s posterior.

    Parameters
    ----------
    formula, data, y
        A formula and a table, or a matrix and a response.
    covariance : {"auto", "sample", "independent"}, square matrix or table
        How to decorrelate the columns: by their sample covariance (p < n - 1), not at all, by a
        known covariance matrix, or with the help of extra rows that have no response. "auto"
        takes the sample when it can, else "independent" if the columns look so, and else averages
        over models. The result's `covariance` says which.
    lam : "auto" or float
        The weighting. The best value is r² / (1 - r²), to which "auto" iterates.
    y_variance : float, optional
        The response's variance, if it is known.
    weights, missing
        As in `isis_ael`.

    Returns
    -------
    ExplainedVariation
        With `estimate`, `raw`, `se` and `conf_int()`.
    """
    lam = one_of("lam", lam, ["auto"]) if isinstance(lam, str) else number("lam", lam)
    if y_variance is not None and number("y_variance", y_variance) == 0:
        raise OptionError("y_variance must be positive; got 0")
    frame = prepare(formula, data, y, weights=weights, missing=missing)
    problem = frame.problem
    if not problem.response.is_linear:
        raise OptionError(f"explained_variation takes a numeric response; got {frame.response}")
    X, known = problem.columns, read_covariance(covariance, frame)
    try:
        found, notes = estimate(X, problem.response.varying(), known, lam, y_variance), list[str]()
    except Correlated as error:
        if lam != "auto" or y_variance is not None:
            raise OptionError(
                f"{error}; or leave out lam and y_variance, to average over models"
            ) from None
        found, notes = _averaged(problem)
    except MemoryError:
        raise LimitError(
            "explained variation on {:,} x {:,} needs more memory than there is; "
            "take a sample of the rows".format(*X.store.shape)
        ) from None
    return ExplainedVariation(
        **asdict(found), response=frame.response, nobs=X.n, notes=(*frame.notes, *notes)
    )


@serial_blas()
def _averaged(problem: Problem) -> tuple[Estimate, list[str]]:
    shares, mixed = explained(problem, np.random.default_rng(0))
    notes = [
        "The columns are correlated and too many to decorrelate, so this is the posterior mean "
        "over sparse and ridge models, with its credible interval."
    ]
    if not mixed:
        notes.append(warn(ConvergenceWarning("The two chains disagree, so the figures are rough.")))
    return from_draws(shares, int(np.count_nonzero(problem.columns.squares))), notes


def read_covariance(covariance: Any, frame: ModelFrame) -> Covariance:
    """The user's `covariance` argument, as arrays over all the problem's columns."""
    if isinstance(covariance, str):
        return one_of("covariance", covariance, ["auto", "sample", "independent"])
    problem = frame.problem
    terms, p = range(problem.n_terms), problem.columns.store.shape[1]
    if isinstance(covariance, pd.DataFrame) and covariance.index.equals(covariance.columns):
        covariance = _by_name(covariance, frame)
    elif hasattr(covariance, "columns"):
        rows = frame.encoder(terms)(covariance, np.zeros(len(covariance)))[0]
        return _extra(rows[:, int(problem.intercept) :])
    try:
        matrix = np.asarray(covariance, dtype=float)
    except TypeError, ValueError:
        raise OptionError("covariance must be a name, a matrix of numbers or a table") from None
    if matrix.ndim != 2 or matrix.shape[1] != p:
        raise OptionError(f"covariance must have the model's {p} columns; got shape {matrix.shape}")
    if len(matrix) != p:
        return _extra(matrix)
    scale = np.sqrt(np.abs(np.diag(matrix)))
    if not (np.abs(matrix - matrix.T) <= 1e-8 * np.outer(scale, scale)).all():
        raise OptionError(
            "A square covariance must be finite and symmetric. If these are extra rows, "
            "pass them as a table with named columns"
        )
    return Known(matrix)


def _by_name(covariance: pd.DataFrame, frame: ModelFrame) -> pd.DataFrame:
    """The rows and columns of a labelled covariance matrix, in the problem's order."""
    problem = frame.problem
    if isinstance(covariance.columns, pd.RangeIndex):
        return covariance
    labels = frame.labels(range(problem.n_terms))[int(problem.intercept) :]
    if absent := [label for label in labels if label not in covariance.columns]:
        raise OptionError(f"covariance has no row and column named {absent[0]!r}")
    return covariance.loc[labels, labels]


def _extra(rows: np.ndarray) -> Extra:
    complete = rows[~np.isnan(rows).any(axis=1)]
    if len(complete) < 2 or not np.isfinite(complete).all():
        raise OptionError("The extra rows in covariance must be finite, and at least two complete")
    return Extra(complete)
