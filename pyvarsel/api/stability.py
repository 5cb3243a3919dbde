"""How often a selector chooses each term, over complementary half-samples."""

from typing import Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.api.resampling import Selector
from pyvarsel.arrays import Indices
from pyvarsel.errors import OptionError
from pyvarsel.inference.halves import halves, run
from pyvarsel.results.model import FittedModel
from pyvarsel.results.stability import Stability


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
    bound = Selector.of(selector, formula, data, y, selector_options)
    frame, problem = bound.frame, bound.frame.problem
    jobs = [(bound, units) for units in halves(problem, 2 * pairs, seed)]
    methods, positions, models = zip(*run(_submodel, jobs, "half-samples", n_jobs), strict=True)

    chosen = np.array([term for terms in positions for term in terms], dtype=np.intp)
    frequency = np.bincount(chosen, minlength=problem.n_terms) / len(models)
    open_to_choice = np.delete(frequency * ~problem.columns.constant, problem.keep)
    q, p = float(open_to_choice.sum()), problem.n_candidates
    stable = frame.terms.in_data_order(np.flatnonzero(frequency >= threshold).tolist())
    names = pd.Index(list(frame.terms), name="term")
    return Stability(
        frequency=pd.Series(frequency, names, name="frequency"),
        selected=list(map(frame.terms.name, stable)),
        threshold=float(threshold),
        bound=min(q**2 / (p * (2 * threshold - 1)), p) if p else 0.0,
        mean_size=len(chosen) / len(models),
        nobs=problem.n,
        notes=frame.notes,
        _method=methods[0],
        _models=models,
        _positions=positions,
    )


def _submodel(bound: Selector, units: Indices) -> tuple[str, list[int], FittedModel]:
    fit = bound.select(units)
    return fit.method, fit.positions, fit.model
