"""The fit of the chosen columns, and the inference that takes them as fixed in advance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from pyvarsel.arrays import Design, Indices, Mask, Matrix, Terms, Vector, dense, scaled
from pyvarsel.errors import ConvergenceWarning, warn
from pyvarsel.inputs.encoder import Encoder
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.tables.table import as_store
from pyvarsel.likelihood.calibration import FullModel
from pyvarsel.likelihood.efficient import AnyEquations, clustered_root, equations_of
from pyvarsel.likelihood.intervals import bounds
from pyvarsel.linalg.newton import Fit
from pyvarsel.responses.base import Response
from pyvarsel.results.model import FittedModel
from pyvarsel.threads import serial_blas


@dataclass(frozen=True, eq=False)
class Refit:
    """The model matrix of the chosen terms, its response and its fit."""

    encoder: Encoder
    labels: list[str]
    Z: Design
    response: Response
    fit: Fit
    penalised: bool
    quasi: bool = False  # whether its tests allow for a dispersion that is not the family's
    units: Indices | None = None  # the rows' clusters

    @classmethod
    def of(cls, frame: ModelFrame, terms: Terms, coef: Vector | None, quasi: bool) -> Refit:
        """Fit `terms`, or take the penalised `coef` as they are."""
        n = frame.problem.n
        # A copy, since a view would follow the caller's data and keep all of it alive.
        Z, response = frame.problem.design(terms), frame.problem.response.subsample(np.arange(n))
        if coef is None:
            fit = response.finite_fit(Z)
        else:
            eta = Z @ coef + response.offset
            fit = Fit(coef, np.zeros(len(coef), bool), eta, response.deviance(eta))
        encoder, labels = frame.encoder(terms), frame.coefficients(terms)
        return cls(encoder, labels, Z, response, fit, coef is not None, quasi, frame.problem.units)

    @property
    def estimated(self) -> Mask:
        """The coefficients that cost a degree of freedom."""
        if not self.penalised:
            return ~self.fit.aliased
        return (self.fit.coef != 0) | (np.arange(len(self.labels)) < self.encoder.intercept)

    @property
    def spreads(self) -> Vector:
        """Each column's standard deviation."""
        n, store = self.Z.shape[0], as_store(self.Z)
        return np.sqrt(store.moments(np.ones(n)).squares / n)

    @property
    def df_residual(self) -> int:
        return self.Z.shape[0] * self.response.predictors - int(self.estimated.sum())

    @property
    def test_df(self) -> float:
        return self.dispersion[1] if self.units is None else float(self.units.max())

    def cluster_notes(self) -> list[str]:
        if self.units is None or self.penalised:
            return []
        notes = [f"The standard errors allow for {self.units.max() + 1:,} clusters."]
        if np.isnan(self.model.table()["std.error"][self.estimated]).any():
            notes.append("A coefficient that one cluster determines has no standard error.")
        return notes

    @cached_property
    def dispersion(self) -> tuple[float, float]:
        """With the df of its estimate. Unless `quasi`, it is as R's `summary` takes it."""
        if self.response.known_dispersion and not self.quasi:
            return 1.0, np.inf
        return self.response.allowed_dispersion(replace(self.fit, aliased=~self.estimated))

    @cached_property
    def model(self) -> FittedModel:
        response, fit, errors, root = self.response, self.fit, None, None
        if not self.penalised:
            Z = scaled(self.Z.T, self.estimated[: self.Z.shape[1]]).T
            if self.units is None:
                root = response.covariance_root(Z, fit.eta)
                known, root = root.any(axis=1), root * self.dispersion[0] ** 0.5
            else:
                plain = not response.is_linear  # R has no jackknife of one Newton step
                root = clustered_root(Z, response, fit.eta, self.units, plain)
                known = self.estimated
            errors = np.where(known, np.linalg.norm(root, axis=1), np.nan)
        return FittedModel(
            encoder=self.encoder,
            family=type(response),
            labels=self.labels,
            coef=fit.coef,
            aliased=fit.aliased,
            std_error=errors,
            root=root,
            df=self.test_df,
            sigma=self.dispersion[0] ** 0.5 if response.is_linear else np.nan,
            weighted=response.is_weighted,
            classes=response.classes,
        )

    @cached_property
    def _likelihood(self) -> tuple[AnyEquations, FullModel]:
        Z = dense(self.Z[:, self.estimated[: self.Z.shape[1]]])
        equations = equations_of(Z, self.response, units=self.units)
        return equations, FullModel(equations)

    @serial_blas()
    def ael_tests(self, calibrated: bool) -> tuple[Vector, Vector]:
        """For each coefficient at zero, the signed root of the statistic, and its p-value."""
        found, k = np.full(len(self.labels), np.nan), self.estimated.sum()
        for j, column in enumerate(np.flatnonzero(self.estimated)):
            equations, full = self._likelihood
            at = equations.test(free := np.arange(k) != j)
            statistic = full(free).statistic(at) if calibrated else at.statistic
            found[column] = statistic**0.5 if at.converged else 0.0
        rest = self.Z.shape[0] - k if self.units is None else self.test_df
        df = max(rest, 1) if calibrated else np.inf
        return np.sign(self.fit.coef) * found, 2 * stdtr(df, -found)

    @serial_blas()
    def ael_intervals(self, alpha: float, calibrated: bool) -> Matrix:
        found, used = np.full((len(self.labels), 2), np.nan), self.estimated
        if used.any():
            equations, full = self._likelihood
            found[used] = bounds(equations, range(used.sum()), alpha, full if calibrated else None)
        if np.isnan(found[used]).any():
            message = 'the search for some bounds failed, and they are NaN; method="t" has them'
            warn(ConvergenceWarning(message))
        return found

    @cached_property
    def statistics(self) -> dict[str, float]:
        """Measures of fit under broom's names, with AIC and BIC as R's `AIC` and `BIC`."""
        n, df, deviance, response = (
            self.Z.shape[0],
            self.df_residual,
            self.fit.deviance,
            self.response,
        )
        null = response.fit(dense(self.Z[:, : self.encoder.intercept])).deviance
        left = deviance / null if null > 0 else np.nan
        adjusted = 1 - left * (n - self.encoder.intercept) / df if df > 0 else np.nan
        parameters = int(self.estimated.sum()) + (not response.known_dispersion)
        log_likelihood = response.log_likelihood(deviance)
        found = {"r.squared": 1 - left}
        if response.is_linear:
            found |= {"adj.r.squared": adjusted, "sigma": self.dispersion[0] ** 0.5}
        if not response.has_intercept:
            found = {"nevent": int(response.kinds().sum())}
        return found | {
            "deviance": deviance,
            "null.deviance": null,
            "logLik": log_likelihood,
            "AIC": 2 * parameters - 2 * log_likelihood,
            "BIC": float(np.log(n if response.has_intercept else response.size)) * parameters
            - 2 * log_likelihood,
            "df.residual": df,
            "nobs": n,
        }
