"""From the numbers of the chosen terms to a labelled `Selection`."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyvarsel.design.arrays import Vector
from pyvarsel.design.design import Terms
from pyvarsel.design.steps import Step
from pyvarsel.errors import ConvergenceWarning
from pyvarsel.inputs.prepared import Prepared
from pyvarsel.results.notes import column_notes, fit_notes
from pyvarsel.results.refit import Refit
from pyvarsel.results.selection import Selection

LEADERS = 20  # the screening scores that are kept, beside those of the chosen terms


def selection(
    prepared: Prepared,
    terms: Iterable[int],
    *,
    method: str,
    path: Sequence[Step] | pd.DataFrame,
    criterion: str,
    notes: Sequence[str] = (),
    intervals: Literal["ael", "t"] | None = "t",
    coef: Vector | None = None,
    details: Mapping[str, Any] | None = None,
    scores: Vector | None = None,
    statistic: str = "statistic",
) -> Selection:
    """Refit `terms` and label the result, which keeps nothing of the other columns.

    `criterion` and `statistic` head those columns of the path. `coef`, one for each column of
    `design.matrix(terms)`, stands in for the refit. `scores` has a screening score for each term.
    """
    given = [int(term) for term in terms]
    chosen = tuple(sorted(given))
    prepared = prepared.as_printed(chosen) if coef is None else prepared
    design, name = prepared.design, prepared.terms.name
    if coef is not None:
        order = np.argsort(design.columns(given)) + design.intercept
        coef = np.append(coef[: design.intercept], coef[order])
    refit = Refit.of(design, chosen, prepared.labels(chosen), coef)
    notes = [*prepared.notes, *notes, *column_notes(prepared, chosen, refit), *fit_notes(refit)]
    if not refit.fit.converged:
        notes.append("The fit of the chosen model did not converge; its coefficients are rough.")
        warnings.warn(notes[-1], ConvergenceWarning, stacklevel=3)
    stages = () if isinstance(path, pd.DataFrame) else [step.stage for step in path]
    if criterion in ("AIC", "BIC") and "screening" in stages:
        criterion = f"EBIC/{criterion}"  # screening goes by the extended criterion
    return Selection(
        method=method,
        response=prepared.response,
        selected=list(map(name, prepared.terms.in_data_order(chosen))),
        positions=list(chosen),
        formula=prepared.formula(chosen),
        n_candidates=design.n_terms,
        rows=prepared.rows.copy(),
        criterion=criterion,
        statistic=statistic,
        notes=tuple(notes),
        details=dict(details or {}),
        intervals="t" if refit.fit.separated else intervals,
        refit=refit,
        _encoder=prepared.encoder(chosen),
        _path=path if isinstance(path, pd.DataFrame) else [_row(step, name) for step in path],
        _scores=[] if scores is None else _leaders(scores, chosen, name),
    )


def _row(step: Step, name: Callable[[int], str]) -> tuple[Any, ...]:
    entered, left = ", ".join(map(name, step.entered)), ", ".join(map(name, step.left))
    return step.stage, entered, left, step.size, step.statistic, step.criterion


def _leaders(scores: Vector, chosen: Terms, name: Callable[[int], str]) -> list[tuple[Any, ...]]:
    """The name, score and rank of the highest scores and of the chosen terms."""
    sizes = np.where(np.isfinite(scores), np.abs(scores), 0)
    rising = np.sort(sizes)
    cut = rising[-LEADERS:].min(initial=np.inf)
    top = np.append(np.flatnonzero(sizes > cut), np.flatnonzero(sizes == cut) if cut else [])
    shown = sorted({*top[:LEADERS].astype(int).tolist(), *chosen})
    ranks = len(sizes) + 1 - np.searchsorted(rising, sizes[shown], side="right")
    return list(zip(map(name, shown), sizes[shown].tolist(), ranks.tolist(), strict=True))
