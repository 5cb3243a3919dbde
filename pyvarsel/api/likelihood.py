"""The empirical likelihood itself: a test of coefficients, and a table of subsets."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from pyvarsel import options
from pyvarsel.errors import ConvergenceWarning, DataError, LimitError, OptionError, warn
from pyvarsel.inputs.prepare import prepare
from pyvarsel.inputs.syntax import suggestion
from pyvarsel.likelihood.calibration import FullModel
from pyvarsel.likelihood.pool import Pool, owners, profiles, subsets
from pyvarsel.likelihood.profile import KINDS, ceiling
from pyvarsel.problem import Problem
from pyvarsel.progress import progress
from pyvarsel.results.el_test import ELTest
from pyvarsel.threads import serial_blas

MOST_SUBSETS = 2**18
MOST_COLUMNS = 2000


@serial_blas()
def el_test(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    drop: Any = None,
    coef: Any = None,
    likelihood: str = "adjusted",
    calibration: str = "calibrated",
    family: str | None = None,
    weights: Any = None,
    offset: Any = None,
    missing: str | None = None,
    cluster: Any = None,
) -> ELTest:
    """Test coefficients by the empirical likelihood ratio, with the others profiled out.

    The test needs only the mean to be right: not normal errors, nor a constant variance. Without
    `drop` or `coef`, it tests every term against zero.

    Parameters
    ----------
    formula, data, y
        A formula and a table, or a matrix and a response. This is the full model.
    drop : str or list of str, optional
        Terms whose coefficients are zero under the hypothesis.
    coef : dict, Series or sequence, optional
        Values to test instead: by coefficient label, or one for each, the intercept first.
    likelihood : {"adjusted", "empirical", "euclidean"}
        Adjusted likelihood is always finite. "empirical" is the plain one.
    calibration : {"calibrated", "chi-squared"}
        The default p-value holds its level in small samples. The chi-squared one is emplik's.
    family, weights, offset, missing, cluster
        As in `isis_ael`.

    Returns
    -------
    ELTest
        With `statistic`, `df`, `pvalue`, `coef`, `probabilities` and `converged`.
    """
    kind = options.one_of("likelihood", likelihood, KINDS)
    options.one_of("calibration", calibration, ("calibrated", "chi-squared"))
    if drop is not None and coef is not None:
        raise OptionError("give drop or coef, not both; coef can hold zeros")
    frame = prepare(formula, data, y, None, weights, offset, family, None, missing, cluster)
    _require_rows(frame.problem, "el_test")
    terms = range(frame.problem.n_terms)
    dropped = set(terms if drop is None else frame.find(drop, "drop"))
    # As printed, a first factor may stand in for the intercept, which is not what `drop` tests.
    if frame.problem.columns.intercept or coef is not None:
        frame = frame.as_printed(terms)
    problem, labels = frame.problem, frame.coefficients(terms)
    if coef is None:
        held = {j: 0.0 for j, term in enumerate(owners(problem, terms).tolist()) if term in dropped}
    else:
        held = _values(coef, labels)
    if not held:
        raise OptionError("there is nothing to test; name a term in drop, or give coef")
    if len(held) >= problem.n_units - 1 and problem.units is not None:
        raise DataError(
            f"{problem.n_units} clusters are too few to test {len(held)} coefficients together"
        )
    free, fixed = np.ones(len(labels), bool), np.zeros(len(labels))
    free[list(held)], fixed[list(held)] = False, list(held.values())
    pool = Pool(problem, terms, kind)
    equations, used = pool.full_rank(free)
    if problem.response.takes_offset and fixed.any():  # which may be on aliased columns
        shifted = replace(problem.response, offset=problem.response.predictor(pool.Z, fixed))
        equations, used = Pool(problem.with_response(shifted), terms, kind).full_rank(free)
    found = equations.test(free[used], None if problem.response.takes_offset else fixed[used])
    estimates = fixed.copy()
    estimates[used[free[used]]] = found.coef[free[used]]
    pvalue = float(chdtrc(found.df, found.statistic)) if found.df else 1.0
    if calibration == "calibrated":
        pvalue = FullModel(equations)(free[used]).pvalue(found)
    notes = list(frame.notes)
    if found.df < len(held) and (problem.columns.intercept or coef is not None):
        notes.append(
            f"Only {found.df} of the {len(held)} coefficients can be tested. The others are "
            "aliased, or rest on rows that leave no residual."
        )
    if kind == "adjusted" and found.statistic > ceiling(problem.n_units) / 2:
        notes.append(
            f"The statistic cannot exceed {ceiling(problem.n_units):.1f} on these rows, so the "
            "p-value understates the evidence."
        )
    if not found.converged:
        message = f"The statistic is only an upper bound: {found.status}."
        warn(ConvergenceWarning(message))
    return ELTest(
        statistic=found.statistic,
        df=found.df,
        pvalue=pvalue,
        hypothesis={labels[j]: value for j, value in held.items()},
        probabilities=found.probabilities,
        converged=found.converged,
        status=found.status,
        likelihood=kind,
        nobs=problem.n,
        notes=tuple(notes),
        _labels=labels,
        _coef=estimates,
    )


def ael_subsets(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    keep: Any = None,
    max_terms: int | None = None,
    likelihood: str = "adjusted",
    family: str | None = None,
    weights: Any = None,
    offset: Any = None,
    missing: str | None = None,
) -> pd.DataFrame:
    """Profile every subset of the terms against the full model's equations.

    With k the subset's columns, `eaic = statistic + 2 k` and `ebic = statistic + k log n`. The
    adjusted statistic has a ceiling, so both favour small subsets when n is small.

    Parameters
    ----------
    formula, data, y
        A formula and a table, or a matrix and a response. Subsets respect margins.
    keep : str or list of str, optional
        Terms that every subset holds.
    max_terms : int, optional
        The largest subset, counting `keep`. More than 262,144 subsets are refused.
    likelihood, family, weights, offset, missing
        As in `el_test`.

    Returns
    -------
    DataFrame
        A row for each subset, by rising `ebic`: `terms` (a tuple of names), `statistic`, `eaic`,
        `ebic` and `converged`. `attrs["notes"]` says what was left out of the data.
    """
    kind = options.one_of("likelihood", likelihood, KINDS)
    frame = prepare(formula, data, y, keep, weights, offset, family, max_terms, missing)
    problem, terms = frame.problem, range(frame.problem.n_terms)
    problem.response.require_canonical("ael_subsets")
    _require_rows(problem, "ael_subsets")
    listed = list(islice(subsets(problem, terms), MOST_SUBSETS + 1))
    if len(listed) > MOST_SUBSETS:
        raise LimitError(
            f"ael_subsets lists at most {MOST_SUBSETS:,} subsets, and these {len(terms):,} terms "
            "have more; set max_terms or keep, or search with isis_ael"
        )
    pool, names = Pool(problem, terms, kind), list(frame.terms)
    rows = []
    for subset, found in profiles(pool, progress(listed, "subsets")):
        criteria = found.statistic + problem.width(subset) * np.array([2, math.log(problem.n)])
        rows.append((tuple(names[t] for t in subset), found.statistic, *criteria, found.converged))
    table = pd.DataFrame(rows, columns=["terms", "statistic", "eaic", "ebic", "converged"])
    if failed := (~table["converged"]).sum():
        message = f"{failed:,} subsets did not converge, so their statistics are upper bounds."
        warn(ConvergenceWarning(message))
    table = table.sort_values("ebic", kind="stable", ignore_index=True)
    table.attrs["notes"] = list(frame.notes)
    return table


def _require_rows(problem: Problem, name: str) -> None:
    columns = (problem.columns.store.shape[1] + problem.intercept) * problem.response.predictors
    if columns >= problem.n:
        raise DataError(
            f"{name} needs more rows than coefficients; got {problem.n:,} and {columns:,}. "
            "Choose terms with isis_ael, or test them with split_inference"
        )
    if columns > MOST_COLUMNS:
        raise LimitError(
            f"{name} takes at most {MOST_COLUMNS:,} coefficients; got {columns:,}. "
            "Choose terms with isis_ael first"
        )


def _values(coef: Any, labels: list[str]) -> dict[int, float]:
    """The `coef` option, as a value for each tested column."""
    if isinstance(coef, pd.Series) and not isinstance(coef.index, pd.RangeIndex):
        coef = coef.to_dict()
    if isinstance(coef, Mapping):
        for label in coef:
            if label not in labels:
                raise OptionError(
                    f"coef names {label!r}, which is not a coefficient; "
                    + suggestion(str(label), labels)
                )
        given = {labels.index(label): value for label, value in coef.items()}
    else:
        given = dict(enumerate(np.atleast_1d(np.asarray(coef, dtype=object))))
        if len(given) != len(labels):
            raise OptionError(
                f"coef must be named, or have a value for each of the {len(labels)} coefficients, "
                f"{labels[0]!r} first; got {len(given)}"
            )
    return {
        j: options.number(f"coef[{labels[j]!r}]", given[j], -1e150, 1e150) for j in sorted(given)
    }
