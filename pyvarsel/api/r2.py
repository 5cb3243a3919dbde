"""Selection by explained variation."""

from dataclasses import replace
from typing import Any

from pyvarsel.api.labelling import selection
from pyvarsel.api.variation import read_covariance
from pyvarsel.errors import OptionError
from pyvarsel.inputs.prepare import prepare
from pyvarsel.options import number, one_of
from pyvarsel.results.selection import Selection
from pyvarsel.selectors import r2
from pyvarsel.threads import serial_blas


@serial_blas()
def r2_select(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    penalty: float | str = "auto",
    covariance: Any = "auto",
    keep: Any = None,
    weights: Any = None,
    max_terms: int | None = None,
    missing: str | None = None,
) -> Selection:
    """Select the terms with the highest explained variation r², less a penalty.

    Parameters
    ----------
    formula, data, y
        A formula and a table, or a matrix and a response. There may be more columns than rows.
    penalty : "auto" or float
        What each column must add to r². "auto" scales with what is still unexplained and with the
        number of candidates. 0 is the rule of Ren's note, which keeps a third of all noise columns.
    covariance : {"auto", "sample", "independent"}, square matrix or table
        As in `explained_variation`. A subset is always small enough for its sample covariance,
        which "auto" therefore takes, and with which r² is adjusted R².
    keep, weights, max_terms, missing
        As in `isis_ael`.

    Returns
    -------
    Selection
        Its `path` has r² by model size.
    """
    if isinstance(penalty, str):
        one_of("penalty", penalty, ["auto"])
    per_column = None if isinstance(penalty, str) else number("penalty", penalty)
    frame = prepare(formula, data, y, keep, weights, max_terms=max_terms, missing=missing)
    problem = frame.problem
    if not problem.response.is_linear:
        raise OptionError(
            f"r2_select fits only linear models; got family={problem.response.name!r}"
        )
    columns = int((problem.columns.squares > 0).sum())
    if per_column == 0 and problem.max_terms is None and columns >= problem.n - problem.intercept:
        raise OptionError(
            f"With penalty=0, {columns:,} columns would fit {problem.n:,} rows exactly; "
            'use penalty="auto", or give max_terms'
        )
    choice = r2.choose(replace(problem, units=None), per_column, read_covariance(covariance, frame))
    return selection(frame, choice, "r2_select")
