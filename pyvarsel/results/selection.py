"""What every selector returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from pyvarsel import options
from pyvarsel.design.arrays import Mask
from pyvarsel.errors import OptionError
from pyvarsel.results import report, stored
from pyvarsel.results.refit import Refit
from pyvarsel.results.text import without_arrow

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from pyvarsel.inputs.encoder import Encoder


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The terms that a selector chose, and their fit.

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
    _encoder: Encoder
    _path: pd.DataFrame | list[tuple[Any, ...]]
    _scores: list[tuple[Any, ...]]

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return len(self.refit.y)

    @property
    def family(self) -> str:
        return self.refit.family.name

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

    def predict(self, new: Any = None, *, offset: Any = None, which: str = "mean") -> Any:
        """Predict for the rows of `new`, or without it for the rows that were fitted.

        Parameters
        ----------
        new : table or matrix, optional
            A table is matched by name and needs only the chosen columns.
        offset : vector, optional
            The new rows' offset, if the fit took its own as a vector.
        which : {"mean", "linear"}
            The response's scale, or the linear predictor's.

        Returns
        -------
        Series or ndarray
            A Series on the index of `new` if that is a DataFrame. NaN where a value is missing.
        """
        options.one_of("which", which, ("mean", "linear"))
        if new is not None:
            Z, shift = self._encoder(new, offset)
            eta = Z @ self.refit.fit.coef + shift
        elif offset is None:
            eta = self.refit.fit.eta.copy()
        else:
            raise OptionError("offset belongs to new rows; pass those rows too")
        values = self.refit.family.mean(eta) if which == "mean" else eta
        return pd.Series(values, index=new.index) if isinstance(new, pd.DataFrame) else values

    def conf_int(self, alpha: float = 0.05, method: str | None = None) -> pd.DataFrame:
        """Confidence intervals that ignore the selection, and so are too narrow.

        `split_inference` gives intervals that stay valid after selection.

        Parameters
        ----------
        alpha : float
            One minus the confidence level.
        method : {"ael", "t"}, optional
            "ael" inverts the adjusted empirical likelihood test, and is the default for the AEL
            selectors. "t" is the estimate plus or minus a multiple of its standard error.

        Returns
        -------
        DataFrame
            `lower` and `upper` for each coefficient, with the caveat in `attrs["note"]`.
        """
        if self.intervals is None:
            raise OptionError(
                "penalised coefficients have no confidence intervals; "
                "split_inference(lasso, ...) gives intervals that are valid after selection"
            )
        alpha = options.share("alpha", alpha)
        method = self.intervals if method is None else method
        if options.one_of("method", method, ("ael", "t")) == "t":
            bounds = self.refit.wald_intervals(alpha)
        elif self.refit.fit.separated:
            raise OptionError('under perfect separation there is no AEL interval; use method="t"')
        else:
            bounds = self.refit.ael_intervals(alpha)
        table = pd.DataFrame(bounds, index=self.refit.labels, columns=["lower", "upper"])
        table.attrs = {"method": method, "note": report.CAVEAT}
        return without_arrow(table)

    def tidy(
        self, conf_int: bool = False, alpha: float = 0.05, method: str | None = None
    ) -> pd.DataFrame:
        """A row for each coefficient, under broom's headings. The tests ignore the selection.

        The columns are `term`, `estimate`, `std.error`, `statistic` and `p.value`; the lasso has
        only the first two. `conf_int=True` adds `conf.low` and `conf.high` from `conf_int`.
        """
        table = self.refit.table()
        if options.flag("conf_int", conf_int):
            table["conf.low"], table["conf.high"] = self.conf_int(alpha, method).to_numpy().T
        return without_arrow(table)

    def glance(self) -> pd.Series:
        """Measures of fit, under broom's names."""
        return pd.Series(self.refit.statistics, name=self.method)

    def summary(self, trace: bool = False) -> report.Report:
        """The model, its coefficients, its path and the notes, as text that notebooks tabulate.

        `trace=True` shows the whole path, or for `step` the trace that R prints.
        """
        return report.summary(self, options.flag("trace", trace))

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Figure | Axes:
        """Draw the selection.

        Parameters
        ----------
        kind : {"scores", "path", "r2", "coef"}, optional
            One picture. By default, all that this method has, side by side.
        ax : Axes, optional
            Where to draw; the path, unless `kind` says otherwise.

        Returns
        -------
        Figure or Axes
            The Axes if `kind` or `ax` is given, and otherwise the Figure.
        """
        from pyvarsel.results.plots import plot_selection

        return plot_selection(self, kind, ax)

    def to_statsmodels(self) -> Any:
        """The unpenalised refit as a statsmodels OLS, WLS or GLM result, less aliased columns."""
        if not self.refit.estimated.any():
            raise OptionError("statsmodels cannot fit a model with no terms and no intercept")
        return self.refit.to_statsmodels(self.response)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, ready for strict JSON. docs/results.md lists its keys."""
        return stored.to_dict(self)

    def __repr__(self) -> str:
        return f"<Selection by {report.headline(self)}: {report.visible(self.formula)}>"

    def _repr_html_(self) -> str:
        return report.brief_html(self)
