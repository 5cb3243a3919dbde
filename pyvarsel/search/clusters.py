"""Rows that come in clusters: whitening for the search, and the test that does not trust it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.linalg.jackknife import jackknife
from pyvarsel.linalg.qr import QR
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
    def of(cls, linear: Problem, clusters: Indices, terms: Terms, least: float) -> "Correlation":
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
    both = np.column_stack([linear.matrix(terms), linear.response.varying()])
    both = (both - both[previous]) / np.sqrt(1 / weights + 1 / weights[previous])[:, None]
    qr = QR(both[later, :-1], np.ones(later.sum()), both[later, -1])
    changes = np.zeros(linear.n)
    changes[later] = both[later, -1] - qr.X @ qr.least_squares()
    now, before = changes[third], changes[previous][third]
    rho = 1 + 4 * (now @ before) / (now @ now + before @ before + 1e-300)
    return min(float(rho), 0.95) if rho > least * (2 / third.sum()) ** 0.5 else 0.0


def _variance_ratio(linear: Problem, clusters: Indices, terms: Terms) -> float:
    """By REML."""
    response = linear.response
    groups, y = Groups(clusters, response.weights), response.varying()
    qr = QR(linear.matrix(terms), response.weights, y)
    residuals = y - qr.X @ qr.least_squares()
    if (df := linear.n - qr.rank) < 2 or not residuals.any():
        return 0.0
    both = np.column_stack([qr.orthonormal / qr.root, residuals / np.abs(residuals).max()])
    means, rest = groups.split(both)
    within, unit = (rest * qr.root).T @ (rest * qr.root), groups.sizes.mean()

    def criterion(log_ratio: float) -> float:
        inflation = 1 + groups.sizes * np.exp(log_ratio) / unit
        gram = within + means.T * (groups.sizes / inflation) @ means
        whole, columns = np.linalg.slogdet(gram)[1], np.linalg.slogdet(gram[:-1, :-1])[1]
        return df * max(whole - columns, -200) + columns + np.log(inflation).sum()

    best = minimize_scalar(criterion, bounds=(-5, 20), method="bounded", options={"xatol": 0.02})
    return float(np.exp(best.x) / unit)


def jackknife_evidence(linear: Problem, clusters: Indices, terms: Terms) -> Vector:
    """Each term's evidence by Hotelling's test with the cluster jackknife's covariance.

    It is infinite for a term too wide for so few clusters to judge.
    """
    model, count = linear.dense_least_squares(terms), int(clusters.max()) + 1
    weights = linear.response.weights
    ones: Matrix = np.sqrt(weights / weights.sum())[None][: linear.intercept]
    changes = jackknife(np.vstack([model.basis, ones]).T, model.residual, clusters)[0]
    found = np.full(len(terms), np.inf)
    for at, directions in enumerate(model.leaving):
        own = directions[directions.any(axis=1)]
        if 0 < (d := len(own)) <= count / 2:
            moves, along = changes[:, : model.rank] @ own.T, own @ model.along
            wald = along @ np.linalg.solve(moves.T @ moves + model.data.floor * np.eye(d), along)
            found[at] = evidence(wald * count * (count - d) / (count - 1) ** 2, d, count - d)
    return found


def meets_ordinary_equations(
    whitened: Problem, linear: Problem, clusters: Indices, terms: Terms
) -> float:
    """The p-value that the whitened fit solves those of `linear`, by Euclidean likelihood."""
    weights, eta = linear.response.weights, linear.matrix(terms) @ whitened.fit(terms).coef
    residuals = linear.columns.weighted(linear.response.varying() - eta)
    scores = Groups(clusters, weights).sums((linear.dense_least_squares(terms).basis * residuals).T)
    return mean_is_zero(scores.T)
