"""Hua Yun Chen's estimate of the share of the variance of y that the columns explain.

With Z the centred, decorrelated columns, C = I - 11'/n and t the standardised response,

    M  = Z Z' / p
    W  = (I + lam M)^-1 (M - I) (I + lam M)^-1
    r2 = (t'Wt - tr(WC)) / d,    d = tr(W (M - C))

Every matrix here is a function of M, so it is held as its eigenvalues: one for each positive
eigenvalue of M, and a last one for the rest of the centred space, where M is zero.
"""

from dataclasses import dataclass

import numpy as np

from pyvarsel.arrays import Vector
from pyvarsel.errors import DataError
from pyvarsel.matrices.columns import Columns
from pyvarsel.variation.spectrum import Covariance, rescaled, spectrum

AVERAGED = "model average"
SHARES = (0, 0.25, 0.5, 0.75, 1)  # five, since the variance is a quartic in the true share


@dataclass(frozen=True)
class Estimate:
    raw: float  # may fall outside 0 to 1
    se: float
    lam: float
    covariance: str  # the way in which the columns were decorrelated
    p: int  # the columns that counted: not constant, and not aliased where that is known
    freedom: float | None  # of the variance of log(1 - raw), if the interval is on that scale
    variances: tuple[float, ...]  # otherwise the variance of raw, were the truth each of SHARES
    quantiles: tuple[float, ...]  # or else evenly spaced ones of a posterior, from 0 to 1

    @property
    def estimate(self) -> float:
        return _clip(self.raw)

    def interval(self, alpha: float = 0.05) -> tuple[float, float]:
        """A t interval for log(1 - r2), or the shares that a z test of each would not reject.

        The variance falls as the share rises, so raw ± z se would miss too often from above.
        """
        from scipy.optimize import brentq
        from scipy.special import ndtri, stdtrit

        if self.quantiles:
            levels = np.linspace(0, 1, len(self.quantiles))
            low, high = np.interp([alpha / 2, 1 - alpha / 2], levels, self.quantiles).tolist()
            return low, high
        if self.se == 0:
            return self.estimate, self.estimate
        if self.freedom is not None:
            reach = stdtrit(self.freedom, 1 - alpha / 2) * self.se / (1 - self.raw)
            factor = np.exp(min(reach, 700))
            return _clip(1 - (1 - self.raw) * factor), _clip(1 - (1 - self.raw) / factor)
        variance = np.polynomial.Polynomial.fit(SHARES, self.variances, 4)

        def excess(share: float) -> float:
            return (self.raw - share) ** 2 - ndtri(alpha / 2) ** 2 * variance(share)

        if excess(self.estimate) >= 0:
            return self.estimate, self.estimate
        low, high = (
            end if excess(end) <= 0 else brentq(excess, self.estimate, end) for end in (0.0, 1.0)
        )
        return low, high


def estimate(
    X: Columns,
    y: Vector,
    covariance: Covariance = "auto",
    lam: float | str = "auto",
    y_variance: float | None = None,
) -> Estimate:
    """The variation in `y` that all the columns explain."""
    M = spectrum(X, covariance)
    freedom = X.n - X.intercept
    t = rescaled(X, y)
    t /= np.sqrt(t @ t / freedom if y_variance is None else y_variance)
    scores = t @ M.vectors
    residuals = t - M.vectors @ scores
    squares = np.append(scores**2, residuals @ residuals)
    m = np.append(M.values, 0)
    counts = np.append(np.ones(len(scores)), freedom - len(scores))
    if counts @ (m - 1) ** 2 < 1e-10:
        raise DataError("The rows are orthogonal and equally long, so signal looks just like noise")

    def solve(lam: float) -> tuple[float, Vector]:
        """r2, and the eigenvalues of W / d."""
        w = (m - 1) / (1 + lam * m) ** 2
        w /= counts @ (w * (m - 1))
        return float(w @ (squares - counts)), w

    if isinstance(lam, str):
        lam = 0.1
        for _ in range(5):
            r2 = min(_clip(solve(lam)[0]), 0.99)
            lam = r2 / (1 - r2)
    raw, w = solve(lam)
    r2 = _clip(raw)
    if M.p == 0:
        return Estimate(0.0, 0.0, lam, M.kind, 0, None, (), ())
    if M.kind == "sample" and y_variance is None:
        variance, df = _log_variance(r2, residuals, M.p)
        return Estimate(raw, max(1 - raw, 0) * variance**0.5, lam, M.kind, M.p, df, (), ())

    leverages = M.vectors**2
    kappa = np.mean((t**2 - 1 - (leverages @ M.values - 1) * r2) ** 2) - 4 * r2 + 2 * r2**2
    # With few columns the signal swamps kappa, but then the residuals show the errors well.
    kurtosis = _kurtosis(residuals, M.p)[0] if M.p <= 2 * X.n / 3 else None
    C_ii = 1 - X.intercept * X.weights / X.weights.sum()

    def variance_at(r: float) -> float:
        """The variance of t'Bt if the true share is r and S = r M + (1 - r) I:

            2 tr(BSBS) - 2 r² tr(BM)² (1 / p - 1 / N) + excess sum B_ii²

        B is W / d, less a multiple of C if t was scaled by its own variance. A covariance that
        was estimated on N degrees of freedom misjudges the strength of the signal. `excess` is
        the variance of the squared error, kappa, less what it would be for normal errors.
        """
        s = r * m + 1 - r
        b = w - counts @ (w * s) / freedom if y_variance is None else w
        B_ii = leverages @ (b[:-1] - b[-1]) + b[-1] * C_ii
        normal = 2 * counts @ (b * s) ** 2 - 2 * (r * b @ m) ** 2 * (1 / M.p - 1 / M.freedom)
        excess = max(kappa, 0) - 2 * (1 - r2) ** 2 if kurtosis is None else kurtosis * (1 - r) ** 2
        return float(normal + excess * B_ii @ B_ii)

    se = max(variance_at(r2), 0) ** 0.5
    return Estimate(raw, se, lam, M.kind, M.p, None, tuple(map(variance_at, SHARES)), ())


def from_draws(shares: Vector, p: int) -> Estimate:
    """The estimate from posterior draws of the share, which need no covariance."""
    mean, quantiles = float(shares.mean()), np.quantile(shares, np.linspace(0, 1, 201)).tolist()
    lam = mean / max(1 - mean, 0.01)
    return Estimate(mean, float(shares.std()), lam, AVERAGED, p, None, (), tuple(quantiles))


def _log_variance(r2: float, residuals: Vector, p: int) -> tuple[float, float]:
    """The variance of log(1 - r2) under the sample covariance, and its degrees of freedom.

    It is (4 r2 + kurt r2²) / n + 2p / (n (n - p)). With long tails a few rows decide kurt, and
    Satterthwaite's degrees of freedom allow for that.
    """
    n, (kurtosis, se) = len(residuals), _kurtosis(residuals, p)
    variance = (4 * r2 + kurtosis * r2**2) / n + 2 * p / (n * (n - p))
    wobble = se * r2**2 / n / variance
    return variance, max(2 / max(wobble**2, 1e-9), 2)


def _kurtosis(residuals: Vector, p: int) -> tuple[float, float]:
    """The errors' excess kurtosis, and its standard error as a mean of fourth powers.

    Residuals look more normal than the errors, so theirs is divided by (1 - (p + 1) / n)².
    """
    n, spread = len(residuals), np.mean(residuals**2)
    fourth = (residuals**2 / spread) ** 2 if spread > 0 else np.ones(n)
    shrink = max(1 - (p + 1) / n, 1 / n) ** 2
    return float(max((fourth.mean() - 3) / shrink, -2)), float(fourth.std() / n**0.5 / shrink)


def _clip(share: float) -> float:
    return float(min(max(share, 0), 1))
