"""The lasso and the elastic net, as glmnet fits them."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.baselines.lasso import Lasso, elastic_net
from pyvarsel.design.arrays import Indices
from pyvarsel.design.families import GAUSSIAN
from pyvarsel.design.regression import regress
from pyvarsel.errors import ConvergenceWarning, DataError, OptionError, SelectionWarning
from pyvarsel.inputs.columns import Factor
from pyvarsel.inputs.prepare import prepare
from pyvarsel.inputs.prepared import Prepared
from pyvarsel.inputs.vectors import by_row
from pyvarsel.options import flag, number, one_of, whole
from pyvarsel.results.build import selection
from pyvarsel.results.selection import Selection

SMALL = 100  # up to this many rows or columns, exact solutions cost little


def lasso(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    lam: float | str = "1se",
    alpha: float = 1,
    folds: Any = 10,
    seed: int = 0,
    exact: bool | None = None,
    family: str = "gaussian",
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    max_terms: int | None = None,
    missing: str = "drop",
) -> Selection:
    """Select by the lasso or the elastic net, with the conventions of R's glmnet.

    On columns of unit variance, it minimises

        deviance / (2 sum w)  +  lam (alpha |b|_1 + (1 - alpha) |b|² / 2)

    It works on columns: a term is selected if any of its columns has a coefficient.

    Parameters
    ----------
    formula, data, y
        A formula and a table, or a matrix and a response.
    lam : "1se", "min" or float
        The largest lambda within one standard error of the lowest cross-validated deviance, the
        lambda with the lowest, or a value, which needs no cross-validation.
    alpha : float
        From 0 (ridge) to 1 (lasso).
    folds : int or vector
        The number of folds, or a fold id for each row.
    seed : int
        Fixes the folds when only their number is given.
    exact : bool, optional
        Solve the whole path and every fold to rounding error, and not only as closely as
        glmnet's default does. By default that is done up to 100 rows or 100 columns. The
        coefficients that are returned are always exact.
    family : {"gaussian", "binomial", "poisson"}
    offset, weights : vector or column name, optional
        As in glmnet.
    keep : name or names, optional
        Terms that are not penalised.
    max_terms : int, optional
        The path ends before it would select more terms than this, counting `keep`.
    missing : {"drop", "raise", "mean"}
        What to do about missing values.

    Returns
    -------
    Selection
        With the penalised `coef`. `path` has a row for each lambda, and `details` has `lambda`
        and, after cross-validation, `lambda_min` and `lambda_1se`.
    """
    lam = one_of("lam", lam, ["1se", "min"]) if isinstance(lam, str) else number("lam", lam)
    alpha, seed = number("alpha", alpha, 0, 1), whole("seed", seed)
    exact = None if exact is None else flag("exact", exact)
    folds = whole("folds", folds, 3) if np.ndim(folds) == 0 else folds
    shared = {"keep": keep, "weights": weights, "offset": offset, "max_terms": max_terms}
    prepared = prepare(formula, data, y, family=family, missing=missing, **shared)
    design = prepared.design
    ids = _fold_ids(folds, seed, prepared) if isinstance(lam, str) else None
    exact = min(design.store.shape) <= SMALL if exact is None else exact
    fit = elastic_net(design, alpha, lam, ids, exact)

    notes, details = [], {"lambda": fit.lam, "alpha": alpha}
    if fit.validation is not None:
        details["lambda_min"] = float(fit.lams[fit.validation.lowest])
        details["lambda_1se"] = float(fit.lams[fit.validation.within_one_se])
    elif fit.lam != lam:
        notes.append(f"The path ended at lambda = {fit.lam:.4g}, to stay within max_terms.")
    if design.family != GAUSSIAN:
        free = design.matrix(design.keep if fit.lam else fit.terms)
        if regress(free, design.y, design.weights, design.offset, design.family).separated:
            notes.append(
                "Terms without a penalty separate the response perfectly, so the size of their "
                "coefficients is arbitrary."
            )
            warnings.warn(notes[-1], SelectionWarning, stacklevel=2)
    if not fit.converged:
        notes.append("The solver did not converge at some lambda, so the selection may be off.")
        warnings.warn(notes[-1], ConvergenceWarning, stacklevel=2)
    return selection(
        prepared,
        fit.terms,
        method="lasso",
        path=_path(fit, prepared),
        criterion="dev_ratio" if fit.validation is None else "cvm",
        notes=notes,
        intervals=None,
        coef=fit.coef,
        details=details,
    )


def _fold_ids(folds: Any, seed: int, prepared: Prepared) -> Indices:
    """A fold from 0 up for each row that is used."""
    n = prepared.design.n
    if isinstance(folds, int):
        return np.random.default_rng(seed).permutation(n) % min(folds, n)
    given = by_row(folds, "folds", len(prepared.rows))
    if isinstance(given, Factor):
        given = np.where(given.codes < 0, np.nan, given.codes)
    if np.isnan(given := given[prepared.rows]).any():
        raise DataError("folds must give a fold for every row that is used")
    names, ids = np.unique(given, return_inverse=True)
    if len(names) < 3:
        raise OptionError(f"folds must name at least 3 folds; got {len(names)}")
    return ids


def _path(fit: Lasso, prepared: Prepared) -> pd.DataFrame:
    design = prepared.design
    seen = np.unique(np.concatenate(fit.supports))
    terms = np.unique(np.searchsorted(design.starts, seen, side="right") - 1)
    labels = prepared.labels(terms)[int(design.intercept) :]
    label = dict(zip(design.columns(terms).tolist(), labels, strict=True))
    steps = list(pairwise([set(), *(set(support.tolist()) for support in fit.supports)]))
    columns = {
        "lambda": fit.lams,
        "df": [len(support) for support in fit.supports],
        "dev_ratio": fit.dev_ratio,
        "entered": [", ".join(label[j] for j in sorted(new - old)) for old, new in steps],
        "left": [", ".join(label[j] for j in sorted(old - new)) for old, new in steps],
    }
    if fit.validation is not None:
        columns |= {"cvm": fit.validation.mean, "cvsd": fit.validation.se}
    return pd.DataFrame(columns)
