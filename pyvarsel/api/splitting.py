"""P-values and intervals that stay valid after selection, by repeated sample splitting."""

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.api.resampling import Selector
from pyvarsel.arrays import Indices, Terms
from pyvarsel.errors import SelectionWarning, warn
from pyvarsel.inference.halves import halves, run
from pyvarsel.inference.held_out import Verdict, verdicts
from pyvarsel.inference.treatment import controls
from pyvarsel.problem import Problem
from pyvarsel.results.text import without_arrow
from pyvarsel.threads import serial_blas


def split_inference(
    selector: Any,
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    alpha: float = 0.05,
    splits: int = 50,
    quantile: float = 0.3,
    seed: int = 0,
    n_jobs: int | None = None,
    **selector_options: Any,
) -> pd.DataFrame:
    """Select on half of the rows, test on the others, and combine many such splits.

    In a split that chose s terms, each has s times its p-value on the held-out rows, and every
    other term has 1. A term's final p-value is the `quantile` of these, divided by `quantile`.
    That controls the familywise error, provided that the selector finds the true terms, or
    that those it misses are unrelated to the false ones that it takes. A term in `keep` is also
    given the controls that `treatment_effect` would choose.

    Parameters
    ----------
    selector : function or str
        One of the five selectors, its name, or a partial or lambda that calls one.
    formula, data, y
        A formula and a table, or a matrix and a response.
    alpha : float
        The intervals hold all together with probability 1 - alpha.
    splits : int
        The number of splits.
    quantile : float
        The share of splits that must agree. Fix it before seeing the result.
    seed, n_jobs, **selector_options
        As in `stability`.

    Returns
    -------
    DataFrame
        A row for each term, in the formula's order: `estimate` (the median held-out fit), `lower`,
        `upper`, `pvalue` and `frequency` (the share of splits that chose it). The p-values allow
        for all the terms. A term that is chosen too seldom has p-value 1 and an infinite
        interval, and one of several coefficients has only a p-value. `attrs["notes"]` has remarks.
    """
    alpha, quantile = options.share("alpha", alpha), options.share("quantile", quantile)
    splits = options.whole("splits", splits, 1)
    bound = Selector.of(selector, formula, data, y, selector_options)
    problem, samples = bound.frame.problem, halves(bound.frame.problem, splits, seed)
    models = run(_choose, [(bound, rows) for rows in samples], "selections", n_jobs)

    needed = max(math.ceil(quantile * splits - 1e-9), 1)
    share, counts = needed / splits, Counter(term for model in models for term in model)
    contenders = {term for term, count in counts.items() if count >= needed}
    jobs = [
        (problem, rows, model, tuple(contenders.intersection(model)), alpha * share / len(model))
        for rows, model in zip(samples, models, strict=True)
        if contenders.intersection(model)
    ]
    judged, sizes = run(_judge, jobs, "tests", n_jobs), [len(job[2]) for job in jobs]

    table = np.tile([math.nan, -math.inf, math.inf, 1, 0], (problem.n_terms, 1))
    table[list(counts), 4] = np.array(list(counts.values())) / splits
    for term in contenders:
        own = [(split[term], s) for split, s in zip(judged, sizes, strict=True) if term in split]
        table[term, :4] = _combine(own, needed, share)
    table[problem.columns.widths * problem.response.predictors > 1, :3] = math.nan
    headings = ["estimate", "lower", "upper", "pvalue", "frequency"]
    tests = pd.DataFrame(table, pd.Index(list(bound.frame.terms), name="term"), headings)
    notes = list(bound.frame.notes)
    able = [found.able for split in judged for found in split.values()]
    if 2 * sum(able) < len(able):
        notes.append(
            f"{able.count(False):,} of {len(able):,} tests could not have been significant: the "
            "held-out rows were too few for the model, or separated, or the solver did not "
            "converge. Large p-values here are no evidence against a term."
        )
        warn(SelectionWarning(notes[-1]))
    tests.attrs = {"alpha": alpha, "notes": notes}
    return without_arrow(tests)


def _choose(bound: Selector, rows: Indices) -> Terms:
    return tuple(bound.select(rows).positions)


@serial_blas()
def _judge(
    problem: Problem, used: Indices, model: Terms, wanted: Terms, level: float
) -> dict[int, Verdict]:
    held_out = problem.subsample(np.delete(np.arange(problem.n_units), used))
    kept = problem.keep
    found = verdicts(held_out, model, tuple(term for term in wanted if term not in kept), level)
    for term in kept:
        larger = problem.with_margins(model + controls(problem.subsample(used), term))
        found |= verdicts(held_out, larger, (term,), level)
    return found


def _combine(own: list[tuple[Verdict, int]], needed: int, share: float) -> list[float]:
    """A value is rejected when `needed` splits reject it. `own` has each split's model size."""
    estimates = [found.estimate for found, _ in own if math.isfinite(found.estimate)]
    lower = sorted((found.lower for found, _ in own), reverse=True)[needed - 1]
    upper = sorted(found.upper for found, _ in own)[needed - 1]
    pvalue = sorted(found.pvalue * size for found, size in own)[needed - 1] / share
    estimate = float(np.median(estimates)) if estimates else math.nan
    # Splits whose models differ can reject every value between them. Wider is still valid.
    return [estimate, min(lower, upper), max(lower, upper), min(pvalue, 1.0)]
