"""Sure independence screening on its own."""

from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.inputs.prepare import prepare
from pyvarsel.results.text import without_arrow
from pyvarsel.screening.ranking import evidence, partial_r2
from pyvarsel.screening.working import Errors


def screen(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    family: str = "gaussian",
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    missing: str = "drop",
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
    prepared = prepare(
        formula, data, y, family=family, offset=offset, keep=keep, weights=weights, missing=missing
    )
    design, names = prepared.design, np.array(list(prepared.terms), dtype=object)
    shares, df = partial_r2(Errors(design, robust=False)(design.keep).linear, design.keep)
    order = np.argsort(-evidence(design, shares, df), kind="stable")
    order = order[~design.constant[order] & ~np.isin(order, design.keep)]
    table = pd.DataFrame(
        {
            "term": names[order],
            "score": np.sqrt(shares[order].clip(0, 1)),
            "df": df[order],
            "rank": np.arange(1, len(order) + 1),
        }
    )
    table.attrs = {
        "keep": names[list(design.keep)].tolist(),
        "constant": names[design.constant].tolist(),
        "notes": list(prepared.notes),
    }
    return without_arrow(table)
