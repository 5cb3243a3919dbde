"""Several selections side by side."""

import warnings
from collections import Counter

import numpy as np
import pandas as pd

from pyvarsel.errors import OptionError, SelectionWarning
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
        warnings.warn(
            "these fits differ in their rows, response or family, "
            "so their measures of fit cannot be compared",
            SelectionWarning,
            stacklevel=2,
        )

    terms = chosen_terms(every)
    values = [{"terms": len(fit.selected), **fit.refit.statistics} for fit in every]
    measures = [name for name in MEASURES if any(name in found for found in values)]
    marks = [[CHOSEN if term in fit.selected else "" for fit in every] for term in terms]
    numbers = [[found.get(name, np.nan) for found in values] for name in measures]
    index = [f"`{term}`" if term in measures else term for term in terms] + measures
    headings = _numbered([*named, *(fit.method for fit in fits)])
    table = pd.DataFrame([*marks, *numbers], index, [*headings[len(named) :], *named], dtype=object)
    return without_arrow(table)


def chosen_terms(fits: list[Selection]) -> list[str]:
    """The terms that any of `fits` chose, in the formula's order."""
    named = (zip(fit.positions, fit._encoder.terms, strict=True) for fit in fits)
    places = sorted((place, term.name) for pairs in named for place, term in pairs)
    return list(dict.fromkeys(term for _, term in places))


def _comparable(a: Selection, b: Selection) -> bool:
    return a.family == b.family and np.array_equal(a.refit.y, b.refit.y)


def _numbered(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return numbered
