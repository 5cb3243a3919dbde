"""From the numbers of the chosen terms to a labelled `Selection`."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyvarsel.arrays import Terms, Vector
from pyvarsel.errors import ConvergenceWarning, warn
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.results.notes import column_notes, fit_notes, selection_notes
from pyvarsel.results.record import Support
from pyvarsel.results.refit import Refit
from pyvarsel.results.selection import Selection
from pyvarsel.search.evidence import adjusted_pvalue
from pyvarsel.selectors.choice import Choice, Step

LEADERS = 20  # the screening scores that are kept, beside those of the chosen terms


def selection(
    frame: ModelFrame,
    choice: Choice,
    method: str,
    path: pd.DataFrame | None = None,
    intervals: Literal["ael", "t"] | None = "t",
) -> Selection:
    """Refit the chosen terms and label the result, which keeps nothing of the other columns.

    A `path` takes the place of the choice's steps.
    """
    chosen = tuple(sorted(map(int, choice.terms)))
    frame = frame.as_printed(chosen) if choice.coef is None else frame
    refit, name = Refit.of(frame, chosen, choice.coef, intervals == "ael"), frame.terms.name
    cautions = list(choice.cautions)
    if not refit.fit.converged:
        message = "The fit of the chosen model did not converge; its coefficients are rough."
        cautions.append(ConvergenceWarning(message))
    notes = [*frame.notes, *choice.notes, *map(warn, cautions)]
    return Selection(
        method=method,
        response=frame.response,
        selected=list(map(name, frame.terms.in_data_order(chosen))),
        positions=list(chosen),
        formula=frame.formula(chosen),
        n_candidates=frame.problem.n_terms,
        nobs=frame.problem.n,
        _left_out=(~frame.rows).nonzero()[0],
        criterion=choice.criterion,
        statistic=choice.statistic,
        notes=(
            *notes,
            *column_notes(frame, chosen),
            *fit_notes(refit),
            *refit.cluster_notes(),
            *selection_notes(frame, choice, chosen),
        ),
        _details=choice.details,
        intervals="t"
        if (refit.fit.separated or refit.response.counted) and intervals
        else intervals,
        _support=None if choice.evidence is None else _support(frame, choice, chosen),
        screened=choice.screened,
        source=refit,
        _path=[_row(step, name) for step in choice.steps] if path is None else path,
        _scores=[] if choice.scores is None else _leaders(choice.scores, chosen, name),
    )


def _support(frame: ModelFrame, choice: Choice, chosen: Terms) -> Support:
    """A margin was chosen by the strongest term that needs it. Terms in `keep` were not chosen."""
    problem, name, paid = frame.problem, frame.terms.name, dict(choice.evidence or {})
    for term, value in list(paid.items()):
        for margin in set(problem.requires.get(term, ())) - set(problem.keep):
            paid[margin] = max(paid.get(margin, 0), value)
    beaten = problem.n_candidates - (len(chosen) - len(problem.keep)) + 1
    by_column = [np.nan] * problem.intercept
    for term in chosen:
        width = problem.columns.widths.item(term)
        by_column += [adjusted_pvalue(paid.get(term, np.nan), beaten)] * width
    rivals = {
        name(t): list(map(name, (choice.rivals or {}).get(t, ())))
        for t in frame.terms.in_data_order(chosen)
    }
    return Support(np.array(by_column * problem.response.predictors), rivals)


def _row(step: Step, name: Callable[[int], str]) -> tuple[Any, ...]:
    entered, left = ", ".join(map(name, step.entered)), ", ".join(map(name, step.left))
    return step.stage, entered, left, step.size, step.statistic, step.criterion


def _leaders(scores: Vector, chosen: Terms, name: Callable[[int], str]) -> list[tuple[Any, ...]]:
    """The name, score and rank of the highest scores and of the chosen terms."""
    sizes = np.where(np.isfinite(scores), np.abs(scores), 0)
    rising = np.sort(sizes)
    cut = rising[-LEADERS:].min(initial=np.inf)
    top = (sizes > cut).nonzero()[0].tolist()
    top += (sizes == cut).nonzero()[0][: LEADERS - len(top)].tolist() if cut else []
    values = sizes[shown := sorted({*top, *chosen})]
    ranks = len(sizes) + 1 - rising.searchsorted(values, side="right")
    return list(zip(map(name, shown), values.tolist(), ranks.tolist(), strict=True))
