"""The lasso and the elastic net, as glmnet fits them."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.api.labelling import selection
from pyvarsel.arrays import Indices
from pyvarsel.errors import ConvergenceWarning, DataError, OptionError, SelectionWarning
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.prepare import prepare
from pyvarsel.inputs.tables.columns import Factor
from pyvarsel.inputs.tables.vectors import by_row
from pyvarsel.options import flag, number, one_of, whole
from pyvarsel.results.selection import Selection
from pyvarsel.selectors.choice import Choice
from pyvarsel.selectors.lasso.fit import Lasso, elastic_net

SMALL = 100  # up to this many rows or columns, exact solutions cost little
_SEPARATED = (
    "Terms without a penalty separate the response perfectly, so the size of their coefficients "
    "is arbitrary."
)
_UNCONVERGED = "The solver did not converge at some lambda, so the selection may be off."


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
    grid: Any = None,
    family: str | None = None,
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    max_terms: int | None = None,
    missing: str | None = None,
    cluster: Any = None,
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
    folds : int, vector or splits
        The number of folds, a fold id for each row, or scikit-learn's pairs of training and test
        positions, as from `KFold(5).split(data)`.
    seed : int
        Fixes the folds when only their number is given.
    exact : bool, optional
        Solve the whole path and every fold to rounding error, and not only as closely as
        glmnet's default does. By default that is done up to 100 rows or 100 columns. The
        coefficients that are returned are always exact.
    grid : vector, optional
        The values of lambda to cross-validate, in place of glmnet's. Each is solved exactly.
    family, offset, weights, missing
        As in `isis_ael`.
    keep : name or names, optional
        Terms that are not penalised.
    max_terms : int, optional
        The path ends before it would select more terms than this, counting `keep`.
    cluster : vector or column name, optional
        Rows with the same label stay in one fold.

    Returns
    -------
    Selection
        With the penalised `coef`. `path` has a row for each lambda, and `details` has `lambda`
        and, after cross-validation, `lambda_min` and `lambda_1se`.
    """
    frame = prepare(formula, data, y, keep, weights, offset, family, max_terms, missing, cluster)
    if cluster is not None and not isinstance(lam, str):
        raise OptionError("cluster shapes the folds, and a numeric lam has none")
    return lasso_with_path(frame, lam, alpha, folds, seed, exact, grid)[0]


def lasso_with_path(
    frame: ModelFrame,
    lam: float | str,
    alpha: float,
    folds: Any,
    seed: int,
    exact: bool | None = None,
    grid: Any = None,
) -> tuple[Selection, Lasso]:
    """Also the solution at every lambda, which the R package keeps."""
    lam = one_of("lam", lam, ["1se", "min"]) if isinstance(lam, str) else number("lam", lam)
    alpha, seed = number("alpha", alpha, 0, 1), whole("seed", seed)
    exact = None if exact is None else flag("exact", exact)
    folds = folds if np.iterable(folds) and not isinstance(folds, str) else whole("folds", folds, 3)
    problem = frame.problem
    problem.response.require_canonical("lasso")
    ids = _fold_ids(folds, seed, frame) if isinstance(lam, str) else None
    if grid is not None:
        if ids is None or exact is False or problem.max_terms is not None:
            raise OptionError("grid goes without a numeric lam, exact=False and max_terms")
        grid, exact = np.unique([number("grid", x) for x in np.ravel(grid).tolist()])[::-1], True
        if len(grid) < 2:
            raise OptionError("grid needs two values or more; give a single one as lam")
    exact = min(problem.columns.store.shape) <= SMALL if exact is None else exact
    fit = elastic_net(problem, alpha, lam, ids, exact, grid)

    notes, lams = [], {"lambda": fit.lam, "alpha": alpha}
    if fit.validation is not None:
        lams["lambda_min"] = float(fit.lams[fit.validation.lowest])
        lams["lambda_1se"] = float(fit.lams[fit.validation.within_one_se])
    elif fit.lam != lam:
        notes.append(f"The path ended at lambda = {fit.lam:.4g}, to stay within max_terms.")
    alerts: list[Warning] = []
    if (
        not problem.response.is_linear
        and problem.fit(problem.keep if fit.lam else fit.terms).separated
    ):
        alerts.append(SelectionWarning(_SEPARATED))
    if not fit.converged:
        alerts.append(ConvergenceWarning(_UNCONVERGED))
    heading = "dev_ratio" if fit.validation is None else "cvm"
    choice = Choice(fit.terms, heading, coef=fit.coef, notes=notes, cautions=alerts, details=lams)
    return selection(frame, choice, "lasso", _path(fit, frame), intervals=None), fit


def _fold_ids(folds: Any, seed: int, frame: ModelFrame) -> Indices:
    """A fold from 0 up for each row that is used."""
    n, units = frame.problem.n_units, frame.problem.units
    if isinstance(folds, int):
        ids = np.random.default_rng(seed).permutation(n) % min(folds, n)
        return ids if units is None else ids[units]
    folds = folds if hasattr(folds, "shape") else list(folds)
    if isinstance(folds, list) and folds and all(isinstance(x, tuple | list) for x in folds):
        folds = _from_splits(folds, len(frame.rows))
    given = by_row(folds, "folds", len(frame.rows))
    if isinstance(given, Factor):
        given = np.where(given.codes < 0, np.nan, given.codes)
    if np.isnan(given := given[frame.rows]).any():
        raise DataError("folds must give a fold for every row that is used")
    names, ids = np.unique(given, return_inverse=True)
    if len(names) < 3:
        raise OptionError(f"folds must name at least 3 folds; got {len(names)}")
    if units is not None and len(np.unique(units * len(names) + ids)) > n:
        raise OptionError("folds must keep each cluster whole")
    return ids


def _from_splits(splits: list[Any], n: int) -> Indices:
    rows = np.arange(n)

    def is_partition(parts: Any) -> bool:
        return np.array_equal(np.sort(np.concatenate(list(map(np.ravel, parts)))), rows)

    paired = all(len(split) == 2 and is_partition(split) for split in splits)
    if not (paired and is_partition(test for _, test in splits)):
        raise OptionError(
            f"splits in folds must test each of the {n:,} rows once, and train on all the others"
        )
    ids = np.empty(n, np.intp)
    for fold, (_, test) in enumerate(splits):
        ids[np.asarray(test, dtype=np.intp)] = fold
    return ids


def _path(fit: Lasso, frame: ModelFrame) -> pd.DataFrame:
    problem = frame.problem
    seen = np.unique(np.concatenate(fit.supports))
    terms = np.unique(problem.columns.owners(seen))
    labels = frame.labels(terms)[int(problem.intercept) :]
    label = dict(zip(problem.columns.of(terms).tolist(), labels, strict=True))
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
