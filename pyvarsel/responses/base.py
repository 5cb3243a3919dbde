"""What the rest of the package may ask of a response. The defaults suit a canonical GLM."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.linalg.newton import FAR, Fit, newton
from pyvarsel.linalg.qr import QR

LACK_OF_FIT = 0.01  # the level at which a dispersion is taken to be other than the family's


@dataclass(frozen=True, eq=False)
class Response(ABC):
    """The outcome of each row, with its positive weight and its offset."""

    y: Vector
    weights: Vector
    offset: Vector
    counted: bool = False  # whether a row stands for as many observations as its weight

    name: ClassVar[str]
    link: ClassVar[int]  # one of those in `links`
    rule: ClassVar[str] = ""  # what `admits` asks of a value
    is_linear: ClassVar[bool] = False  # least squares is the exact fit: the fast path
    takes_levels: ClassVar[bool] = False  # whether a factor will do
    known_dispersion: ClassVar[bool] = True
    # Whether the deviance overshoots chi-squared in its far tail, the more so the better the fit.
    long_tailed_deviance: ClassVar[bool] = False
    # The factor by which the empirical likelihood may let the residuals grow.
    residual_reach: ClassVar[float] = math.inf

    @staticmethod
    @abstractmethod
    def mean(eta: Vector) -> Vector:
        """The inverse link."""

    @staticmethod
    @abstractmethod
    def variance(mu: Vector) -> Vector:
        """The variance function, which is also the slope of `mean`."""

    @abstractmethod
    def deviances(self, mu: Vector) -> Vector:
        """Each row's share of the deviance, before weights."""

    @abstractmethod
    def log_likelihood(self, deviance: float) -> float:
        """That of a fit with this deviance, as R's `logLik` gives it."""

    @abstractmethod
    def fit(self, Z: Matrix, start: Vector | None = None) -> Fit:
        """Maximum likelihood on the model matrix `Z`, from the linear predictor `start` if any."""

    @abstractmethod
    def to_statsmodels(self, endog: Any, exog: Any) -> Any:
        """The same fit by statsmodels."""

    @staticmethod
    def admits(y: Vector) -> Mask:
        return np.ones(len(y), bool)

    def varying(self) -> Vector:
        """Values that must differ, for there to be something to explain."""
        return self.y

    def subsample(self, rows: Indices | Mask) -> Self:
        return replace(self, y=self.y[rows], weights=self.weights[rows], offset=self.offset[rows])

    def deviance(self, eta: Vector) -> float:
        return float(self.weights @ self.deviances(self.mean(eta)))

    def residuals(self, eta: Vector) -> Vector:
        """Times its weight and its row of Z, each is that row's contribution to the score."""
        return self.y - self.mean(eta)

    def working(self, eta: Vector) -> tuple[Vector, Vector]:
        """The residuals and weights of the least-squares problem that matches this one at `eta`."""
        mu = self.mean(eta)
        slope = self.variance(mu)
        return (self.y - mu) / slope, self.weights * slope

    def pearson(self, eta: Vector) -> Vector:
        """The weighted, squared Pearson residuals."""
        residuals, weights = self.working(eta)
        return weights * residuals**2

    def dispersion(self, fit: Fit) -> float:
        """Pearson's statistic per residual degree of freedom: the error variance if Gaussian."""
        df = len(self.y) - np.count_nonzero(~fit.aliased)
        return float(self.pearson(fit.eta).sum() / df) if df > 0 else math.nan

    def allowed_dispersion(self, fit: Fit) -> tuple[float, float]:
        """The dispersion to test by, and the df of its estimate, which are infinite if it is known.

        The family's own stands unless the lack of fit is significant. Weights may have any scale,
        so with them it can also be too high.
        """
        from scipy.special import chdtrc

        df, estimate = len(self.y) - np.count_nonzero(~fit.aliased), self.dispersion(fit)
        if self.known_dispersion:
            tail, weighted = chdtrc(df, df * estimate), (self.weights != 1).any()
            if not (tail < LACK_OF_FIT or (weighted and tail > 1 - LACK_OF_FIT and estimate > 0)):
                return 1.0, math.inf
        return estimate, float(df)

    def may_count(self) -> bool:
        """Whether the weights could be the counts of a contingency table."""
        return False

    def counting(self, cells: Indices) -> Self:
        """Marked as `counted` if they are, given the rows that share all their columns."""
        return self

    def excess_variance(self, eta: Vector) -> Vector:
        """What overdispersion would add to each row's dispersion, up to a common factor."""
        return np.zeros(len(eta))

    def remarks(self, fit: Fit, quasi: bool) -> list[str]:
        """What a reader should know of this fit, that is particular to the family.

        If `quasi`, its tests are by `allowed_dispersion`.
        """
        return []

    def finite_fit(self, Z: Matrix) -> Fit:
        """A fit whose coefficients are finite, also where maximum likelihood's are not."""
        return self.fit(Z)

    def held_out_deviances(self, eta: Matrix) -> Matrix:
        """The losses by which glmnet cross-validates."""
        return self.deviances(self.mean(eta))

    @staticmethod
    def has_levelled(explained: list[float]) -> bool:
        """Whether glmnet ends a path that has explained these shares of the deviance."""
        return explained[-1] - explained[-2] < 1e-5 * explained[-1]


class Glm(Response):
    """A response that is fitted by Newton's method."""

    @abstractmethod
    def start(self) -> Vector:
        """A linear predictor close to `y`, from which to iterate."""

    @staticmethod
    @abstractmethod
    def cumulant(eta: Vector) -> Vector:
        """The function whose slope is `mean`. It must not clip, which would hide an overshoot."""

    @abstractmethod
    def with_prior(self, leverages: Vector) -> Self:
        """With the imagined events that Jeffreys' prior adds to rows of these leverages."""

    def loss(self, eta: Vector) -> float:
        """Minus the log likelihood, less a constant."""
        with np.errstate(over="ignore"):
            return float(self.weights @ (self.cumulant(eta) - self.y * eta))

    def separated_by(self, linear: Vector) -> bool:
        """Whether ever larger multiples of `linear` would fit every row exactly."""
        return False

    def fit(self, Z: Matrix, start: Vector | None = None) -> Fit:
        qr, tiny = QR(Z, self.weights), 1e-10 * (1 + self.y.mean())
        if qr.rank == 0:
            return Fit(np.zeros(Z.shape[1]), qr.aliased, self.offset, self.deviance(self.offset))
        if start is not None and np.abs(start).max() < FAR:
            fit = newton(self, qr, self.weights, self.offset, start, tiny)
            if fit.converged:
                return fit
        return newton(self, qr, self.weights, self.offset, self.start(), tiny)

    def finite_fit(self, Z: Matrix) -> Fit:
        """Under separation Firth's, which maximises `log L + log det(information) / 2`.

        Each round is an ordinary fit to rows that have gained imagined events.
        """
        if not (limit := self.fit(Z)).separated:
            return limit
        eta = self.start()
        for _ in range(500):
            fit = self.with_prior(QR(Z, self.working(eta)[1]).leverages()).fit(Z, eta)
            settled, eta = bool(np.abs(fit.eta - eta).max() < 1e-8), fit.eta
            if settled:
                break
        return replace(limit, coef=fit.coef, eta=eta, converged=settled)

    def to_statsmodels(self, endog: Any, exog: Any) -> Any:
        import statsmodels.api as sm

        family = getattr(sm.families, type(self).__name__)()
        return sm.GLM(endog, exog, family, offset=self.offset, var_weights=self.weights).fit()


def log_ratio(y: Vector, mu: Vector) -> Vector:
    """y log(y / mu), which is zero where y is."""
    return y * np.log(np.where(y > 0, y / mu, 1))
