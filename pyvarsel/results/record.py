"""What is known of a selection: the data that its summary, plots and stored form draw on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pyvarsel.arrays import Mask
from pyvarsel.results.model import FittedModel
from pyvarsel.results.refit import Refit
from pyvarsel.results.text import without_arrow


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """The attributes of a `Selection`.

    Attributes
    ----------
    selected : list of str
        The chosen terms in the data's order, main effects first, with those in `keep`. A factor
        is one term.
    positions : list of int
        Their places, from 0 and rising, among the `n_candidates` terms, which follow the formula.
        For a matrix these are columns.
    formula : str
        The chosen model, in a spelling that both this package and R read.
    rows : ndarray of bool
        Which of the caller's rows were used.
    method : str
        The name of the selector.
    criterion, statistic : str
        The columns of `path` that hold the criterion and the statistic.
    notes : tuple of str
        What was dropped, screened, repeated or otherwise deserves a remark.
    details : dict
        Plain data that is particular to the method.
    intervals : {"ael", "t", None}
        What `conf_int` does by default.
    """

    method: str
    response: str
    selected: list[str]
    positions: list[int]
    formula: str
    n_candidates: int
    rows: Mask
    criterion: str
    statistic: str
    notes: tuple[str, ...]
    details: dict[str, Any]
    intervals: str | None
    refit: Refit
    _path: pd.DataFrame | list[tuple[Any, ...]]
    _scores: list[tuple[Any, ...]]

    @property
    def model(self) -> FittedModel:
        return self.refit.model

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return len(self.refit.Z)

    @property
    def family(self) -> str:
        return self.refit.response.name

    @cached_property
    def coef(self) -> pd.Series:
        """The refit's coefficients on the data's own scale; for the lasso, the penalised ones."""
        return pd.Series(self.refit.fit.coef, index=self.refit.labels, name="coef", copy=True)

    @cached_property
    def path(self) -> pd.DataFrame:
        """A row for each step: what entered or left, the statistic and the criterion."""
        if isinstance(self._path, pd.DataFrame):
            return without_arrow(self._path)
        columns = ["stage", "entered", "left", "size", self.statistic, self.criterion]
        return without_arrow(pd.DataFrame(self._path, columns=columns))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The highest screening scores and those of the chosen terms; empty if none were made."""
        table = pd.DataFrame(self._scores, columns=["term", "score", "rank"])
        return without_arrow(table.sort_values("rank", kind="stable", ignore_index=True))


def chosen_terms(fits: Iterable[Record]) -> list[str]:
    """The terms that any of `fits` chose, in the formula's order."""
    named = (zip(fit.positions, fit.refit.encoder.terms, strict=True) for fit in fits)
    places = sorted((place, term.name) for pairs in named for place, term in pairs)
    return list(dict.fromkeys(term for _, term in places))
