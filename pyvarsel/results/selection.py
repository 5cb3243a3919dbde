"""What every selector returns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyvarsel import options
from pyvarsel.errors import OptionError
from pyvarsel.results import plain_data, summary
from pyvarsel.results.model import on_scale, predict
from pyvarsel.results.record import Record
from pyvarsel.results.report import Report
from pyvarsel.results.text import visible, without_arrow

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Selection(Record):
    """The terms that a selector chose, and their fit. `Record` describes the attributes."""

    def predict(
        self,
        new: Any = None,
        *,
        offset: Any = None,
        which: str = "mean",
        interval: str | None = None,
        alpha: float = 0.05,
        weights: Any = None,
        unseen: str = "raise",
    ) -> Any:
        """Predict for the rows of `new`, or without it for the rows that were fitted.

        Parameters
        ----------
        new : table or matrix, optional
            A table is matched by name and needs only the chosen columns.
        offset : vector, optional
            The new rows' offset, if the fit took its own as a vector.
        which : {"mean", "linear"}
            The response's scale, or the linear predictor's.
        interval : {"confidence", "prediction"}, optional
            For the mean or for a new response, as by R's `predict.lm`. Both ignore the selection.
        alpha : float
            One minus the interval's level.
        weights : number, vector or column name, optional
            The precision of each new response, for a prediction interval.
        unseen : {"raise", "nan"}
            Whether a level that the fit has not seen is refused, or gives NaN in its row.

        Returns
        -------
        Series, ndarray or DataFrame
            A Series on the index of `new` if that is a DataFrame. NaN where a value is missing.
            With `interval`, a DataFrame of `fit`, `lower` and `upper`. A Cox model gives its
            linear predictor, uncentred. A multinomial one has a column for each of `classes`.
        """
        model, alpha = self.model, options.share("alpha", alpha)
        if new is None and offset is not None:
            raise OptionError("offset belongs to new rows; pass those rows too")
        if weights is not None and (interval != "prediction" or new is None):
            raise OptionError('weights belong to new rows with interval="prediction"')
        model.check_interval(interval, alpha)
        if interval is None:
            if new is None:
                return on_scale(model.family, self.refit.fit.eta.copy(), which)
            return predict([model], new, offset, which, unseen)
        if interval == "prediction":
            weights = self._precisions(new, weights)
        Z, shift = (
            (self.refit.Z, self.refit.response.offset)
            if new is None
            else model.encode(new, offset, unseen)
        )
        eta = Z @ model.coef + shift
        values = on_scale(
            model.family, np.column_stack([eta, model.bands(Z, eta, alpha, weights)]), which
        )
        index = new.index if isinstance(new, pd.DataFrame) else None
        return pd.DataFrame(values, index, ["fit", "lower", "upper"])

    def _precisions(self, new: Any, weights: Any) -> Any:
        """The weights of the responses to be predicted, if an interval for them is sound."""
        if self.screened:
            raise OptionError(
                "after screening the residuals are far smaller than new errors, so a prediction "
                "interval would be too narrow; model_average gives one that allows for the search"
            )
        return self.refit.response.weights if new is None else self.model.precisions(new, weights)

    def conf_int(self, alpha: float = 0.05, method: str | None = None) -> pd.DataFrame:
        """Confidence intervals that ignore the selection, and so are too narrow.

        `split_inference` gives intervals that stay valid after selection.

        Parameters
        ----------
        alpha : float
            One minus the confidence level.
        method : {"ael", "t", "chi-squared"}, optional
            "ael" inverts the calibrated test of `el_test`, and is the default for the AEL
            selectors; "chi-squared" inverts its uncalibrated form. "t" is the estimate plus or
            minus a multiple of its standard error.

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
        if options.one_of("method", method, ("ael", "t", "chi-squared")) == "t":
            bounds = self.model.wald(self.model.coef, self.model.std_error, alpha)
        elif self.refit.response.counted:
            raise OptionError('AEL intervals need a row for each observation; use method="t"')
        elif self.refit.fit.separated:
            raise OptionError('under perfect separation there is no AEL interval; use method="t"')
        else:
            bounds = self.refit.ael_intervals(alpha, method == "ael")
        table = pd.DataFrame(bounds, index=self.model.labels, columns=["lower", "upper"])
        table.attrs = {"method": method, "note": summary.CAVEAT}
        return without_arrow(table)

    def tidy(
        self,
        conf_int: bool = False,
        alpha: float = 0.05,
        method: str | None = None,
        *,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        """A row for each coefficient, under broom's headings. The tests ignore the selection.

        The columns are `term`, `estimate`, `std.error`, `statistic` and `p.value`; the lasso has
        only the first two. `conf_int=True` adds `conf.low` and `conf.high` from `conf_int`, and
        the test is then the one that they invert. The AEL and r² selectors add `p.adjusted`, which
        does allow for the selection.
        `exponentiate=True` turns the estimates and bounds into odds, rate or hazard ratios.
        """
        table = self.table()
        if options.flag("conf_int", conf_int):
            bounds = self.conf_int(alpha, method)
            table["conf.low"], table["conf.high"] = bounds.to_numpy().T
            if (kind := bounds.attrs["method"]) != "t":  # so that the tests agree with the bounds
                table["statistic"], table["p.value"] = self.refit.ael_tests(kind == "ael")
        elif method is not None or alpha != 0.05:
            raise OptionError("alpha and method belong to the intervals; pass conf_int=True too")
        if options.flag("exponentiate", exponentiate):
            ratios = table.columns.intersection(["estimate", "conf.low", "conf.high"])
            with np.errstate(over="ignore"):
                table[ratios] = np.exp(table[ratios])
        return without_arrow(table)

    def glance(self) -> pd.Series:
        """Measures of fit, under broom's names."""
        return pd.Series(self.source.statistics, name=self.method)

    def summary(self, trace: bool = False) -> Report:
        """The model, its coefficients and the notes, as text that notebooks tabulate.

        `trace=True` adds the whole path, or for `step` the trace that R prints.
        """
        return summary.summary(self, options.flag("trace", trace))

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Figure | Axes:
        """Draw the selection.

        Parameters
        ----------
        kind : {"scores", "path", "r2", "coef", "residuals"}, optional
            One picture. By default, all that this method has but the residuals, side by side.
        ax : Axes, optional
            Where to draw; the path, unless `kind` says otherwise.

        Returns
        -------
        Figure or Axes
            The Axes if `kind` or `ax` is given, and otherwise the Figure.
        """
        from pyvarsel.results.plots import plot_selection

        return plot_selection(self, self.conf_int, kind, ax)

    def to_statsmodels(self) -> Any:
        """The unpenalised refit as a statsmodels OLS, WLS or GLM result, less aliased columns."""
        if not self.refit.estimated.any():
            raise OptionError("statsmodels cannot fit a model with no terms and no intercept")
        from pyvarsel.results.in_statsmodels import to_statsmodels

        return to_statsmodels(self.refit, self.response, self.formula)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, ready for strict JSON. docs/results.md lists its keys."""
        return plain_data.to_dict(self)

    def save(self, path: Any) -> None:
        """Write the result as JSON, from which `pyvarsel.load` gives a model that predicts.

        The file holds no rows of the data. It is written whole or not at all.
        """
        from pyvarsel.results.saving import save

        save(self, path)

    def __repr__(self) -> str:
        return f"<Selection by {summary.headline(self)}: {visible(self.formula)}>"

    def _repr_html_(self) -> str:
        return summary.brief_html(self)
