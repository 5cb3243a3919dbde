"""How often a selector chooses each term, over complementary half-samples."""

from typing import Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.design.arrays import Indices
from pyvarsel.errors import OptionError
from pyvarsel.methods.resampling import Problem, halves, run
from pyvarsel.results.stability import Stability, Submodel


def stability(
    selector: Any,
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    pairs: int = 50,
    threshold: float = 0.6,
    seed: int = 0,
    n_jobs: int | None = None,
    **selector_options: Any,
) -> Stability:
    """Run a selector on both halves of many random splits, and count its choices.

    With q terms chosen on average out of p, the expected number of false terms whose frequency
    reaches the threshold is at most `q² / (p (2 threshold - 1))`. That takes a false term to be
    chosen no more often than the average term. Terms in `keep` count in neither q nor p.

    Parameters
    ----------
    selector : function or str
        One of the five selectors, its name, or a partial or lambda that calls one.
    formula, data, y
        A formula and a table, or a matrix and a response.
    pairs : int
        The number of splits. The selector runs twice for each.
    threshold : float
        The frequency that a term must reach, above 0.5 and at most 1.
    seed : int
        Fixes the splits.
    n_jobs : int, optional
        joblib's workers, or -1 for all cores. By default, what `joblib.parallel_config` says.
    **selector_options
        Passed on, such as `family`, `keep`, `weights` or `criterion`.

    Returns
    -------
    Stability
        With `frequency`, `selected`, `bound`, `plot()` and `predict(new)`.
    """
    pairs = options.whole("pairs", pairs, 1)
    if options.number("threshold", threshold, 0.5, 1) == 0.5:
        raise OptionError("threshold must be above 0.5, or nothing bounds the false selections")
    problem = Problem.of(selector, formula, data, y, selector_options)
    prepared, design = problem.prepared, problem.prepared.design
    jobs = [(problem, rows) for rows in halves(design, 2 * pairs, seed)]
    models = run(_submodel, jobs, "half-samples", n_jobs)

    chosen = np.array([term for model in models for term in model.terms], dtype=np.intp)
    frequency = np.bincount(chosen, minlength=design.n_terms) / len(models)
    open_to_choice = np.delete(frequency, design.keep)[~np.delete(design.constant, design.keep)]
    q, p = float(open_to_choice.sum()), len(open_to_choice)
    stable = prepared.terms.in_data_order(np.flatnonzero(frequency >= threshold).tolist())
    return Stability(
        frequency=pd.Series(
            frequency, pd.Index(list(prepared.terms), name="term"), name="frequency"
        ),
        selected=list(map(prepared.terms.name, stable)),
        threshold=float(threshold),
        bound=min(q**2 / (p * (2 * threshold - 1)), p) if p else 0.0,
        mean_size=len(chosen) / len(models),
        nobs=design.n,
        notes=prepared.notes,
        _models=tuple(models),
    )


def _submodel(problem: Problem, rows: Indices) -> Submodel:
    return Submodel.of(problem.select(rows))
