"""The empirical likelihood of any response, and of clusters, by the efficient score.

Under the hypothesis, the other coefficients take their ordinary fit. Each sampling unit then has an
influence on the tested ones, which allows for that fit, and the likelihood tests that its mean is
zero. To first order this is the profile, and it asks a response only for scores and information.
"""

import math
from functools import cached_property

import numpy as np
from scipy.linalg import orth

from pyvarsel.arrays import Design, Indices, Mask, Matrix, Vector, dense
from pyvarsel.likelihood.profile import Equations, Profile, of_mean
from pyvarsel.linalg.jackknife import jackknife
from pyvarsel.linalg.sparse_qr import decompose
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
    Z: Design, response: Response, eta: Vector, units: Indices, plain: bool = False
) -> Matrix:
    """L with L L' the clustered covariance; NaN for a coefficient that one cluster determines.

    It is the jackknife's, which R's sandwich calls HC3. It is HC0 if `plain`, and for a joint
    likelihood, in which a cluster has no leverage of its own.
    """
    if isinstance(response, Joint):
        root = response.covariance_root(Z, eta)
        return root @ _narrowed(_summed_scores(Z, response, eta, units) @ root)
    residuals, weights = response.working(eta)
    qr = decompose(Z, weights)
    changes, alone = jackknife(qr.orthonormal, residuals * np.sqrt(weights), units)
    root = qr.covariance_root()
    found = qr.coefficients(
        _narrowed(_summed_scores(Z, response, eta, units) @ root if plain else changes)
    )
    determined = qr.coefficients(alone.T)
    found[np.vecdot(determined, determined) > 1e-8 * np.vecdot(root, root)] = math.nan
    return found


def _summed_scores(Z: Design, response: Response, eta: Vector, units: Indices) -> Matrix:
    """Each cluster's, a few columns at a time, with the usual factor for few clusters."""
    (n, k), count, q = Z.shape, int(units.max()) + 1, response.predictors
    found, step = np.empty((count, q, k)), max(2**20 // n, 1)
    for part in (slice(j, j + step) for j in range(0, k, step)):
        scores = summed(response.scores(dense(Z[:, part]), eta), units)
        found[:, :, part] = scores.reshape(count, q, -1)
    return found.reshape(count, q * k) * (count / (count - 1)) ** 0.5


def _narrowed(changes: Matrix) -> Matrix:
    """L with L L' the sum of the rows' squares, and no more columns than rows."""
    is_tall = len(changes) > changes.shape[1]
    return np.transpose(np.linalg.qr(changes, mode="r") if is_tall else changes)


def orthonormal_shares(influence: Matrix) -> Matrix:
    """An orthonormal basis of these columns, whatever their scales."""
    lengths = np.abs(influence).max(axis=0, initial=0)
    columns = influence[:, lengths > 0] / lengths[lengths > 0]
    return orth(columns) if columns.size else columns


def summed(values: Matrix, units: Indices | None) -> Matrix:
    return values if units is None else Groups(units, np.ones(len(units))).sums(values)
