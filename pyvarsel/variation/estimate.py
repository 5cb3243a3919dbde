"""Hua Yun Chen's estimate of the share of the variance of y that the columns explain.

With Z the centred, decorrelated columns, C = I - 11'/n and t the standardised response,

    M  = Z Z' / p
    W  = (I + lam M)^-1 (M - I) (I + lam M)^-1
    r2 = (t'Wt - tr(WC)) / d,    d = tr(W (M - C))

Every matrix here is a function of M, so it is held as its eigenvalues: one for each positive
eigenvalue of M, and a last one for the rest of the centred space, where M is zero.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from pyvarsel.design.arrays import Matrix, Vector
from pyvarsel.design.design import Design
from pyvarsel.design.stores import as_store
from pyvarsel.errors import DataError
from pyvarsel.variation.spectrum import Covariance, Spectrum, rescaled, spectrum


@dataclass(frozen=True)
class Estimate:
    raw: float  # may fall outside 0 to 1
    se: float
    lam: float
    covariance: str  # the way in which the columns were decorrelated
    p: int  # the columns that counted: not constant, and not aliased where that is known
    log_scale: bool  # log(1 - raw) is closer to normal than raw is

    @property
    def estimate(self) -> float:
        return _clip(self.raw)

    def interval(self, alpha: float = 0.05) -> tuple[float, float]:
        reach = NormalDist().inv_cdf(1 - alpha / 2) * self.se
        if self.log_scale and self.raw < 1:
            factor = np.exp(reach / (1 - self.raw))
            return _clip(1 - (1 - self.raw) * factor), _clip(1 - (1 - self.raw) / factor)
        return _clip(self.raw - reach), _clip(self.raw + reach)


def estimate(
    X: Matrix,
    y: Vector,
    *,
    covariance: Covariance = "auto",
    lam: float | str = "auto",
    y_variance: float | None = None,
    weights: Vector | None = None,
    intercept: bool = True,
) -> Estimate:
    """The variation in `y` that the columns of `X` explain. `X` has no column of ones."""
    n, p = X.shape
    weights = np.ones(n) if weights is None else weights
    design = Design(y, as_store(X), np.arange(p + 1), weights, np.zeros(n), intercept=intercept)
    return explained(design, covariance, lam, y_variance)


def explained(
    design: Design, covariance: Covariance, lam: float | str, y_variance: float | None
) -> Estimate:
    """The variation that all the columns of `design` explain."""
    M = spectrum(design, covariance)
    freedom = design.n - design.intercept
    t = rescaled(design, design.y - design.offset)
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
    log_scale = M.kind == "sample" and y_variance is None
    if M.p == 0:
        raw = variance = 0.0
    elif log_scale:
        variance = (1 - raw) ** 2 * _log_variance(r2, residuals, M.p)
    else:
        if y_variance is None:  # t was scaled by its own variance, which cancels some of the error
            w = w - counts @ (w * (r2 * m + 1 - r2)) / freedom
        variance = _variance(r2, w, m, counts, t, M, design)
    return Estimate(raw, float(np.sqrt(max(variance, 0))), lam, M.kind, M.p, log_scale)


def _log_variance(r2: float, residuals: Vector, p: int) -> float:
    """The variance of log(1 - r2) under the sample covariance.

    It is (4 r2 + kurt r2²) / n + 2p / (n (n - p)). Residuals look more normal than the errors,
    so their excess kurtosis is divided by (1 - (p + 1) / n)².
    """
    n, spread = len(residuals), np.mean(residuals**2)
    excess = np.mean((residuals**2 / spread) ** 2) - 3 if spread > 0 else 0
    kurtosis = max(excess / max(1 - (p + 1) / n, 1 / n) ** 2, -2)
    return float((4 * r2 + kurtosis * r2**2) / n + 2 * p / (n * (n - p)))


def _variance(
    r2: float, b: Vector, m: Vector, counts: Vector, t: Vector, M: Spectrum, design: Design
) -> float:
    """The variance of t'Bt, where B has eigenvalues `b`, without assuming normal errors.

    2 r2² (tr(BMBM) - tr(BM)² / p) + 4 r2 (1 - r2) tr(BBM) + 2 (1 - r2)² tr(BB)
        + (kappa - 2 (1 - r2)²) sum B_ii²

    kappa estimates the variance of the squared error. A covariance estimated on N degrees of
    freedom misjudges the strength of the signal, which adds 2 r2² tr(BM)² / N.
    """
    leverages, noise = M.vectors**2, 1 - r2
    C_ii = 1 - design.intercept * design.weights / design.weights.sum()
    B_ii = leverages @ (b[:-1] - b[-1]) + b[-1] * C_ii
    M_ii = leverages @ M.values
    kappa = max(0, np.mean((t**2 - 1 - (M_ii - 1) * r2) ** 2) - 4 * r2 * noise - 2 * r2**2)
    return float(
        2 * counts @ (b * (r2 * m + noise)) ** 2
        - 2 * (r2 * b @ m) ** 2 * (1 / M.p - 1 / M.freedom)
        + (kappa - 2 * noise**2) * B_ii @ B_ii
    )


def _clip(share: float) -> float:
    return float(min(max(share, 0), 1))
