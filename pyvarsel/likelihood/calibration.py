"""The calibration that every test and interval of the empirical likelihood shares.

Its chi-squared tail is too light in small samples, the more so the heavier the tails of the rows'
scores, and much too light for a column that rests on a few rows. So W is shrunk, in the manner of
Bartlett's correction, and a hypothesis is rejected only if the ordinary test rejects it too, which
is valid whenever either test is. With k coefficients and d of them tested, the lesser of

    W (n - k) / (n + excess kurtosis)     and     (rise in deviance) / dispersion

is referred to d F(d, n - k).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from scipy.special import fdtrc, stdtrit

from pyvarsel.arrays import Mask, Matrix
from pyvarsel.likelihood.profile import Profile, ceiling
from pyvarsel.linalg.qr import QR
from pyvarsel.responses.base import Response


@dataclass(frozen=True)
class Calibration:
    """That of one hypothesis."""

    n: int
    df: int  # residual
    deviance: float  # of the full model
    dispersion: float
    factor: float  # on W

    def statistic(self, found: Profile) -> float:
        if not (found.df and self.df):
            return 0.0
        ordinary = (found.deviance - self.deviance) / self.dispersion
        return max(min(found.statistic * self.factor, ordinary), 0)

    def pvalue(self, found: Profile) -> float:
        statistic = self.statistic(found)
        return float(fdtrc(found.df, self.df, statistic / found.df)) if statistic else 1.0

    def level(self, alpha: float) -> float:
        """What the statistic of one coefficient must reach."""
        return float(stdtrit(max(self.df, 1), alpha / 2)) ** 2

    def can_reject(self, alpha: float) -> bool:
        """Whether the ceiling of the adjusted likelihood leaves room for that."""
        return self.level(alpha) < ceiling(self.n) * self.factor


class FullModel:
    """The fit of all the columns of `Z`. Calling it with the free ones gives a calibration."""

    def __init__(self, Z: Matrix, response: Response) -> None:
        self.Z, self.fit = Z, response.fit(Z)
        self.dispersion = max(response.allowed_dispersion(self.fit)[0], 1e-300)
        self.residuals, self.weights = response.working(self.fit.eta)
        self.qr = QR(Z, self.weights)

    def __call__(self, free: Mask) -> Calibration:
        n, qr = len(self.Z), self.qr
        if qr.aliased.any():
            order = np.argsort(~free, kind="stable")  # so that the free columns keep their span
            qr, free = QR(self.Z[:, order], self.weights), free[order]
        # Each row's influence on the tested coefficients, and its share in their variance.
        root = qr.covariance_root()[~free & ~qr.aliased]
        influence = qr.orthonormal @ root.T * (self.residuals * np.sqrt(self.weights))[:, None]
        lengths = np.linalg.norm(influence, axis=0)
        shares = (
            orth(influence[:, lengths > 0] / lengths[lengths > 0])
            if lengths.any()
            else influence[:, :0]
        )
        d = shares.shape[1]
        excess = max(n * (np.vecdot(shares, shares) ** 2).sum() / max(d, 1) - d - 2, 0)
        df = n - self.qr.rank
        return Calibration(n, df, self.fit.deviance, self.dispersion, df / (n + excess))
