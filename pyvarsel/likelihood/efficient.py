"""The empirical likelihood of any response, and of clusters, by the efficient score.

Under the hypothesis, the other coefficients take their ordinary fit. Each sampling unit then has an
influence on the tested ones, which allows for that fit, and the likelihood tests that its mean is
zero. To first order this is the profile, and it asks a response only for scores and information.
"""

import math
from functools import cached_property

import numpy as np
from scipy.linalg import orth

from pyvarsel.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.likelihood.profile import Equations, Profile, of_mean
from pyvarsel.linalg.jackknife import jackknife
from pyvarsel.linalg.qr import QR
from pyvarsel.matrices.mapped import Groups
from pyvarsel.responses.base import Response
from pyvarsel.responses.joint import Joint


class EfficientScores:
    """For a model matrix `Z` of full rank. `units` are the rows' clusters, if they have any."""

    def __init__(self, Z: Matrix, response: Response, kind: str, units: Indices | None) -> None:
        self.Z, self.response, self.kind, self.units = Z, response, kind, units
        self.n_units = len(Z) if units is None else int(units.max()) + 1

    def profile(
        self,
        free: Mask,
        fixed: Vector | None = None,
        start: Vector | None = None,
        rough: bool = False,
    ) -> Profile:
        """As `Equations.profile`. There is no descent to start, or to cut short."""
        coef = np.zeros(len(free)) if fixed is None else fixed
        fit, none = self.response.restricted(self.Z, free, coef), np.full(self.n_units, math.nan)
        if not (fit.converged and np.isfinite(fit.deviance)):
            status = "the fit under the hypothesis did not converge"
            return Profile(0.0, int((~free).sum()), fit.coef, none, False, status, fit.deviance)
        shares = orthonormal_shares(self.influence(fit.eta, ~free))
        return of_mean(shares, self.kind, fit.coef, fit.deviance)

    test, costly = profile, False

    @cached_property
    def estimate(self) -> Profile:
        return self.profile(np.ones(self.Z.shape[1] * self.response.predictors, bool))

    def influence(self, eta: Vector, tested: Mask) -> Matrix:
        root = self.response.covariance_root(self.Z, eta)
        return summed(self.response.scores(self.Z, eta) @ root @ root[tested].T, self.units)


AnyEquations = Equations | EfficientScores


def equations_of(
    Z: Matrix, response: Response, kind: str = "adjusted", units: Indices | None = None
) -> AnyEquations:
    """The exact profile where there is one: for independent rows under a canonical link."""
    if response.canonical and units is None:
        return Equations(Z, response, kind)
    return EfficientScores(Z, response, kind, units)


def clustered_root(
    Z: Matrix, response: Response, eta: Vector, units: Indices, plain: bool = False
) -> Matrix:
    """L with L L' the clustered covariance; NaN for a coefficient that one cluster determines.

    It is the jackknife's, which R's sandwich calls HC3. It is HC0 if `plain`, and for a joint
    likelihood, in which a cluster has no leverage of its own.
    """
    count, alone, joint = int(units.max()) + 1, None, isinstance(response, Joint)
    root = response.covariance_root(Z, eta)
    if not joint:
        residuals, weights = response.working(eta)
        Q = QR(Z, weights).orthonormal
        changes, alone = jackknife(Q, residuals * np.sqrt(weights), units)
    if joint or plain:
        changes = summed(response.scores(Z, eta) @ root, units) * (count / (count - 1)) ** 0.5
    found = root @ np.transpose(np.linalg.qr(changes, mode="r"))
    if alone is not None:
        found[np.square(root @ alone.T).sum(axis=1) > 1e-8 * np.vecdot(root, root)] = math.nan
    return found


def orthonormal_shares(influence: Matrix) -> Matrix:
    """An orthonormal basis of these columns, whatever their scales."""
    lengths = np.abs(influence).max(axis=0, initial=0)
    columns = influence[:, lengths > 0] / lengths[lengths > 0]
    return orth(columns) if columns.size else columns


def summed(values: Matrix, units: Indices | None) -> Matrix:
    return values if units is None else Groups(units, np.ones(len(units))).sums(values)
