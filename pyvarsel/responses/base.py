"""What the rest of the package may ask of a response. The defaults suit a canonical GLM."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from pyvarsel.arrays import Design, Indices, Mask, Matrix, Vector
from pyvarsel.errors import OptionError
from pyvarsel.linalg.newton import Fit
from pyvarsel.linalg.sparse_qr import decompose
from pyvarsel.matrices.columns import Columns

LACK_OF_FIT = 0.01  # the level at which a dispersion is taken to be other than the family's


class Given(NamedTuple):
    """The caller's values on the rows that are used."""

    y: Matrix  # one column or a pair; for a factor, its codes
    weights: Vector
    offset: Vector
    levels: list[Any] | None = None
    strata: Indices | None = None


@dataclass(frozen=True, eq=False)
class Response(ABC):
    """The outcome of each row, with its positive weight and its offset."""

    y: Vector
    weights: Vector
    offset: Vector
    counted: bool = False  # whether a row stands for as many observations as its weight
    classes: tuple[Any, ...] = ()  # if each but the first has a linear predictor of its own

    name: ClassVar[str]
    rule: ClassVar[str] = ""  # what `admits` asks of a value
    widths: ClassVar[tuple[int, ...]] = (1,)  # the numbers of columns that the caller may give
    pair: ClassVar[str] = ""  # what two columns would be
    most_levels: ClassVar[float] = 0  # of a factor that will do
    takes_offset: ClassVar[bool] = True
    takes_strata: ClassVar[bool] = False
    has_intercept: ClassVar[bool] = True
    is_linear: ClassVar[bool] = False  # least squares is the exact fit: the fast path
    # A GLM under its canonical link, as the lasso, averaging and the exact profile assume.
    canonical: ClassVar[bool] = True
    link: ClassVar[int]  # then one of those in `links`
    span: ClassVar[tuple[float, float]] = (-30, 30)  # linear predictors past this are at the limit
    known_dispersion: ClassVar[bool] = True
    # Whether the deviance overshoots chi-squared in its far tail, the more so the better the fit.
    long_tailed_deviance: ClassVar[bool] = False
    # The factor by which the empirical likelihood may let the residuals grow.
    residual_reach: ClassVar[float] = math.inf

    @staticmethod
    @abstractmethod
    def mean(eta: Vector) -> Vector:
        """The inverse link."""

    @abstractmethod
    def log_likelihood(self, deviance: float) -> float:
        """That of a fit with this deviance, as R's `logLik` gives it."""

    @abstractmethod
    def fit(self, Z: Design, start: Vector | None = None) -> Fit:
        """Maximum likelihood on the model matrix `Z`, from the linear predictor `start` if any."""

    @abstractmethod
    def to_statsmodels(self, endog: Any, exog: Any) -> Any:
        """The same fit by statsmodels."""

    @staticmethod
    def recoded(y: Matrix) -> Matrix:
        """The caller's values, on all rows, in the coding that `admits` knows. NaN is missing."""
        return y

    @staticmethod
    def admits(y: Matrix, weights: Vector) -> Mask:
        """For each of the caller's values."""
        return np.ones(y.shape, bool)

    @classmethod
    def of(cls, given: Given) -> Self:
        return cls(given.y, given.weights, given.offset)

    @classmethod
    def require_canonical(cls, what: str) -> None:
        if not cls.canonical:
            raise OptionError(
                f'{what} does not take family="{cls.name}"; the default isis_ael and step do'
            )

    @property
    def predictors(self) -> int:
        """How many linear predictors a row has. Coefficients are listed for each in turn."""
        return 1

    @property
    def size(self) -> float:
        """The sample size that a criterion charges for."""
        return float(self.weights.sum()) if self.counted else len(self.y)

    def for_whitening(self) -> Self:
        """The same, with working residuals from which a correlation can be estimated."""
        return self

    @property
    def outcomes(self) -> float:
        """How many discrete outcomes a GLM has observed. Infinite if its response is continuous."""
        return self.size

    def overshoot(self, rank: int) -> float:
        """The factor by which this many idle coefficients gain more deviance than chi-squared."""
        return 1.0

    def kinds(self) -> Indices:
        """Rows of each kind are shared out evenly between halves, so that no half is constant."""
        values, counts = np.unique(self.y, return_counts=True)
        usual = self.y == values[counts.argmax()]
        return (~usual & (2 * counts.max() >= len(self.y))).astype(np.intp)

    @staticmethod
    def variance(mu: Vector) -> Vector:
        """Of a canonical GLM: the variance function, which is also the slope of `mean`."""
        raise NotImplementedError

    def deviances(self, mu: Vector) -> Vector:
        """Of a GLM: each row's share of the deviance, before weights."""
        raise NotImplementedError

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
        return self.residuals(eta), self.weights

    def linearised(self, columns: Columns, eta: Vector) -> tuple[Vector, Columns]:
        """The response and the weighted columns of that problem."""
        eta = eta.clip(*self.span)
        residuals, weights = self.working(eta)
        return eta - self.offset + residuals, columns.reweighted(weights)

    def predictor(self, Z: Design, coef: Vector) -> Vector:
        return Z @ coef + self.offset

    def aliased(self, Z: Design) -> Mask:
        """The columns that add nothing to earlier ones."""
        return decompose(Z, self.weights).aliased

    def scores(self, Z: Matrix, eta: Vector) -> Matrix:
        """Each row's contribution to the score."""
        return Z * (self.weights * self.residuals(eta))[:, None]

    def covariance_root(self, Z: Design, eta: Vector) -> Matrix:
        """L with L L' the inverse of the information. An aliased column has a row of zeros."""
        return decompose(Z, self.working(eta)[1]).covariance_root()

    def restricted(self, Z: Matrix, free: Mask, coef: Vector) -> Fit:
        """The fit with the coefficients outside `free` held at `coef`. `Z` has full rank."""
        coef = np.where(free, 0.0, coef)
        fit = replace(self, offset=self.predictor(Z, coef)).fit(Z[:, free])
        coef[free] = fit.coef
        return replace(fit, coef=coef, aliased=np.zeros(len(coef), bool))

    def pearson(self, eta: Vector) -> Vector:
        """The weighted, squared Pearson residuals."""
        residuals, weights = self.working(eta)
        return weights * residuals**2

    def dispersion(self, fit: Fit) -> float:
        """Pearson's statistic per residual degree of freedom: the error variance if Gaussian."""
        df = len(self.y) - fit.rank
        return float(self.pearson(fit.eta).sum() / df) if df > 0 else math.nan

    def allowed_dispersion(self, fit: Fit) -> tuple[float, float]:
        """The dispersion to test by, and the df of its estimate, which are infinite if it is known.

        The family's own stands unless the lack of fit is significant. Weights may have any scale,
        so with them it can also be too high.
        """
        from scipy.special import chdtrc

        df, estimate = len(self.y) - fit.rank, self.dispersion(fit)
        if self.known_dispersion:
            tail, weighted = chdtrc(df, df * estimate), self.is_weighted
            if not (tail < LACK_OF_FIT or (weighted and tail > 1 - LACK_OF_FIT and estimate > 0)):
                return 1.0, math.inf
        return estimate, float(df)

    @property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    def may_count(self) -> bool:
        """Whether the weights could be the counts of a contingency table."""
        return False

    def counting(self, cells: Indices, crossed: bool) -> Self:
        """Marked as `counted` if they are.

        Rows that share all their columns share a cell. If `crossed`, the cells fill most of the
        combinations of the columns' values.
        """
        return self

    def excess_variance(self, eta: Vector) -> Vector:
        """What overdispersion would add to each row's dispersion, up to a common factor."""
        return np.zeros(len(eta))

    def remarks(self, fit: Fit, quasi: bool) -> list[str]:
        """What a reader should know of this fit, that is particular to the family.

        If `quasi`, its tests are by `allowed_dispersion`.
        """
        return []

    def finite_fit(self, Z: Design) -> Fit:
        """A fit whose coefficients are finite, also where maximum likelihood's are not."""
        return self.fit(Z)

    def held_out_deviances(self, eta: Matrix) -> Matrix:
        """The losses by which glmnet cross-validates."""
        return self.deviances(self.mean(eta))

    @staticmethod
    def has_levelled(explained: list[float]) -> bool:
        """Whether glmnet ends a path that has explained these shares of the deviance."""
        return explained[-1] - explained[-2] < 1e-5 * explained[-1]
