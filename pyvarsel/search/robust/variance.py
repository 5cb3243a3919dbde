"""Row weights for errors whose spread differs from row to row."""

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.linalg import kernels
from pyvarsel.linalg.factored import Factored
from pyvarsel.linalg.standardised import Standardised
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.sparse import Sparse
from pyvarsel.problem import Problem
from pyvarsel.search.robust.score_function import median
from pyvarsel.search.settings import SearchSettings


def row_sizes(problem: Problem, settings: SearchSettings) -> Vector | None:
    """The log size of each row of the standardised columns, or None if the rows are much alike.

    The columns used are evenly spaced in their ranking, so that their order does not matter. The
    rows' leading common factor is taken out, since a row far out on it need not be noisier.
    """
    X, (fewest, enough) = problem.columns, settings.size_columns
    if problem.n_candidates < fewest:
        return None
    ranked = np.argsort(np.abs(problem.correlation))
    ranked = ranked[X.squares[ranked] > 0]
    columns = ranked[np.linspace(0, len(ranked) - 1, min(enough, len(ranked))).astype(np.intp)]
    rows = X.store.take(columns)
    rows -= problem.intercept * X.moments.mean[columns]
    rows *= X.squares[columns] ** -0.5
    inverse = 1 / np.maximum(np.einsum("ij,ij->i", rows, rows), 1e-300)
    if np.log(inverse / X.weights).std() / 2 < settings.alike_sizes:
        return None
    factor = np.sign(rows[:, -1]) * np.sqrt(inverse) @ rows
    for _ in range(3):  # power iteration, in which every row counts alike
        factor = (rows @ factor * inverse) @ rows
        factor /= np.linalg.norm(factor)
    rows -= np.outer(factor, rows @ factor).T
    sizes = np.abs(rows, out=rows).sum(axis=1) * np.sqrt(X.weights)
    sizes = np.log(np.maximum(sizes, 0.2 * sizes.mean() + 1e-300))
    return sizes - sizes.mean() if sizes.std() > settings.alike_sizes else None


def likely_drivers(
    data: Standardised, residuals: Vector, settings: SearchSettings
) -> tuple[Matrix, Indices]:
    """The columns that the errors' spread may follow, and their terms.

    Of those of large factors, only the few that follow it best are made dense.
    """
    if not isinstance(data, Factored):
        return data.columns, data.terms[data.owner]
    X, large, distance = data.X, data.terms[data.is_large], np.abs(residuals - median(residuals))
    Z, level = X.take(large), _level(distance + 1e-300)
    stores = (Columns(Sparse(z), np.arange(z.shape[1] + 1), np.ones(X.n)) for z in (Z, abs(Z)))
    strength = np.max([np.abs(each.correlate(level[None])[0]) for each in stores], axis=0)
    best = X.of(large)[np.argsort(-strength, kind="stable")[: 4 * settings.variance_drivers]]
    rows = np.vstack([data.columns, X.store.take(best).T * np.sqrt(X.weights)])
    return rows, X.owners(np.append(X.of(data.terms[~data.is_large]), best))


def error_spread(
    residuals: Vector,
    sizes: Vector | None,
    drivers: Matrix,
    settings: SearchSettings,
    unlisted: int = 0,
) -> tuple[Vector | None, list[int]]:
    """Each row's relative error sd, or None if there is no sign that it varies; and its drivers.

    The log sd is a multiple, up to 1, of the rows' log `sizes`, plus multiples of those `drivers`
    (one per row), or of their distances from their means, that pay an extended BIC's price.
    That price also counts the `unlisted` ones, which were less likely.
    """
    if sizes is None and not len(drivers):
        return None, []
    n, distance = len(residuals), np.abs(residuals - median(residuals))
    if not median(distance) > 1e-14 * distance.max():
        return None, []
    log_sd = np.zeros(n)
    if sizes is not None:
        power = settings.size_rounding * float(sizes @ _level(distance) / (sizes @ sizes))
        log_sd += sizes * min(power, 1) * (power > settings.size_power)
    features = _standardised(drivers.copy()).clip(-3, 3)
    features = _standardised(np.concatenate([features, np.abs(features)]))
    chosen: list[int] = []
    for _ in range(settings.variance_drivers if len(features) else 0):
        level = _level(distance * np.exp(-log_sd))
        wald = (features @ level) ** 2 / (level @ level + 1e-300)
        if wald.max() > np.log(n) + 2 * np.log(len(features) + 2 * unlisted) + 2:
            chosen.append(int(wald.argmax()))
        if not chosen:
            break
        log_sd += np.linalg.lstsq(features[chosen].T, level)[0] @ features[chosen]
    return np.exp(log_sd) if log_sd.any() else None, [j % len(drivers) for j in chosen]


def _level(distance: Vector) -> Vector:
    """A robust log of `distance`: centred, and rising by 1 when the log sd does."""
    level = 1.7 * np.log(np.minimum(distance / median(distance), 10) + 0.5)
    return level - level.sum() / len(level)


def _standardised(rows: Matrix) -> Matrix:
    """Each row with mean 0 and variance 1, or all zero if it is constant. It works in place."""
    kernels.standardise(rows, np.ones(rows.shape[1]), True)
    return rows * rows.shape[1] ** 0.5
