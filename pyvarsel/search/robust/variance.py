"""Row weights for errors whose spread differs from row to row."""

from math import log, sqrt

import numpy as np
from scipy.linalg import blas

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.linalg import gram
from pyvarsel.linalg.factored import Factored
from pyvarsel.linalg.standardised import Standardised
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.sparse import Sparse
from pyvarsel.matrices.store import Store
from pyvarsel.problem import Problem
from pyvarsel.search.robust.score_function import MAD, centre_and_scale, median
from pyvarsel.search.settings import SearchSettings

_GLANCE = 5000  # rows that measure the spread of their sizes to within 2%


def row_sizes(problem: Problem, settings: SearchSettings) -> Vector | None:
    """The log size of each row of the standardised columns, or None if the rows are much alike.

    The columns used are evenly spaced in their ranking, so that their order does not matter. The
    rows' leading common factor is taken out, since a row far out on it need not be noisier.
    """
    X, (fewest, enough) = problem.columns, settings.size_columns
    if problem.n_candidates < fewest:
        return None
    ranked = np.abs(problem.correlation).argsort()
    ranked = ranked[X.squares[ranked] > 0]
    count = min(enough, len(ranked))
    columns = ranked[np.arange(count) * (len(ranked) - 1) // max(count - 1, 1)]

    def read(store: Store, root: Vector) -> tuple[Matrix, Vector, float]:
        """The standardised columns, the inverse of each row's square, and the sd of log sizes."""
        Z = store.take(columns).T
        Z -= (problem.intercept * X.moments.mean[columns])[:, None]
        Z *= (X.squares[columns] ** -0.5)[:, None]
        inverse = 1 / np.maximum(np.einsum("ji,ji->i", Z, Z), 1e-300)
        return Z, inverse, _sd(np.log(inverse / root**2)) / 2

    if X.n > 2 * _GLANCE:
        some = np.arange(0, X.n, X.n // _GLANCE)
        if read(X.store.rows(some), X.root[some])[2] < 0.9 * settings.alike_sizes:
            return None
    Z, inverse, spread = read(X.store, X.root)
    if spread < settings.alike_sizes:
        return None
    factor = Z.dot(np.sign(Z[-1]) * np.sqrt(inverse))
    for _ in range(3):  # power iteration, in which every row counts alike
        factor = Z.dot(factor.dot(Z) * inverse)
        factor /= sqrt(factor.dot(factor))
    Z = blas.dger(-1.0, factor.dot(Z), factor, a=Z.T, overwrite_a=True).T
    sizes = np.abs(Z, out=Z).sum(axis=0) * X.root
    sizes = np.log(np.maximum(sizes, 0.2 * sizes.sum() / len(sizes) + 1e-300))
    return sizes - sizes.sum() / len(sizes) if _sd(sizes) > settings.alike_sizes else None


def _sd(values: Vector) -> float:
    scale = _mean_and_scale(values)[1]
    return 1 / scale if scale else 0.0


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
    n, (centre, scale) = len(residuals), centre_and_scale(residuals)
    if not scale:
        return None, []
    distance, log_sd = np.abs(residuals - centre), np.zeros(n)
    level = _level(distance, scale / MAD)
    if sizes is not None:
        power = settings.size_rounding * float(sizes.dot(level) / sizes.dot(sizes))
        if power > settings.size_power:
            log_sd += sizes * min(power, 1)
            level = _level(distance * np.exp(-log_sd))
    drivers, chosen = np.ascontiguousarray(drivers), dict[int, Vector]()
    features, products = np.empty((2, n)), np.empty((len(drivers), 2))
    for step in range(settings.variance_drivers if len(drivers) else 0):
        level = _level(distance * np.exp(-log_sd)) if step else level
        _features(drivers, level, features, products)
        best = int(np.abs(products).argmax())
        price = log(n) + 2 * log(products.size + 2 * unlisted) + 2
        if products.item(best) ** 2 > price * level.dot(level):
            _features(drivers[best // 2, None], level, features, products)
            chosen[best] = features[best % 2].copy()
        if not chosen:
            break
        F = np.array(list(chosen.values()))
        log_sd += gram.solution(F.dot(F.T), F.dot(level), 1e-9).dot(F)
    return np.exp(log_sd) if np.count_nonzero(log_sd) else None, [j // 2 for j in chosen]


def _level(distance: Vector, typical: float = 0) -> Vector:
    """A robust log of `distance`: centred, and rising by 1 when the log sd does."""
    typical = typical or median(distance)
    level = np.log(np.minimum(distance, 10 * typical) + typical / 2)
    level -= np.add.reduce(level) / len(level)
    return level * 1.7


@kernel
def _features(drivers: Matrix, level: Vector, features: Matrix, products: Matrix) -> None:
    """The products with `level` of each driver's two features; the last one's stay in `features`.

    They are its z score, held within 3, and the size of that. Each has mean 0 and variance 1, or
    is zero if it is constant.
    """
    n, z, size = len(level), features[0], features[1]
    for j in range(len(drivers)):
        mean, scale = _mean_and_scale(drivers[j])
        for i in range(n):
            u = (drivers[j, i] - mean) * scale
            z[i] = 3.0 if u > 3 else -3.0 if u < -3 else u
            size[i] = abs(z[i])
        for k in range(2):
            x, product = features[k], 0.0
            mean, scale = _mean_and_scale(x)
            for i in range(n):
                x[i] = (x[i] - mean) * scale
                product += x[i] * level[i]
            products[j, k] = product


@kernel
def _mean_and_scale(x: Vector) -> tuple[float, float]:
    """The mean and 1 / sd, which is 0 if the values differ only by rounding."""
    first, mean, square = x[0], 0.0, 0.0
    for i in range(len(x)):
        mean += x[i] - first
        square += (x[i] - first) * (x[i] - first)
    mean /= len(x)
    variance = square / len(x) - mean * mean
    return first + mean, 1 / sqrt(variance) if variance > 1e-26 * first * first else 0.0
