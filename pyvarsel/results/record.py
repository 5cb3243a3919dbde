"""What is known of a selection: the data that its summary, plots and stored form draw on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyvarsel.arrays import Indices, Mask, Vector
from pyvarsel.errors import OptionError
from pyvarsel.results.model import FittedModel
from pyvarsel.results.refit import Refit
from pyvarsel.results.text import without_arrow


@dataclass(frozen=True, eq=False)
class Saved:
    """What a file has in place of the refit."""

    model: FittedModel
    statistics: dict[str, float]
    stored: dict[str, Any]  # the whole file


class Support(NamedTuple):
    """What stands behind the choice."""

    p_adjusted: Vector  # for each coefficient, that of its term
    rivals: dict[str, list[str]]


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
    nobs : int
        The number of rows used.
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
    screened : bool
        Whether the terms were picked from so many that the residuals understate the errors.
    """

    method: str
    response: str
    selected: list[str]
    positions: list[int]
    formula: str
    n_candidates: int
    nobs: int
    criterion: str
    statistic: str
    notes: tuple[str, ...]
    _details: Mapping[str, Any]  # some may be worked out only when they are read
    intervals: str | None
    screened: bool
    source: Refit | Saved
    _left_out: Indices
    _path: pd.DataFrame | list[tuple[Any, ...]]
    _scores: list[tuple[Any, ...]]
    _support: Support | None = None

    @cached_property
    def details(self) -> dict[str, Any]:
        return dict(self._details)

    @property
    def model(self) -> FittedModel:
        return self.source.model

    @property
    def refit(self) -> Refit:
        if isinstance(self.source, Saved):
            raise OptionError(
                "this needs the rows that were fitted, and a saved model holds none; it can "
                'predict(new), and its intervals take method="t"'
            )
        return self.source

    @cached_property
    def support(self) -> Support | None:
        """None for `step`, the lasso and the published algorithms."""
        if not isinstance(self.source, Saved) or "rivals" not in (stored := self.source.stored):
            return self._support
        return Support(np.array(stored["tidy"]["p.adjusted"], dtype=float), stored["rivals"])

    @property
    def rivals(self) -> dict[str, list[str]]:
        """For each chosen term, those left out that would fit nearly as well in its place."""
        return (
            {term: list(others) for term, others in self.support.rivals.items()}
            if self.support
            else {}
        )

    def table(self) -> pd.DataFrame:
        """The coefficients, their ordinary tests, and the evidence that chose them."""
        table = self.model.table()
        return table.assign(**{"p.adjusted": self.support.p_adjusted}) if self.support else table

    @cached_property
    def rows(self) -> Mask:
        """Which of the caller's rows were used."""
        rows = np.ones(self.nobs + len(self._left_out), bool)
        rows[self._left_out] = False
        return rows

    @property
    def family(self) -> str:
        return self.model.family.name

    @property
    def classes(self) -> list[Any]:
        """A multinomial model's, in the order of its predictions. The first is the reference."""
        return list(self.model.classes)

    @cached_property
    def coef(self) -> pd.Series:
        """The refit's coefficients on the data's own scale; for the lasso, the penalised ones."""
        return pd.Series(self.model.coef, index=self.model.labels, name="coef", copy=True)

    @cached_property
    def path(self) -> pd.DataFrame:
        """A row for each step: what entered or left, the statistic and the criterion."""
        if isinstance(self._path, pd.DataFrame):
            return without_arrow(self._path)
        columns = ["stage", "entered", "left", "size", self.statistic, self.criterion]
        table = pd.DataFrame(self._path, columns=columns)
        if (screening := table["stage"] == "screening").any():  # which has a criterion of its own
            table.insert(5, "EBIC", table[self.criterion].where(screening))
            table[self.criterion] = table[self.criterion].mask(screening)
        return without_arrow(table)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The highest screening scores and those of the chosen terms; empty if none were made."""
        table = pd.DataFrame(self._scores, columns=["term", "score", "rank"])
        return without_arrow(table.sort_values("rank", kind="stable", ignore_index=True))


def chosen_terms(fits: Iterable[Record]) -> list[str]:
    """The terms that any of `fits` chose, in the formula's order."""
    places: list[tuple[int, str]] = []
    for fit in fits:
        encoder = fit.model.encoder
        names = fit.selected if encoder is None else [term.name for term in encoder.terms]
        places += zip(fit.positions, names, strict=True)
    return list(dict.fromkeys(term for _, term in sorted(places)))
