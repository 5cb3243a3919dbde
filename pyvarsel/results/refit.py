"""The fit of the chosen columns, and the inference that takes them as fixed in advance."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.design.arrays import Mask, Matrix, Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.design.families import BINOMIAL, GAUSSIAN, Family
from pyvarsel.design.regression import Regression, firth, regress, standard_errors
from pyvarsel.errors import ConvergenceWarning


@dataclass(frozen=True, eq=False)
class Refit:
    """The model matrix of the chosen terms, its data and its coefficients."""

    labels: list[str]
    Z: Matrix
    y: Vector
    weights: Vector
    offset: Vector
    family: Family
    intercept: bool
    fit: Regression
    penalised: bool

    @classmethod
    def of(cls, design: Design, terms: Terms, labels: list[str], coef: Vector | None) -> Refit:
        """Fit `terms`, or take the penalised `coef` as they are."""
        # Copies, since a view would follow the caller's data and keep all of it alive.
        y, weights, offset = design.y.copy(), design.weights.copy(), design.offset.copy()
        Z, family = design.matrix(terms), design.family
        if coef is not None:
            eta = Z @ coef + offset
            deviance = float(weights @ family.deviances(y, family.mean(eta)))
            fit = Regression(coef, np.zeros(len(coef), bool), eta, deviance, True, False)
        elif (fit := regress(Z, y, weights, offset, family)).separated:
            finite = firth(Z, y, weights, offset, family)
            fit = replace(finite, deviance=fit.deviance, separated=True)
        return cls(labels, Z, y, weights, offset, family, design.intercept, fit, coef is not None)

    @property
    def estimated(self) -> Mask:
        """The coefficients that cost a degree of freedom."""
        if not self.penalised:
            return ~self.fit.aliased
        return (self.fit.coef != 0) | (np.arange(len(self.labels)) < self.intercept)

    @property
    def df_residual(self) -> int:
        return len(self.y) - int(self.estimated.sum())

    @property
    def dispersion(self) -> float:
        """Pearson's statistic per residual degree of freedom: the error variance if Gaussian."""
        mu = self.family.mean(self.fit.eta)
        pearson = self.weights @ ((self.y - mu) ** 2 / self.family.variance(mu))
        return float(pearson / self.df_residual) if self.df_residual > 0 else np.nan

    @cached_property
    def std_error(self) -> Vector:
        """As R's `summary` gives them: a binomial or Poisson fit has dispersion 1."""
        if self.penalised:
            return np.full(len(self.labels), np.nan)
        slope = self.family.variance(self.family.mean(self.fit.eta))
        errors = np.full(len(self.labels), np.nan)
        errors[self.estimated] = standard_errors(self.Z[:, self.estimated], self.weights * slope)
        return errors * np.sqrt(self.dispersion) if self.family == GAUSSIAN else errors

    def table(self) -> pd.DataFrame:
        """The coefficients and their Wald tests, under broom's headings."""
        from scipy.special import stdtr

        columns: dict[str, Any] = {"term": self.labels, "estimate": self.fit.coef}
        if not self.penalised:
            with np.errstate(divide="ignore", invalid="ignore"):
                statistic = self.fit.coef / self.std_error
            p = 2 * stdtr(self._wald_df, -np.abs(statistic))
            columns |= {"std.error": self.std_error, "statistic": statistic, "p.value": p}
        return pd.DataFrame(columns)

    def wald_intervals(self, alpha: float) -> Matrix:
        from scipy.special import stdtrit

        reach = -stdtrit(self._wald_df, alpha / 2) * self.std_error
        return np.column_stack([self.fit.coef - reach, self.fit.coef + reach])

    def ael_intervals(self, alpha: float) -> Matrix:
        from pyvarsel.likelihood.intervals import intervals

        bounds = np.full((len(self.labels), 2), np.nan)
        if self.estimated.any():
            bounds[self.estimated] = intervals(
                self.Z[:, self.estimated],
                self.y,
                weights=self.weights,
                offset=self.offset,
                family=self.family,
                alpha=alpha,
            )
        if np.isnan(bounds[self.estimated]).any():
            message = 'the search for some bounds failed, and they are NaN; method="t" has them'
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return bounds

    @cached_property
    def statistics(self) -> dict[str, float]:
        """Measures of fit under broom's names, with AIC and BIC as R's `AIC` and `BIC`."""
        n, df, deviance = len(self.y), self.df_residual, self.fit.deviance
        ones = np.ones((n, int(self.intercept)))
        null = regress(ones, self.y, self.weights, self.offset, self.family).deviance
        left = deviance / null if null > 0 else np.nan
        adjusted = 1 - left * (n - self.intercept) / df if df > 0 else np.nan
        parameters = n - df + (self.family == GAUSSIAN)
        log_likelihood = self._log_likelihood()
        found = {"r.squared": 1 - left}
        if self.family == GAUSSIAN:
            found |= {"adj.r.squared": adjusted, "sigma": self.dispersion**0.5}
        return found | {
            "deviance": deviance,
            "null.deviance": null,
            "logLik": log_likelihood,
            "AIC": 2 * parameters - 2 * log_likelihood,
            "BIC": float(np.log(n)) * parameters - 2 * log_likelihood,
            "df.residual": df,
            "nobs": n,
        }

    def to_statsmodels(self, response: str) -> Any:
        import statsmodels.api as sm

        # statsmodels would spread a coefficient over the columns that are aliased with it.
        exog = pd.DataFrame(self.Z, columns=self.labels).loc[:, self.estimated]
        if self.family != GAUSSIAN:
            family = sm.families.Binomial() if self.family == BINOMIAL else sm.families.Poisson()
            endog = pd.Series(self.y, name=response)
            model = sm.GLM(endog, exog, family, offset=self.offset, var_weights=self.weights)
            return model.fit()
        endog = pd.Series(self.y - self.offset, name=response)
        weighted = (self.weights != 1).any()
        model = sm.WLS(endog, exog, self.weights) if weighted else sm.OLS(endog, exog)
        # The default pseudo-inverse drops a column whose scale is far from the others'.
        return model.fit(method="qr" if exog.shape[1] <= len(exog) else "pinv")

    @property
    def _wald_df(self) -> float:
        return self.df_residual if self.family == GAUSSIAN else np.inf

    def _log_likelihood(self) -> float:
        from scipy.special import gammaln, xlogy

        y, w, deviance = self.y, self.weights, self.fit.deviance
        if self.family == GAUSSIAN:
            with np.errstate(divide="ignore"):
                return (
                    float(np.log(w).sum() - len(y) * np.log(2 * np.pi * np.e * deviance / len(y)))
                    / 2
                )
        if self.family == BINOMIAL:  # w trials, of which the share y were events
            ways = gammaln(w + 1) - gammaln(w * y + 1) - gammaln(w * (1 - y) + 1)
            saturated = ways + w * (xlogy(y, y) + xlogy(1 - y, 1 - y))
        else:
            saturated = w * (xlogy(y, y) - y - gammaln(y + 1))
        return float(saturated.sum() - deviance / 2)
