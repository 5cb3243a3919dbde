"""Several selections side by side."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pyvarsel.errors import OptionError, SelectionWarning, warn
from pyvarsel.results import report
from pyvarsel.results.record import Saved, chosen_terms
from pyvarsel.results.selection import Selection
from pyvarsel.results.text import without_arrow

CHOSEN = "x"
MEASURES = ("terms", "nobs", "r.squared", "adj.r.squared", "sigma", "deviance", "AIC", "BIC")


def compare(*fits: Selection, **named: Selection) -> pd.DataFrame:
    """Which terms each selection holds, and how well it fits.

    Parameters
    ----------
    *fits, **named : Selection
        A column each, headed by its keyword or else by its method.

    Returns
    -------
    DataFrame
        A row for each term that any of them chose, holding "x" or "". Below them are the number
        of terms and the measures of `Selection.glance`, all on the rows that were fitted.
    """
    every = [*fits, *named.values()]
    if not every or not all(isinstance(fit, Selection) for fit in every):
        kinds = ", ".join(type(fit).__name__ for fit in every) or "none"
        raise OptionError(f"compare takes selections, each as its own argument; got {kinds}")
    if not all(_comparable(every[0], fit) for fit in every):
        message = "these fits differ in their rows, response or family, so their measures of fit"
        warn(SelectionWarning(f"{message} cannot be compared"))

    terms = chosen_terms(every)
    values = [{"terms": len(fit.selected), **fit.source.statistics} for fit in every]
    measures = [name for name in MEASURES if any(name in found for found in values)]
    marks = [[CHOSEN if term in fit.selected else "" for fit in every] for term in terms]
    numbers = [[found.get(name, np.nan) for found in values] for name in measures]
    index = [f"`{term}`" if term in measures else term for term in terms] + measures
    headings = _numbered([*named, *(fit.method for fit in fits)])
    table = pd.DataFrame([*marks, *numbers], index, [*headings[len(named) :], *named], dtype=object)
    return without_arrow(table)


def side_by_side(fits: Mapping[str, Selection]) -> str:
    """The comparison of several fits, their formulas, and each note with the fits that make it."""
    table = compare(**fits).reset_index(names="")
    formulas = pd.DataFrame({"method": list(fits), "formula": [f.formula for f in fits.values()]})
    sources: dict[str, list[str]] = {}
    for name, fit in fits.items():
        for note in fit.notes:
            sources.setdefault(note, []).append(name)
    notes = [
        note if len(names) == len(fits) else f"{', '.join(names)}: {note}"
        for note, names in sources.items()
    ]
    notes.append("The measures of fit are on the rows that were fitted, and ignore the selection.")
    return report.report(report.table(table), report.table(formulas), report.notes(notes))


def _comparable(a: Selection, b: Selection) -> bool:
    if isinstance(a.source, Saved) or isinstance(b.source, Saved):
        return (a.family, a.response) == (b.family, b.response) and np.array_equal(a.rows, b.rows)
    return a.family == b.family and np.array_equal(a.source.response.y, b.source.response.y)


def _numbered(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return numbered
