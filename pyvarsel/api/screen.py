"""Sure independence screening on its own."""

from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.inputs.prepare import prepare
from pyvarsel.results.text import without_arrow
from pyvarsel.search.ranking import normal_scores, partial_r2
from pyvarsel.search.settings import DEFAULTS
from pyvarsel.search.working import ErrorModel


def screen(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    family: str | None = None,
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    missing: str | None = None,
) -> pd.DataFrame:
    """Rank every term by its correlation with the response, as `sis_ael` does.

    Parameters
    ----------
    formula, data, y, family, offset, weights, missing
        As in `isis_ael`.
    keep : name or names, optional
        Rank the other terms by their partial correlation given these.

    Returns
    -------
    DataFrame
        A row for each term, the strongest first, with `term`, `score`, `df` and `rank`. The score
        is the absolute correlation; for a factor or an interaction with its margins, the multiple
        correlation, which is ranked by its F test. Terms in `keep` and constant ones have no row;
        `attrs` lists them under "keep" and "constant", and has the "notes" on the input.
    """
    frame = prepare(formula, data, y, keep, weights, offset, family, missing=missing)
    problem, names = frame.problem, np.array(list(frame.terms), dtype=object)
    shares, df, _ = partial_r2(ErrorModel(problem, DEFAULTS)(problem.keep).linear, problem.keep)
    order = np.argsort(-normal_scores(problem, shares, df), kind="stable")
    order = order[~problem.columns.constant[order] & ~np.isin(order, problem.keep)]
    scores = np.sqrt(shares[order].clip(0, 1))
    table = pd.DataFrame({"term": names[order], "score": scores, "df": df[order]})
    table["rank"] = np.arange(1, len(order) + 1)
    table.attrs = {
        "keep": names[list(problem.keep)].tolist(),
        "constant": names[problem.columns.constant].tolist(),
        "notes": list(frame.notes),
    }
    return without_arrow(table)
