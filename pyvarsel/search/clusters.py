"""Rows that come in clusters: whitening for the search, and the test that does not trust it."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.linalg.jackknife import jackknife
from pyvarsel.linalg.qr import QR
from pyvarsel.matrices.mapped import GroupMeans, Groups, Regrouped
from pyvarsel.problem import Problem
from pyvarsel.search.evidence import evidence


def variance_ratio(linear: Problem, clusters: Indices, terms: Terms) -> float:
    """The variance of a cluster's effect over that of an error of weight 1, by REML."""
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


def whitened(linear: Problem, clusters: Indices, ratio: float) -> Problem:
    """Generalised least squares, if each cluster adds an effect of this relative variance.

    Deviations from a cluster's mean are stretched and its weights lowered to match, which leaves
    the intercept a column of ones.
    """
    X, groups = linear.columns, Groups(clusters, linear.response.weights)
    inflation = 1 + groups.sizes * ratio
    store = Regrouped(X.store, groups, 1, np.sqrt(inflation))
    columns = replace(X.reweighted(X.weights / inflation[clusters]), store=store)
    return linear.regressing(store.map(linear.response.varying()[:, None])[:, 0], columns)


def cluster_means(linear: Problem, clusters: Indices) -> Problem:
    """For a response that is the same throughout a cluster, whose rows then only repeat it."""
    X, groups = linear.columns, Groups(clusters, linear.response.weights)
    weights = groups.sizes / np.bincount(clusters)
    columns = replace(X.reweighted(weights), store=GroupMeans(X.store, groups))
    return linear.regressing(groups.split(linear.response.varying()[:, None])[0][:, 0], columns)


def jackknife_evidence(linear: Problem, clusters: Indices, terms: Terms) -> Vector:
    """Each term's evidence by Hotelling's test with the cluster jackknife's covariance.

    It is infinite for a term too wide for so few clusters to judge.
    """
    model, count = linear.least_squares(terms), int(clusters.max()) + 1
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
