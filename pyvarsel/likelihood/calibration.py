"""The calibration that every test and interval of the empirical likelihood shares.

Its chi-squared tail is too light in small samples, the more so the heavier the tails of the rows'
scores, and much too light for a column that rests on a few rows. So W is shrunk, in the manner of
Bartlett's correction, and a hypothesis is rejected only if the ordinary test rejects it too, which
is valid whenever either test is. With k coefficients and d of them tested, the lesser of

    W (n - k) / (n + excess kurtosis)     and     (rise in deviance) / dispersion

is referred to d F(d, n - k). With G clusters the ordinary test is Hotelling's with their sandwich,
n is G, and k is d.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import fdtrc, stdtrit

from pyvarsel.arrays import Mask, Vector
from pyvarsel.likelihood.efficient import AnyEquations, clustered_root, orthonormal_shares, summed
from pyvarsel.likelihood.profile import Profile, ceiling


@dataclass(frozen=True)
class Calibration:
    """That of one hypothesis."""

    n: int
    df: int  # residual
    ordinary: Callable[[Profile], float]
    factor: float  # on W

    def statistic(self, found: Profile) -> float:
        if not (found.df and self.df):
            return 0.0
        return max(min(found.statistic * self.factor, self.ordinary(found)), 0)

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
    """The fit of all the coefficients. Calling it with the free ones gives a calibration."""

    def __init__(self, equations: AnyEquations) -> None:
        Z, response, units = equations.Z, equations.response, equations.units
        self.fit = fit = response.fit(Z)
        self.units, self.dispersion = units, max(response.allowed_dispersion(fit)[0], 1e-300)
        self.root = response.covariance_root(Z, fit.eta)
        self.scores = summed(response.scores(Z, fit.eta) @ self.root, units)
        self.sandwich = None if units is None else clustered_root(Z, response, fit.eta, units)

    @property
    def errors(self) -> Vector:
        """The ordinary standard errors."""
        root = self.root * self.dispersion**0.5 if self.sandwich is None else self.sandwich
        return np.linalg.norm(root, axis=1)

    def __call__(self, free: Mask) -> Calibration:
        # Each unit's influence on the tested coefficients, and its share in their variance.
        shares = orthonormal_shares(self.scores @ self.root[~free].T)
        n, d = shares.shape
        excess = max(n * (np.vecdot(shares, shares) ** 2).sum() / max(d, 1) - d - 2, 0)
        df = max(n - (self.root.shape[1] if self.units is None else int((~free).sum())), 0)
        return Calibration(n, df, partial(self._ordinary, ~free, df / (n - 1)), df / (n + excess))

    def _ordinary(self, tested: Mask, shrinkage: float, found: Profile) -> float:
        if self.sandwich is None:
            return (found.deviance - self.fit.deviance) / self.dispersion
        root, errors = self.sandwich[tested], self.errors[tested]
        if not (errors > 0).all():
            return 0.0
        distances = (found.coef - self.fit.coef)[tested] / errors
        solved = np.linalg.lstsq(root / errors[:, None], distances, 1e-7)[0]
        return shrinkage * float(solved @ solved)
