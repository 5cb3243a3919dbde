"""Rows that come in clusters: whitening for the search, and the test that does not trust it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyvarsel.arrays import Design, Indices, Mask, Matrix, Terms, Vector, beside, scaled
from pyvarsel.composed import Composed
from pyvarsel.linalg import gram
from pyvarsel.linalg.absorbed import Absorbed
from pyvarsel.linalg.jackknife import jackknife
from pyvarsel.linalg.sparse_basis import SparseBasis
from pyvarsel.linalg.sparse_qr import SparseQR, decompose
from pyvarsel.matrices.mapped import Differenced, GroupMeans, Groups, Regrouped
from pyvarsel.problem import Problem
from pyvarsel.search.euclidean import mean_is_zero
from pyvarsel.search.evidence import evidence


@dataclass(frozen=True)
class Correlation:
    """Errors with an effect of their cluster, and an autoregression along its rows."""

    ratio: float = 0.0  # the variance of that effect, over that of a fresh error of weight 1
    rho: float = 0.0

    @classmethod
    def of(cls, linear: Problem, clusters: Indices, terms: Terms, least: float) -> Correlation:
        """Estimated at the model `terms`. Rows have no order unless a z of `least` shows one."""
        rho = _autocorrelation(linear, clusters, terms, least)
        return cls(_variance_ratio(_differenced(linear, clusters, rho), clusters, terms), rho)

    @property
    def variance(self) -> float:
        """Of a row in a new cluster, over that of a fresh error."""
        return self.ratio + 1 / (1 - self.rho**2)

    def whitened(self, linear: Problem, clusters: Indices) -> Problem:
        """Generalised least squares, as weighted least squares on other columns.

        Deviations from a cluster's mean are stretched and its weights lowered to match, which
        leaves the intercept a column of ones.
        """
        linear = _differenced(linear, clusters, self.rho)
        groups = Groups(clusters, linear.response.weights)
        inflation = 1 + groups.sizes * self.ratio
        store = Regrouped(linear.columns.store, groups, 1, np.sqrt(inflation))
        return _mapped(linear, store, groups.weights / inflation[clusters])


def cluster_means(linear: Problem, clusters: Indices) -> Problem:
    """For a response that is the same throughout a cluster, whose rows then only repeat it."""
    groups = Groups(clusters, linear.response.weights)
    store = GroupMeans(linear.columns.store, groups)
    return _mapped(linear, store, groups.sizes / np.bincount(clusters))


def _mapped(
    linear: Problem, store: Regrouped | Differenced | GroupMeans, weights: Vector
) -> Problem:
    columns = replace(linear.columns.reweighted(weights), store=store)
    return linear.regressing(store.map(linear.response.varying()[:, None])[:, 0], columns)


def _differenced(linear: Problem, clusters: Indices, rho: float) -> Problem:
    """The transform of Prais and Winsten."""
    if not rho:
        return linear
    previous = Groups(clusters, weights := linear.response.weights).previous
    factors = np.where(previous == np.arange(linear.n), 1 - rho**2, (1 - rho) ** 2)
    return _mapped(linear, Differenced(linear.columns.store, previous, rho), weights * factors)


def _autocorrelation(linear: Problem, clusters: Indices, terms: Terms, least: float) -> float:
    """From rows' differences, which lack the cluster's effect and correlate by (rho - 1) / 2."""
    weights, rows = linear.response.weights, np.arange(linear.n)
    previous = Groups(clusters, weights).previous
    later, third = previous != rows, previous[previous] != previous
    if third.sum() < 2 * linear.width(terms) + 10:
        return 0.0
    Z, y = linear.design(terms), linear.response.varying()
    precision, steps = 1 / (1 / weights + 1 / weights[previous])[later], (y - y[previous])[later]
    qr = decompose(_steps(Z, later, previous[later]), precision, steps)
    changes = np.zeros(linear.n)
    changes[later] = (steps - qr.X @ qr.least_squares()) * np.sqrt(precision)
    now, before = changes[third], changes[previous][third]
    rho = 1 + 4 * (now @ before) / (now @ now + before @ before + 1e-300)
    return min(float(rho), 0.95) if rho > least * (2 / third.sum()) ** 0.5 else 0.0


def _steps(Z: Any, to: Mask, start: Indices) -> Design:
    if isinstance(Z, Composed):
        return Composed(_steps(Z.left, to, start), Z.right)
    return Z[to] - Z[start]


def _variance_ratio(linear: Problem, clusters: Indices, terms: Terms) -> float:
    """By REML."""
    from scipy.optimize import minimize_scalar

    response = linear.response
    groups, y = Groups(clusters, response.weights), response.varying()
    qr = decompose(linear.design(terms), response.weights, y)
    residuals = y - qr.X @ qr.least_squares()
    between = np.square(groups.sums(response.weights * residuals)) @ (1 / groups.sizes)
    # With the clusters' own factor in the model nothing is left between them, and any ratio fits.
    if (df := linear.n - qr.rank) < 2 or between <= 1e-12 * response.weights @ residuals**2:
        return 0.0
    # Any well-conditioned basis will do, times root weights.
    basis = [qr.basis.sparse, qr.basis.rest] if isinstance(qr, SparseQR) else [qr.orthonormal]
    root, unit = np.sqrt(response.weights), groups.sizes.mean()
    both = beside([*basis, (root * residuals / np.abs(residuals).max())[:, None]])
    total, sums = gram.of(both), (both.T @ scaled(groups.dummies, root)).T

    def criterion(log_ratio: float) -> float:
        inflation = 1 + groups.sizes * (ratio := np.exp(log_ratio) / unit)
        products = total - gram.of(scaled(sums, np.sqrt(ratio / inflation)))
        whole, columns = map(gram.log_determinant, (products, products[:-1, :-1]))
        return df * max(whole - columns, -200) + columns + np.log(inflation).sum()

    best = minimize_scalar(criterion, bounds=(-5, 20), method="bounded", options={"xatol": 0.02})
    return float(np.exp(best.x) / unit)


def jackknife_evidence(linear: Problem, clusters: Indices, terms: Terms) -> Vector:
    """Each term's evidence by Hotelling's test with the cluster jackknife's covariance.

    It is infinite for a term too wide for so few clusters to judge. A contrast that no cluster
    moves, as between two levels of one cluster each, is left out of the test.
    """
    model, count = linear.least_squares(terms), int(clusters.max()) + 1
    Q: Matrix | SparseBasis
    if isinstance(model, Absorbed):
        Q, response = model.qr.basis, model.basis @ model.data.y
    else:
        ones: Matrix = np.sqrt(linear.columns.shares)[None][: linear.intercept]
        Q, response = np.vstack([model.basis, ones]).T, model.along
    changes = jackknife(Q, model.residual, clusters)[0][:, : len(response)]
    found = np.full(len(terms), np.inf)
    for at in np.flatnonzero((model.losses[1] > 0) & (model.losses[1] <= count / 2)).tolist():
        own = model.own_of(at)
        moves = changes @ own.T
        variances, axes = np.linalg.eigh(moves.T @ moves)
        moving = variances > model.data.floor + 1e-12 * model.rss
        if d := int(moving.sum()):
            wald = np.square(own @ response @ axes[:, moving]) @ (1 / variances[moving])
            found[at] = evidence(wald * count * (count - d) / (count - 1) ** 2, d, count - d)
    return found


def meets_ordinary_equations(
    whitened: Problem, linear: Problem, clusters: Indices, terms: Terms
) -> float:
    """The p-value that the whitened fit solves those of `linear`, by Euclidean likelihood."""
    model, count = linear.least_squares(terms), int(clusters.max()) + 1
    if model.rank >= count:  # the statistic cannot exceed the number of clusters
        return 1.0
    eta = linear.design(terms) @ whitened.fit(terms).coef
    residuals = linear.columns.weighted(linear.response.varying() - eta)
    by_cluster = scaled(Groups(clusters, linear.response.weights).dummies, residuals)
    return mean_is_zero(model.basis @ by_cluster, model.rank)
